//! Write Pinfold extensions in Rust.
//!
//! ```
//! use std::{fs, path::PathBuf};
//! use pinfold_sdk::Registry;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Args {
//!     /// The file to count, relative to the workspace.
//!     path: PathBuf,
//! }
//!
//! fn activate(host: &mut Registry) {
//!     host.tool("word_count", "Count the words in a file", |args: Args| {
//!         Ok(fs::read_to_string(args.path)?.split_whitespace().count().to_string())
//!     });
//! }
//!
//! pinfold_sdk::extension!(activate);
//! ```
//!
//! Build it as a `cdylib` for `wasm32-wasip2`. Every call gets a fresh instance, on which
//! `activate` runs first; what must last goes in [`state`]. `std::fs` and `std::env` work within
//! the package's grants, and a relative path starts at the workspace.

mod error;
mod exports;
pub mod http;
pub mod interface;
mod output;
mod registry;
mod services;
mod typed;

pub use error::{Error, HostError, Result};
pub use output::{Call, Content, Image, Output, Suggestion, Verdict};
pub use registry::{CommandBuilder, Registry, ToolBuilder};
pub use serde_json::{Value, json};
pub use services::{agent, config, grants, host, model, process, session, state, subagent, ui};
pub use typed::{Event, Request};

#[doc(hidden)]
pub use exports::{Activate, Exports};

#[doc(hidden)]
#[allow(missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "extension",
        pub_export_macro: true,
        additional_derives: [PartialEq],
    });
}

/// Makes a component of this crate. Its argument is a function that takes `&mut Registry`, and
/// gives nothing or a [`Result`].
#[macro_export]
macro_rules! extension {
    ($activate:path) => {
        #[doc(hidden)]
        pub struct PinfoldExtension;

        impl $crate::Activate for PinfoldExtension {
            fn activate() -> $crate::Result<$crate::Registry> {
                $crate::Registry::activate($activate)
            }
        }

        #[cfg(target_family = "wasm")]
        const _: () = {
            type Exported = $crate::Exports<PinfoldExtension>;
    $crate::bindings::export!(Exported with_types_in $crate::bindings);
        };
    };
}
