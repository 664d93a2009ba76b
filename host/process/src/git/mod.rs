//! What confinement must know of git: which settings are harmless, and which content is the user's.

mod checkout;
mod history;
mod merge;
mod objects;
mod program;
pub(crate) mod settings;

use checkout::Version;
pub(crate) use checkout::{Blob, Checkout};
pub(crate) use history::{Histories, Origin};
pub(crate) use objects::Objects;
pub(crate) use program::{Git, Outside};
