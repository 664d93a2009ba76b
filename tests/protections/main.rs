//! A protection holds or stops the work, whatever goes wrong around it.
#![allow(
    clippy::unwrap_used,
    reason = "a fixture that cannot be set up fails its test"
)]

mod loading;
mod matrix;
mod memory;
mod project;
mod scripts;
mod stage;
#[expect(dead_code, reason = "the tests of Pi's packages use the rest")]
#[path = "../pi_compat/user.rs"]
mod user;
