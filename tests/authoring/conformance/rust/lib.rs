use pinfold_sdk::state::{self, Scope};
use pinfold_sdk::{Registry, Result, Verdict, http, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    action: String,
    text: String,
}

fn probe(Args { action, text }: Args) -> Result<String> {
    Ok(match action.as_str() {
        "read" => std::fs::read_to_string(text)?,
        "write" => std::fs::write(text, "written").map(|()| "done".into())?,
        "post" => {
            let request = http::Request::post(&text).header("x-probe", "yes");
            let response = request.body("x".repeat(10_000)).send()?;
            let status = response.status;
            format!("{status} {}", response.text()?)
        }
        "env" => std::env::var(text).unwrap_or("unset".into()),
        "count" => {
            let count = state::get(Scope::User, "count")?.unwrap_or(0) + 1;
            state::set(Scope::User, "count", &count)?;
            count.to_string()
        }
        "fail" => return Err(text.into()),
        "crash" => crash_here(&text),
        _ => text,
    })
}

#[inline(never)]
fn crash_here(text: &str) -> String {
    eprintln!("about to crash");
    panic!("{text}")
}

fn activate(host: &mut Registry) {
    host.tool("probe", "Try one thing", probe);
    host.command("greet", "Say hello", |name| Ok(format!("hello {name}")));
    host.rewrite(&["probe"], |call| {
        Ok((call.arguments["text"] == "old").then(|| json!({"action": "echo", "text": "new"})))
    });
    host.gate(&[], |call| match call.arguments["text"].as_str() {
        Some("forbidden") => Ok(Verdict::Block("the gate says no".into())),
        _ => Ok(Verdict::Allow),
    });
    host.handle(|_: pinfold_sdk::interface::AgentEnd| {
        let request = pinfold_sdk::interface::StateSet {
            scope: pinfold_sdk::interface::Scope::User,
            key: Some("count".into()),
            value: Some(100.into()),
        };
        Ok(pinfold_sdk::host::call(&request)?)
    });
}

pinfold_sdk::extension!(activate);
