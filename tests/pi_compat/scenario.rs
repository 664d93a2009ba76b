//! Plays one scenario of `scenarios.json` on Pi and on Pinfold, and compares the effects.
//!
//! | Field | Meaning |
//! |---|---|
//! | `does` | what is exercised, for the page; `untested` instead says why there is no scenario |
//! | `without` | a folder to leave out, which would make the example a package with no extension |
//! | `setup`, `check` | shell scripts for before and after; what `check` prints is an effect |
//! | `allow`, `flags` | grants beyond what `--yes` takes from the proposal; command-line flags |
//! | `steps` | a prompt to run, `{"command"}` for one that starts no run, `{"hear"}`, `{"shell"}`, `"exit"`, or an RPC command |
//! | `keys` | in place of `steps`, in a terminal: what to type, then what must be shown, or `not`, `alert`, `recoloured` or `above` and a text |
//! | `replies`, `answers` | the model's text, `[tool, arguments]`, `{"thinks", "says"}` or `{"status", "says"}`; the user's answers to dialogs |
//! | `prompt` | phrases whose presence in each system prompt is an effect |
//! | `expect` | text that must be among the effects, so that two failures do not pass as equal |
//! | `mask` | patterns left out on both sides: what differs by nature, and Pinfold's own notices |
//! | `unordered` | compares the set of effects, where timing decides their number |

use std::path::Path;
use std::process::Command;

use pinfold_test_support::{
    Home, ModelServer, Reply, Response, Rpc, system_prompt, tool_names, wait_for,
};
use regex::Regex;
use serde_json::{Value, json};
use vt100::Screen;

use crate::pty::Terminal;
use crate::user::{User, shell};

const BUILT_IN_TOOLS: [&str; 7] = ["read", "bash", "edit", "write", "grep", "find", "ls"];

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn strings(list: &Value) -> Vec<&str> {
    items(list).map(|item| item.as_str().unwrap()).collect()
}

/// The page's verdict. A difference fails the test.
pub fn compare(example: &Path, scenario: &Value) -> String {
    if let Some(reason) = scenario["untested"].as_str() {
        return reason.to_owned();
    }
    if let Some(folder) = scenario["without"].as_str() {
        std::fs::remove_dir_all(example.join(folder)).unwrap();
    }
    let pi_user = Home::new();
    let on_pi = play(&pi_user, scenario, |server| {
        let mut command = pi_user.pi(server);
        configure(&pi_user, "~/.pi/agent", server);
        command.arg("-e").arg(example);
        command
    });
    for wanted in strings(&scenario["expect"]) {
        assert!(
            on_pi.contains(wanted),
            "Pi did not get as far as {wanted:?}:\n{on_pi}"
        );
    }
    let ours = on_pinfold(example.to_str().unwrap(), scenario);
    let only = |one: &str, other: &str| {
        Vec::from_iter(one.lines().filter(|line| !other.contains(line))).join("\n")
    };
    assert!(
        ours == on_pi,
        "only on Pi:\n{}\nonly on Pinfold:\n{}\n\nPi:\n{on_pi}\nPinfold:\n{ours}",
        only(&on_pi, &ours),
        only(&ours, &on_pi)
    );
    format!("same: {}", scenario["does"].as_str().unwrap())
}

/// The effects of a scenario, with the package at `source` installed.
pub fn on_pinfold(source: &str, scenario: &Value) -> String {
    let user = User::new();
    play(&user, scenario, |server| {
        configure(&user, "~/.pinfold", server);
        user.install(source, &strings(&scenario["allow"]));
        user.revoke_public_hosts();
        user.command([
            "--exclude-tools",
            "install_package",
            "--model",
            "test/model",
        ])
    })
}

/// Every model that an example asks for by name is the scripted one.
fn configure(home: &Home, folder: &str, server: &ModelServer) {
    let with = |ids: &[&str]| {
        let mut provider = server.provider();
        provider["models"] = ids
            .iter()
            .map(|id| json!({"id": id, "api": "openai-completions"}))
            .collect();
        provider
    };
    let providers = json!({"test": with(&["model", "other"]), "google": with(&["gemini-2.5-flash"]), "openai": with(&["gpt-5.2"]), "openai-codex": with(&["gpt-5.6-terra", "gpt-5.6-luna"])});
    home.write(
        format!("{folder}/models.json"),
        json!({"providers": providers}).to_string(),
    );
    let settings = json!({"compaction": {"keepRecentTokens": 1}, "quietStartup": true, "retry": {"enabled": false}});
    home.write(format!("{folder}/settings.json"), settings.to_string());
}

/// The effects, one to a line.
fn play(home: &Home, scenario: &Value, prepare: impl FnOnce(&ModelServer) -> Command) -> String {
    let reply = |reply: &Value| match reply.as_str() {
        Some(text) => Reply::text(text),
        None if reply["status"].is_u64() => {
            let body = json!({"error": {"message": reply["says"]}});
            Reply::Raw(Response::json(
                reply["status"].as_u64().unwrap() as u16,
                &body,
            ))
        }
        None if reply.is_object() => {
            let [thought, text] =
                ["thinks", "says"].map(|part| reply[part].as_str().unwrap().into());
            Reply::Thought(thought, text)
        }
        None => Reply::call(reply[0].as_str().unwrap(), reply[1].clone()),
    };
    let server = ModelServer::script(items(&scenario["replies"]).map(reply));
    shell(home, scenario["setup"].as_str().unwrap_or(""));
    let mut command = prepare(&server);
    // Stand-ins that a setup makes come first.
    let inherited = command
        .get_envs()
        .find(|(name, _)| *name == "PATH")
        .unwrap()
        .1
        .unwrap()
        .to_owned();
    command.env(
        "PATH",
        format!(
            "{}:{}",
            home.root.join("bin").display(),
            inherited.display()
        ),
    );
    command.arg("--approve").args(strings(&scenario["flags"]));

    let mut effects = if scenario["keys"].is_array() {
        in_terminal(command, scenario)
    } else {
        over_rpc(home, command, scenario)
    };
    effects.extend(
        server
            .requests()
            .iter()
            .flat_map(|request| describe_request(request, scenario)),
    );
    effects.push(shell(home, scenario["check"].as_str().unwrap_or("")));

    let masks = [
        r"\\u001b\[[\d;]*m",
        &regex::escape(home.root.to_str().unwrap()),
    ];
    let masks = Regex::new(&[&masks[..], &strings(&scenario["mask"])].concat().join("|")).unwrap();
    let mut effects: Vec<_> = effects
        .iter()
        .map(|effect| masks.replace_all(effect, ""))
        .filter(|effect| !effect.is_empty())
        .collect();
    if scenario["unordered"] == true {
        effects.sort();
        effects.dedup();
    }
    effects.join("\n")
}

fn place_of(screen: &Screen, text: &str) -> Option<(u16, u16)> {
    (0..)
        .zip(screen.rows(0, screen.size().1.get()))
        .find_map(|(row, line)| Some((row, line[..line.find(text)?].chars().count() as u16)))
}

fn colour_of(screen: &Screen, text: &str) -> Option<vt100::Color> {
    let (row, column) = place_of(screen, text)?;
    Some(screen.cell(row, column)?.fgcolor())
}

fn in_terminal(command: Command, scenario: &Value) -> Vec<String> {
    let terminal = Terminal::start(command);
    let mut effects = Vec::new();
    for pair in items(&scenario["keys"]).map(strings) {
        let before = terminal.look(|screen, _| screen.clone());
        terminal.send(pair[0]);
        for wanted in &pair[1..] {
            match wanted.split_once(' ') {
                Some(("not", text)) => _ = terminal.hides(text),
                Some(("alert", text)) => wait_for("a notification", || {
                    terminal.look(|_, effects| {
                        effects.alerts.iter().any(|body| body == text).then_some(())
                    })
                }),
                Some(("recoloured", text)) => {
                    _ = terminal.until(wanted, |screen, _| {
                        colour_of(screen, text)
                            .is_some_and(|now| Some(now) != colour_of(&before, text))
                    });
                }
                Some(("above", text)) => {
                    _ = terminal.until(wanted, |screen, _| {
                        place_of(screen, text)
                            .is_some_and(|(row, _)| row < screen.size().0.get() / 3)
                    });
                }
                _ => _ = terminal.shows(wanted),
            }
            effects.push(format!("screen {wanted}"));
        }
    }
    effects
}

fn over_rpc(home: &Home, command: Command, scenario: &Value) -> Vec<String> {
    let mut rpc = Rpc::start(command, items(&scenario["answers"]).cloned());
    let (mut effects, mut has_ended) = (Vec::new(), false);
    for step in items(&scenario["steps"]) {
        if step == "exit" {
            rpc.ends();
            has_ended = true;
        } else if let Some(prompt) = step.as_str() {
            rpc.run(prompt);
        } else if let Some(text) = step["command"].as_str().filter(|_| step["type"].is_null()) {
            rpc.command(text);
        } else if let Some(text) = step["hear"].as_str() {
            rpc.hears(text);
        } else if let Some(script) = step["shell"].as_str() {
            shell(home, script);
        } else {
            let response = rpc.call(step.clone());
            let data = pick(&response["data"], &["cancelled", "output", "exitCode"]);
            effects.push(format!("{} {} {data}", step["type"], response["success"]));
        }
    }
    if !has_ended {
        let entries = rpc.call(json!({"type": "get_entries"}));
        let kept = [
            "custom",
            "custom_message",
            "label",
            "session_info",
            "compaction",
        ];
        let entries = items(&entries["data"]["entries"])
            .filter(|entry| kept.iter().any(|kind| entry["type"] == *kind));
        let fields = [
            "type",
            "customType",
            "data",
            "content",
            "display",
            "label",
            "name",
            "summary",
        ];
        effects.extend(entries.map(|entry| format!("entry {}", pick(entry, &fields))));
        rpc.close();
    }
    effects.extend(rpc.heard.iter().filter_map(describe_record));
    effects
}

fn pick(object: &Value, fields: &[&str]) -> Value {
    fields
        .iter()
        .filter(|field| !object[**field].is_null())
        .map(|field| ((*field).to_owned(), object[*field].clone()))
        .collect()
}

/// What the user is shown, and what a tool gave back besides its text.
fn describe_record(record: &Value) -> Option<String> {
    if record["type"] == "extension_error" {
        return Some(format!("error {}", record["error"]));
    }
    if record["type"] == "tool_execution_end"
        && !BUILT_IN_TOOLS
            .iter()
            .any(|tool| record["toolName"] == *tool)
    {
        return Some(format!(
            "result {} {}",
            record["isError"],
            pick(&record["result"], &["details"])
        ));
    }
    let fields = [
        "method",
        "title",
        "message",
        "options",
        "placeholder",
        "prefill",
        "timeout",
        "statusText",
        "widgetLines",
        "text",
    ];
    // Pinfold says which package speaks.
    let speaker = format!("\"[{}] ", record["package"].as_str().unwrap_or_default());
    (record["type"] == "extension_ui_request")
        .then(|| format!("ui {}", pick(record, &fields)).replace(&speaker, "\""))
}

/// A request less what each program words for itself: its system prompt and its own tools.
fn describe_request(request: &Value, scenario: &Value) -> Vec<String> {
    let prompt = system_prompt(request);
    let phrases: Vec<_> = strings(&scenario["prompt"])
        .into_iter()
        .filter(|phrase| prompt.contains(phrase))
        .collect();
    let mut names = tool_names(request);
    names.sort();
    let mut effects = vec![format!(
        "request to {} with {names:?} and {phrases:?}",
        request["model"]
    )];
    let tools = items(&request["tools"])
        .map(|tool| pick(&tool["function"], &["name", "description", "parameters"]));
    effects.extend(
        tools
            .filter(|tool| !BUILT_IN_TOOLS.iter().any(|name| tool["name"] == *name))
            .map(|tool| format!("  {tool}")),
    );
    for message in items(&request["messages"])
        .filter(|message| message["role"] == "user" || message["role"] == "tool")
    {
        let parts: Vec<_> = items(&message["content"])
            .filter_map(|part| part["text"].as_str())
            .collect();
        effects.push(format!(
            "  {} {:?}",
            message["role"],
            message["content"]
                .as_str()
                .map_or(parts.join("\n"), str::to_owned)
        ));
    }
    effects
}
