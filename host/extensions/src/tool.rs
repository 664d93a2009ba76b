//! A guest's tool, as the agent loop calls it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use pinfold_agent::{CallContext, Progress, Tool, ToolResult};
use pinfold_ai::{Content, ToolSpec};
use pinfold_base::with_hint;
use pinfold_policy::{Capability, Limit};
use pinfold_sandbox::wit::{self, Call, Reply};
use serde_json::Value;

use crate::account::Account;
use crate::caller::{Occasion, OnUpdate};
use crate::catalog::Offered;
use crate::convert::{clip, parse, result_from_guest};
use crate::extension::{Extension, wrong_reply};
use crate::offers::Kind;

pub(crate) struct GuestTool {
    extension: Arc<Extension>,
    spec: Arc<ToolSpec>,
    is_sequential: bool,
    depth: u32,
}

impl GuestTool {
    pub fn of(offered: &Offered, depth: u32) -> Option<Arc<dyn Tool>> {
        let Kind::Tool(spec, options) = &offered.offer.kind else {
            return None;
        };
        Some(Arc::new(Self {
            extension: offered.extension.clone(),
            spec: spec.clone(),
            is_sequential: options.execution_mode.as_deref() == Some("sequential"),
            depth,
        }))
    }

    /// The version that answers a call starting now. The tool was listed at the start of the
    /// turn, or of a subagent, and a reload or a revoked grant may have come since.
    fn current(&self) -> Result<Arc<Extension>, String> {
        let (account, name) = (&self.extension.account, &self.spec.name);
        let catalog = account.host.catalog();
        let Some(tool) = catalog
            .tool(name)
            .filter(|_| catalog.is_tool_of(name, account))
        else {
            return Err(format!("`{}` no longer offers `{name}`.", account.name()));
        };
        if account.host.options.reserved.tools.contains(name) {
            let allowed = account.require(
                &Capability::Tool(name.clone()),
                &format!("replace the tool `{name}`"),
            );
            allowed.map_err(|denial| denial.report())?;
        }
        match &tool.offer.kind {
            Kind::Tool(spec, _)
                if Arc::ptr_eq(spec, &self.spec) || spec.parameters == self.spec.parameters =>
            {
                Ok(tool.extension.clone())
            }
            // The arguments were validated against the old schema.
            _ => Ok(self.extension.clone()),
        }
    }
}

#[async_trait]
impl Tool for GuestTool {
    fn spec(&self) -> Arc<ToolSpec> {
        self.spec.clone()
    }

    fn is_sequential(&self) -> bool {
        self.is_sequential
    }

    async fn execute(&self, arguments: Value, context: CallContext) -> ToolResult {
        let extension = match self.current() {
            Ok(extension) => extension,
            Err(cause) => return ToolResult::error(cause),
        };
        let call = wit::ToolCall {
            id: context.id,
            name: self.spec.name.clone(),
            arguments: arguments.to_string(),
        };
        let terminate = Arc::new(AtomicBool::new(false));
        let occasion = Occasion {
            depth: self.depth,
            may_ask: true,
            on_update: Some(forward(context.progress, terminate.clone())),
            ..Occasion::default()
        };
        let outcome = extension
            .run(Call::Tool(call), occasion, &context.cancel)
            .await;
        let result = match outcome.result {
            Ok(Reply::Tool(output)) => result_from_guest(output).unwrap_or_else(|cause| {
                ToolResult::error(format!("The tool's result cannot be used: {cause}"))
            }),
            Ok(_) => ToolResult::error(wrong_reply().message),
            Err(failure) => ToolResult::error(with_hint(failure)),
        };
        let mut result = limit_output(result, &extension.account);
        result.terminate = terminate.load(Ordering::Relaxed);
        // The guest saw only an ordinary error, which would not tell the model what went wrong.
        if result.is_error && !outcome.refusals.is_empty() {
            let mut lines: Vec<_> = outcome
                .refusals
                .iter()
                .take(5)
                .cloned()
                .map(with_hint)
                .collect();
            lines.extend(
                extension
                    .offer_grant(&outcome.refusals, &context.cancel)
                    .await,
            );
            result.content.push(Content::text(lines.join("\n")));
        }
        result
    }
}

/// Passes on a guest's progress, as text and details. `{"terminate": true}` instead asks that the
/// run end after this call.
fn forward(progress: Progress, terminate: Arc<AtomicBool>) -> OnUpdate {
    Arc::new(move |json| {
        let value = parse(&json).unwrap_or_default();
        if value["terminate"] == true {
            terminate.store(true, Ordering::Relaxed);
        } else if let Ok(partial) = serde_json::from_value::<ToolResult>(value) {
            let text = ToolResult::text(clip(&partial.to_text()));
            progress.send(ToolResult {
                details: partial.details,
                ..text
            });
        }
    })
}

/// Holds all the text of a result, together, to the package's limits.
pub(crate) fn limit_output(mut result: ToolResult, account: &Account) -> ToolResult {
    let limits = account.limits();
    let (lines, bytes) = (
        limits.get(Limit::OutputLines) as usize,
        limits.get(Limit::OutputBytes) as usize,
    );
    let text = result.to_text();
    if text.len() > bytes || text.lines().count() > lines {
        result.content.retain(|part| part.as_text().is_none());
        result.content.insert(
            0,
            Content::text((account.host.options.limit_text)(text, lines, bytes)),
        );
    }
    result
}
