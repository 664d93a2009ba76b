//! `pinfold demo --web`: the page over real packages and tools, with a scripted model.

use std::process::ExitCode;
use std::sync::Arc;

use pinfold_base::files::write_atomic;
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::Silent;
use pinfold_packages::{InstallOptions, Installer, Scope, Unattended};
use pinfold_session::{AgentSession, Navigation, SessionOptions};

use super::tour::{self, Guide};
use crate::agent::until_signal;
use crate::agent::web::PageArgs;
use crate::commands::packages::checker;
use crate::{Outcome, report};

const SOURCES: [&str; 3] = ["builtin:word-count", "builtin:todo", "builtin:guard"];

/// So that a few lines are enough to compact.
const SETTINGS: &str = r#"{"compaction": {"keepRecentTokens": 30}}"#;

pub async fn run(page: &PageArgs, own: &Dirs, dirs: &Dirs) -> Outcome {
    // In the user's own folders, where their other Pinfold processes look for it.
    let server = page.bind(own).await?;
    report::note("Setting up a project and three packages in a temporary folder");
    let preparing = until_signal(async { prepare(dirs).await.map(|()| ExitCode::SUCCESS) });
    match preparing.await? {
        ExitCode::SUCCESS => {}
        signalled => return Ok(signalled),
    }
    let options = pinfold_web::Options {
        timeline: Arc::default(),
        checker,
        approve: None,
        offline: true,
        opening: vec!["/name Mending the fine".into(), tour::TASK.into()],
    };
    let mut choices = session_options(dirs, Guide::paced());
    choices.timeline = Some(options.timeline.clone());
    page.serve(server, AgentSession::open_remote(choices).await?, options)
        .await
}

fn session_options(dirs: &Dirs, guide: Guide) -> SessionOptions {
    let mut options = SessionOptions::new(dirs.clone());
    options.offline = true;
    options.reserved_commands = pinfold_tui::command_names().map(str::to_owned).collect();
    options.model.custom = Some((Guide::model(), Arc::new(guide)));
    options
}

async fn prepare(dirs: &Dirs) -> Result<(), Problem> {
    for (name, text) in tour::FILES {
        write_atomic(&dirs.workspace.join(name), text.as_bytes())?;
    }
    write_atomic(&dirs.agent.join("settings.json"), SETTINGS.as_bytes())?;
    hold_earlier_session(dirs).await?;
    let installer = Installer {
        dirs,
        checker: &checker(dirs),
        frontend: &Unattended,
        options: InstallOptions {
            yes: true,
            ..InstallOptions::default()
        },
    };
    for source in SOURCES {
        installer.install(source, Scope::User).await?;
    }
    Ok(())
}

/// Leaves a session to resume, with a branch, a label and a compaction.
async fn hold_earlier_session(dirs: &Dirs) -> Result<(), Problem> {
    let session =
        AgentSession::open(session_options(dirs, Guide::instant()), Arc::new(Silent)).await?;
    session.start().await;
    session.set_name("Where to build the pen");
    let say = async |index: usize| {
        session.prompt(tour::EARLIER[index].0).await?;
        session.wait_idle().await;
        Ok::<_, Problem>(session.tree(|tree| tree.leaf_id().unwrap_or_default().to_owned()))
    };
    let fork = say(0).await?;
    say(1).await?;
    session.navigate(&fork, Navigation::default()).await?;
    let chosen = say(2).await?;
    session.set_label(&chosen, Some("decided".into()))?;
    say(3).await?;
    session.compact(None).await?;
    say(4).await?;
    session.close().await;
    Ok(())
}
