//! The session, its agent, and subagents.

use pinfold_interface::requests::agent::{
    AgentAbort, AgentCallTool, AgentSendMessage, AgentSetTools, AgentTools, Delivery, Tool,
};
use pinfold_interface::requests::session::{SessionInfo, SessionSetName, SessionState};
use pinfold_interface::requests::subagent::{
    Phase, Report, SubagentAbort, SubagentResume, SubagentStart, SubagentSteer, SubagentWatch,
};
use serde::Deserialize;
use serde_json::Value;

use super::Answer;
use crate::instance::State;
use crate::wit::generated::pinfold::extension::{agent, session, subagent};
use crate::wit::{Content, Image, ToolOutput};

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
        let deliver_as = Some(match delivery {
            agent::Delivery::Steer => Delivery::Steer,
            agent::Delivery::FollowUp => Delivery::FollowUp,
        });
        let content = pinfold_ai::UserContent::Text(text);
        self.tell(AgentSendMessage {
            content,
            deliver_as,
        })
        .await
    }

    async fn call_tool(&mut self, name: String, arguments: String) -> Answer<ToolOutput> {
        let (arguments, _charge) = match self.parse(&arguments, 0) {
            Ok(parsed) => parsed,
            Err(error) => return Ok(Err(error)),
        };
        let result = self.ask_for::<ToolResult, _>(AgentCallTool { name, arguments });
        Ok(result.await?.map(Into::into))
    }

    async fn active_tools(&mut self) -> Answer<Vec<String>> {
        let tools = self.ask_for::<Vec<Tool>, _>(AgentTools {}).await?;
        let name = |tool: Tool| tool.active.then_some(tool.name);
        Ok(tools.map(|all| all.into_iter().filter_map(name).collect()))
    }

    async fn set_active_tools(&mut self, names: Vec<String>) -> Answer<()> {
        self.tell(AgentSetTools { names }).await
    }

    async fn abort(&mut self) -> Answer<()> {
        self.tell(AgentAbort {}).await
    }
}

impl session::Host for State {
    async fn info(&mut self) -> Answer<session::Status> {
        let state = self.ask_for::<SessionState, _>(SessionInfo {}).await?;
        let reference = |model: Value| {
            Some(format!(
                "{}/{}",
                model["provider"].as_str()?,
                model["id"].as_str()?
            ))
        };
        Ok(state.map(|state| session::Status {
            id: state.id,
            name: state.name,
            model: state.model.and_then(|model| reference(model.0)),
            idle: state.idle,
            context_tokens: state.context_usage.and_then(|usage| usage.tokens),
        }))
    }

    async fn set_name(&mut self, name: String) -> Answer<()> {
        self.tell(SessionSetName { name }).await
    }
}

impl subagent::Host for State {
    async fn start(&mut self, given: subagent::Assignment) -> Answer<String> {
        let request = SubagentStart {
            task: given.task,
            model: given.model,
            instructions: given.instructions,
            tools: given.tools,
            worktree: Some(given.worktree),
            background: Some(given.background),
        };
        self.ask_for(request).await
    }

    async fn watch(&mut self, id: String, timeout_ms: Option<u32>) -> Answer<subagent::Report> {
        let timeout_ms = timeout_ms.map(Into::into);
        let report = self.ask_for::<Report, _>(SubagentWatch { id, timeout_ms });
        Ok(report.await?.map(|report| subagent::Report {
            phase: match report.phase {
                Phase::Running => subagent::Phase::Running,
                Phase::Finished => subagent::Phase::Finished,
                Phase::Failed => subagent::Phase::Failed,
                Phase::Aborted => subagent::Phase::Aborted,
            },
            text: report.text,
            tokens: report.tokens,
            folder: report.folder,
        }))
    }

    async fn steer(&mut self, id: String, text: String) -> Answer<()> {
        self.tell(SubagentSteer { id, text }).await
    }

    async fn resume(&mut self, id: String, task: String) -> Answer<()> {
        self.tell(SubagentResume { id, task }).await
    }

    async fn abort(&mut self, id: String) -> Answer<()> {
        self.tell(SubagentAbort { id }).await
    }
}
