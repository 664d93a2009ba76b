//! The loop: ask the model, run its calls, and go on until it has nothing more to do.

use std::sync::Arc;

use async_trait::async_trait;
use futures::StreamExt;
use pinfold_ai::{
    ABORTED, AssistantMessage, Context, History, Message, Model, Options, Provider, Request,
    StopReason, StreamEvent,
};
use tokio_util::sync::CancellationToken;

use crate::batch::run_calls;
use crate::{AgentEvent, Block, Hooks, Queues, ToolSet};

/// Everything that one turn uses. It is asked for anew each turn, so a change of model, tools or
/// history takes effect at the next one.
#[derive(Clone)]
pub struct Turn {
    /// What answers.
    pub provider: Arc<dyn Provider>,
    /// The model to ask.
    pub model: Arc<Model>,
    /// How it should answer.
    pub options: Options,
    /// The system prompt.
    pub system_prompt: Arc<str>,
    /// The conversation so far.
    pub messages: History,
    /// The tools on offer.
    pub tools: ToolSet,
    /// The hooks in force.
    pub hooks: Arc<dyn Hooks>,
}

/// The owner of the history, for whom the loop runs.
#[async_trait]
pub trait Conversation: Send + Sync {
    /// The next request. Its messages include every one that [`Self::emit`] has seen end.
    async fn turn(&self) -> Turn;

    /// Takes each event in order, and the loop waits for it. [`AgentEvent::MessageEnd`] is the
    /// moment to record a message.
    async fn emit(&self, event: AgentEvent);

    /// Runs between two turns of a run, which is where compaction fits.
    async fn between_turns(&self, _cancel: &CancellationToken) {}

    /// Messages of the conversation's own that open a turn, such as a record of changed tools.
    async fn opening_messages(&self) -> Vec<Message> {
        Vec::new()
    }

    /// The last chance to replace a finished message, before it is recorded or its calls run.
    async fn finish_message(&self, message: Message) -> Message {
        message
    }
}

/// Runs the agent until it stops, fails or is cancelled, and gives the messages that it added.
///
/// With no `prompts`, it goes on from the conversation as it stands, as for a retry.
pub async fn run(
    conversation: &dyn Conversation,
    prompts: Vec<Message>,
    queues: &Queues,
    cancel: &CancellationToken,
) -> Vec<Arc<Message>> {
    let mut run = Run {
        conversation,
        cancel,
        added: Vec::new(),
    };
    conversation.emit(AgentEvent::AgentStart).await;
    let mut incoming = prompts;
    let mut follows_up = false;
    loop {
        conversation.emit(AgentEvent::TurnStart).await;
        // Taken at the last moment, so that an abort leaves undelivered text in its queue.
        if !cancel.is_cancelled() {
            let steering = queues.steering.take();
            incoming.extend(if follows_up && steering.is_empty() {
                queues.follow_up.take()
            } else {
                steering
            });
        }
        for message in conversation
            .opening_messages()
            .await
            .into_iter()
            .chain(incoming.drain(..))
        {
            run.add(message).await;
        }
        follows_up = match run.turn().await {
            Next::Stop => break,
            Next::Results => false,
            Next::Idle if queues.steering.is_empty() && queues.follow_up.is_empty() => break,
            Next::Idle => true,
        };
        conversation.between_turns(cancel).await;
        // The user may have taken the queued text back meanwhile.
        if follows_up && queues.steering.is_empty() && queues.follow_up.is_empty() {
            break;
        }
    }
    conversation
        .emit(AgentEvent::AgentEnd {
            messages: run.added.clone(),
        })
        .await;
    run.added
}

/// What follows a turn.
enum Next {
    /// The reply failed or was aborted.
    Stop,
    /// The model has results to read.
    Results,
    /// Nothing, unless a message is waiting.
    Idle,
}

pub(crate) struct Run<'a> {
    pub conversation: &'a dyn Conversation,
    pub cancel: &'a CancellationToken,
    added: Vec<Arc<Message>>,
}

impl Run<'_> {
    /// Adds a message that does not stream.
    pub async fn add(&mut self, message: Message) -> Arc<Message> {
        self.conversation
            .emit(AgentEvent::MessageStart {
                message: Arc::new(message.clone()),
            })
            .await;
        self.finish(message).await
    }

    async fn finish(&mut self, message: Message) -> Arc<Message> {
        let message = Arc::new(self.conversation.finish_message(message).await);
        self.added.push(message.clone());
        self.conversation
            .emit(AgentEvent::MessageEnd {
                message: message.clone(),
            })
            .await;
        message
    }

    async fn turn(&mut self) -> Next {
        let Turn {
            provider,
            model,
            options,
            system_prompt,
            messages,
            tools,
            hooks,
        } = self.conversation.turn().await;
        let mut context = Context {
            system_prompt,
            messages,
            tools: tools.specs(),
        };
        let mut refusal = None;
        if !self.cancel.is_cancelled() {
            refusal = hooks.prepare_context(&mut context, self.cancel).await.err();
        }
        let thinking = options.thinking;
        let mut reply = self
            .stream(
                &*provider,
                Request {
                    model,
                    context,
                    options,
                },
                refusal,
            )
            .await;
        reply.thinking_level = Some(thinking);
        let message = self.finish(Message::Assistant(reply)).await;

        let (tool_results, next) = match message
            .as_assistant()
            .filter(|reply| !reply.stop_reason.is_failure())
        {
            Some(reply) => {
                let (results, is_final) = run_calls(self, reply, &tools, &*hooks).await;
                (results, if is_final { Next::Idle } else { Next::Results })
            }
            None => (Vec::new(), Next::Stop),
        };
        self.conversation
            .emit(AgentEvent::TurnEnd {
                message,
                tool_results,
            })
            .await;
        next
    }

    async fn stream(
        &self,
        provider: &dyn Provider,
        request: Request,
        refusal: Option<Block>,
    ) -> AssistantMessage {
        let model = request.model.clone();
        let thinking = model.clamp_thinking(request.options.thinking);
        let unsent = |reason, text: &str| {
            let reply = AssistantMessage::failed(&model, reason, text);
            futures::stream::iter([StreamEvent::end(reply)]).boxed()
        };
        let mut events = if self.cancel.is_cancelled() {
            unsent(StopReason::Aborted, ABORTED)
        } else if let Some(block) = refusal {
            unsent(StopReason::Error, &block.reason)
        } else {
            provider.stream(request, self.cancel.clone())
        };
        // As in Pi, the message starts when the server answers, and a refused request starts as its failure.
        let first = events.next().await;
        let mut begun = match &first {
            Some(StreamEvent::Error { error, .. }) => (**error).clone(),
            _ => AssistantMessage::pending(&model),
        };
        begun.thinking_level = Some(thinking);
        let usage = begun.usage.clone();
        self.conversation
            .emit(AgentEvent::MessageStart {
                message: Arc::new(Message::Assistant(begun)),
            })
            .await;
        let mut events = futures::stream::iter(first).chain(events);
        while let Some(event) = events.next().await {
            match event.into_message() {
                Ok(reply) => return reply,
                Err(StreamEvent::Start) => {}
                Err(assistant_message_event) => {
                    let update = AgentEvent::MessageUpdate {
                        usage: usage.clone(),
                        assistant_message_event,
                    };
                    self.conversation.emit(update).await;
                }
            }
        }
        AssistantMessage::failed(
            &model,
            StopReason::Error,
            "the reply ended before it was complete",
        )
    }
}
