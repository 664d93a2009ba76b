//! Draws what the session and its commands report.

use std::sync::Arc;

use pinfold_agent::AgentEvent;
use pinfold_ai::Message;
use pinfold_extensions::Level;
use pinfold_session::commands::Output;
use pinfold_session::{CompactionReason, SessionEvent, tree};

use super::{App, Departure};
use crate::activity::{WORKING, duration};
use crate::keys::Action;
use crate::terminal;
use crate::transcript::{Entry, Feed, as_typed};

const COMPACTING: &str = "Compacting";
/// How much of a running `!command`'s output is kept for drawing.
const LIVE_OUTPUT_BYTES: usize = 50_000;

impl App {
    /// Takes an event of the session.
    pub fn event(&mut self, event: SessionEvent) {
        self.footer_stale |= !matches!(
            event,
            SessionEvent::BashExecutionUpdate { .. }
                | SessionEvent::Agent(
                    AgentEvent::MessageUpdate { .. } | AgentEvent::ToolExecutionUpdate { .. }
                )
        );
        match event {
            SessionEvent::Agent(event) => {
                if matches!(event, AgentEvent::TurnStart) {
                    self.activity.begin(WORKING);
                    terminal::show_progress(self.session.resources().settings.show_progress);
                    self.read_tool_packages();
                }
                self.feed.event(&mut self.transcript, &event);
            }
            SessionEvent::AgentEnd { .. } => self.feed.settle(&mut self.transcript),
            SessionEvent::AgentSettled { .. } => {
                self.activity.end(WORKING);
                terminal::show_progress(false);
            }
            SessionEvent::QueueUpdate(queued) => {
                let steering = queued
                    .steering
                    .into_iter()
                    .map(|text| ("Steering", as_typed(text)));
                let later = queued
                    .follow_up
                    .into_iter()
                    .map(|text| ("Follow-up", as_typed(text)));
                self.queued = steering.chain(later).collect();
            }
            SessionEvent::CompactionStart { .. } => self.activity.begin(COMPACTING),
            SessionEvent::CompactionEnd {
                reason,
                result,
                error_message,
                ..
            } => {
                self.activity.end(COMPACTING);
                if let Some(result) = result {
                    self.transcript
                        .push(Entry::compaction(result.tokens_before, result.summary));
                }
                // Whoever asked for a compaction hears of its failure directly.
                if let Some(error) = error_message.filter(|_| reason != CompactionReason::Manual) {
                    self.transcript.push(Entry::notice(Level::Error, error));
                }
            }
            SessionEvent::AutoRetryStart {
                attempt,
                max_attempts,
                delay_ms,
                ..
            }
            | SessionEvent::SummarizationRetryScheduled {
                attempt,
                max_attempts,
                delay_ms,
                ..
            } => {
                let delay = duration(delay_ms.div_ceil(1_000));
                let text = format!("Trying again in {delay} ({attempt} of {max_attempts})");
                self.transcript.push(Entry::notice(Level::Warning, text));
            }
            SessionEvent::BashExecutionUpdate { delta, .. } => {
                if let Some(Entry::Tool(tool)) =
                    self.shell.and_then(|index| self.transcript.change(index))
                {
                    tool.output += &delta;
                    let excess = tool.output.len().saturating_sub(LIVE_OUTPUT_BYTES);
                    tool.output.drain(..tool.output.floor_char_boundary(excess));
                }
            }
            SessionEvent::ExtensionError {
                extension_path,
                error,
                ..
            } => {
                let name = extension_path.strip_prefix("command:");
                let command = self
                    .session
                    .commands()
                    .into_iter()
                    .find(|command| Some(&*command.name) == name);
                let package = command
                    .and_then(|command| command.package)
                    .or(Some(extension_path));
                self.transcript.push(Entry::Notice {
                    package,
                    level: Level::Error,
                    text: error,
                });
            }
            SessionEvent::Replaced { branch } => {
                self.show_branch(&branch);
                self.show_title();
            }
            SessionEvent::EntryAppended { entry } => self.show_entry(&entry),
            SessionEvent::SessionInfoChanged { .. } => self.show_title(),
            SessionEvent::Reloaded => {
                let resources = self.session.resources();
                self.decorations.retain(|name| {
                    resources
                        .packages
                        .iter()
                        .any(|package| package.name == name)
                });
                self.read_preferences();
            }
            SessionEvent::ShutdownRequested => self.departure = Some(Departure::Exit(0)),
            _ => {}
        }
    }

    /// Takes what a command gave.
    pub fn output(&mut self, output: Output) {
        match output {
            Output::Notice { level, text } => _ = self.transcript.push(Entry::notice(level, text)),
            Output::Facts { title, facts } => {
                _ = self.transcript.push(Entry::Facts { title, facts })
            }
            Output::Busy {
                what,
                is_over: false,
            } => self.activity.begin(what),
            Output::Busy { what, .. } => self.activity.end(what),
            Output::Draft { text } => self.editor.restore(&text),
            Output::Copy { text } => self.copy(&text),
            Output::ChosenForNow => {
                let key = self.look.bindings.name(Action::SaveModel);
                self.flash = Some(format!("{key} makes this the default"));
            }
            Output::Theme { name } => {
                self.chosen_theme = Some(name);
                self.lend_theme(None);
                self.read_preferences();
            }
            Output::Keys => self.show_hotkeys(),
            Output::Quit => self.departure = Some(Departure::Exit(0)),
            _ => {}
        }
    }

    /// Shows a whole branch, what was compacted away included.
    pub(super) fn show_branch(&mut self, branch: &[Arc<tree::Entry>]) {
        self.transcript.clear();
        (self.feed, self.shell) = (Feed::default(), None);
        self.read_tool_packages();
        self.transcript
            .push(Entry::Headers(self.decorations.headers()));
        self.greet();
        branch.iter().for_each(|entry| self.show_entry(entry));
        self.feed.settle(&mut self.transcript);
    }

    fn show_entry(&mut self, entry: &Arc<tree::Entry>) {
        if let Some(message) = entry.message() {
            if let Message::User(user) = &*message {
                self.editor.remember(&as_typed(user.content.text()));
            }
            self.feed.message(&mut self.transcript, &message);
        } else if entry.kind() == tree::Kind::Custom
            && self.session.extensions().wants("render_entry")
        {
            self.transcript.push(Entry::Stored(entry.clone()));
        }
    }

    fn read_tool_packages(&mut self) {
        let extensions = self.session.extensions();
        self.feed.package_of = Some(Box::new(move |tool| extensions.tool_package(tool)));
    }
}
