//! QuickJS as a component of the `resident` world.
//!
//! This crate compiles modules and hands JavaScript the component's imports, nothing more. Node
//! and Pi's API are the TypeScript in `runtime/`, which it loads like any other module.

mod clock;
mod engine;
mod launch;
mod modules;
mod native;
mod snapshot;

#[expect(unsafe_code, reason = "generated bindings to the component model")]
mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "resident",
        with: { "wasi:io/poll@0.2.12": wasip2::io::poll },
    });

    use super::PiCompat;
    export!(PiCompat);
}

struct PiCompat;

impl bindings::Guest for PiCompat {
    fn activate() -> Result<(), String> {
        if !snapshot::restore() {
            engine::start()?;
        }
        engine::call("activate")
    }

    fn run() -> Result<(), String> {
        engine::call("run")
    }
}
