//! The session as its extensions reach it. The policy has passed each of these calls already.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{Progress, ToolSet};
use pinfold_ai::{Extra, Message, Model, ToolCall, ToolResultMessage, ToolSpec, Usage};
use pinfold_base::files::real_path;
use pinfold_extensions::{Action, ChildOptions, ChildSession, Delivery, SessionHost, SessionInfo};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{AgentSession, Inner, Navigation, Queue};
use crate::tree::{Body, Kind, UsageRecord};
use crate::{SessionError, SessionEvent};

#[async_trait]
impl SessionHost for Inner {
    fn info(&self) -> SessionInfo {
        let session = self.session();
        let state = session.state();
        SessionInfo {
            id: state.session_id,
            file: state.session_file,
            name: state.session_name,
            leaf_id: session.tree(|tree| tree.leaf_id().map(str::to_owned)),
            model: state.model,
            thinking: state.thinking_level,
            idle: !state.is_streaming && !state.is_compacting,
            pending_messages: session.has_queued(),
            project_trusted: session.resources().project_trusted,
            context_tokens: session.context_usage().and_then(|usage| usage.tokens),
        }
    }

    fn entries(&self, branch_only: bool) -> Vec<Value> {
        let entries = self.session().tree(|tree| {
            if branch_only {
                tree.branch()
            } else {
                tree.entries().to_vec()
            }
        });
        entries.iter().map(|entry| entry.to_json()).collect()
    }

    fn custom_data(&self, wanted: &str) -> Vec<Value> {
        let tree = self.tree.lock();
        let entries = tree
            .ancestors(tree.leaf_id())
            .filter(|entry| entry.kind() == Kind::Custom);
        let mut found: Vec<_> = entries
            .filter_map(|entry| match entry.body() {
                Body::Custom {
                    custom_type, data, ..
                } if custom_type == wanted => Some(data.clone()),
                _ => None,
            })
            .collect();
        found.reverse();
        found
    }

    fn append_custom(&self, owner: &str, custom_type: &str, data: Value) -> Result<(), String> {
        let extra = Extra::from_iter([("owner".into(), owner.into())]);
        self.session().append_announced(Body::Custom {
            custom_type: custom_type.into(),
            data,
            extra,
        });
        Ok(())
    }

    fn record_usage(&self, package: &str, model: &Model, usage: &Usage) {
        self.session()
            .append_announced(Body::Usage(Box::new(UsageRecord {
                kind: "package".into(),
                provider: model.provider.clone(),
                model: model.id.clone(),
                usage: usage.clone(),
                package: Some(package.into()),
            })));
    }

    fn tools(&self) -> Vec<(Arc<ToolSpec>, bool)> {
        let loadout = self.session().loadout();
        let specs = loadout.available.iter().map(|tool| tool.spec());
        specs
            .map(|spec| (loadout.tools.get(&spec.name).is_some(), spec))
            .map(|(offered, spec)| (spec, offered))
            .collect()
    }

    fn commands(&self) -> Vec<Value> {
        let commands = self.session().commands().into_iter();
        commands.map(|command| json!({"name": command.name, "description": command.description, "source": command.source})).collect()
    }

    fn system_prompt(&self) -> String {
        self.session().system_prompt().to_string()
    }

    async fn act(&self, package: &str, action: Action) -> Result<bool, String> {
        self.session()
            .act(package, action)
            .await
            .map_err(|error| error.to_string())
    }

    async fn call_tool(&self, call: ToolCall, cancel: CancellationToken) -> ToolResultMessage {
        let loadout = self.session().loadout();
        // The offered set keeps its compiled schemas, so it is used where it will do.
        let tools = match loadout.tools.get(&call.name) {
            Some(_) => loadout.tools.clone(),
            None => ToolSet::new(loadout.available.iter().cloned()),
        };
        let result = pinfold_agent::call_tool(
            &tools,
            &*loadout.hooks,
            call.clone(),
            &cancel,
            Progress::default(),
        )
        .await;
        ToolResultMessage {
            details: result.details,
            ..ToolResultMessage::new(&call, result.content, result.is_error)
        }
    }

    async fn child(&self, options: ChildOptions) -> Result<Arc<dyn ChildSession>, String> {
        Ok(Arc::new(
            self.session()
                .child(options)
                .await
                .map_err(|error| error.to_string())?,
        ))
    }
}

impl AgentSession {
    async fn act(&self, package: &str, action: Action) -> Result<bool, SessionError> {
        // These abort the run and wait for it, which a hook or tool of that run must not do.
        if matches!(
            action,
            Action::NewSession(_) | Action::Fork(_) | Action::Switch(_)
        ) && self.work().is_some()
        {
            return Err(SessionError::Busy);
        }
        match action {
            Action::SendMessage { content, delivery } => {
                self.send(package, Message::user(content), delivery, true)?
            }
            Action::SendCustom {
                message,
                delivery,
                trigger_turn,
            } => {
                self.send(package, Message::Custom(message), delivery, trigger_turn)?;
            }
            Action::SetTools(names) => self.set_tools(names),
            Action::SetModel(model) => self.set_model(model).await?,
            Action::SetThinking(level) => _ = self.set_thinking(level).await,
            Action::SetName(name) => self.set_name(&name),
            Action::SetLabel { entry_id, label } => self.set_label(&entry_id, label)?,
            Action::Abort => self.interrupt(),
            Action::Shutdown => self.publish(SessionEvent::ShutdownRequested),
            Action::Reload => self.warn(&self.reload().await?),
            Action::Compact(instructions) => {
                let (session, promise) = (self.clone(), self.promise_work());
                // Its outcome is reported by the compaction events.
                tokio::spawn(async move {
                    let _ = session.compact(instructions.as_deref()).await;
                    drop(promise);
                });
            }
            Action::WaitIdle => self.wait_until(|status| status.current.is_none()).await,
            Action::NewSession(parent) => {
                return Ok(!self
                    .new_session(parent.as_deref().map(Path::new))
                    .await?
                    .cancelled);
            }
            Action::Fork(entry_id) => return Ok(!self.fork(&entry_id).await?.cancelled),
            Action::Navigate {
                target_id,
                summarize,
                instructions,
            } => {
                return Ok(!self
                    .navigate(
                        &target_id,
                        Navigation {
                            summarize,
                            instructions,
                        },
                    )
                    .await?
                    .cancelled);
            }
            Action::Switch(path) => {
                // Any other file could be one that the package wrote, and so choose its workspace.
                let runtime = self.runtime();
                let path = real_path(&runtime.dirs.expand(path));
                if !runtime.shelf.store.holds(&path, &runtime.dirs.workspace) {
                    return Err(SessionError::NoSuchSession(path.display().to_string()));
                }
                return Ok(!self.switch(&path).await?.cancelled);
            }
        }
        Ok(true)
    }

    fn send(
        &self,
        package: &str,
        mut message: Message,
        delivery: Delivery,
        starts_turn: bool,
    ) -> Result<(), SessionError> {
        // So that nobody takes it for the user's own words.
        if let Message::User(user) = &mut message {
            user.extra.insert("package".into(), package.into());
        }
        let queue = match delivery {
            Delivery::NextTurn => {
                self.inner.for_next_prompt.lock().push(message);
                return Ok(());
            }
            Delivery::Steer => Queue::Steer,
            Delivery::FollowUp => Queue::FollowUp,
        };
        if starts_turn {
            self.deliver(message, Some(queue))?;
        } else {
            self.add_aside(message);
        }
        Ok(())
    }
}
