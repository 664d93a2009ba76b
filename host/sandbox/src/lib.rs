//! Runs WebAssembly components under the policy. No other crate knows wasmtime.
//!
//! A [`Sandbox`] makes a [`Guest`] of a component and the package it belongs to. The guest is then
//! [described](Guest::describe), and either [called](Guest::call) on a fresh instance each time or
//! [started](Guest::start_resident) as a [`Resident`]. Files, HTTP and variables are decided here,
//! through the policy; every other import goes to the embedder's [`Services`].
#![doc(hidden)]

mod calls;
mod compile;
mod description;
mod environment;
mod failure;
mod files;
mod foreign;
mod guest;
mod handlers;
mod http;
mod imports;
mod instance;
mod limits;
mod output;
mod package;
mod resident;
mod services;
mod snapshot;
mod sockets;
pub mod wit;

pub use compile::{ComponentError, Source};
pub use description::{Description, Survey, World};
pub use failure::{Failure, Outcome, Refusal};
pub use foreign::{Program, Streams};
pub use guest::{ENGINE, Guest, GuestSpec, Sandbox};
pub use handlers::Handler;
pub use http::placeholder;
pub use resident::Resident;
pub use services::{Registration, Request, Services, Step};
