//! Child processes confined by the operating system.
//!
//! A session has one [`Confinement`]. For each [`Command`] it asks the policy what the principal
//! may use, and has the kernel hold the program and all its descendants to that.
#![doc(hidden)]

mod activity;
mod child;
mod confinement;
mod credentials;
mod enclosure;
mod environment;
mod error;
pub mod exact;
mod git;
mod guard;
mod hindrance;
mod launch;
mod network;
mod program;
mod scratch;
mod status;
mod survey;
mod view;
mod witness;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(
    target_os = "linux",
    expect(dead_code, reason = "only its profile is tested here")
)]
mod seatbelt;
#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use seatbelt as system;

pub use child::{Child, Command, Exit};
pub use confinement::{Confinement, Notify, Obstructions, Options, Service};
pub use error::SpawnError;
pub use guard::SetAside;
pub use hindrance::Hindrance;
pub use program::find_installed;
pub use scratch::OUTPUT_PREFIX;
pub use status::{Level, Mechanisms, Status};
