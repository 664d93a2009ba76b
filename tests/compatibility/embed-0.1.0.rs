//! An agent inside another program, with a tool of its own.
//!
//! `cargo run -p pinfold-session --example embed` needs no key: a scripted model answers.
//! Given a prompt as its argument, it asks the model in your settings instead.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{AgentEvent, CallContext, Tool, ToolResult};
use pinfold_ai::{Reply, ScriptedModel, StreamEvent, ToolSpec};
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::{Level, Ui, UiMode};
use pinfold_session::{AgentSession, SessionEvent, SessionOptions};
use serde_json::{Value, json};

/// With only these two methods, every dialog and permission prompt is answered no.
struct Console;

impl Ui for Console {
    fn mode(&self) -> UiMode {
        UiMode::Print
    }

    fn notify(&self, package: &str, message: &str, _level: Level) {
        eprintln!("[{package}] {message}");
    }
}

struct Reverse;

#[async_trait]
impl Tool for Reverse {
    fn spec(&self) -> Arc<ToolSpec> {
        let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]});
        Arc::new(ToolSpec::new("reverse", "Write a text backwards", schema))
    }

    async fn execute(&self, arguments: Value, _context: CallContext) -> ToolResult {
        ToolResult::text(
            arguments["text"]
                .as_str()
                .unwrap_or_default()
                .chars()
                .rev()
                .collect::<String>(),
        )
    }
}

#[tokio::main]
async fn main() -> Result<(), Problem> {
    let mut options = SessionOptions::new(Dirs::from_environment(None)?);
    options.save = false;
    options.custom_tools.push(Arc::new(Reverse));
    let prompt = std::env::args().nth(1).unwrap_or_else(|| {
        let script = [
            Reply::call("1", "reverse", json!({"text": "stressed"})),
            Reply::text("Sweet."),
        ];
        options.model.custom = Some((ScriptedModel::model(), Arc::new(ScriptedModel::new(script))));
        "Write `stressed` backwards.".into()
    });

    let session = AgentSession::open(options, Arc::new(Console)).await?;
    let mut events = session.subscribe();
    session.start().await;
    session.prompt(prompt).await?;
    while let Some(event) = events.recv().await {
        match event {
            SessionEvent::Agent(AgentEvent::MessageUpdate {
                assistant_message_event: StreamEvent::TextDelta { delta, .. },
                ..
            }) => print!("{}", pinfold_base::text::printable(&delta)),
            SessionEvent::Agent(AgentEvent::ToolExecutionEnd {
                tool_name, result, ..
            }) => {
                println!("{tool_name} gave {:?}", result.to_text());
            }
            SessionEvent::AgentSettled { .. } => break,
            _ => {}
        }
    }
    println!("\n{} messages", session.stats().total_messages);
    session.close().await;
    Ok(())
}
