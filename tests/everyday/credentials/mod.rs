//! The user's credentials, which commands use and never see.

mod forges;
mod https;
mod signing;
mod ssh;
mod variables;

use crate::harness::{Run, World, bash};

const PUSH: &str = "git commit -q --allow-empty -m Mine && git push -q";

/// Runs one command with these grants and nobody to ask. The model must see no token.
#[track_caller]
fn granted(world: &World, grants: &[String], command: &str) -> Run {
    let flags = Vec::from_iter(grants.iter().flat_map(|grant| ["--grant", grant]));
    let run = world.run(&flags, &[bash(command)]);
    run.assert_no_token();
    run
}

/// The subjects of the forge's main branch, latest first.
fn published(world: &World) -> String {
    world.as_user("git -C $ROOT/forge/app.git log --format=%s main")
}
