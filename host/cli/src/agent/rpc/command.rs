//! Pi's RPC commands, each a call on the session.

use std::path::PathBuf;

use futures::FutureExt;
use pinfold_agent::QueueMode;
use pinfold_ai::{Content, Image, RegistryError, ThinkingLevel};
use pinfold_base::Problem;
use pinfold_session::commands::Commands;
use pinfold_session::{
    AgentSession, Direction, Disposition, InputSource, Prompt, Queue, SessionError,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Command {
    Prompt(Said),
    Steer(Said),
    FollowUp(Said),
    Abort,
    ClearQueue,
    NewSession {
        parent_session: Option<PathBuf>,
    },
    GetState,
    GetMessages,
    SetModel {
        provider: String,
        model_id: String,
    },
    CycleModel,
    GetAvailableModels,
    SetThinkingLevel {
        level: ThinkingLevel,
    },
    CycleThinkingLevel,
    GetAvailableThinkingLevels,
    SetSteeringMode {
        mode: QueueMode,
    },
    SetFollowUpMode {
        mode: QueueMode,
    },
    Compact {
        custom_instructions: Option<String>,
    },
    SetAutoCompaction {
        enabled: bool,
    },
    SetAutoRetry {
        enabled: bool,
    },
    AbortRetry,
    Bash {
        command: String,
        exclude_from_context: Option<bool>,
    },
    AbortBash,
    GetSessionStats,
    ExportHtml {
        output_path: Option<PathBuf>,
    },
    SwitchSession {
        session_path: PathBuf,
    },
    Fork {
        entry_id: String,
    },
    Clone,
    GetForkMessages,
    GetEntries {
        since: Option<String>,
    },
    GetTree,
    GetLastAssistantText,
    SetSessionName {
        name: String,
    },
    GetCommands,
    // The rest are Pinfold's own.
    Reload,
    #[serde(rename = "run_command")]
    RunLine(Said),
    ListCommands,
    #[serde(rename = "complete_command")]
    Complete {
        name: String,
        #[serde(default)]
        typed: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Said {
    message: String,
    images: Option<Vec<Image>>,
    streaming_behavior: Option<Queue>,
}

impl From<Said> for Prompt {
    fn from(said: Said) -> Self {
        let images = said
            .images
            .into_iter()
            .flatten()
            .map(|image| Content::image(image.data, image.mime_type));
        Self {
            text: said.message,
            images: images.collect(),
            source: InputSource::Rpc,
            when_busy: said.streaming_behavior,
        }
    }
}

/// The `data` of a response.
pub enum Data {
    None,
    /// A prompt began a run.
    Started,
    Json(String),
}

fn data(value: impl Serialize) -> Result<Data, Problem> {
    serde_json::to_string(&value)
        .map(Data::Json)
        .map_err(Problem::plain)
}

fn saved(outcome: Result<(), SessionError>) -> Result<Data, Problem> {
    Ok(outcome.map(|()| Data::None)?)
}

impl Command {
    /// Whether it runs a program, a model or an extension's command, which a later command may want to abort.
    pub fn may_take_long(&self) -> bool {
        match self {
            Self::Prompt(said) => said.message.starts_with('/'),
            _ => matches!(
                self,
                Self::Bash { .. } | Self::Compact { .. } | Self::RunLine(_)
            ),
        }
    }

    pub async fn run(
        self,
        session: &AgentSession,
        slash: &Commands,
        id: Option<String>,
    ) -> Result<Data, Problem> {
        match self {
            Self::Prompt(said) => match session.prompt(said).await? {
                Disposition::Started => Ok(Data::Started),
                disposition => data(json!({"disposition": disposition})),
            },
            Self::Steer(said) => {
                data(json!({"disposition": session.queue(said, Queue::Steer).await?}))
            }
            Self::FollowUp(said) => {
                data(json!({"disposition": session.queue(said, Queue::FollowUp).await?}))
            }
            Self::ClearQueue => data(session.clear_queue()),
            Self::Bash {
                command,
                exclude_from_context,
            } => data(
                session
                    .bash(&command, exclude_from_context == Some(true), id)
                    .await?,
            ),
            Self::Compact {
                custom_instructions,
            } => data(session.compact(custom_instructions.as_deref()).await?),

            Self::NewSession { parent_session } => {
                data(session.new_session(parent_session.as_deref()).await?)
            }
            Self::SwitchSession { session_path } => data(session.switch(&session_path).await?),
            Self::Fork { entry_id } => data(session.fork(&entry_id).await?),
            Self::Clone => data(session.clone_session().await?),
            Self::ExportHtml { output_path } => data(
                json!({"path": session.export_html(output_path.as_deref())?.to_string_lossy()}),
            ),

            Self::SetModel { provider, model_id } => set_model(session, &provider, &model_id).await,
            Self::CycleModel => {
                let cycled = session.cycle_model(Direction::Forward).await;
                let is_scoped = !session.scoped_models().is_empty();
                data(cycled.map(|model| json!({"model": model, "thinkingLevel": session.state().thinking_level, "isScoped": is_scoped})))
            }
            Self::CycleThinkingLevel => data(
                session
                    .cycle_thinking()
                    .await
                    .map(|level| json!({"level": level})),
            ),

            Self::GetState => data(session.state()),
            Self::GetSessionStats => data(session.stats()),
            Self::GetMessages => data(json!({"messages": session.messages()})),
            Self::GetAvailableModels => data(json!({"models": session.models()})),
            Self::GetAvailableThinkingLevels => data(json!({"levels": session.thinking_levels()})),
            Self::GetForkMessages => data(json!({"messages": session.fork_points()})),
            Self::GetLastAssistantText => data(json!({"text": session.last_answer()})),
            Self::GetCommands => data(json!({"commands": session.commands()})),
            Self::Reload => data(json!({"warnings": session.reload().await?})),
            Self::RunLine(said) => slash.run(said).await.map(|()| Data::None),
            Self::ListCommands => data(json!({"commands": slash.list()})),
            Self::Complete { name, typed } => {
                data(json!({"items": slash.arguments(&name, &typed).await}))
            }
            Self::GetEntries { since } => session.tree(|tree| {
                let entries = since.map_or(Ok(tree.entries()), |id| tree.entries_since(&id))?;
                data(json!({"entries": entries, "leafId": tree.leaf_id()}))
            }),
            Self::GetTree => Ok(session.tree(|tree| {
                Data::Json(format!(
                    r#"{{"tree":{},"leafId":{}}}"#,
                    tree.nested_json(),
                    Value::from(tree.leaf_id())
                ))
            })),

            Self::Abort => session.abort().map(|()| Ok(Data::None)).await,
            Self::AbortRetry => {
                session.abort_retry();
                Ok(Data::None)
            }
            Self::AbortBash => {
                session.abort_bash();
                Ok(Data::None)
            }
            Self::SetThinkingLevel { level } => {
                session.set_thinking(level).map(|_| Ok(Data::None)).await
            }
            Self::SetSteeringMode { mode } => saved(session.set_queue_mode(Queue::Steer, mode)),
            Self::SetFollowUpMode { mode } => saved(session.set_queue_mode(Queue::FollowUp, mode)),
            Self::SetAutoCompaction { enabled } => saved(session.set_auto_compaction(enabled)),
            Self::SetAutoRetry { enabled } => saved(session.set_auto_retry(enabled)),
            Self::SetSessionName { name } if name.trim().is_empty() => {
                Err(Problem::plain("a session's name cannot be blank"))
            }
            Self::SetSessionName { name } => {
                session.set_name(&name);
                Ok(Data::None)
            }
            Self::Unknown => Err(Problem::plain("there is no such command")),
        }
    }
}

async fn set_model(session: &AgentSession, provider: &str, id: &str) -> Result<Data, Problem> {
    let model = session
        .registry()
        .find(provider, id)
        .ok_or_else(|| RegistryError::UnknownModel(format!("{provider}/{id}")))?;
    session.set_model(model.clone()).await?;
    data(model)
}
