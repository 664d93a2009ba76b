//! The points at which others can change what the loop does.

use async_trait::async_trait;
use pinfold_ai::{Context, ToolCall};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::ToolResult;

/// A refusal to let a call run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Block {
    /// What the model is told.
    pub reason: String,
    /// See [`ToolResult::terminate`].
    pub terminate: bool,
}

impl Block {
    /// Blocks a call, and lets the run go on.
    pub fn new(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            terminate: false,
        }
    }
}

/// A call passes through `rewrite_call`, validation, `gate_call`, the tool and `rewrite_result`, in
/// that order. Nothing can change the arguments once they have been validated, so a gate sees
/// exactly what runs.
#[async_trait]
pub trait Hooks: Send + Sync {
    /// Changes what the model reads in one request. The conversation itself stays as it is.
    async fn rewrite_context(&self, _context: &mut Context, _cancel: &CancellationToken) {}

    /// What the loop calls: [`Self::rewrite_context`], for hooks that may also refuse the request.
    async fn prepare_context(
        &self,
        context: &mut Context,
        cancel: &CancellationToken,
    ) -> Result<(), Block> {
        self.rewrite_context(context, cancel).await;
        Ok(())
    }

    /// Gives new arguments for a call, or `None` to keep them.
    async fn rewrite_call(
        &self,
        _call: &ToolCall,
        _cancel: &CancellationToken,
    ) -> Result<Option<Value>, Block> {
        Ok(None)
    }

    /// Decides whether a call runs.
    async fn gate_call(&self, _call: &ToolCall, _cancel: &CancellationToken) -> Result<(), Block> {
        Ok(())
    }

    /// Changes the result of a call that ran.
    async fn rewrite_result(
        &self,
        _call: &ToolCall,
        _result: &mut ToolResult,
        _cancel: &CancellationToken,
    ) {
    }
}

/// Hooks that change nothing.
#[derive(Debug, Clone, Copy)]
pub struct NoHooks;

impl Hooks for NoHooks {}
