//! Opens the interactive terminal.

use std::io::{self, IsTerminal};

use pinfold_base::Dirs;
use pinfold_tui::{Options, Tui};

use super::rpc::beside;
use super::{AgentArgs, Launch, launch};
use crate::Outcome;

/// Whether someone is at a terminal and has not asked for a single answer.
pub fn is_wanted(arguments: &AgentArgs) -> bool {
    !arguments.print && io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub async fn run(arguments: &AgentArgs, dirs: Dirs) -> Outcome {
    let tui = Tui::default();
    let commands: Vec<_> = pinfold_tui::command_names().collect();
    let Launch {
        session,
        prompts,
        second,
    } = launch(arguments, dirs, Some(tui.ui()), &commands).await?;
    let options = Options {
        prompts,
        resume: arguments.session.resume,
        theme: arguments.resources.use_theme.clone(),
        approve: arguments.resources.options().approve,
    };
    beside::with(second, &session, tui.run(session.clone(), options)).await
}
