//! What the user sends to the session: messages, commands, `!commands` and aborts.

use futures::FutureExt;
use pinfold_ai::BashExecutionMessage;
use pinfold_base::Problem;
use pinfold_session::commands::Commands;
use pinfold_session::commands::wording::as_draft;
use pinfold_session::{Prompt, Queue};

use super::App;
use crate::Options;
use crate::handle::Handle;
use crate::transcript::{self, Entry, Progress, Tool};

const RUNNING: &str = "Running";

/// If a line fails, it goes back to the editor.
async fn run(commands: Commands, screen: Handle, prompt: Prompt) -> Result<(), Problem> {
    let line = prompt.text.clone();
    let outcome = commands.run(prompt).await;
    outcome.inspect_err(|_| screen.post(move |app| app.editor.restore(&line)))
}

impl App {
    /// Starts the session, and sends the command line's prompts.
    pub(super) fn begin(&mut self, options: Options) {
        let (commands, screen) = (self.commands.clone(), self.handle.clone());
        self.in_turn(async move {
            commands.start(options.approve).await;
            if options.resume {
                commands.run("/resume").await?;
            }
            tokio::spawn(async move {
                for prompt in options.prompts {
                    let prompt = Prompt {
                        when_busy: Some(Queue::FollowUp),
                        ..prompt
                    };
                    let outcome = run(commands.clone(), screen.clone(), prompt).await;
                    outcome.unwrap_or_else(|problem| screen.screen().fail(problem));
                }
            });
            Ok(())
        });
    }

    /// Runs `work` once everything submitted before it has been taken, and shows its failure.
    pub(super) fn in_turn(
        &mut self,
        work: impl Future<Output = Result<(), Problem>> + Send + 'static,
    ) {
        let (earlier, screen) = (self.submitted.clone(), self.handle.clone());
        let task = tokio::spawn(async move {
            earlier.await;
            work.await
                .unwrap_or_else(|problem| screen.screen().fail(problem));
            screen.post(|app| app.footer_stale = true);
        });
        self.submitted = task.map(drop).boxed().shared();
    }

    /// Sends what is in the editor. If the agent is busy, it waits in `queue`.
    pub(super) fn submit(&mut self, queue: Queue) {
        let line = self.editor.take();
        self.submit_line(line, queue);
    }

    pub(super) fn submit_line(&mut self, line: String, queue: Queue) {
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
                    images: self.images_in(&line),
                    ..line.into()
                };
                self.in_turn(run(self.commands.clone(), self.handle.clone(), prompt));
            }
        }
    }

    /// Runs a command as if it had been typed, leaving the editor alone.
    pub(super) fn run_line(&mut self, line: &str) {
        let (commands, prompt) = (self.commands.clone(), Prompt::from(line));
        self.in_turn(async move { commands.run(prompt).await });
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
        let (session, screen) = (self.session.clone(), self.handle.clone());
        let earlier = self.submitted.clone();
        tokio::spawn(async move {
            earlier.await;
            let work = async {
                let outcome = session.bash(&command, private, None).await;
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
            screen.screen().busy(RUNNING, work).await;
        });
    }

    /// Moves the queued messages back into the editor.
    pub(super) fn dequeue(&mut self) {
        if let Some(text) = as_draft(self.session.clear_queue()) {
            self.editor.restore(&text);
        }
    }

    /// Stops the `!command` if there is one, and otherwise whatever the session is doing.
    pub(super) fn abort(&mut self) {
        if self.shell.is_some() {
            return self.session.abort_bash();
        }
        self.dequeue();
        let session = self.session.clone();
        tokio::spawn(async move { session.abort().await });
    }
}
