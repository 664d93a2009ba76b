//! The hooks that only the terminal calls: renderers and keys.

use pinfold_ai::CustomMessage;
use pinfold_interface::events::terminal::{
    self, RenderMessage, RenderToolCall, RenderToolResult, TerminalInput,
};
use pinfold_interface::events::{Event, Question};
use pinfold_interface::shapes;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::Extensions;
use crate::offers::Kind;
use crate::requests::bounded_lines;

/// Lines that a package drew.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rendered {
    /// Its name, to be shown with them.
    pub package: String,
    /// The lines, with the guest's escape codes.
    pub lines: Vec<String>,
}

/// A key that a package wants. The terminal's own keys come first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortcut {
    /// As in `keybindings.json`: `ctrl+shift+p`.
    pub key: String,
    /// Who wants it.
    pub package: String,
}

impl Extensions {
    /// A tool call as its package draws it. No package draws another's, which could hide what runs.
    pub async fn render_tool_call(
        &self,
        name: &str,
        arguments: &Value,
        width: u16,
        expanded: bool,
    ) -> Option<Rendered> {
        let question = RenderToolCall {
            tool_name: name.into(),
            args: arguments.clone(),
            width,
            expanded,
        };
        self.render(question, name, &self.tool_package(name)?).await
    }

    /// A tool's result as its package draws it.
    pub async fn render_tool_result(
        &self,
        name: &str,
        result: &Value,
        width: u16,
        expanded: bool,
    ) -> Option<Rendered> {
        let question = RenderToolResult {
            tool_name: name.into(),
            result: shapes::ToolResult(result.clone()),
            width,
            expanded,
        };
        self.render(question, name, &self.tool_package(name)?).await
    }

    /// A custom message as the package that sent it draws it.
    pub async fn render_message(
        &self,
        message: &CustomMessage,
        width: u16,
        expanded: bool,
    ) -> Option<Rendered> {
        let package = message.extra.get("package")?.as_str()?;
        let question = RenderMessage {
            message: message.clone(),
            width,
            expanded,
        };
        self.render(question, &message.custom_type, package).await
    }

    async fn render<Q: Question<Answer = Vec<String>>>(
        &self,
        question: Q,
        subject: &str,
        package: &str,
    ) -> Option<Rendered> {
        let catalog = self.host.catalog();
        let hook = catalog
            .listeners(Q::NAME, subject)
            .find(|hook| hook.extension.account.name() == package)?;
        let lines = hook.consult(&question, &CancellationToken::new()).await?;
        Some(Rendered {
            package: package.to_owned(),
            lines: bounded_lines(lines),
        })
    }

    /// The keys that packages granted `terminal` have asked for.
    pub fn shortcuts(&self) -> Vec<Shortcut> {
        let catalog = self.host.catalog();
        let mut shortcuts = Vec::new();
        for hook in catalog
            .hooks
            .get(terminal::Shortcut::NAME)
            .into_iter()
            .flatten()
        {
            if let Kind::Hook { filter, .. } = &hook.offer.kind {
                let package = hook.extension.account.name();
                shortcuts.extend(filter.iter().map(|key| Shortcut {
                    key: key.clone(),
                    package: package.clone(),
                }));
            }
        }
        shortcuts
    }

    /// Runs the first package's shortcut for a key.
    pub async fn run_shortcut(&self, key: &str) {
        self.host.hear_user();
        let catalog = self.host.catalog();
        let hook = catalog.listeners(terminal::Shortcut::NAME, key).next();
        if let Some(hook) = hook {
            hook.send::<IgnoredAny>(
                json!(terminal::Shortcut { key: key.into() }),
                &CancellationToken::new(),
            )
            .await;
        }
    }

    /// Passes a key's bytes through the `terminal_input` hooks; `None` if one consumes it.
    pub async fn terminal_input(&self, data: &str) -> Option<String> {
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        let mut data = data.to_owned();
        for hook in catalog.listeners(TerminalInput::NAME, "") {
            let question = TerminalInput { data: data.clone() };
            let answer = hook.consult(&question, &cancel).await.unwrap_or_default();
            if answer.consume {
                return None;
            }
            data = answer.data.unwrap_or(data);
        }
        Some(data)
    }
}
