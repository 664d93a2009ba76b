//! `-p`: run the prompts, and print the last answer.

use std::process::ExitCode;
use std::sync::Arc;

use pinfold_agent::AgentEvent;
use pinfold_ai::{Message, StopReason};
use pinfold_base::Problem;
use pinfold_extensions::{Level, Ui, UiMode};
use pinfold_session::{AgentSession, HOST_NAME, Prompt, SessionEvent};

use super::{Launch, until_signal};
use crate::{Outcome, report};

/// A front end with no user: notices go to standard error, and every question is answered no.
pub struct Unattended(pub UiMode);

impl Ui for Unattended {
    fn mode(&self) -> UiMode {
        self.0
    }

    fn notify(&self, package: &str, message: &str, level: Level) {
        match level {
            _ if package != HOST_NAME => report::note(format_args!("[{package}] {message}")),
            Level::Info => report::note(message),
            Level::Warning | Level::Error => report::note(format_args!("warning: {message}")),
        }
    }
}

pub async fn run(
    Launch {
        session, prompts, ..
    }: Launch,
) -> Outcome {
    session.diagnostics().iter().for_each(report::warning);
    let outcome = if prompts.is_empty() {
        Err(Problem::new(
            "there is no prompt",
            "give one, as in `pinfold -p 'Explain this project'`, or pipe one in",
        ))
    } else {
        until_signal(answer(&session, prompts)).await
    };
    session.close().await;
    outcome
}

async fn answer(session: &AgentSession, prompts: Vec<Prompt>) -> Outcome {
    let mut transcript = Transcript::default();
    following(session, send(session, prompts), |event| {
        transcript.follow(event)
    })
    .await?;
    transcript.conclude()
}

/// Starts the session, and runs each prompt to its end.
pub(super) async fn send(session: &AgentSession, prompts: Vec<Prompt>) -> Result<(), Problem> {
    session.start().await;
    for prompt in prompts {
        session.wait_idle().await;
        session.prompt(prompt).await?;
    }
    session.wait_idle().await;
    Ok(())
}

/// Does `work`, and gives `follow` every event until its end.
pub(super) async fn following<T>(
    session: &AgentSession,
    work: impl Future<Output = T>,
    mut follow: impl FnMut(SessionEvent),
) -> T {
    let mut events = session.subscribe();
    tokio::pin!(work);
    let done = loop {
        tokio::select! {
            biased;
            Some(event) = events.recv() => follow(event),
            done = &mut work => break done,
        }
    };
    while let Ok(event) = events.try_recv() {
        follow(event);
    }
    done
}

/// What this process has seen, so that a resumed session's old answer is never printed as new.
#[derive(Default)]
struct Transcript {
    last_reply: Option<Arc<Message>>,
    command_failed: bool,
}

impl Transcript {
    fn follow(&mut self, event: SessionEvent) {
        match event {
            SessionEvent::Agent(AgentEvent::MessageEnd { message })
                if message.as_assistant().is_some() =>
            {
                self.last_reply = Some(message);
            }
            SessionEvent::Agent(AgentEvent::MessageEnd { message })
                if matches!(*message, Message::User(_)) =>
            {
                let earlier = self.last_reply.take_if(|reply| {
                    reply
                        .as_assistant()
                        .is_some_and(|reply| reply.stop_reason.is_failure())
                });
                if let Some(error) = earlier
                    .as_ref()
                    .and_then(|reply| reply.as_assistant()?.error_message.as_ref())
                {
                    report::note(format_args!("warning: a prompt got no answer: {error}"));
                }
            }
            SessionEvent::CommandOutput { text, .. } => report::data(text),
            SessionEvent::ExtensionError {
                extension_path,
                error,
                ..
            } => {
                report::error(&Problem::plain(format!(
                    "{}: {error}",
                    extension_path.replace("command:", "/")
                )));
                self.command_failed = true;
            }
            SessionEvent::AutoRetryStart {
                attempt,
                max_attempts,
                delay_ms,
                error_message,
            } => {
                let seconds = delay_ms as f64 / 1000.0;
                report::note(format_args!(
                    "{error_message}\nretry {attempt} of {max_attempts} in {seconds} s"
                ));
            }
            SessionEvent::CompactionEnd {
                error_message: Some(error),
                ..
            } => {
                report::note(format_args!("warning: compaction failed: {error}"));
            }
            _ => {}
        }
    }

    fn conclude(self) -> Outcome {
        if let Some(reply) = self
            .last_reply
            .as_ref()
            .and_then(|message| message.as_assistant())
        {
            if reply.stop_reason.is_failure() {
                return Err(Problem::plain(
                    reply
                        .error_message
                        .clone()
                        .unwrap_or_else(|| "the request failed".into()),
                ));
            }
            Some(reply.text())
                .filter(|text| !text.is_empty())
                .into_iter()
                .for_each(report::data);
            if reply.stop_reason == StopReason::Length {
                return Err(Problem::new(
                    "the answer was cut off at the model's limit of output tokens",
                    "ask for the rest with `pinfold -c -p`",
                ));
            }
        }
        Ok(if self.command_failed {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }
}
