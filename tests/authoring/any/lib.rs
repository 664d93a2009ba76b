//! The manual's recipe for a language without an SDK, followed with nothing but wit-bindgen.

use exports::pinfold::extension::tool;
use pinfold::extension::registry::{ToolDefinition, register_tool};
use pinfold::extension::types::{Content, ToolCall, ToolOutput};

wit_bindgen::generate!({ generate_all });

struct Hello;

impl Guest for Hello {
    fn activate() -> Result<(), String> {
        register_tool(&ToolDefinition {
            name: "hello".into(),
            description: "Say hello".into(),
            parameters: r#"{"type": "object"}"#.into(),
            options: None,
        });
        Ok(())
    }
}

impl tool::Guest for Hello {
    fn run_tool(call: ToolCall) -> Result<ToolOutput, String> {
        Ok(ToolOutput {
            content: vec![Content::Text(format!("hello {}", call.arguments))],
            details: None,
            is_error: false,
        })
    }
}

export!(Hello);
