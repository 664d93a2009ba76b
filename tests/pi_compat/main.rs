//! Pi's TypeScript packages in the built binary, with Pi itself as the reference.
#![allow(
    clippy::unwrap_used,
    reason = "a helper that fails should fail its test"
)]

mod abuse;
mod corpus;
mod drawn;
mod examples;
mod first_run;
mod images;
mod loading;
mod mcp;
mod model_routes;
mod node;
#[expect(dead_code, reason = "the terminal's own tests use the rest")]
#[path = "../terminal/pty.rs"]
mod pty;
mod routes;
mod scenario;
mod snapshots;
mod table;
mod terminal_routes;
mod user;
