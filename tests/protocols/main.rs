//! `--mode json` and `--mode rpc`: by themselves, beside Pi, and under Pi's clients.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod clients;
mod commands;
mod dialogs;
mod like_pi;
mod rpc;

use pinfold_test_support::{Home, ModelServer, Reply};
use serde_json::{Value, json};

/// A user whose model follows this script.
fn user(replies: impl IntoIterator<Item = Reply>) -> (Home, ModelServer) {
    let (home, server) = (Home::with_shared_cache(), ModelServer::script(replies));
    home.use_model(&server);
    (home, server)
}

fn prompt(message: &str) -> Value {
    json!({"type": "prompt", "message": message})
}
