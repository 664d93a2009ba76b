//! One tool call, from the model's arguments to its result.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use pinfold_ai::ToolCall;
use tokio_util::sync::CancellationToken;

use crate::{Block, CallContext, Hooks, Progress, Tool, ToolResult, ToolSet};

const ABORTED: &str = "The call was aborted.";

/// How long a cancelled tool has to hand in what it had, before it is dropped.
const GRACE: Duration = Duration::from_secs(2);

/// Runs a call that the model did not make, through the same hooks and validation as one that it did.
pub async fn call_tool(
    tools: &ToolSet,
    hooks: &dyn Hooks,
    mut call: ToolCall,
    cancel: &CancellationToken,
    progress: Progress,
) -> ToolResult {
    let steps = Steps {
        tools,
        hooks,
        cancel,
    };
    let admitted = async {
        let tool = steps.settle(&mut call).await?;
        steps.gate(&call).await.map(|()| tool)
    };
    match admitted.await {
        Ok(tool) => steps.execute(&*tool, &call, progress).await,
        Err(block) => block.into(),
    }
}

impl From<Block> for ToolResult {
    fn from(block: Block) -> Self {
        Self {
            terminate: block.terminate,
            ..Self::error(block.reason)
        }
    }
}

/// The steps of a call, which the loop takes one by one so that it can report between them.
#[derive(Clone, Copy)]
pub(crate) struct Steps<'a> {
    pub tools: &'a ToolSet,
    pub hooks: &'a dyn Hooks,
    pub cancel: &'a CancellationToken,
}

impl Steps<'_> {
    /// Repairs, rewrites and validates the arguments, which then never change again.
    pub async fn settle(&self, call: &mut ToolCall) -> Result<Arc<dyn Tool>, Block> {
        let name = call.name.clone();
        let entry = self.tools.entry(&name).ok_or_else(|| {
            let names = self.tools.names().collect::<Vec<_>>().join(", ");
            Block::new(format!(
                "There is no tool called `{name}`. The tools are: {names}"
            ))
        })?;
        if let Some(cause) = &call.arguments_error {
            return Err(Block::new(format!(
                "The arguments for `{name}` could not be read: {cause}"
            )));
        }
        let schema = entry
            .schema()
            .as_ref()
            .map_err(|error| Block::new(format!("`{name}` cannot be called: {error}")))?;
        call.arguments = entry.tool.prepare_arguments(call.arguments.take());
        schema.coerce(&entry.spec.parameters, &mut call.arguments);
        if let Some(arguments) = self
            .unless_cancelled(self.hooks.rewrite_call(call, self.cancel))
            .await?
        {
            call.arguments = arguments;
        }
        schema
            .validate(&call.arguments)
            .map_err(|faults| Block::new(format!("Invalid arguments for `{name}`:\n{faults}")))?;
        Ok(entry.tool.clone())
    }

    pub async fn gate(&self, call: &ToolCall) -> Result<(), Block> {
        self.unless_cancelled(self.hooks.gate_call(call, self.cancel))
            .await
    }

    pub async fn execute(
        &self,
        tool: &dyn Tool,
        call: &ToolCall,
        progress: Progress,
    ) -> ToolResult {
        if self.cancel.is_cancelled() {
            return ToolResult::error(ABORTED);
        }
        let context = CallContext {
            id: call.id.clone(),
            cancel: self.cancel.child_token(),
            progress,
        };
        let running =
            AssertUnwindSafe(tool.execute(call.arguments.clone(), context)).catch_unwind();
        let out_of_grace = async {
            self.cancel.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let mut result = tokio::select! {
            biased;
            result = running => result.unwrap_or_else(|_| ToolResult::error(format!("`{}` crashed.", call.name))),
            () = out_of_grace => ToolResult::error(ABORTED),
        };
        // An abort must not let a result slip past a hook that would have redacted it, so the
        // hooks get a token of their own. Their time limit bounds the wait.
        self.hooks
            .rewrite_result(call, &mut result, &CancellationToken::new())
            .await;
        result
    }

    async fn unless_cancelled<T>(
        &self,
        step: impl Future<Output = Result<T, Block>>,
    ) -> Result<T, Block> {
        self.cancel
            .run_until_cancelled(step)
            .await
            .unwrap_or_else(|| Err(Block::new(ABORTED)))
    }
}
