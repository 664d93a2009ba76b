//! From what the user typed to a message: commands, input hooks, skills, templates and the queues.

use std::sync::Arc;

use pinfold_agent::{AgentEvent, QueueMode};
use pinfold_ai::{Content, Message};
use pinfold_extensions::{Input, InputSource, Level};
use pinfold_packages::split_command;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::AgentSession;
use super::activity::Work;
use crate::{SessionError, SessionEvent};

/// Something for the agent to do.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    /// Text for the model, or `/name arguments` for a command, template or skill.
    pub text: String,
    /// [`Content::Image`] blocks.
    pub images: Vec<Content>,
    pub source: InputSource,
    /// Where it waits if the agent is busy. With none, it is refused.
    pub when_busy: Option<Queue>,
}

impl<Text: Into<String>> From<Text> for Prompt {
    fn from(text: Text) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

/// The two queues of a busy agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Queue {
    /// Delivered before the model's next reply.
    Steer,
    /// Delivered when the agent would otherwise stop.
    FollowUp,
}

/// What became of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Disposition {
    /// A run began.
    Started,
    /// It waits in a queue.
    Queued,
    /// An extension's command or input hook took it.
    Handled,
}

/// The text of the user's waiting messages.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Queued {
    pub steering: Vec<String>,
    pub follow_up: Vec<String>,
}

impl Queued {
    fn of(steering: &[Message], follow_up: &[Message]) -> Self {
        let texts = |messages: &[Message]| {
            let text = |message: &Message| match message {
                Message::User(user) => Some(user.content.text()),
                _ => None,
            };
            messages.iter().filter_map(text).collect()
        };
        Self {
            steering: texts(steering),
            follow_up: texts(follow_up),
        }
    }
}

impl AgentSession {
    /// Hands the agent a prompt, and returns once it is accepted. The run goes on in the background.
    ///
    /// With no user present, it is refused while a gate or another protection is not in force.
    pub async fn prompt(&self, prompt: impl Into<Prompt>) -> Result<Disposition, SessionError> {
        let prompt = prompt.into();
        // A user who is present has been asked, and can mend things while the calls are blocked.
        if !self.inner.ui.mode().has_user() {
            self.extensions().check_protections()?;
        }
        if let Some((package, name, arguments)) = self.command_in(&prompt.text) {
            self.run_command(package, name, arguments).await;
            return Ok(Disposition::Handled);
        }
        let when_busy = prompt.when_busy;
        match self.prepare(prompt).await? {
            Some(message) => self.deliver(message, when_busy),
            None => Ok(Disposition::Handled),
        }
    }

    /// Queues a prompt, even if the agent is idle: it then waits for the next run.
    pub async fn queue(
        &self,
        prompt: impl Into<Prompt>,
        queue: Queue,
    ) -> Result<Disposition, SessionError> {
        let prompt = prompt.into();
        if let Some((_, name, _)) = self.command_in(&prompt.text) {
            return Err(SessionError::CommandQueued(name.into()));
        }
        let Some(message) = self.prepare(prompt).await? else {
            return Ok(Disposition::Handled);
        };
        self.enqueue(message, queue);
        Ok(Disposition::Queued)
    }

    /// The messages that are waiting.
    pub fn queued(&self) -> Queued {
        Queued::of(
            &self.inner.queues.steering.messages(),
            &self.inner.queues.follow_up.messages(),
        )
    }

    /// Takes back the messages that are waiting.
    pub fn clear_queue(&self) -> Queued {
        let cleared = Queued::of(
            &self.inner.queues.steering.clear(),
            &self.inner.queues.follow_up.clear(),
        );
        self.announce_queues(true);
        cleared
    }

    /// Sets how many of a queue's messages one turn takes, and saves that in the settings.
    pub fn set_queue_mode(&self, queue: Queue, mode: QueueMode) -> Result<(), SessionError> {
        self.waiting(queue).set_mode(mode);
        self.save_setting(
            if queue == Queue::Steer {
                "steeringMode"
            } else {
                "followUpMode"
            },
            json!(mode),
        )
    }

    /// Starts a run with `message`, or queues it if the agent is busy.
    pub(super) fn deliver(
        &self,
        message: Message,
        when_busy: Option<Queue>,
    ) -> Result<Disposition, SessionError> {
        if self.work().is_none() {
            self.ready_model()?;
        }
        let claim = self.claim_or(Work::Run, |_| {
            when_busy
                .into_iter()
                .for_each(|queue| self.enqueue(message.clone(), queue))
        });
        match claim {
            Some(claim) => self.spawn_run(claim, Some(message)),
            None => {
                return when_busy
                    .map(|_| Disposition::Queued)
                    .ok_or(SessionError::Busy);
            }
        }
        Ok(Disposition::Started)
    }

    pub(super) fn enqueue(&self, message: Message, queue: Queue) {
        self.waiting(queue).push(message);
        self.announce_queues(false);
    }

    pub(super) fn has_queued(&self) -> bool {
        !self.inner.queues.steering.is_empty() || !self.inner.queues.follow_up.is_empty()
    }

    pub(super) fn announce_queues(&self, even_unchanged: bool) {
        let mut announced = self.inner.announced.lock();
        let queued = self.queued();
        if even_unchanged || *announced != queued {
            announced.clone_from(&queued);
            self.publish(SessionEvent::QueueUpdate(queued));
        }
    }

    /// Adds a message without starting a turn. During a run it waits, so as not to part a call from its result.
    pub(super) fn add_aside(&self, message: Message) {
        self.inner.asides.lock().push(message);
        if self.work() != Some(Work::Run) {
            self.flush_asides(|_| true);
        }
    }

    pub(super) fn flush_asides(&self, due: impl Fn(&Message) -> bool) {
        let messages: Vec<_> = self
            .inner
            .asides
            .lock()
            .extract_if(.., |message| due(message))
            .collect();
        for message in messages.into_iter().map(Arc::new) {
            self.append(message.clone().into());
            if matches!(*message, Message::Custom(_)) {
                self.publish(SessionEvent::Agent(AgentEvent::MessageStart {
                    message: message.clone(),
                }));
                self.publish(SessionEvent::Agent(AgentEvent::MessageEnd { message }));
            }
        }
    }

    fn waiting(&self, queue: Queue) -> &pinfold_agent::Queue {
        match queue {
            Queue::Steer => &self.inner.queues.steering,
            Queue::FollowUp => &self.inner.queues.follow_up,
        }
    }

    /// The message for a prompt; none if an input hook took it.
    async fn prepare(
        &self,
        Prompt {
            text,
            images,
            source,
            ..
        }: Prompt,
    ) -> Result<Option<Message>, SessionError> {
        let runtime = self.runtime();
        let Some(Input { text, images }) = runtime
            .extensions
            .try_input(Input { text, images }, source)
            .await?
        else {
            return Ok(None);
        };
        let text = runtime
            .resources
            .expand(&text)
            .map_err(SessionError::setup)?
            .unwrap_or(text);
        let content: Vec<_> = [Content::text(text)].into_iter().chain(images).collect();
        Ok(Some(Message::user(content)))
    }

    /// The package, name and arguments of the extension's command that `text` calls.
    fn command_in<'a>(&self, text: &'a str) -> Option<(String, &'a str, &'a str)> {
        let (name, arguments) = split_command(text)?;
        let command = self
            .extensions()
            .commands()
            .into_iter()
            .find(|command| command.name == name)?;
        Some((command.package, name, arguments))
    }

    async fn run_command(&self, package: String, name: &str, arguments: &str) {
        let cancel = self.inner.commands.lock().child_token();
        match self
            .extensions()
            .run_command(name, arguments, &cancel)
            .await
        {
            Some(Ok(Some(text))) if self.inner.ui.mode().has_user() => {
                self.inner.ui.notify(&package, &text, Level::Info)
            }
            Some(Ok(Some(text))) => self.publish(SessionEvent::CommandOutput { package, text }),
            Some(Err(error)) => self.publish(SessionEvent::ExtensionError {
                extension_path: format!("command:{name}"),
                event: "command".into(),
                error,
            }),
            Some(Ok(None)) | None => {}
        }
        self.show_warnings();
    }
}
