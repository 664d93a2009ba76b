//! The hooks that only the terminal calls: renderers and keys.

use pinfold_ai::CustomMessage;
use serde::Deserialize;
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
        let payload =
            json!({"toolName": name, "args": arguments, "width": width, "expanded": expanded});
        self.render("render_tool_call", name, &self.tool_package(name)?, payload)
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
        let payload =
            json!({"toolName": name, "result": result, "width": width, "expanded": expanded});
        self.render(
            "render_tool_result",
            name,
            &self.tool_package(name)?,
            payload,
        )
        .await
    }

    /// A custom message as the package that sent it draws it.
    pub async fn render_message(
        &self,
        message: &CustomMessage,
        width: u16,
        expanded: bool,
    ) -> Option<Rendered> {
        let package = message.extra.get("package")?.as_str()?;
        let payload = json!({"message": message, "width": width, "expanded": expanded});
        self.render("render_message", &message.custom_type, package, payload)
            .await
    }

    async fn render(
        &self,
        event: &str,
        subject: &str,
        package: &str,
        payload: Value,
    ) -> Option<Rendered> {
        let catalog = self.host.catalog();
        let hook = catalog
            .listeners(event, subject)
            .find(|hook| hook.extension.account.name() == package)?;
        let lines = hook.send(payload, &CancellationToken::new()).await?;
        Some(Rendered {
            package: package.to_owned(),
            lines: bounded_lines(lines),
        })
    }

    /// The keys that packages granted `terminal` have asked for.
    pub fn shortcuts(&self) -> Vec<Shortcut> {
        let catalog = self.host.catalog();
        let mut shortcuts = Vec::new();
        for hook in catalog.hooks.get("shortcut").into_iter().flatten() {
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
        let hook = catalog.listeners("shortcut", key).next();
        if let Some(hook) = hook {
            hook.send::<IgnoredAny>(json!({"key": key}), &CancellationToken::new())
                .await;
        }
    }

    /// Passes a key's bytes through the `terminal_input` hooks; `None` if one consumes it.
    pub async fn terminal_input(&self, data: &str) -> Option<String> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Answer {
            consume: bool,
            data: Option<String>,
        }
        let (catalog, cancel) = (self.host.catalog(), CancellationToken::new());
        let mut data = data.to_owned();
        for hook in catalog.listeners("terminal_input", "") {
            let answer: Answer = hook
                .send(json!({"data": data}), &cancel)
                .await
                .unwrap_or_default();
            if answer.consume {
                return None;
            }
            data = answer.data.unwrap_or(data);
        }
        Some(data)
    }
}
