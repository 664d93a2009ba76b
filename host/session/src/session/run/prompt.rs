//! From what the user typed to a message: commands, input hooks, skills and templates.

use pinfold_agent::QueueMode;
use pinfold_ai::{Content, Message};
use pinfold_extensions::{Input, InputSource, Level, Ui};
use pinfold_packages::split_command;
use serde::Serialize;
use serde_json::json;

use super::activity::Work;
use crate::session::Core;
use crate::{Queue, SessionError, SessionEvent};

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

impl Core {
    pub(crate) async fn prompt(
        &self,
        prompt: impl Into<Prompt>,
    ) -> Result<Disposition, SessionError> {
        let prompt = prompt.into();
        // A user who is present has been asked, and can mend things while the calls are blocked.
        if !self.audience.mode().has_user() {
            self.equipment.extensions().check_protections()?;
        }
        if let Some((package, name, arguments)) = self.command_in(&prompt.text) {
            self.run_command(package, name, arguments).await;
            return Ok(Disposition::Handled);
        }
        if self.run_server_command(&prompt.text).await {
            return Ok(Disposition::Handled);
        }
        let when_busy = prompt.when_busy;
        match self.prepare(prompt).await? {
            Some(message) => self.deliver(message, when_busy),
            None => Ok(Disposition::Handled),
        }
    }

    pub(crate) async fn queue(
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
        self.inbox.enqueue(message, queue);
        Ok(Disposition::Queued)
    }

    pub(crate) fn set_queue_mode(&self, queue: Queue, mode: QueueMode) -> Result<(), SessionError> {
        self.inbox.waiting(queue).set_mode(mode);
        self.equipment.save_setting(
            if queue == Queue::Steer {
                "steeringMode"
            } else {
                "followUpMode"
            },
            json!(mode),
        )
    }

    /// Starts a run with `message`, or queues it if the agent is busy.
    pub(crate) fn deliver(
        &self,
        message: Message,
        when_busy: Option<Queue>,
    ) -> Result<Disposition, SessionError> {
        if self.activity.work().is_none() {
            self.models.ready_model()?;
        }
        let claim = self.activity.claim_or(Work::Run, |_| {
            when_busy
                .into_iter()
                .for_each(|queue| self.inbox.enqueue(message.clone(), queue))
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

    /// Adds a message without starting a turn. During a run it waits, so as not to part a call from its result.
    pub(crate) fn add_aside(&self, message: Message) {
        self.inbox.hold_aside(message);
        if self.activity.work() != Some(Work::Run) {
            self.inbox.flush_asides(|_| true);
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
        let runtime = self.equipment.runtime();
        let Some(Input { text, images }) = runtime
            .extensions
            .try_input(Input { text, images }, source)
            .await?
        else {
            return Ok(None);
        };
        if let Some(content) = self.server_prompt(&text).await? {
            return Ok(Some(Message::user([content, images].concat())));
        }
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
            .equipment
            .extensions()
            .commands()
            .into_iter()
            .find(|command| command.name == name)?;
        Some((command.package, name, arguments))
    }

    async fn run_command(&self, package: String, name: &str, arguments: &str) {
        let cancel = self.activity.command_token();
        match self
            .equipment
            .extensions()
            .run_command(name, arguments, &cancel)
            .await
        {
            Some(Ok(Some(text))) if self.audience.mode().has_user() => {
                self.audience.notify(&package, &text, Level::Info)
            }
            Some(Ok(Some(text))) => self
                .audience
                .publish(SessionEvent::CommandOutput { package, text }),
            Some(Err(error)) => self.audience.publish(SessionEvent::ExtensionError {
                extension_path: format!("command:{name}"),
                event: "command".into(),
                error,
            }),
            Some(Ok(None)) | None => {}
        }
        self.show_warnings();
    }
}
