//! The tools that MCP's conformance suite looks for, and one whose schema holds bare booleans.

use std::time::Duration;

use pinfold_sdk::{Content, Image, Output, Registry, Result, json, ui};

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

fn activate(host: &mut Registry) {
    let mut tool = |name: &str, run: fn() -> Result<Output>| {
        host.tool_with_schema(name, name, json!({"type": "object"}), move |_| run());
    };
    tool("test_simple_text", || Ok("Some text.".into()));
    tool("test_error_handling", || Err("It failed.".into()));
    tool("test_image_content", || {
        let mut output = Output::from("");
        output.content = vec![Content::Image(Image {
            data: PIXEL.into(),
            mime_type: "image/png".into(),
        })];
        Ok(output)
    });
    tool("test_tool_with_progress", || {
        for step in ["0", "50", "100"] {
            ui::progress(step);
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok("Done.".into())
    });

    let anything = json!({"type": "object", "additionalProperties": false, "properties": {
        "value": true,
        "never": false,
        "list": {"type": "array", "items": true, "default": true},
    }});
    host.tool_with_schema("anything", "Takes anything", anything, |_| Ok("taken"));
    let rich = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {}, "email": {}},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    host.tool_with_schema("json_schema_2020_12_tool", "Rich", rich, |_| Ok("taken"));
}

pinfold_sdk::extension!(activate);
