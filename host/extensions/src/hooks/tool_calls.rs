//! The hooks that the agent loop calls: around each tool call, and before each request.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{Block, Hooks, ToolResult};
use pinfold_ai::{Context, Message, ToolCall};
use pinfold_base::Problem;
use pinfold_interface::events::prompt::ContextWithSystem;
use pinfold_interface::events::run::MessageEnd;
use pinfold_interface::events::{Event, GATE_HOOK, RESULT_HOOK, REWRITE_HOOK, prompt};
use pinfold_sandbox::wit::{Call, Reply, Verdict};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Fault, Listener, withheld};
use crate::Level;
use crate::convert::{
    call_for_guest, clip, messages_for_guest, output_for_guest, parse, result_from_guest,
};
use crate::runner::Host;
use crate::tool::limit_output;

/// The hooks that a call meets. If any has lapsed, it does not run at all.
const AROUND_A_CALL: [&str; 4] = [REWRITE_HOOK, GATE_HOOK, RESULT_HOOK, MessageEnd::NAME];

/// The packages' hooks, for the session's agent or for a child.
pub(crate) struct ToolHooks {
    pub host: Arc<Host>,
    /// How many subagents deep the agent is.
    pub depth: u32,
}

impl ToolHooks {
    async fn change_context(
        &self,
        context: &mut Context,
        cancel: &CancellationToken,
    ) -> Result<(), Problem> {
        let catalog = self
            .host
            .guarded(&[prompt::Context::NAME, ContextWithSystem::NAME], "")
            .await?;
        for hook in catalog.listeners(prompt::Context::NAME, "") {
            let before = prompt::Context {
                messages: messages_for_guest(context),
            };
            let answer = hook.ask(&before, cancel).await;
            if cancel.is_cancelled() {
                return Err(Problem::plain("it was aborted"));
            }
            hook.settle(answer.and_then(|answer| {
                if let Some(messages) = answer.and_then(|answer| answer.messages)
                    && messages != before.messages
                    && hook.steers("change the context")?
                {
                    context.messages = messages.into();
                }
                Ok(())
            }))?;
        }
        for hook in catalog.listeners(ContextWithSystem::NAME, "") {
            let system = json!({"role": "system", "content": context.system_prompt, "toolsAdded": context.tools, "timestamp": 0});
            let mut messages = messages_for_guest(context);
            messages.splice(..0, serde_json::from_value(system).ok());
            let before = ContextWithSystem { messages };
            let answer = hook.ask(&before, cancel).await;
            if cancel.is_cancelled() {
                return Err(Problem::plain("it was aborted"));
            }
            hook.settle(answer.and_then(|answer| {
                if let Some(messages) = answer.and_then(|answer| answer.messages)
                    && messages != before.messages
                    && hook.steers("change the context")?
                {
                    context.system_prompt = system_text(&messages).into();
                    context.messages = messages.into();
                }
                Ok(())
            }))?;
        }
        Ok(())
    }

    async fn change_result(
        &self,
        call: &ToolCall,
        result: &mut ToolResult,
        cancel: &CancellationToken,
    ) -> Result<(), Problem> {
        let catalog = self.host.guarded(&[RESULT_HOOK], &call.name).await?;
        for hook in catalog.listeners(RESULT_HOOK, &call.name) {
            let before = output_for_guest(result);
            let review = Call::ResultHook((call_for_guest(call), before.clone()));
            let reply = hook.call(review, self.depth, cancel).await;
            hook.settle(reply.and_then(|reply| {
                let Reply::ResultHook(output) = reply else {
                    return Err(Fault::wrong_reply());
                };
                let Some(output) = output.filter(|output| *output != before) else {
                    return Ok(());
                };
                let changed =
                    result_from_guest(output).map_err(|cause| Fault::bad_answer(&cause))?;
                if hook.is_own || hook.steers("change a tool's result")? {
                    replace(result, limit_output(changed, &hook.extension.account));
                }
                Ok(())
            }))?;
        }
        Ok(())
    }
}

/// What the system messages among these say, together.
fn system_text(messages: &[Arc<Message>]) -> String {
    let mut parts = Vec::new();
    for message in messages {
        if let Message::System(system) = &**message {
            let sections = system.sections.iter().flat_map(|all| all.values());
            parts.push(system.content.text());
            parts.extend(sections.filter_map(Value::as_str).map(str::to_owned));
        }
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// Changes what a result says, and keeps what the call cost and asked for.
fn replace(result: &mut ToolResult, new: ToolResult) {
    *result = ToolResult {
        usage: result.usage.take(),
        terminate: result.terminate,
        ..new
    };
}

fn blocked(cause: impl std::fmt::Display) -> Block {
    Block::new(format!("The call was blocked, because {cause}"))
}

fn fail_closed(hook: &Listener<'_>, fault: &Fault, cancel: &CancellationToken) -> Block {
    if cancel.is_cancelled() {
        return Block::new("The call was aborted.");
    }
    hook.failed(fault);
    blocked(hook.blame(&fault.problem.message))
}

#[async_trait]
impl Hooks for ToolHooks {
    async fn rewrite_context(&self, context: &mut Context, cancel: &CancellationToken) {
        if self.prepare_context(context, cancel).await.is_err() {
            context.messages = Vec::new().into();
        }
    }

    async fn prepare_context(
        &self,
        context: &mut Context,
        cancel: &CancellationToken,
    ) -> Result<(), Block> {
        // A child's conversation is its own, and these hooks were written for the user's.
        if self.depth > 0 {
            return Ok(());
        }
        let changed = self.change_context(context, cancel).await;
        changed.map_err(|cause| Block::new(format!("the request was not sent, because {cause}")))
    }

    async fn rewrite_call(
        &self,
        call: &ToolCall,
        cancel: &CancellationToken,
    ) -> Result<Option<Value>, Block> {
        let catalog = self
            .host
            .guarded(&AROUND_A_CALL, &call.name)
            .await
            .map_err(blocked)?;
        let mut rewritten: Option<Value> = None;
        for hook in catalog.listeners(REWRITE_HOOK, &call.name) {
            let mut current = call_for_guest(call);
            if let Some(arguments) = &rewritten {
                current.arguments = arguments.to_string();
            }
            let reply = hook
                .call(Call::RewriteHook(current), self.depth, cancel)
                .await;
            let arguments = reply.and_then(|reply| match reply {
                Reply::RewriteHook(json) => json
                    .as_deref()
                    .map(parse)
                    .transpose()
                    .map_err(|cause| Fault::bad_answer(&cause)),
                _ => Err(Fault::wrong_reply()),
            });
            rewritten = arguments
                .map_err(|fault| fail_closed(&hook, &fault, cancel))?
                .or(rewritten);
        }
        Ok(rewritten)
    }

    async fn gate_call(&self, call: &ToolCall, cancel: &CancellationToken) -> Result<(), Block> {
        let catalog = self
            .host
            .guarded(&AROUND_A_CALL, &call.name)
            .await
            .map_err(blocked)?;
        for hook in catalog.listeners(GATE_HOOK, &call.name) {
            let gate = Call::GateHook(call_for_guest(call));
            match hook.call(gate, self.depth, cancel).await {
                Ok(Reply::GateHook(Verdict::Allow)) => {}
                Ok(Reply::GateHook(Verdict::Block(reason))) => {
                    let (account, reason) = (&hook.extension.account, clip(&reason));
                    account.report(
                        &format!("blocked a call to `{}`: {reason}", call.name),
                        Level::Warning,
                    );
                    return Err(Block::new(reason));
                }
                Ok(_) => return Err(fail_closed(&hook, &Fault::wrong_reply(), cancel)),
                Err(fault) => return Err(fail_closed(&hook, &fault, cancel)),
            }
        }
        Ok(())
    }

    async fn rewrite_result(
        &self,
        call: &ToolCall,
        result: &mut ToolResult,
        cancel: &CancellationToken,
    ) {
        if let Err(cause) = self.change_result(call, result, cancel).await {
            replace(result, ToolResult::error(withheld(&cause)));
        }
    }
}
