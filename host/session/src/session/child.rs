//! Subagents: sessions in memory, under their parent's gates and confinement.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use pinfold_agent::AgentEvent;
use pinfold_ai::{Message, StopReason};
use pinfold_base::Diagnostic;
use pinfold_extensions::{ChildOptions, ChildProgress, ChildSession, Loan, ToolKit};
use pinfold_tools::TOOL_NAMES;
use tokio_util::sync::CancellationToken;

use super::run::activity::Work;
use super::{Core, Queue};
use crate::front::Audience;
use crate::runtime::Runtime;
use crate::tree::{Header, SessionTree};
use crate::{SessionError, SessionEvent, ToolSelection, worktree};

const BRIEF: &str = "Another agent has handed you one task, and will see only your last message. \
    You cannot ask it questions. End with a complete answer that stands by itself.";

/// What makes a session a child.
pub(crate) struct Role {
    pub kit: ToolKit,
    pub instructions: String,
}

/// A child, and whether it reports every event.
pub(crate) struct Child(Arc<Core>, bool);

impl Core {
    pub(crate) async fn new_child(
        &self,
        wanted: ChildOptions,
        loan: Option<Loan>,
    ) -> Result<Child, SessionError> {
        let ChildOptions {
            model,
            instructions,
            tool_names,
            kit,
            worktree,
        } = wanted;
        let mut runtime = self.equipment.runtime();
        if worktree {
            runtime = Arc::new(
                worktree::moved_to_new(&runtime, self.models.registry.key_variables()).await?,
            );
        }
        // A child never has a tool that its parent lacks.
        let mut names: Vec<_> = self.equipment.tools().names().map(str::to_owned).collect();
        let (mut place, mut thinking) = (String::new(), self.models.wanted_thinking());
        if let Some(loan) = &loan {
            let mut lent = Runtime::clone(&runtime);
            lent.toolbox = Arc::new(
                lent.toolbox
                    .lent_to(loan.principal.clone(), loan.folder.clone()),
            );
            runtime = Arc::new(lent);
            thinking = loan.thinking.unwrap_or(thinking);
            place.extend(
                loan.folder
                    .iter()
                    .map(|folder| format!(" Your tools start in {}.", folder.display())),
            );
            if tool_names.is_some() {
                let available = &self.equipment.loadout().available;
                names = Vec::from_iter(available.iter().map(|tool| tool.spec().name.clone()));
            }
            // Any other, such as an MCP server's, acts with grants that the package lacks.
            names.retain(|name| {
                TOOL_NAMES.contains(&name.as_str())
                    || loan.tools.contains(name)
                    || kit.tools.iter().any(|tool| tool.spec().name == *name)
            });
        }
        if tool_names
            .iter()
            .flatten()
            .any(|name| !names.contains(name))
        {
            // The missing names are a guest's text, which a notice of the host's must not hold.
            let warning = Diagnostic::new(
                "a subagent goes without some of the tools named for it, since its parent lacks them",
            );
            self.audience.warn(&[warning.with_hint(format!(
                "the parent has {}; add others with `--tools` or the `defaultTools` setting",
                names.join(", ")
            ))]);
        }
        names.retain(|name| {
            tool_names
                .as_ref()
                .is_none_or(|wanted| wanted.contains(name))
        });
        let mut options = (*self.options).clone();
        // These act with the user's authority, which a package does not have.
        options.custom_tools.retain(|_| loan.is_none());
        options.tools = ToolSelection {
            only: Some(names),
            ..ToolSelection::default()
        };
        let instructions = format!("{BRIEF}{place}\n\n{}", instructions.unwrap_or_default());
        let tree = SessionTree::new(Header::new(&runtime.dirs.workspace), None);
        let role = Some(Role { kit, instructions });
        let child = Self::assemble(
            options,
            Audience::around(self.audience.clone()),
            self.models.registry.clone(),
            runtime,
            tree,
            role,
        );
        for (own, parents) in [
            (
                &child.activity.auto_compaction,
                &self.activity.auto_compaction,
            ),
            (&child.activity.auto_retry, &self.activity.auto_retry),
        ] {
            own.store(parents.load(Ordering::Relaxed), Ordering::Relaxed);
        }
        child.models.select(Some(model), Some(thinking));
        child.models.ready_model()?;
        Ok(Child(child, loan.is_some()))
    }
}

#[async_trait]
impl ChildSession for Child {
    fn folder(&self) -> PathBuf {
        self.0.equipment.dirs().workspace
    }

    async fn run(
        &self,
        task: String,
        progress: Arc<dyn Fn(ChildProgress) + Send + Sync>,
        cancel: CancellationToken,
    ) -> Result<String, String> {
        let session = &self.0;
        let claim = session
            .activity
            .claim(Work::Run)
            .map_err(|error| error.to_string())?;
        // Also stops the run if this future is dropped.
        let stop = claim.cancel.clone();
        let _stop_on_drop = stop.clone().drop_guard();
        let mut events = session.audience.subscribe();
        session.spawn_run(claim, Some(Message::user(task)));
        let mut last = None;
        loop {
            let event = tokio::select! {
                event = events.recv() => event,
                () = cancel.cancelled(), if !stop.is_cancelled() => {
                    stop.cancel();
                    continue;
                }
            };
            if let Some(event) = event.as_ref().filter(|_| self.1) {
                progress(ChildProgress::Event(serde_json::json!(event)));
            }
            match event {
                Some(SessionEvent::AgentSettled { aborted: true }) => {
                    return Err("the subagent was aborted".into());
                }
                Some(SessionEvent::AgentSettled { .. }) | None => break,
                Some(SessionEvent::Agent(AgentEvent::MessageEnd { message })) => {
                    if let Some(reply) = message.as_assistant() {
                        progress(ChildProgress::Usage(reply.usage.clone()));
                        last = Some(reply.clone());
                    }
                }
                Some(SessionEvent::Agent(AgentEvent::ToolExecutionStart { tool_name, .. })) => {
                    progress(ChildProgress::Activity(format!("calling {tool_name}")));
                }
                Some(SessionEvent::CompactionEnd {
                    result: Some(result),
                    ..
                }) => {
                    progress(ChildProgress::Usage(result.usage.unwrap_or_default()));
                }
                Some(_) => {}
            }
        }
        let reply = last.unwrap_or_default();
        match reply.stop_reason {
            StopReason::Error | StopReason::Aborted => Err(reply.error_message.unwrap_or_default()),
            StopReason::Length => Ok(format!(
                "{}\n\n[The answer was cut off at the model's token limit.]",
                reply.text()
            )),
            _ => Ok(reply.text()),
        }
    }

    fn steer(&self, text: String) {
        self.0.inbox.enqueue(Message::user(text), Queue::Steer);
    }
}
