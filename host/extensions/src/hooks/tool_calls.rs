//! The hooks that the agent loop calls: around each tool call, and before each request.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{Block, Hooks, ToolResult};
use pinfold_ai::{Context, Message, ToolCall};
use pinfold_sandbox::wit::{Call, Reply, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Listener, bad_answer};
use crate::Level;
use crate::caller::Occasion;
use crate::convert::{
    call_for_guest, clip, messages_for_guest, output_for_guest, parse, result_from_guest,
};
use crate::extension::wrong_reply;
use crate::runner::Host;
use crate::tool::limit_output;

/// The packages' hooks, for the session's agent or for a child.
pub(crate) struct ToolHooks {
    pub host: Arc<Host>,
    /// How many subagents deep the agent is.
    pub depth: u32,
}

impl ToolHooks {
    fn occasion(&self) -> Occasion {
        Occasion {
            depth: self.depth,
            ..Occasion::default()
        }
    }
}

fn fail_closed(
    hook: &Listener<'_>,
    problem: pinfold_base::Problem,
    cancel: &CancellationToken,
) -> Block {
    if cancel.is_cancelled() {
        return Block::new("The call was aborted.");
    }
    Block::new(format!(
        "The call was blocked, because {}",
        hook.failed(problem)
    ))
}

#[async_trait]
impl Hooks for ToolHooks {
    async fn rewrite_context(&self, context: &mut Context, cancel: &CancellationToken) {
        #[derive(Deserialize)]
        struct Answer {
            messages: Option<Vec<Arc<Message>>>,
        }
        // A child's conversation is its own, and these hooks were written for the user's.
        if self.depth > 0 {
            return;
        }
        let catalog = self.host.catalog();
        for hook in catalog.listeners("context", "") {
            let before = messages_for_guest(context);
            let answer = hook.send(json!({"messages": before}), cancel).await;
            if let Some(Answer {
                messages: Some(messages),
            }) = answer
                && messages != before
                && hook.may_steer("change the context")
            {
                context.messages = messages.into();
            }
        }
    }

    async fn rewrite_call(
        &self,
        call: &ToolCall,
        cancel: &CancellationToken,
    ) -> Result<Option<Value>, Block> {
        let catalog = self.host.catalog();
        let mut rewritten: Option<Value> = None;
        for hook in catalog.listeners("tool_call_rewrite", &call.name) {
            let mut current = call_for_guest(call);
            if let Some(arguments) = &rewritten {
                current.arguments = arguments.to_string();
            }
            let reply = hook
                .extension
                .call(Call::RewriteHook(current), self.occasion(), cancel)
                .await;
            let arguments = reply.and_then(|reply| match reply {
                Reply::RewriteHook(json) => json
                    .as_deref()
                    .map(parse)
                    .transpose()
                    .map_err(|cause| bad_answer(&cause)),
                _ => Err(wrong_reply()),
            });
            rewritten = arguments
                .map_err(|problem| fail_closed(&hook, problem, cancel))?
                .or(rewritten);
        }
        Ok(rewritten)
    }

    async fn gate_call(&self, call: &ToolCall, cancel: &CancellationToken) -> Result<(), Block> {
        let catalog = self.host.catalog();
        for hook in catalog.listeners("tool_call", &call.name) {
            let gate = Call::GateHook(call_for_guest(call));
            match hook.extension.call(gate, self.occasion(), cancel).await {
                Ok(Reply::GateHook(Verdict::Allow)) => {}
                Ok(Reply::GateHook(Verdict::Block(reason))) => {
                    let (account, reason) = (&hook.extension.account, clip(&reason));
                    account.report(
                        &format!("blocked a call to `{}`: {reason}", call.name),
                        Level::Warning,
                    );
                    return Err(Block::new(reason));
                }
                Ok(_) => return Err(fail_closed(&hook, wrong_reply(), cancel)),
                Err(problem) => return Err(fail_closed(&hook, problem, cancel)),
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
        let catalog = self.host.catalog();
        for hook in catalog.listeners("tool_result", &call.name) {
            let before = output_for_guest(result);
            let review = Call::ResultHook((call_for_guest(call), before.clone()));
            let changed = match hook.extension.call(review, self.occasion(), cancel).await {
                Ok(Reply::ResultHook(Some(output))) if output != before => {
                    result_from_guest(output).map_err(|cause| bad_answer(&cause))
                }
                Ok(Reply::ResultHook(_)) => continue,
                Ok(_) => Err(wrong_reply()),
                Err(problem) => Err(problem),
            };
            match changed {
                Ok(changed) if hook.is_own || hook.may_steer("change a tool's result") => {
                    *result = ToolResult {
                        usage: result.usage.take(),
                        terminate: result.terminate,
                        ..limit_output(changed, &hook.extension.account)
                    };
                }
                Ok(_) => {}
                Err(problem) => drop(hook.failed(problem)),
            }
        }
    }
}
