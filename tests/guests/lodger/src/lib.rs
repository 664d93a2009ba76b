//! A resident with a gate, whose one command keeps things in memory, registers more, or traps.

use std::fs::File;
use std::io::{Seek, read_to_string};

use pinfold::extension::inbox::{self, Call, Message, Reply};
use pinfold::extension::registry::{self, CommandDefinition, ToolDefinition};
use pinfold::extension::types::{Content, ToolOutput, Verdict};
use pinfold::extension::{host, ui};

wit_bindgen::generate!({
    path: "../../../wit",
    world: "resident",
    with: { "wasi:io/poll@0.2.12": wasip2::io::poll },
});

#[derive(Default)]
struct Lodger {
    count: u32,
    file: Option<File>,
}

impl Lodger {
    fn command(&mut self, line: &str) -> Result<String, Box<dyn std::error::Error>> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match word {
            "count" => self.count += 1,
            "open" => self.file = Some(File::open(format!("{}/{rest}", host::workspace_folder()))?),
            "reread" => {
                let file = self.file.as_mut().ok_or("no file is open")?;
                file.rewind()?;
                return Ok(read_to_string(file)?);
            }
            "offer" => registry::register_tool(&ToolDefinition {
                name: rest.into(),
                description: "Came late".into(),
                parameters: r#"{"type": "object"}"#.into(),
                options: None,
            }),
            "ask" => drop(ui::confirm("Go on?", "")?),
            _ => panic!("told to"),
        }
        Ok(format!("count {}", self.count))
    }

    fn answer(&mut self, call: Call) -> Result<Reply, String> {
        Ok(match call {
            Call::Command((_, line)) => Reply::Command(Some(
                self.command(&line).map_err(|error| error.to_string())?,
            )),
            Call::GateHook(call) => {
                assert!(!call.arguments.contains("trap"), "told to");
                Reply::GateHook(Verdict::Allow)
            }
            Call::Tool(_) => Reply::Tool(ToolOutput {
                content: vec![Content::Text("the lodger's tool ran".into())],
                details: None,
                is_error: false,
            }),
            _ => Reply::EventHook(None),
        })
    }
}

impl Guest for Lodger {
    fn activate() -> Result<(), String> {
        registry::register_command(&CommandDefinition {
            name: "lodger".into(),
            description: "Lives here".into(),
            completes: false,
        });
        registry::register_hook("tool_call", &[]);
        Ok(())
    }

    fn run() -> Result<(), String> {
        let (mut lodger, ready) = (Self::default(), inbox::subscribe());
        loop {
            ready.block();
            match inbox::receive() {
                Some(Message::Call((id, call))) => {
                    inbox::respond(id, lodger.answer(call).as_ref().map_err(String::as_str))
                }
                Some(Message::Shutdown) => return Ok(()),
                _ => {}
            }
        }
    }
}

export!(Lodger);
