//! Everything that the event loop can wait for, by number.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use rquickjs::{Object, Result};
use wasip2::clocks::monotonic_clock;
use wasip2::http::types::{FutureIncomingResponse, IncomingBody};
use wasip2::io::poll::{Pollable, poll};
use wasip2::io::streams::InputStream;

use crate::bindings::pinfold::extension::host::Pending;
use crate::bindings::pinfold::extension::inbox;

/// What a number stands for. WASI wants children dropped before parents, hence each field order.
pub enum Source {
    Inbox,
    Request(Pending),
    Response(FutureIncomingResponse),
    Body {
        stream: InputStream,
        _body: IncomingBody,
    },
}

thread_local! {
    static SOURCES: RefCell<HashMap<u32, (Pollable, Source)>> = RefCell::default();
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
}

pub fn install(native: &Object<'_>) -> Result<()> {
    expose!(native, {
        "openInbox" => || add(inbox::subscribe(), Source::Inbox),
        "wait" => wait,
        "release" => |id: u32| drop(SOURCES.with_borrow_mut(|sources| sources.remove(&id))),
    });
    Ok(())
}

/// Keeps a source until the runtime releases it, which cancels what is still under way.
pub fn add(ready: Pollable, source: Source) -> u32 {
    let id = LAST_ID.get().wrapping_add(1);
    LAST_ID.set(id);
    SOURCES.with_borrow_mut(|sources| sources.insert(id, (ready, source)));
    id
}

/// Lends the source with this number.
pub fn with<T>(id: u32, act: impl FnOnce(Option<&Source>) -> T) -> T {
    SOURCES.with_borrow(|sources| act(sources.get(&id).map(|(_, source)| source)))
}

/// Blocks until one of `ids` is ready or the time has passed, and gives those that are ready.
fn wait(ids: Vec<u32>, milliseconds: Option<f64>) -> Vec<u32> {
    let timer = milliseconds.map(|time| monotonic_clock::subscribe_duration((time * 1e6) as u64));
    SOURCES.with_borrow(|sources| {
        let (ids, mut pollables): (Vec<u32>, Vec<&Pollable>) = ids
            .iter()
            .filter_map(|id| Some((*id, &sources.get(id)?.0)))
            .unzip();
        pollables.extend(&timer);
        poll(&pollables)
            .into_iter()
            .filter_map(|index| ids.get(index as usize).copied())
            .collect()
    })
}
