//! The hooks between the user's words and the start of a run.

use pinfold_ai::{Content, CustomMessage};
use pinfold_base::Problem;
use pinfold_interface::events::Event;
use pinfold_interface::events::prompt::{self, BeforeAgentStart, InputAnswer, InputSource};
use tokio_util::sync::CancellationToken;

use super::Fault;
use crate::Extensions;
use crate::convert::check_content;
use crate::requests::custom_message;

/// A prompt, before templates and skills are expanded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// Its text. One that a hook changed must not be run as a command.
    pub text: String,
    /// Its pictures.
    pub images: Vec<Content>,
}

/// What `before_agent_start` hooks want for one run.
#[derive(Clone, Debug, Default)]
pub struct StartChanges {
    /// The system prompt, if it was changed.
    pub system_prompt: Option<String>,
    /// Messages to add after the user's.
    pub messages: Vec<CustomMessage>,
}

impl Extensions {
    /// [`Self::try_input`], with `None` too for a prompt that must not be sent.
    pub async fn input(&self, input: Input, source: InputSource) -> Option<Input> {
        self.try_input(input, source).await.ok().flatten()
    }

    /// Passes a prompt through the `input` hooks; `None` if one of them has handled it. Fails if
    /// one that may change it could not be heard.
    ///
    /// Call it for every prompt: the user's speaking is also what lets packages send messages again.
    pub async fn try_input(
        &self,
        mut input: Input,
        source: InputSource,
    ) -> Result<Option<Input>, Problem> {
        if source != InputSource::Extension {
            self.host.hear_user();
        }
        let unsent = |cause: Problem| Problem {
            message: format!("the prompt was not sent, because {cause}"),
            ..cause
        };
        let catalog = self
            .host
            .guarded(&[prompt::Input::NAME], "")
            .await
            .map_err(unsent)?;
        for hook in catalog.listeners(prompt::Input::NAME, "") {
            let payload = prompt::Input {
                text: input.text.clone(),
                images: input.images.clone(),
                source,
            };
            let answer = hook.ask(&payload, &CancellationToken::new()).await;
            let mut is_handled = false;
            let outcome = answer.and_then(|answer| {
                match answer {
                    Some(InputAnswer::Handled) => {
                        is_handled = hook.steers("take the user's input")?
                    }
                    Some(InputAnswer::Transform { text, images })
                        if hook.steers("change the user's input")? =>
                    {
                        check_content(images.as_deref().unwrap_or_default())
                            .map_err(|cause| Fault::bad_answer(&cause))?;
                        input.text = text;
                        if let Some(images) = images {
                            input.images = images;
                        }
                    }
                    _ => {}
                }
                Ok(())
            });
            hook.settle(outcome).map_err(unsent)?;
            if is_handled {
                return Ok(None);
            }
        }
        Ok(Some(input))
    }

    /// Runs the `before_agent_start` hooks, each seeing the system prompt that the last one left.
    pub async fn before_agent_start(&self, prompt: &str, system_prompt: &str) -> StartChanges {
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        let mut changes = StartChanges::default();
        for hook in catalog.listeners(BeforeAgentStart::NAME, "") {
            let current = changes.system_prompt.as_deref().unwrap_or(system_prompt);
            let payload = BeforeAgentStart {
                message_type: "user",
                prompt: prompt.into(),
                system_prompt: current.into(),
            };
            let Some(answer) = hook.consult(&payload, &cancel).await else {
                continue;
            };
            if answer
                .system_prompt
                .as_ref()
                .is_some_and(|new| new != current)
                && hook.may_steer("change the system prompt")
            {
                changes.system_prompt = answer.system_prompt;
            }
            for draft in answer.message.into_iter().chain(answer.messages) {
                if hook.may_steer("add a message") {
                    match custom_message(draft, &hook.extension.account) {
                        Ok(message) => changes.messages.push(message),
                        Err(cause) => hook.failed(&Fault::bad_answer(&cause)),
                    }
                }
            }
        }
        changes
    }
}
