//! `AgentSession` as a library, against a scripted model.
#![allow(clippy::unwrap_used, reason = "helpers fail the test that called them")]

mod branches;
mod compaction;
mod front_ends;
mod models;
mod running;
mod timeline;

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{CallContext, Tool, ToolResult};
use pinfold_ai::{Message, Reply, Request, ScriptedModel, ToolSpec, text_of};
use pinfold_base::Dirs;
use pinfold_extensions::Silent;
use pinfold_session::{AgentSession, SessionEvent, SessionOptions};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};

/// A tool that returns when the test says so, or on an abort.
#[derive(Default)]
struct Wait(Notify);

#[async_trait]
impl Tool for Wait {
    fn spec(&self) -> Arc<ToolSpec> {
        Arc::new(ToolSpec::new("wait", "Wait", json!({"type": "object"})))
    }

    async fn execute(&self, _arguments: Value, context: CallContext) -> ToolResult {
        context.cancel.run_until_cancelled(self.0.notified()).await;
        ToolResult::text("waited")
    }
}

fn wait() -> Reply {
    Reply::call("id", "wait", json!({}))
}

struct Fixture {
    session: AgentSession,
    model: Arc<ScriptedModel>,
    events: mpsc::UnboundedReceiver<SessionEvent>,
    wait: Arc<Wait>,
    _folder: tempfile::TempDir,
}

impl Fixture {
    async fn new(settings: Value, replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::with_model(settings, ScriptedModel::new(replies)).await
    }

    async fn with_model(settings: Value, model: ScriptedModel) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [home, agent, workspace] =
            ["home", "agent", "work"].map(|name| folder.path().join(name));
        for path in [&home, &agent, &workspace] {
            std::fs::create_dir(path).unwrap();
        }
        std::fs::write(agent.join("settings.json"), settings.to_string()).unwrap();
        let (model, wait) = (Arc::new(model), Arc::new(Wait::default()));
        let mut options = SessionOptions::new(Dirs::new(&home, &agent, &workspace));
        options.model.custom = Some((ScriptedModel::model(), model.clone()));
        options.custom_tools.push(wait.clone());
        let session = AgentSession::open(options, Arc::new(Silent)).await.unwrap();
        Self {
            events: session.subscribe(),
            session,
            model,
            wait,
            _folder: folder,
        }
    }

    async fn say(&self, prompts: &[&str]) {
        for prompt in prompts {
            self.session.prompt(*prompt).await.unwrap();
            self.session.wait_idle().await;
        }
    }

    /// The next event of this type, as JSON.
    async fn next(&mut self, wanted: &str) -> Value {
        loop {
            let event =
                tokio::time::timeout(std::time::Duration::from_secs(60), self.events.recv()).await;
            let event = json!(
                event
                    .unwrap_or_else(|_| panic!("no {wanted} came"))
                    .unwrap()
            );
            if event["type"] == wanted {
                return event;
            }
        }
    }

    fn last_request(&self) -> Vec<String> {
        texts(self.model.requests().last().unwrap())
    }
}

fn texts(request: &Request) -> Vec<String> {
    let text = |message: &Arc<Message>| match &**message {
        Message::User(user) => Some(user.content.text()),
        Message::Assistant(reply) => Some(reply.text()),
        Message::ToolResult(result) => Some(text_of(&result.content)),
        Message::BashExecution(run) => Some(run.output.clone()),
        Message::BranchSummary(branch) => Some(branch.summary.clone()),
        Message::CompactionSummary(compaction) => Some(compaction.summary.clone()),
        _ => None,
    };
    request.context.messages.iter().filter_map(text).collect()
}
