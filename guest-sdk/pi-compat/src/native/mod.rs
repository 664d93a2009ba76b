//! The `native` object: every function that the runtime gets from Rust. `runtime/native.d.ts` types it.

/// Sets each named function on an object, under the name that JavaScript uses.
macro_rules! expose {
    ($object:expr, { $($name:literal => $function:expr),* $(,)? }) => {
        $($object.set($name, rquickjs::prelude::Func::from($function))?;)*
    };
}

mod data;
mod files;
mod host;
mod http;
mod inbox;
mod realm;
mod waiting;

use rquickjs::prelude::List;
use rquickjs::{Ctx, Error, Exception, FromJs, IntoJs, Object, Result, TypedArray, Value};

use crate::{clock, modules, snapshot};
pub use files::{close_files, has_open_files};

/// Builds the object.
pub fn object<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    let native = Object::new(ctx.clone())?;
    native.set("arguments", std::env::args().skip(1).collect::<Vec<_>>())?;
    expose!(native, {
        "resolve" => modules::resolve,
        "load" => modules::load,
        "saveModules" => modules::save,
        "sourceLines" => modules::source_lines,
        "clockReadings" => clock::readings,
        "discardSnapshot" => snapshot::discard,
        "runJobs" => run_jobs,
        "environment" => environment,
    });
    data::install(&native)?;
    files::install(&native)?;
    host::install(&native)?;
    http::install(&native)?;
    inbox::install(&native)?;
    realm::install(&native)?;
    waiting::install(&native)?;
    Ok(native)
}

/// Throws an `Error` with a `code`, as Node's have.
pub fn failure(ctx: &Ctx<'_>, code: &str, message: &str) -> Error {
    let thrown = Exception::from_message(ctx.clone(), message).and_then(|exception| {
        exception.as_object().set("code", code)?;
        Ok(exception.throw())
    });
    thrown.unwrap_or_else(|error| error)
}

fn run_jobs(ctx: Ctx<'_>) -> Result<()> {
    ctx.drain_jobs().map_err(|error| {
        error
            .into_value(&ctx)
            .map_or_else(|error| error, |value| ctx.throw(value))
    })
}

/// Asked anew each time, since a grant takes effect in a running agent.
fn environment() -> Vec<List<(String, String)>> {
    wasip2::cli::environment::get_environment()
        .into_iter()
        .map(List)
        .collect()
}

/// A `Uint8Array`, copied at the boundary.
struct Bytes(Vec<u8>);

impl<'js> FromJs<'js> for Bytes {
    #[expect(
        unsafe_code,
        reason = "rquickjs lends a typed array's bytes no other way"
    )]
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let array = TypedArray::<u8>::from_value(value)?;
        // SAFETY: no JavaScript runs while the bytes are borrowed.
        Ok(Self(
            unsafe { array.as_bytes() }.unwrap_or_default().to_vec(),
        ))
    }
}

impl<'js> IntoJs<'js> for Bytes {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        TypedArray::<u8>::new_copy(ctx.clone(), self.0).map(TypedArray::into_value)
    }
}
