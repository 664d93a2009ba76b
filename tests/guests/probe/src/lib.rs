//! Registers what its config says, and does what its arguments say.
//!
//! Its tool and its command have the package's name. Both take `{"steps": [[act, with], ...]}`, where
//! an act is one of those below or a request's method, and give a line of JSON for each step.

use pinfold_sdk::{
    Call, Registry, Result, Value, Verdict, agent, config, grants, host, http, json, model,
    process, session, subagent, ui,
};

fn step(act: &str, with: &Value) -> Result<Value> {
    let text = |field: &str| with[field].as_str().unwrap_or_default();
    Ok(match act {
        "say" => with.clone(),
        "panic" => panic!("told to"),
        "repeat" => "line\n".repeat(with.as_u64().unwrap_or(0) as usize).into(),
        "read" => std::fs::read_to_string(text("path"))?.into(),
        "write" => std::fs::write(text("path"), text("text"))
            .map(|()| "written")?
            .into(),
        "env" => std::env::var(text("name"))?.into(),
        "environment" => json!(std::env::vars().collect::<Vec<_>>()),
        "fetch" => {
            let mut request = http::Request::get(text("url"));
            if let Ok(secret) = std::env::var(text("secret")) {
                request = request.header("authorization", &format!("Bearer {secret}"));
            }
            request.send()?.text()?.into()
        }
        "exec" => {
            let arguments = with["arguments"].as_array().into_iter().flatten();
            let arguments: Vec<_> = arguments.filter_map(Value::as_str).collect();
            let mut invocation = process::Invocation::new(text("program"), &arguments);
            invocation.stdin = text("stdin").into();
            invocation.timeout_ms = with["timeoutMs"].as_u64().map(|time| time as u32);
            let outcome = process::exec(&invocation)?;
            json!([
                outcome.code,
                String::from_utf8(outcome.stdout)?,
                String::from_utf8(outcome.stderr)?
            ])
        }
        "stream" => {
            let (request, mut updates) =
                (host::start(text("method"), &with["parameters"]), Vec::new());
            for input in with["send"].as_array().into_iter().flatten() {
                request.send(input)?;
            }
            let result = request.finish(|update| updates.push(update))?;
            json!([updates, result])
        }
        "complete" => {
            let mut prompt = model::Prompt::new(text("text"));
            prompt.model = with["model"].as_str().map(Into::into);
            model::complete(&prompt)?.text.into()
        }
        "call" => agent::call_tool(text("name"), &with["arguments"])?
            .text()
            .into(),
        "delegate" => {
            let id = subagent::start(&subagent::Assignment::new(text("task")))?;
            subagent::watch(&id, None)?.text.into()
        }
        "name" => {
            session::set_name(text("name"))?;
            let now = session::info()?;
            json!([now.name, now.model, now.idle])
        }
        "holds" => grants::has(text("capability"))?.into(),
        "require" => grants::require(text("capability"))?.into(),
        "offer" => {
            let names = with["names"].as_array().into_iter().flatten();
            agent::set_active_tools(&Vec::from_iter(
                names.filter_map(Value::as_str).map(Into::into),
            ))?;
            agent::active_tools()?.into()
        }
        "abort" => agent::abort()?.into(),
        "edit" => ui::editor("Edit", text("text"))?.into(),
        method => host::request(method, with)?,
    })
}

fn steps(arguments: &Value) -> Result<String> {
    let steps = arguments["steps"].as_array().into_iter().flatten();
    let line = |pair: &Value| {
        Ok(
            match step(pair[0].as_str().unwrap_or_default(), &pair[1])? {
                Value::String(text) => text,
                other => other.to_string(),
            },
        )
    };
    Ok(steps.map(line).collect::<Result<Vec<_>>>()?.join("\n"))
}

fn tools_of(hook: &Value) -> Vec<&str> {
    hook["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

fn activate(host: &mut Registry) -> Result {
    let (config, name) = (
        config::get::<Value>()?.unwrap_or_default(),
        host::package_name(),
    );
    let named = |key: &str| config[key].as_str().unwrap_or(&name).to_owned();
    let schema = config
        .get("schema")
        .cloned()
        .unwrap_or(json!({"type": "object"}));
    host.tool_with_schema(&named("tool"), "Takes steps", schema, |arguments| {
        steps(&arguments)
    });
    for number in 0..config["moreTools"].as_u64().unwrap_or(0) {
        host.tool_with_schema(
            &format!("{name}{number}"),
            "Idle",
            json!({"type": "object"}),
            |_| Ok(""),
        );
    }
    host.command(&named("command"), "Takes steps", |arguments| {
        steps(&arguments.parse()?)
    })
    .complete(|prefix| Ok(vec![format!("{prefix}-completed").as_str().into()]));
    if let Some(flag) = config["flag"].as_str() {
        host.flag(flag, "A flag", Some("unset"));
    }
    if let Some(hook) = config.get("rewrite").cloned() {
        host.rewrite(&tools_of(&config["rewrite"]), move |_| {
            steps(&hook).map(|_| Some(hook["to"].clone()))
        });
    }
    if let Some(hook) = config.get("gate").cloned() {
        host.gate(&tools_of(&config["gate"]), move |call: &Call| {
            steps(&hook)?;
            Ok(
                match hook["blocks"]
                    .as_str()
                    .filter(|word| call.arguments.to_string().contains(word))
                {
                    Some(word) => Verdict::Block(format!("the gate saw {word}")),
                    None => Verdict::Allow,
                },
            )
        });
    }
    if let Some(hook) = config.get("result").cloned() {
        host.on_result(&tools_of(&config["result"]), move |_, output| {
            ui::notify(&format!("result {}", output.text()), ui::Level::Info);
            *output = hook["to"].as_str().unwrap_or_default().into();
            Ok(())
        });
    }
    for (event, hook) in config["events"].as_object().into_iter().flatten() {
        let hook = hook.clone();
        host.on(event, move |mut payload| {
            ui::notify(&format!("event {payload}"), ui::Level::Info);
            steps(&hook)?;
            if let Some(part) = hook
                .get("append")
                .filter(|_| payload["message"]["stopReason"] == "toolUse")
                && let Some(parts) = payload["message"]["content"].as_array_mut()
            {
                parts.push(part.clone());
                return Ok(Some(payload));
            }
            Ok(hook.get("answer").cloned())
        });
    }
    for (id, provider) in config["providers"].as_object().into_iter().flatten() {
        host.provider(id, provider.clone(), |request| {
            let count = request["context"]["messages"].as_array().map_or(0, Vec::len);
            let text = format!("the guest's model read {count} messages");
            Ok(json!({"role": "assistant", "content": [{"type": "text", "text": text}], "stopReason": "stop"}))
        });
    }
    Ok(())
}

pinfold_sdk::extension!(activate);
