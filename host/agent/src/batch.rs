//! The calls of one reply: admitted in order, run side by side, and answered in order.

use std::sync::Arc;
use std::time::Instant;

use futures::future::join_all;
use pinfold_ai::{AssistantMessage, Message, StopReason, ToolCall, ToolResultMessage};
use serde_json::Value;
use tokio::sync::broadcast::{self, error::RecvError};

use crate::call::Steps;
use crate::run::Run;
use crate::{AgentEvent, Block, Conversation, Hooks, Progress, Tool, ToolResult, ToolSet};

/// Snapshots that may wait for a slow listener. Older ones are dropped, as newer ones replace them.
const WAITING_UPDATES: usize = 16;

const CUT_OFF: &str = "This call did not run: the reply reached its token limit, so the arguments may be incomplete. Send it again.";

/// Gives the result messages, and whether the model has nothing more to read.
pub(crate) async fn run_calls(
    run: &mut Run<'_>,
    reply: &AssistantMessage,
    tools: &ToolSet,
    hooks: &dyn Hooks,
) -> (Vec<Arc<Message>>, bool) {
    let batch = Batch {
        conversation: run.conversation,
        steps: Steps {
            tools,
            hooks,
            cancel: run.cancel,
        },
        is_cut_off: reply.stop_reason == StopReason::Length,
    };
    let calls: Vec<_> = reply.tool_calls().collect();
    let is_sequential = calls.iter().any(|call| {
        tools
            .get(&call.name)
            .is_some_and(|tool| tool.is_sequential())
    });
    let (mut messages, mut is_final) = (Vec::new(), true);
    for group in calls.chunks(if is_sequential { 1 } else { usize::MAX }) {
        let mut started = Vec::new();
        for asked in group {
            started.push(batch.start(asked).await);
        }
        for (message, terminate) in
            join_all(started.into_iter().map(|call| batch.complete(call))).await
        {
            is_final &= terminate;
            messages.push(run.add(Message::ToolResult(message)).await);
        }
    }
    (messages, is_final)
}

struct Batch<'a> {
    conversation: &'a dyn Conversation,
    steps: Steps<'a>,
    is_cut_off: bool,
}

/// A call that has been admitted or refused.
struct Started<'a> {
    asked: &'a ToolCall,
    settled: ToolCall,
    args: Arc<Value>,
    verdict: Result<Arc<dyn Tool>, ToolResult>,
}

impl Batch<'_> {
    async fn start<'a>(&self, asked: &'a ToolCall) -> Started<'a> {
        let mut settled = asked.clone();
        let mut verdict = if self.is_cut_off {
            Err(Block::new(CUT_OFF))
        } else {
            self.steps.settle(&mut settled).await
        };
        let args = Arc::new(settled.arguments.clone());
        let (tool_call_id, tool_name) = (asked.id.clone(), asked.name.clone());
        self.conversation
            .emit(AgentEvent::ToolExecutionStart {
                tool_call_id,
                tool_name,
                args: args.clone(),
            })
            .await;
        if verdict.is_ok() {
            verdict = self.steps.gate(&settled).await.and(verdict);
        }
        let verdict = verdict.map_err(ToolResult::from);
        if let Err(refusal) = &verdict {
            self.report_end(asked, refusal, None).await;
        }
        Started {
            asked,
            settled,
            args,
            verdict,
        }
    }

    async fn complete(&self, started: Started<'_>) -> (ToolResultMessage, bool) {
        let Started {
            asked,
            settled,
            args,
            verdict,
        } = started;
        let (result, duration_ms) = match verdict {
            Ok(tool) => {
                let began = Instant::now();
                let result = self.execute(&*tool, &settled, args).await;
                let duration_ms = u64::try_from(began.elapsed().as_millis()).ok();
                self.report_end(asked, &result, duration_ms).await;
                (result, duration_ms)
            }
            Err(refusal) => (refusal, None),
        };
        let mut message = ToolResultMessage::new(asked, result.content, result.is_error);
        (message.details, message.usage, message.duration_ms) =
            (result.details, result.usage, duration_ms);
        // The model's own message must stay as it was sent, so what really ran is recorded here.
        if duration_ms.is_some() && settled.arguments != asked.arguments {
            message
                .extra
                .insert("executedArguments".into(), settled.arguments);
        }
        (message, result.terminate)
    }

    async fn execute(&self, tool: &dyn Tool, call: &ToolCall, args: Arc<Value>) -> ToolResult {
        let (sender, mut updates) = broadcast::channel(WAITING_UPDATES);
        let running = async move {
            // A weak sender, so that the reports end with the call even if the tool keeps its `Progress`.
            let weak = sender.downgrade();
            let progress = Progress::new(move |partial| {
                if let Some(sender) = weak.upgrade() {
                    // Nobody listens once the call has ended.
                    let _ = sender.send(partial);
                }
            });
            self.steps.execute(tool, call, progress).await
        };
        let reporting = async {
            loop {
                let partial_result = match updates.recv().await {
                    Ok(partial) => partial,
                    Err(RecvError::Lagged(_)) => continue,
                    Err(RecvError::Closed) => break,
                };
                let (tool_call_id, tool_name, args) =
                    (call.id.clone(), call.name.clone(), args.clone());
                self.conversation
                    .emit(AgentEvent::ToolExecutionUpdate {
                        tool_call_id,
                        tool_name,
                        args,
                        partial_result,
                    })
                    .await;
            }
        };
        tokio::join!(running, reporting).0
    }

    async fn report_end(&self, call: &ToolCall, result: &ToolResult, duration_ms: Option<u64>) {
        self.conversation
            .emit(AgentEvent::ToolExecutionEnd {
                tool_call_id: call.id.clone(),
                tool_name: call.name.clone(),
                result: result.clone(),
                is_error: result.is_error,
                duration_ms,
            })
            .await;
    }
}
