//! The interactive terminal. It sends commands to an [`AgentSession`] and draws its events.
#![doc(hidden)]

mod activity;
mod app;
mod completion;
mod decorations;
mod dialog;
mod editor;
mod event_loop;
mod footer;
mod hand_over;
mod handle;
mod keys;
mod list;
mod look;
mod markdown;
mod surface;
mod terminal;
mod text;
mod theme;
mod transcript;

use std::process::ExitCode;
use std::sync::Arc;

use pinfold_base::Problem;
use pinfold_extensions::Ui;
use pinfold_session::{AgentSession, Prompt};
use tokio::sync::mpsc;

use handle::{Change, Handle};

/// The commands that no package may take.
pub fn command_names() -> impl Iterator<Item = &'static str> {
    pinfold_session::commands::Commands::reserved()
}

/// What the command line asks of the terminal.
#[derive(Default)]
pub struct Options {
    /// Sent one after another at the start.
    pub prompts: Vec<Prompt>,
    /// Starts with the list of sessions to resume.
    pub resume: bool,
    /// A theme in place of the setting's.
    pub theme: Option<String>,
    /// The answer to whether the project is trusted, if a flag gave one.
    pub approve: Option<bool>,
}

/// The terminal front end, before it has a session.
pub struct Tui {
    handle: Handle,
    changes: mpsc::UnboundedReceiver<Change>,
}

impl Default for Tui {
    fn default() -> Self {
        let (handle, changes) = Handle::new();
        Self { handle, changes }
    }
}

impl Tui {
    /// What to open the session with. Whatever it is told is shown once [`Self::run`] starts.
    pub fn ui(&self) -> Arc<dyn Ui> {
        Arc::new(self.handle.clone())
    }

    /// Starts `session` and holds the terminal until the user quits or a signal arrives.
    pub async fn run(self, session: AgentSession, options: Options) -> Result<ExitCode, Problem> {
        let ended = event_loop::run(self.handle, self.changes, session, options).await;
        ended.map_err(|cause| {
            Problem::new(
                format!("cannot use the terminal: {cause}"),
                "use `-p` where there is none",
            )
        })
    }
}
