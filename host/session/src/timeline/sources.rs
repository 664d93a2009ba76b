//! Where steps come from: providers, the loop, hooks and the policy.

use std::sync::Arc;
use std::time::Instant;

use futures::StreamExt;
use pinfold_agent::AgentEvent;
use pinfold_ai::{EventStream, Provider, Request, StreamEvent};
use pinfold_policy::audit::{Outcome, Watcher};
use pinfold_policy::{Capability, Principal};
use tokio_util::sync::CancellationToken;

use super::{Span, StepKind, StepState, Timeline};
use crate::commands::wording::{excerpt, tokens};

struct Timed {
    provider: Arc<dyn Provider>,
    timeline: Arc<Timeline>,
    package: String,
}

impl Provider for Timed {
    fn stream(&self, request: Request, cancel: CancellationToken) -> EventStream {
        let model = request.model.reference();
        let span = (self.timeline).begin(StepKind::Request, &self.package, model, Instant::now());
        span.keep(&request.context);
        let mut span = Some(span);
        let watch = move |event: &StreamEvent| {
            if let StreamEvent::Done { message: reply, .. }
            | StreamEvent::Error { error: reply, .. } = event
                && let Some(span) = span.take()
            {
                let [input, output] = [reply.usage.prompt_tokens(), reply.usage.output].map(tokens);
                span.change(|step| {
                    step.reply = Some(reply.timestamp);
                    step.detail = format!("{input} tokens in, {output} out");
                });
                span.end(reply.error_message.as_deref());
            }
        };
        self.provider.stream(request, cancel).inspect(watch).boxed()
    }
}

impl Span {
    fn end(self, failure: Option<&str>) {
        self.change(|step| match failure {
            Some(cause) => (step.state, step.detail) = (StepState::Failed, excerpt(cause)),
            None => step.state = StepState::Done,
        });
    }
}

/// A run's tool calls that are under way, by their ids.
#[derive(Default)]
pub(crate) struct Calls(parking_lot::Mutex<Vec<(String, Span)>>);

impl Timeline {
    /// `provider`, with each of its requests as a step of `package`.
    pub(crate) fn timed(
        self: &Arc<Self>,
        provider: Arc<dyn Provider>,
        package: &str,
    ) -> Arc<dyn Provider> {
        Arc::new(Timed {
            provider,
            timeline: self.clone(),
            package: package.into(),
        })
    }

    /// Follows the loop. A subagent's steps fall in the turn of its parent. `owner` says whose a tool is.
    pub(crate) fn follow(
        self: &Arc<Self>,
        event: &AgentEvent,
        calls: &Calls,
        is_child: bool,
        owner: impl FnOnce(&str) -> String,
    ) {
        match event {
            AgentEvent::TurnStart if !is_child => {
                let mut log = self.log.lock();
                log.turns += 1;
                log.turn = Some(log.turns);
            }
            // Not at the turn's end, whose hooks are still to run.
            AgentEvent::AgentEnd { .. } if !is_child => self.log.lock().turn = None,
            AgentEvent::ToolExecutionStart {
                tool_call_id,
                tool_name,
                args,
            } => {
                let package = owner(tool_name);
                let span = self.begin(StepKind::Tool, &package, excerpt(tool_name), Instant::now());
                span.change(|step| step.detail = excerpt(&args.to_string()));
                calls.0.lock().push((tool_call_id.clone(), span));
            }
            AgentEvent::ToolExecutionEnd {
                tool_call_id,
                result,
                is_error,
                ..
            } => {
                let ended = (calls.0.lock().extract_if(.., |(id, _)| id == tool_call_id)).next();
                if let Some((_, span)) = ended {
                    span.end(is_error.then(|| result.to_text()).as_deref());
                }
            }
            _ => {}
        }
    }

    pub(crate) fn hook_ran(
        self: &Arc<Self>,
        package: &str,
        event: &str,
        started: Instant,
        failure: Option<&str>,
    ) {
        (self.begin(StepKind::Hook, package, event.into(), started)).end(failure);
    }
}

impl Watcher for Timeline {
    fn decided(
        self: Arc<Self>,
        principal: &Principal,
        act: &str,
        outcome: Outcome,
        capability: Option<&Capability>,
        started: Instant,
    ) {
        let state = match outcome {
            Outcome::Allowed => StepState::Done,
            Outcome::Refused => StepState::Refused,
        };
        let span = self.begin(StepKind::Decision, principal.name(), act.into(), started);
        span.change(|step| {
            (step.state, step.capability) = (state, capability.map(ToString::to_string))
        });
    }
}
