//! A lived-in home, the servers around it, and runs of the agent to compare.

mod job;
mod run;
mod servers;
mod state;
mod world;

pub use job::Job;
pub use run::{Call, Run, allowing, bash, edit, hints, read, write};
pub use servers::{NAMED_HOST, git_backend};
pub use world::{TOKEN, World};

/// Without them `/tmp` is the user's, and no cache can be put in the place of theirs.
pub fn has_mounts() -> bool {
    pinfold_process::Mechanisms::detect().namespaces
}
