//! Child agents: started, watched, steered, resumed and aborted by their package.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_ai::Model;
use pinfold_interface::requests::subagent::*;
use pinfold_policy::Limit;
use pinfold_sandbox::wit::Error;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Answer, Exchange, model};
use crate::account::Account;
use crate::{ChildOptions, ChildProgress, ChildSession};

/// Stopped children are kept for resuming, each with its conversation.
const MOST_KEPT: usize = 256;

/// A package's children in this session.
#[derive(Default)]
pub(crate) struct Children {
    all: Mutex<HashMap<u64, Arc<Child>>>,
    started: AtomicU64,
    running: AtomicU64,
}

struct Child {
    session: Arc<dyn ChildSession>,
    model: Arc<Model>,
    is_background: bool,
    report: watch::Sender<Report>,
    cancel: Mutex<CancellationToken>,
}

/// One of the package's places for a running child.
pub(super) struct Place(Arc<Account>);

impl Place {
    pub(super) fn take(account: &Arc<Account>) -> Answer<Self> {
        let running = account.children.running.fetch_add(1, Ordering::Relaxed) + 1;
        let place = Self(account.clone());
        account.within(Limit::Subagents, running).map(|()| place)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.children.running.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Children {
    pub fn abort_all(&self) {
        self.all
            .lock()
            .drain()
            .for_each(|(_, child)| child.cancel.lock().cancel());
    }

    fn find(&self, id: &str) -> Answer<Arc<Child>> {
        let child = id
            .parse()
            .ok()
            .and_then(|id| self.all.lock().get(&id).cloned());
        child.ok_or_else(|| Error::Invalid("this session has no subagent with that id".into()))
    }

    fn add(&self, child: Arc<Child>) -> String {
        let (id, mut all) = (
            self.started.fetch_add(1, Ordering::Relaxed) + 1,
            self.all.lock(),
        );
        let stopped = all
            .iter()
            .filter(|(_, child)| !child.is_running())
            .map(|(id, _)| *id);
        if let Some(oldest) = stopped.min().filter(|_| all.len() >= MOST_KEPT) {
            all.remove(&oldest);
        }
        all.insert(id, child);
        id.to_string()
    }
}

impl Child {
    fn is_running(&self) -> bool {
        self.report.borrow().phase == Phase::Running
    }

    fn run(self: &Arc<Self>, exchange: &Exchange, task: String, place: Place) {
        // One in the foreground ends with the call that started it, or with a resident's instance.
        let cancel = if self.is_background {
            CancellationToken::new()
        } else {
            exchange.caller.ended.child_token()
        };
        *self.cancel.lock() = cancel.clone();
        let (child, account) = (self.clone(), exchange.account.clone());
        let progress = Arc::new(move |progress| match progress {
            ChildProgress::Activity(text) => child.report.send_modify(|report| report.text = text),
            ChildProgress::Event(_) => {}
            ChildProgress::Usage(usage) => {
                account
                    .host
                    .record_usage(&account.name(), &child.model, &usage);
                child
                    .report
                    .send_modify(|report| report.tokens += usage.prompt_tokens() + usage.output);
            }
        });
        let child = self.clone();
        tokio::spawn(async move {
            let (phase, text) = match child.session.run(task, progress, cancel.clone()).await {
                _ if cancel.is_cancelled() => (Phase::Aborted, String::new()),
                Ok(answer) => (Phase::Finished, answer),
                Err(cause) => (Phase::Failed, cause),
            };
            drop(place);
            child
                .report
                .send_modify(|report| (report.phase, report.text) = (phase, text));
        });
    }
}

impl Serve for Exchange {
    async fn definitions(self, _: SubagentDefinitions) -> Answer<Vec<AgentDefinition>> {
        let (account, is_trusted) = (&self.account, self.session()?.info().project_trusted);
        let (agents, skipped) = pinfold_packages::AgentDefinition::load_all(
            account.host.options.policy.dirs(),
            is_trusted,
        );
        skipped
            .into_iter()
            .for_each(|diagnostic| account.complain(diagnostic));
        let described = agents.into_iter().map(|agent| AgentDefinition {
            name: agent.name,
            description: agent.description,
            model: agent.model,
            tools: agent.tools,
            instructions: agent.instructions,
        });
        Ok(described.collect())
    }

    async fn start(self, assignment: SubagentStart) -> Answer<String> {
        let (account, depth) = (&self.account, self.caller.occasion.depth + 1);
        account.within(Limit::SubagentDepth, depth.into())?;
        let place = Place::take(account)?;
        let model = model::find(account, assignment.model.as_deref())?;
        let options = ChildOptions {
            model: model.clone(),
            instructions: assignment.instructions,
            tool_names: assignment.tools,
            kit: account.host.kit(depth),
            worktree: assignment.worktree.unwrap_or_default(),
        };
        let session = self
            .session()?
            .child(options)
            .await
            .map_err(Error::Failed)?;
        let folder = session.folder().to_string_lossy().into_owned();
        let child = Arc::new(Child {
            session,
            model,
            is_background: assignment.background.unwrap_or_default(),
            report: watch::Sender::new(Report {
                phase: Phase::Running,
                text: String::new(),
                tokens: 0,
                folder,
            }),
            cancel: Mutex::default(),
        });
        child.run(&self, assignment.task, place);
        Ok(account.children.add(child))
    }

    async fn converse(self, wanted: SubagentConverse) -> Answer<()> {
        super::converse::run(self, wanted).await
    }

    async fn watch(self, order: SubagentWatch) -> Answer<Report> {
        let child = self.account.children.find(&order.id)?;
        let mut reports = child.report.subscribe();
        let follow = async {
            loop {
                let report = reports.borrow_and_update().clone();
                if report.phase != Phase::Running {
                    return;
                }
                self.update(report).await;
                // The child, which holds the sender, outlives this loop.
                let _ = reports.changed().await;
            }
        };
        let _ = tokio::time::timeout(
            order
                .timeout_ms
                .map_or(Duration::MAX, Duration::from_millis),
            follow,
        )
        .await;
        Ok(child.report.borrow().clone())
    }

    async fn steer(self, order: SubagentSteer) -> Answer<()> {
        let child = self.account.children.find(&order.id)?;
        if !child.is_running() {
            return Err(Error::Invalid(
                "the subagent has stopped; resume it instead".into(),
            ));
        }
        child.session.steer(order.text);
        Ok(())
    }

    async fn resume(self, order: SubagentResume) -> Answer<()> {
        let child = self.account.children.find(&order.id)?;
        let place = Place::take(&self.account)?;
        let was_stopped = child.report.send_if_modified(|report| {
            let was_stopped = report.phase != Phase::Running;
            if was_stopped {
                (report.phase, report.text) = (Phase::Running, String::new());
            }
            was_stopped
        });
        if !was_stopped {
            return Err(Error::Invalid(
                "the subagent is still running; steer it instead".into(),
            ));
        }
        child.run(&self, order.task, place);
        Ok(())
    }

    async fn abort(self, order: SubagentAbort) -> Answer<()> {
        self.account
            .children
            .find(&order.id)?
            .cancel
            .lock()
            .cancel();
        Ok(())
    }
}
