//! The typed imports, each of which is shorthand for a request by name.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use wasmtime::Result;

use crate::instance::State;
use crate::wit::generated::pinfold::extension::{
    agent, config, host, model, process, state, subagent, ui,
};
use crate::wit::{Content, Error, Image, ToolOutput};

/// The outer error would trap the guest; the inner one is its to handle.
type Answer<T> = Result<Result<T, Error>>;

impl State {
    /// Makes a request, leaving out the parameters that are absent, and reads its result.
    async fn ask_for<T: DeserializeOwned>(
        &mut self,
        method: &str,
        mut parameters: Value,
    ) -> Answer<T> {
        if let Value::Object(members) = &mut parameters {
            members.retain(|_, value| !value.is_null());
        }
        Ok(self.ask(method, parameters).await.and_then(|value| {
            serde_json::from_value(value).map_err(|error| {
                Error::Failed(format!(
                    "the host's answer to `{method}` is malformed: {error}"
                ))
            })
        }))
    }

    async fn tell(&mut self, method: &str, parameters: Value) -> Answer<()> {
        Ok(self.ask_for::<Value>(method, parameters).await?.map(drop))
    }

    async fn ask_for_json(&mut self, method: &str, parameters: Value) -> Answer<Option<String>> {
        let value = self.ask_for::<Option<Value>>(method, parameters).await?;
        Ok(value.map(|value| value.as_ref().map(Value::to_string)))
    }
}

impl ui::Host for State {
    async fn notify(&mut self, message: String, level: ui::Level) -> Result<()> {
        let level = match level {
            ui::Level::Info => "info",
            ui::Level::Warning => "warning",
            ui::Level::Error => "error",
        };
        self.tell("ui.notify", json!({"message": message, "level": level}))
            .await
            .map(drop)
    }

    async fn status(&mut self, key: String, text: Option<String>) -> Result<()> {
        self.tell("ui.status", json!({"key": key, "text": text}))
            .await
            .map(drop)
    }

    async fn progress(&mut self, text: String) -> Result<()> {
        let update = json!({"content": [{"type": "text", "text": text}]});
        host::Host::update(self, update.to_string())
    }

    async fn confirm(&mut self, title: String, message: String) -> Answer<bool> {
        self.ask_for("ui.confirm", json!({"title": title, "message": message}))
            .await
    }

    async fn select(&mut self, title: String, options: Vec<String>) -> Answer<Option<String>> {
        self.ask_for("ui.select", json!({"title": title, "options": options}))
            .await
    }

    async fn input(
        &mut self,
        title: String,
        placeholder: Option<String>,
    ) -> Answer<Option<String>> {
        self.ask_for(
            "ui.input",
            json!({"title": title, "placeholder": placeholder}),
        )
        .await
    }
}

fn scope_name(scope: state::Scope) -> &'static str {
    match scope {
        state::Scope::Session => "session",
        state::Scope::Workspace => "workspace",
        state::Scope::User => "user",
    }
}

impl state::Host for State {
    async fn get(&mut self, scope: state::Scope, key: String) -> Answer<Option<String>> {
        self.ask_for_json("state.get", json!({"scope": scope_name(scope), "key": key}))
            .await
    }

    async fn set(&mut self, scope: state::Scope, key: String, value: Option<String>) -> Answer<()> {
        let (value, _charge) = match self.parse(value.as_deref().unwrap_or("null"), 0) {
            Ok(parsed) => parsed,
            Err(error) => return Ok(Err(error)),
        };
        self.tell(
            "state.set",
            json!({"scope": scope_name(scope), "key": key, "value": value}),
        )
        .await
    }

    async fn keys(&mut self, scope: state::Scope) -> Answer<Vec<String>> {
        self.ask_for("state.keys", json!({"scope": scope_name(scope)}))
            .await
    }
}

impl config::Host for State {
    async fn get(&mut self) -> Answer<Option<String>> {
        self.ask_for_json("config.get", json!({})).await
    }

    async fn flag(&mut self, name: String) -> Result<Option<String>> {
        Ok(self
            .ask_for_json("config.flag", json!({"name": name}))
            .await?
            .unwrap_or_default())
    }
}

impl model::Host for State {
    async fn complete(&mut self, prompt: model::Prompt) -> Answer<model::Answer> {
        let parameters = json!({
            "model": prompt.model,
            "system": prompt.system,
            "text": prompt.text,
            "maxTokens": prompt.max_tokens,
        });
        self.ask_for("model.complete", parameters).await
    }
}

impl process::Host for State {
    async fn exec(&mut self, invocation: process::Invocation) -> Answer<process::Outcome> {
        #[derive(Deserialize)]
        struct Ended {
            code: Option<i32>,
            stdout: String,
            stderr: String,
        }
        let environment = invocation
            .environment
            .into_iter()
            .map(|(name, value)| (name, value.into()));
        let parameters = json!({
            "program": invocation.program,
            "arguments": invocation.arguments,
            "folder": invocation.folder,
            "environment": environment.collect::<Map<_, _>>(),
            "stdin": BASE64_STANDARD.encode(invocation.stdin),
            "timeoutMs": invocation.timeout_ms,
        });
        Ok(
            match self.ask_for::<Ended>("process.exec", parameters).await? {
                Ok(ended) => Ok(process::Outcome {
                    code: ended.code,
                    stdout: BASE64_STANDARD.decode(ended.stdout)?,
                    stderr: BASE64_STANDARD.decode(ended.stderr)?,
                }),
                Err(error) => Err(error),
            },
        )
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult {
    content: Vec<Part>,
    details: Option<Value>,
    #[serde(default)]
    is_error: bool,
}

#[derive(Deserialize)]
#[serde(
    tag = "type",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
enum Part {
    Text { text: String },
    Image { data: String, mime_type: String },
}

impl From<ToolResult> for ToolOutput {
    fn from(result: ToolResult) -> Self {
        let content = result.content.into_iter().map(|part| match part {
            Part::Text { text } => Content::Text(text),
            Part::Image { data, mime_type } => Content::Image(Image { data, mime_type }),
        });
        Self {
            content: content.collect(),
            details: result.details.as_ref().map(Value::to_string),
            is_error: result.is_error,
        }
    }
}

impl agent::Host for State {
    async fn send_message(&mut self, text: String, delivery: agent::Delivery) -> Answer<()> {
        let delivery = match delivery {
            agent::Delivery::Steer => "steer",
            agent::Delivery::FollowUp => "followUp",
        };
        self.tell(
            "agent.send_message",
            json!({"content": text, "deliverAs": delivery}),
        )
        .await
    }

    async fn call_tool(&mut self, name: String, arguments: String) -> Answer<ToolOutput> {
        let (arguments, _charge) = match self.parse(&arguments, 0) {
            Ok(parsed) => parsed,
            Err(error) => return Ok(Err(error)),
        };
        let parameters = json!({"name": name, "arguments": arguments});
        Ok(self
            .ask_for::<ToolResult>("agent.call_tool", parameters)
            .await?
            .map(Into::into))
    }
}

#[derive(Deserialize)]
#[serde(remote = "subagent::Phase", rename_all = "lowercase")]
enum PhaseName {
    Running,
    Finished,
    Failed,
    Aborted,
}

impl subagent::Host for State {
    async fn start(&mut self, assignment: subagent::Assignment) -> Answer<String> {
        self.ask_for("subagent.start", serde_json::to_value(assignment)?)
            .await
    }

    async fn watch(&mut self, id: String, timeout_ms: Option<u32>) -> Answer<subagent::Report> {
        #[derive(Deserialize)]
        struct Watched {
            #[serde(with = "PhaseName")]
            phase: subagent::Phase,
            text: String,
            tokens: u64,
            folder: String,
        }
        let watched = self
            .ask_for("subagent.watch", json!({"id": id, "timeoutMs": timeout_ms}))
            .await?;
        Ok(watched.map(
            |Watched {
                 phase,
                 text,
                 tokens,
                 folder,
             }| subagent::Report {
                phase,
                text,
                tokens,
                folder,
            },
        ))
    }

    async fn steer(&mut self, id: String, text: String) -> Answer<()> {
        self.tell("subagent.steer", json!({"id": id, "text": text}))
            .await
    }

    async fn resume(&mut self, id: String, task: String) -> Answer<()> {
        self.tell("subagent.resume", json!({"id": id, "task": task}))
            .await
    }

    async fn abort(&mut self, id: String) -> Answer<()> {
        self.tell("subagent.abort", json!({"id": id})).await
    }
}
