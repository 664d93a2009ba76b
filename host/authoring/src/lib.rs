//! Starts and builds extension packages, with the SDKs that the binary embeds.
//!
//! No SDK is published: each is unpacked into the package's `.pinfold-sdk` folder, at every build.
#![doc(hidden)]

mod language;
mod manual;
mod project;
mod scaffold;
mod sdk;
mod toolchain;

pub use language::Language;
pub use manual::unpack_manual;
pub use project::Project;
pub use scaffold::{Scaffolded, scaffold};
