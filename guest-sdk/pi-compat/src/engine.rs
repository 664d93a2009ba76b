//! The one QuickJS context, and the calls into the runtime's `boot.ts`.

use std::cell::RefCell;

use rquickjs::{CatchResultExt, Context, Ctx, Function, Object, Persistent, Runtime, Value};

use crate::launch::LAUNCH;
use crate::{modules, native, snapshot};

/// Low enough that runaway recursion is a `RangeError` before the host's own stack ends in a trap.
const STACK_LIMIT: usize = 1024 * 1024;

struct Engine {
    /// What `boot.ts` gave back: `prepare`, `activate`, `run` and `trackRejection`.
    entries: Persistent<Object<'static>>,
    context: Context,
}

thread_local! {
    static ENGINE: RefCell<Option<Engine>> = const { RefCell::new(None) };
}

/// Makes a context with all loaded that can be ahead of time, and saves a snapshot of that.
pub fn start() -> Result<(), String> {
    loop {
        create()?;
        match enter("prepare", |value| match value.as_bool() {
            Some(_) => Ok(None),
            None => value.get::<Option<Vec<String>>>().map(Some),
        })? {
            // What it tried cannot be frozen. It has noted that, and will try less.
            None => native::close_files(),
            Some(None) => return Ok(()),
            Some(Some(files)) => {
                modules::close();
                if !native::has_open_files() {
                    snapshot::save(&files);
                }
                return Ok(());
            }
        }
    }
}

/// Creates the context and runs `boot.ts` in it.
fn create() -> Result<(), String> {
    let runtime = Runtime::new().map_err(|error| error.to_string())?;
    runtime.set_max_stack_size(STACK_LIMIT);
    // Loading allocates much and frees little, so early collections only cost time.
    runtime.set_gc_threshold(8 * 1024 * 1024);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(track_rejection)));
    let context = Context::full(&runtime).map_err(|error| error.to_string())?;
    let entries = context.with(|ctx| boot(&ctx).catch(&ctx).map_err(|error| error.to_string()))?;
    // An earlier one may have stopped anywhere, so it is not taken apart.
    std::mem::forget(ENGINE.replace(Some(Engine { entries, context })));
    Ok(())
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
    let entries = ENGINE.with_borrow(|engine| engine.as_ref().map(|engine| engine.entries.clone()));
    entries
        .ok_or(rquickjs::Error::Unknown)?
        .restore(ctx)?
        .get(name)
}

fn enter<T>(name: &str, read: impl FnOnce(Value<'_>) -> rquickjs::Result<T>) -> Result<T, String> {
    let context = ENGINE.with_borrow(|engine| engine.as_ref().map(|engine| engine.context.clone()));
    context.ok_or("not activated")?.with(|ctx| {
        let outcome = entry(&ctx, name).and_then(|function| read(function.call(())?));
        outcome.catch(&ctx).map_err(|error| error.to_string())
    })
}

/// Calls one of the runtime's entry points, which gives a message if it fails.
pub fn call(name: &str) -> Result<(), String> {
    enter(name, |value| value.get::<Option<String>>())?.map_or(Ok(()), Err)
}

fn track_rejection<'js>(ctx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, handled: bool) {
    let tracked = entry(&ctx, "trackRejection")
        .and_then(|function| function.call::<_, ()>((promise, reason, handled)));
    // Out of memory or stack, there is no way left to report it.
    let _ = tracked.catch(&ctx);
}
