//! The hooks that only the terminal calls: renderers and keys.

use pinfold_ai::CustomMessage;
use pinfold_interface::events::terminal::{
    self, CompleteEditor, RenderEntry, RenderMessage, RenderToolCall, RenderToolResult,
    TerminalInput, TransformMarkdown,
};
use pinfold_interface::events::{Event, Question};
use pinfold_interface::shapes;
use pinfold_policy::Capability;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::Extensions;
use crate::convert::line;
use crate::offers::Kind;
use crate::requests::bounded_lines;
use crate::surface::Suggestions;

const MOST_SUGGESTIONS: usize = 200;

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
        self.render_call(RenderToolCall {
            tool_name: name.into(),
            tool_call_id: String::new(),
            args: arguments.clone(),
            execution_started: false,
            width,
            expanded,
        })
        .await
    }

    /// The same, for a call that the package can tell from others.
    #[doc(hidden)]
    pub async fn render_call(&self, question: RenderToolCall) -> Option<Rendered> {
        let name = question.tool_name.clone();
        self.render(question, &name, &self.tool_package(&name)?)
            .await
    }

    /// A tool's result as its package draws it.
    pub async fn render_tool_result(
        &self,
        name: &str,
        result: &Value,
        width: u16,
        expanded: bool,
    ) -> Option<Rendered> {
        self.render_result(RenderToolResult {
            tool_name: name.into(),
            tool_call_id: String::new(),
            result: shapes::ToolResult(result.clone()),
            is_partial: false,
            width,
            expanded,
        })
        .await
    }

    /// The same, for a call that the package can tell from others.
    #[doc(hidden)]
    pub async fn render_result(&self, question: RenderToolResult) -> Option<Rendered> {
        let name = question.tool_name.clone();
        self.render(question, &name, &self.tool_package(&name)?)
            .await
    }

    /// A custom entry as the package that added it draws it.
    #[doc(hidden)]
    pub async fn render_entry(&self, entry: Value, width: u16, expanded: bool) -> Option<Rendered> {
        let package = self
            .host
            .accounts
            .lock()
            .get(entry["owner"].as_str()?)?
            .name();
        let kind = entry["customType"].as_str()?.to_owned();
        let question = RenderEntry {
            entry: shapes::Entry(entry),
            width,
            expanded,
        };
        self.render(question, &kind, &package).await
    }

    /// The Markdown to draw in place of a message's, if any package changes it.
    #[doc(hidden)]
    pub async fn transform_markdown(&self, mut question: TransformMarkdown) -> Option<String> {
        let (catalog, mut is_changed) = (self.host.catalog(), false);
        for hook in catalog.listeners(TransformMarkdown::NAME, "") {
            let (account, needed) = (&hook.extension.account, &Capability::Conversation);
            if (account.holds(needed) || account.require(needed, "transform Markdown").is_ok())
                && let Some(markdown) = hook.consult(&question, &CancellationToken::new()).await
            {
                (question.markdown, is_changed) = (markdown, true);
            }
        }
        is_changed.then_some(question.markdown)
    }

    /// The first suggestions that a package has for the text before the cursor.
    #[doc(hidden)]
    pub async fn complete_editor(&self, question: CompleteEditor) -> Option<Suggestions> {
        let catalog = self.host.catalog();
        for hook in catalog.listeners(CompleteEditor::NAME, "") {
            let found = hook.consult(&question, &CancellationToken::new()).await;
            if let Some(mut found) = found
                .filter(|found| !found.items.is_empty() && question.before.ends_with(&found.prefix))
            {
                found.items.truncate(MOST_SUGGESTIONS);
                for item in &mut found.items {
                    (item.label, item.description) = (line(&item.label), line(&item.description));
                }
                return Some(found);
            }
        }
        None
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
