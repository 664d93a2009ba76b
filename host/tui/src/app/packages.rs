//! What the screen asks of packages: drawings of their entries, shortcuts and raw keys.

use std::time::Duration;

use crossterm::event::KeyEvent;
use futures::FutureExt;
use pinfold_extensions::surface::{
    RenderToolCall, RenderToolResult, ToolResult, TransformMarkdown,
};
use pinfold_extensions::{Extensions, Rendered};
use serde_json::json;
use tokio::sync::mpsc;

use super::App;
use crate::handle::Handle;
use crate::keys::{self, Action};
use crate::look::FRAME;
use crate::transcript::{Entry, Progress, Tool};

/// A hook that takes longer over a key is passed over, so that it cannot freeze the keyboard.
const KEY_PATIENCE: Duration = Duration::from_millis(200);

impl App {
    /// Asks packages to draw the entries that were just laid out. Until they answer, ours stand.
    pub(super) fn request_drawings(&mut self, width: usize) {
        let (width, expanded) = (width.saturating_sub(FRAME) as u16, self.look.tools_expanded);
        for ticket in self.transcript.take_tickets() {
            let (extensions, screen) = (self.session.extensions(), self.handle.clone());
            let drawing = match self.transcript.get(ticket.entry) {
                Some(Entry::Tool(tool)) if tool.package.is_some() => {
                    draw_tool(extensions, (**tool).clone(), width, expanded).boxed()
                }
                Some(Entry::Custom { message, .. }) => {
                    let message = message.clone();
                    async move { extensions.render_message(&message, width, expanded).await }
                        .boxed()
                }
                Some(Entry::Stored(entry)) => {
                    let entry = entry.to_json();
                    async move { extensions.render_entry(entry, width, expanded).await }.boxed()
                }
                Some(
                    entry @ (Entry::Prompt { text, .. }
                    | Entry::Thinking(text)
                    | Entry::Answer(text)),
                ) => {
                    let question = TransformMarkdown {
                        markdown: text.clone(),
                        message_type: match entry {
                            Entry::Prompt { .. } => "user",
                            Entry::Thinking(_) => "assistant-thinking",
                            _ => "assistant",
                        },
                        is_streaming: self.feed.is_streaming(ticket.entry),
                        available_width: width,
                    };
                    let drawing = |text| Rendered {
                        package: String::new(),
                        lines: vec![text],
                    };
                    async move { extensions.transform_markdown(question).await.map(drawing) }
                        .boxed()
                }
                _ => continue,
            };
            tokio::spawn(drawing.map(move |drawing| {
                screen.post(move |app| app.transcript.set_drawing(ticket, drawing))
            }));
        }
    }

    /// Runs the package's shortcut on `key`, if there is one. Our own keys never get here.
    pub(super) fn run_shortcut(&self, key: KeyEvent) -> bool {
        if keys::character(key).is_some() {
            return false;
        }
        let extensions = self.session.extensions();
        let mut shortcuts = extensions.shortcuts().into_iter();
        let Some(shortcut) =
            shortcuts.find(|shortcut| keys::parse(&shortcut.key) == Some(keys::canonical(key)))
        else {
            return false;
        };
        tokio::spawn(async move { extensions.run_shortcut(&shortcut.key).await });
        true
    }

    /// Sends `key` through the hooks of packages granted `terminal`, if any is listening.
    /// The key that quits is never theirs to swallow.
    pub(super) fn offer_to_packages(&mut self, key: KeyEvent) -> bool {
        let quits = self.look.bindings.find(key, keys::APPLICATION) == Some(Action::Clear);
        if quits || !self.session.extensions().wants("terminal_input") {
            return false;
        }
        let (session, screen) = (self.session.clone(), self.handle.clone());
        let hooked = self.hooked_keys.get_or_insert_with(|| {
            let (sender, keys) = mpsc::unbounded_channel();
            tokio::spawn(pass_through_hooks(session, screen, keys));
            sender
        });
        hooked.send(key).is_ok()
    }
}

/// What comes back goes to the editor alone, never to a prompt or a dialog.
async fn pass_through_hooks(
    session: pinfold_session::AgentSession,
    screen: Handle,
    mut keys: mpsc::UnboundedReceiver<KeyEvent>,
) {
    while let Some(key) = keys.recv().await {
        let (extensions, data) = (session.extensions(), keys::encode(key).unwrap_or_default());
        match tokio::time::timeout(KEY_PATIENCE, extensions.terminal_input(&data)).await {
            Ok(None) => {}
            Ok(Some(changed)) if changed != data => {
                screen.post(move |app| app.editor.paste(&changed))
            }
            Ok(Some(_)) | Err(_) => screen.post(move |app| app.editor_key(key)),
        }
    }
}

async fn draw_tool(
    extensions: Extensions,
    tool: Tool,
    width: u16,
    expanded: bool,
) -> Option<Rendered> {
    let call = extensions
        .render_call(RenderToolCall {
            tool_name: tool.name.clone(),
            tool_call_id: tool.id.clone(),
            args: tool.arguments,
            execution_started: tool.progress != Progress::Waiting,
            width,
            expanded,
        })
        .await;
    if tool.progress == Progress::Waiting
        || (tool.progress == Progress::Running && tool.output.is_empty())
    {
        return call;
    }
    let result = json!({
        "content": [{"type": "text", "text": tool.output}],
        "details": tool.details,
        "isError": tool.progress == Progress::Failed,
    });
    // With no drawing of the result, ours is shown, so that it is never hidden.
    let mut result = extensions
        .render_result(RenderToolResult {
            tool_name: tool.name,
            tool_call_id: tool.id,
            result: ToolResult(result),
            is_partial: tool.progress == Progress::Running,
            width,
            expanded,
        })
        .await?;
    let call = call.filter(|call| call.package == result.package);
    result
        .lines
        .splice(..0, call.into_iter().flat_map(|call| call.lines));
    Some(result)
}
