//! The session as its extensions reach it. The policy has passed each of these calls already.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use pinfold_agent::{Progress, ToolSet};
use pinfold_ai::{Extra, Message, Model, Provider, ToolCall, ToolResultMessage, ToolSpec, Usage};
use pinfold_base::files::real_path;
use pinfold_extensions::{
    Action, ChildOptions, ChildSession, Delivery, Loan, SessionHost, SessionInfo,
};
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use super::{Core, Navigation, Queue};
use crate::tree::{Body, Kind, UsageRecord};
use crate::{SessionError, SessionEvent};

#[async_trait]
impl SessionHost for Core {
    fn info(&self) -> SessionInfo {
        let state = self.state();
        SessionInfo {
            id: state.session_id,
            file: state.session_file,
            name: state.session_name,
            leaf_id: self.history.leaf_id(),
            model: state.model,
            thinking: state.thinking_level,
            idle: !state.is_streaming && !state.is_compacting,
            pending_messages: self.inbox.has_queued(),
            project_trusted: self.equipment.resources().project_trusted,
            context_tokens: self.context_usage().and_then(|usage| usage.tokens),
        }
    }

    fn entries(&self, branch_only: bool) -> Vec<Value> {
        let entries = self.history.look(|tree| {
            if branch_only {
                tree.branch()
            } else {
                tree.entries().to_vec()
            }
        });
        entries.iter().map(|entry| entry.to_json()).collect()
    }

    fn custom_data(&self, wanted: &str) -> Vec<Value> {
        let entries = self.history.look(|tree| {
            let entries = tree.ancestors(tree.leaf_id());
            Vec::from_iter(
                entries
                    .filter(|entry| entry.kind() == Kind::Custom)
                    .cloned(),
            )
        });
        let mut found: Vec<_> = entries
            .iter()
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
        self.history.append_announced(Body::Custom {
            custom_type: custom_type.into(),
            data,
            extra,
        });
        Ok(())
    }

    fn record_usage(&self, package: &str, model: &Model, usage: &Usage) {
        self.history
            .append_announced(Body::Usage(Box::new(UsageRecord {
                kind: "package".into(),
                provider: model.provider.clone(),
                model: model.id.clone(),
                usage: usage.clone(),
                package: Some(package.into()),
            })));
    }

    fn timed(&self, provider: Arc<dyn Provider>, package: &str) -> Arc<dyn Provider> {
        match &self.options.timeline {
            Some(timeline) => timeline.timed(provider, package),
            None => provider,
        }
    }

    fn hook_ran(&self, package: &str, event: &str, started: Instant, failure: Option<&str>) {
        if let Some(timeline) = &self.options.timeline {
            timeline.hook_ran(package, event, started, failure);
        }
    }

    fn tools(&self) -> Vec<(Arc<ToolSpec>, bool)> {
        let loadout = self.equipment.loadout();
        let specs = loadout.available.iter().map(|tool| tool.spec());
        specs
            .map(|spec| (loadout.tools.get(&spec.name).is_some(), spec))
            .map(|(offered, spec)| (spec, offered))
            .collect()
    }

    fn commands(&self) -> Vec<Value> {
        let commands = self.equipment.commands().into_iter();
        commands.map(|command| json!({"name": command.name, "description": command.description, "source": command.source})).collect()
    }

    fn settings(&self) -> Map<String, Value> {
        self.equipment.resources().settings.for_packages()
    }

    fn system_prompt(&self) -> String {
        self.equipment.system_prompt().to_string()
    }

    async fn act(&self, package: &str, action: Action) -> Result<bool, String> {
        self.carry_out_for(package, action)
            .await
            .map_err(|error| error.to_string())
    }

    async fn call_tool(&self, call: ToolCall, cancel: CancellationToken) -> ToolResultMessage {
        let loadout = self.equipment.loadout();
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
            self.new_child(options, None)
                .await
                .map_err(|error| error.to_string())?,
        ))
    }

    async fn lent_child(
        &self,
        options: ChildOptions,
        loan: Loan,
    ) -> Result<Arc<dyn ChildSession>, String> {
        let child = self.new_child(options, Some(loan)).await;
        Ok(Arc::new(child.map_err(|error| error.to_string())?))
    }

    fn write_entry(
        &self,
        package: &str,
        parent: Option<&str>,
        entry: Option<Value>,
    ) -> Result<Option<String>, String> {
        self.write_for(package, parent, entry)
    }
}

impl Core {
    async fn carry_out_for(&self, package: &str, action: Action) -> Result<bool, SessionError> {
        // These abort the run and wait for it, which a hook or tool of that run must not do.
        if matches!(
            action,
            Action::NewSession(_) | Action::Fork(_) | Action::Switch(_)
        ) && self.activity.work().is_some()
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
            Action::SetTools(names) => self.equipment.set_tools(names),
            Action::SetModel(model) => self.models.set_model(model).await?,
            Action::SetThinking(level) => _ = self.models.set_thinking(level).await,
            Action::SetName(name) => self.set_name(&name),
            Action::SetLabel { entry_id, label } => self.history.set_label(&entry_id, label)?,
            Action::Abort => self.activity.interrupt(),
            Action::Shutdown => self.audience.publish(SessionEvent::ShutdownRequested),
            Action::Reload => self.audience.warn(&self.reload().await?),
            Action::Compact(instructions) => {
                let (session, promise) = (self.shared(), self.activity.promise_work());
                // Its outcome is reported by the compaction events.
                tokio::spawn(async move {
                    let _ = session.compact(instructions.as_deref()).await;
                    drop(promise);
                });
            }
            Action::WaitIdle => {
                self.activity
                    .wait_until(|status| status.current.is_none())
                    .await
            }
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
                let runtime = self.equipment.runtime();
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
                self.inbox.hold_for_next_prompt(message);
                return Ok(());
            }
            Delivery::Steer => Queue::Steer,
            Delivery::FollowUp => Queue::FollowUp,
        };
        if starts_turn {
            self.deliver(message, Some(queue))?;
        } else {
            self.add_aside(self.mend_images(message));
        }
        Ok(())
    }
}
