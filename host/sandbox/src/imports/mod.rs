//! The imports of `pinfold:extension`, which pass to the embedder's `Services`.

mod inbox;
mod registry;
mod requests;
mod typed;
mod wasi_config;

use wasmtime::component::{HasSelf, Linker};

pub(crate) use self::registry::Recording;
pub use self::requests::Pending;
use crate::instance::State;
use crate::wit::generated::pinfold::extension;

impl extension::types::Host for State {}

pub(crate) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    macro_rules! link {
        ($($interface:ident)*) => {
            $(extension::$interface::add_to_linker::<_, HasSelf<State>>(linker, |state| state)?;)*
        };
    }
    link!(types registry host ui state config model process agent subagent session grants inbox);
    wasi_config::link(linker)
}
