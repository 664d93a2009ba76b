//! What the user sends to the session: messages, commands, `!commands` and aborts.

use futures::FutureExt;
use pinfold_ai::BashExecutionMessage;
use pinfold_base::Problem;
use pinfold_session::{Prompt, Queue, Queued};

use super::App;
use crate::commands;
use crate::transcript::{self, Entry, Progress, Tool, as_typed};

const RUNNING: &str = "Running";

impl App {
    /// Runs `work` once everything submitted before it has been taken, and shows its failure.
    pub(super) fn in_turn(
        &mut self,
        work: impl Future<Output = Result<(), Problem>> + Send + 'static,
    ) {
        let (earlier, screen) = (self.submitted.clone(), self.handle.clone());
        let task = tokio::spawn(async move {
            earlier.await;
            work.await.unwrap_or_else(|problem| screen.fail(problem));
            screen.post(|app| app.footer_stale = true);
        });
        self.submitted = task.map(drop).boxed().shared();
    }

    /// Sends what is in the editor. If the agent is busy, it waits in `queue`.
    pub(super) fn submit(&mut self, queue: Queue) {
        let line = self.editor.take();
        self.share_editor_text();
        self.transcript.follow();
        self.transcript.deselect();
        match line.strip_prefix('!') {
            Some(_) if self.shell.is_some() => {
                self.editor.restore(&line);
                self.flash = Some("another command is still running".into());
            }
            Some(command) => self.run_shell(command),
            None if line.is_empty() => {}
            None => {
                let prompt = Prompt {
                    when_busy: Some(queue),
                    ..line.into()
                };
                self.in_turn(commands::run(self.context(), prompt));
            }
        }
    }

    /// Runs a command as if it had been typed, leaving the editor alone.
    pub(super) fn run_line(&mut self, line: &str) {
        self.in_turn(commands::run(self.context(), line.into()));
    }

    fn run_shell(&mut self, line: &str) {
        let (private, command) = (
            line.starts_with('!'),
            line.strip_prefix('!').unwrap_or(line).trim().to_owned(),
        );
        if command.is_empty() {
            return;
        }
        let blank = BashExecutionMessage {
            command: command.clone(),
            ..Default::default()
        };
        let started = transcript::shell(&blank);
        let started = Tool {
            progress: Progress::Running,
            remark: String::new(),
            ..started
        };
        self.shell = Some(self.transcript.push(Entry::Tool(Box::new(started))));
        let (context, earlier) = (self.context(), self.submitted.clone());
        tokio::spawn(async move {
            earlier.await;
            let screen = &context.screen;
            let work = async {
                let outcome = context.session.bash(&command, private, None).await;
                let run = outcome.map(|result| BashExecutionMessage {
                    output: result.output,
                    exit_code: result.exit_code,
                    cancelled: result.cancelled,
                    full_output_path: result
                        .full_output_path
                        .map(|path| path.display().to_string()),
                    exclude_from_context: Some(private),
                    ..blank.clone()
                });
                let run = run.unwrap_or_else(|error| BashExecutionMessage {
                    output: error.to_string(),
                    ..blank
                });
                screen.post(move |app| {
                    if let Some(entry) = app
                        .shell
                        .take()
                        .and_then(|index| app.transcript.change(index))
                    {
                        *entry = Entry::Tool(Box::new(transcript::shell(&run)));
                    }
                    app.footer_stale = true;
                });
            };
            screen.busy(RUNNING, work).await;
        });
    }

    /// Moves the queued messages back into the editor.
    pub(super) fn dequeue(&mut self) {
        self.restore_queued(self.session.clear_queue());
    }

    /// Puts messages that were taken out of the queues into the editor.
    pub fn restore_queued(&mut self, queued: Queued) {
        let texts: Vec<_> = queued
            .steering
            .into_iter()
            .chain(queued.follow_up)
            .map(as_typed)
            .collect();
        if !texts.is_empty() {
            self.editor.restore(&texts.join("\n\n"));
        }
    }

    /// Stops the `!command` if there is one, and otherwise whatever the session is doing.
    pub(super) fn abort(&mut self) {
        if self.shell.is_some() {
            return self.session.abort_bash();
        }
        self.dequeue();
        let context = self.context();
        tokio::spawn(async move { context.session.abort().await });
    }
}
