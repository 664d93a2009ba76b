//! What the tabs share. It stays attached to the session, so that with no tab open a question waits.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use parking_lot::Mutex;
use pinfold_agent::{AgentEvent, ToolResult};
use pinfold_base::with_hint;
use pinfold_extensions::Level;
use pinfold_session::commands::{Commands, Output};
use pinfold_session::front::{FrontEvent, Seat, Subject};
use pinfold_session::{AgentSession, HOST_NAME, SessionEvent};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Options;
use crate::protocol::{Board, Notice};

const MOST_NOTICES: usize = 50;

/// The id of the review that waits, and where its answer goes.
type Consent = (String, mpsc::Sender<Option<Vec<String>>>);

pub(crate) struct Hub {
    pub session: AgentSession,
    pub options: Options,
    pub seat: Seat,
    pub board: watch::Sender<Board>,
    /// What the running calls have given so far, for a tab that comes meanwhile.
    pub outputs: Mutex<HashMap<String, ToolResult>>,
    pub consent: Mutex<Option<Consent>>,
    /// The workspace's files for completion, and when they were listed.
    pub files: Mutex<Option<(Instant, Arc<[String]>)>>,
    pub tabs: TaskTracker,
    pub ended: CancellationToken,
    notices: AtomicU64,
}

impl Hub {
    pub(crate) fn start(session: AgentSession, options: Options) -> Arc<Self> {
        let mut attachment = session.attach();
        let hub = Arc::new(Self {
            session,
            options,
            seat: attachment.seat(),
            board: watch::Sender::default(),
            outputs: Mutex::default(),
            consent: Mutex::default(),
            files: Mutex::default(),
            tabs: TaskTracker::new(),
            ended: CancellationToken::new(),
            notices: AtomicU64::default(),
        });
        let (follower, starter) = (hub.clone(), hub.clone());
        tokio::spawn(async move {
            while let Some(event) = attachment.events.recv().await {
                follower.follow(event);
            }
        });
        tokio::spawn(async move {
            let commands = Commands::new(starter.session.clone(), Arc::new(starter.seat.clone()));
            commands.start(starter.options.approve).await;
            for line in &starter.options.opening {
                if let Err(problem) = commands.run(line).await {
                    starter.notify(HOST_NAME, Level::Error, with_hint(problem));
                }
            }
        });
        hub
    }

    /// Declines all that is still asked, so that the session can close.
    pub(crate) fn end(&self) {
        self.ended.cancel();
        self.tabs.close();
        self.seat.stop_answering();
        self.consent.lock().take();
    }

    pub(crate) fn notify(&self, package: &str, level: Level, text: String) {
        let (id, package) = (self.notices.fetch_add(1, Ordering::Relaxed), package.into());
        self.board.send_modify(|board| {
            if board.notices.len() == MOST_NOTICES {
                // Of whoever has the most, so that no package can push out another's warning.
                let count = |one: &Notice| {
                    (board.notices.iter())
                        .filter(|other| other.package == one.package)
                        .count()
                };
                let oldest = (0..MOST_NOTICES)
                    .rev()
                    .max_by_key(|index| count(&board.notices[*index]));
                board.notices.remove(oldest.unwrap_or(0));
            }
            board.notices.push(Notice {
                id,
                package,
                level,
                text,
            });
        });
    }

    /// Has every tab read its lists again.
    pub(crate) fn changed(&self) {
        self.board.send_modify(|board| board.revision += 1);
    }

    fn follow(&self, event: FrontEvent) {
        match event {
            FrontEvent::Notice {
                package,
                level,
                text,
            } => self.notify(&package, level, text),
            FrontEvent::Output(Output::Notice { level, text }) => {
                self.notify(HOST_NAME, level, text)
            }
            // Each tab is asked the other kinds itself.
            FrontEvent::Asked(question)
                if matches!(question.subject, Subject::Choice(_) | Subject::Field(_)) =>
            {
                self.board
                    .send_modify(|board| board.questions.push(question));
            }
            FrontEvent::Settled { id } => self.board.send_modify(|board| {
                board.questions.retain(|question| question.id != id);
                // The answer may have been a grant.
                board.revision += 1;
            }),
            FrontEvent::Session(event) => self.follow_session(event),
            _ => {}
        }
    }

    fn follow_session(&self, event: SessionEvent) {
        match event {
            SessionEvent::Agent(AgentEvent::ToolExecutionUpdate {
                tool_call_id,
                partial_result,
                ..
            }) => {
                self.outputs.lock().insert(tool_call_id, partial_result);
            }
            SessionEvent::Agent(AgentEvent::TurnEnd { .. }) => {
                self.outputs.lock().clear();
                self.changed();
            }
            SessionEvent::ExtensionError {
                extension_path,
                error,
                ..
            } => {
                let command = extension_path.trim_start_matches("command:");
                let mut commands = self.session.commands().into_iter();
                let package = commands
                    .find(|one| one.name == command)
                    .and_then(|one| one.package);
                let text = format!("/{command} failed: {error}");
                self.notify(package.as_deref().unwrap_or(command), Level::Error, text);
            }
            SessionEvent::CompactionEnd {
                error_message: Some(text),
                reason,
                ..
            } if reason != pinfold_session::CompactionReason::Manual => {
                self.notify(HOST_NAME, Level::Error, text);
            }
            SessionEvent::CompactionEnd { .. }
            | SessionEvent::Reloaded
            | SessionEvent::Replaced { .. }
            | SessionEvent::SessionInfoChanged { .. } => self.changed(),
            SessionEvent::ShutdownRequested => self.ended.cancel(),
            _ => {}
        }
    }
}
