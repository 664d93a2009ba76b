//! `new` and `build`, and one suite that components from every SDK must pass.
#![expect(clippy::unwrap_used, reason = "tests")]

mod conformance;
mod samples;
mod self_extension;
mod tutorial;
mod workflow;

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use pinfold_test_support::{Home, Outcome, repository};

/// `pinfold build` with the real user's toolchains and caches, and the test's agent directory.
fn build_command(home: &Home, folder: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pinfold"));
    command
        .arg("build")
        .arg(folder)
        .current_dir(&home.workspace)
        .stdin(Stdio::null());
    command
        .env("PINFOLD_DIR", &home.agent)
        .env("CARGO_TARGET_DIR", repository().join("target/authoring"));
    command
}

/// It has no time limit, since the first build installs the language's tools.
fn build(home: &Home, folder: impl AsRef<Path>) -> Outcome {
    build_command(home, folder.as_ref())
        .output()
        .unwrap()
        .into()
}

/// Runs a check for each language, as a test of its own.
#[macro_export]
macro_rules! in_every_language {
    ($check:ident) => {
        $crate::in_every_language!($check:
            #[ignore = "needs the wasm target"] rust,
            #[ignore = "needs Node"] ts,
            #[ignore = "needs Python"] python,
            #[ignore = "needs C's toolchain"] c,
            #[ignore = "opt-in: scripts/test-go"] go
        );
    };
    ($check:ident: $($(#[$need:meta])* $language:ident),*) => {
        $(
            #[test]
            $(#[$need])*
            fn $language() {
                $check(stringify!($language));
            }
        )*
    };
}
