//! A git worktree for a subagent.

use std::path::Path;

use pinfold_base::files::{create_private_folder, real_path};
use pinfold_base::{Dirs, Problem};
use pinfold_policy::Principal;
use pinfold_process::Command;
use tokio::io::AsyncReadExt;

use crate::SessionError;
use crate::runtime::Runtime;

/// One checkout's watch would take another's half-written records for plants.
static CHECKING_OUT: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// `runtime`, at work on a new branch of the current commit, in a folder that outlives the session.
pub(crate) async fn moved_to_new(
    runtime: &Runtime,
    keys: Vec<String>,
) -> Result<Runtime, SessionError> {
    let name = format!("pinfold-worktree-{:08x}", fastrand::u32(..));
    let folder = real_path(&std::env::temp_dir()).join(&name);
    // Git runs filters that the model may have written, so it gets the agent's rights and this folder.
    let once = runtime.moved_to(runtime.dirs.clone(), keys.clone())?;
    create_private_folder(&folder).map_err(SessionError::setup)?;
    once.policy().add_scratch_folder(folder.clone());
    let checked_out = check_out(&once, &name, &folder).await;
    once.confinement.close();
    checked_out.inspect_err(|_| _ = std::fs::remove_dir(&folder))?;
    runtime.moved_to(
        Dirs::new(&runtime.dirs.home, &runtime.dirs.agent, &folder),
        keys,
    )
}

async fn check_out(runtime: &Runtime, branch: &str, folder: &Path) -> Result<(), Problem> {
    let failed = |cause: String| {
        Problem::new(
            format!("cannot make a git worktree: {}", cause.trim()),
            "use a repository that has a commit",
        )
    };
    let words = [
        "-c",
        "core.hooksPath=/dev/null",
        "worktree",
        "add",
        "--quiet",
        "-b",
        branch,
    ];
    let command = Command {
        program: "git".into(),
        args: words
            .into_iter()
            .map(Into::into)
            .chain([folder.into()])
            .collect(),
        merge_output: true,
        ..Command::default()
    };
    let _alone = CHECKING_OUT.lock().await;
    let mut git = runtime
        .confinement
        .spawn(&Principal::Agent, command)
        .await?;
    let mut said = String::new();
    if let Some(mut output) = git.stdout.take() {
        let read = output.read_to_string(&mut said).await;
        read.map_err(|error| failed(error.to_string()))?;
    }
    match git.wait().await.code {
        0 => Ok(()),
        _ => Err(failed(said)),
    }
}
