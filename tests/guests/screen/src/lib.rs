//! Puts things on the user's screen, for the tests of the terminal.

use pinfold_sdk::bindings::pinfold::extension::host::{Step, start};
use pinfold_sdk::{Registry, Result, Value, host, json};

/// Shows each key that it is sent, and closes at `q`.
fn show_keys(_arguments: &str) -> Result<String> {
    let component = start("ui.custom", "{}");
    let mut keys = Vec::new();
    while let Step::Update(update) = component.wait() {
        match update.parse::<Value>()?["data"].as_str() {
            Some("q") => break,
            key => keys.extend(key.map(str::to_owned)),
        }
        component.send(&json!({"lines": [format!("\x1b[32mkeys\x1b[m {keys:?}")]}).to_string())?;
    }
    Ok(format!("got {}", keys.len()))
}

fn activate(host: &mut Registry) {
    host.command("request", "Make a request: a method, then JSON", |line| {
        let (method, parameters) = line.split_once(' ').unwrap_or((line, "{}"));
        let answer = host::request(method, &parameters.parse()?)?;
        Ok(format!("answer {answer}"))
    });
    host.command("peek", "Read a file", |path| {
        Ok(format!("it says {}", std::fs::read_to_string(path)?))
    });
    host.command("nag", "Ask without end", |_| {
        loop {
            pinfold_sdk::ui::confirm("Again?", "")?;
        }
    });
    host.command("keys", "Show keys", show_keys);
    host.tool_with_schema(
        "paint",
        "Be drawn",
        json!({"type": "object"}),
        |_: Value| Ok("plain"),
    );
    host.on("render_tool_result", |event| {
        Ok(Some(json!([format!(
            "\x1b[35mpainted\x1b[m in {}",
            event["width"]
        )])))
    });
}

pinfold_sdk::extension!(activate);
