//! The one QuickJS context, and the calls into the runtime's `boot.ts`.

use std::cell::OnceCell;

use rquickjs::{CatchResultExt, Context, Ctx, Function, Object, Persistent, Runtime, Value};

use crate::launch::LAUNCH;
use crate::{modules, native};

/// Low enough that runaway recursion is a `RangeError` before the host's own stack ends in a trap.
const STACK_LIMIT: usize = 1024 * 1024;

struct Engine {
    /// What `boot.ts` gave back: `activate`, `run` and `trackRejection`.
    entries: Persistent<Object<'static>>,
    context: Context,
}

thread_local! {
    static ENGINE: OnceCell<Engine> = const { OnceCell::new() };
}

/// Creates the context and runs `boot.ts` in it.
pub fn start() -> Result<(), String> {
    let runtime = Runtime::new().map_err(|error| error.to_string())?;
    runtime.set_max_stack_size(STACK_LIMIT);
    // Loading allocates much and frees little, so early collections only cost time.
    runtime.set_gc_threshold(8 * 1024 * 1024);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(track_rejection)));
    let context = Context::full(&runtime).map_err(|error| error.to_string())?;
    let entries = context.with(|ctx| boot(&ctx).catch(&ctx).map_err(|error| error.to_string()))?;
    ENGINE
        .with(|engine| engine.set(Engine { entries, context }))
        .map_err(|_| "activated twice".to_owned())
}

fn boot(ctx: &Ctx<'_>) -> rquickjs::Result<Persistent<Object<'static>>> {
    let path = LAUNCH
        .runtime
        .join("boot.ts")
        .to_string_lossy()
        .into_owned();
    let body: Function = modules::load(ctx.clone(), path)?.call(())?;
    let entries = Object::new(ctx.clone())?;
    body.call::<_, ()>((entries.clone(), native::object(ctx)?))?;
    Ok(Persistent::save(ctx, entries))
}

fn entry<'js>(ctx: &Ctx<'js>, name: &str) -> rquickjs::Result<Function<'js>> {
    let entries = ENGINE.with(|engine| engine.get().map(|engine| engine.entries.clone()));
    entries
        .ok_or(rquickjs::Error::Unknown)?
        .restore(ctx)?
        .get(name)
}

/// Calls one of the runtime's entry points.
pub fn call(name: &str) -> Result<(), String> {
    let context = ENGINE.with(|engine| engine.get().map(|engine| engine.context.clone()));
    context.ok_or("not activated")?.with(|ctx| {
        let outcome = entry(&ctx, name).and_then(|function| function.call::<_, Option<String>>(()));
        match outcome.catch(&ctx) {
            Ok(failure) => failure.map_or(Ok(()), Err),
            Err(error) => Err(error.to_string()),
        }
    })
}

fn track_rejection<'js>(ctx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, handled: bool) {
    let tracked = entry(&ctx, "trackRejection")
        .and_then(|function| function.call::<_, ()>((promise, reason, handled)));
    // Out of memory or stack, there is no way left to report it.
    let _ = tracked.catch(&ctx);
}
