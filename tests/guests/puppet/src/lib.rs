//! Does what a test tells it: makes any request, and gives the answers in its config to hooks.

use pinfold_sdk::{Registry, Result, Value, Verdict, config, host, json, ui};

/// Makes the request `method`, and waits for the subagent if that starts one.
fn request(method: &str, parameters: &Value) -> Result<String> {
    let mut result = host::request(method, parameters)?;
    if method == "subagent.start" {
        result = host::request("subagent.watch", &json!({"id": result}))?;
    }
    Ok(result.to_string())
}

fn activate(host: &mut Registry) -> Result {
    host.command("request", "Make a request: /request method json", |line| {
        let (method, parameters) = line.split_once(' ').unwrap_or((line, "{}"));
        request(method, &parameters.parse()?)
    });
    let schema = json!({"type": "object"});
    host.tool_with_schema("request", "Make a request", schema, |call| {
        request(
            call["method"].as_str().unwrap_or_default(),
            &call["parameters"],
        )
    });
    host.switch("loud", "A switch");
    host.flag("colour", "A flag with a value", None);

    let config: Value = config::get()?.unwrap_or_default();
    for (event, answer) in config["hooks"].as_object().cloned().unwrap_or_default() {
        host.on(&event.clone(), move |_| {
            ui::notify(&format!("heard {event}"), ui::Level::Info);
            Ok(Some(answer.clone()).filter(|answer| !answer.is_null()))
        });
    }
    if let Some(tool) = config["block"].as_str() {
        host.gate(&[tool], |_| Ok(Verdict::Block("the puppet objects".into())));
    }
    Ok(())
}

pinfold_sdk::extension!(activate);
