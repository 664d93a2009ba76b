//! Sending prompts, and stopping or awaiting what they start.

use pinfold_agent::QueueMode;
use pinfold_tools::BashResult;

use super::AgentSession;
use crate::{Disposition, Prompt, Queue, Queued, SessionError, State};

impl AgentSession {
    /// Hands the agent a prompt, and returns once it is accepted. The run goes on in the background.
    ///
    /// With no user present, it is refused while a gate or another protection is not in force.
    pub async fn prompt(&self, prompt: impl Into<Prompt>) -> Result<Disposition, SessionError> {
        self.core.prompt(prompt).await
    }

    /// Queues a prompt, even if the agent is idle: it then waits for the next run.
    pub async fn queue(
        &self,
        prompt: impl Into<Prompt>,
        queue: Queue,
    ) -> Result<Disposition, SessionError> {
        self.core.queue(prompt, queue).await
    }

    /// The messages that are waiting.
    pub fn queued(&self) -> Queued {
        self.core.inbox.queued()
    }

    /// Takes back the messages that are waiting.
    pub fn clear_queue(&self) -> Queued {
        self.core.inbox.clear()
    }

    /// Sets how many of a queue's messages one turn takes, and saves that in the settings.
    pub fn set_queue_mode(&self, queue: Queue, mode: QueueMode) -> Result<(), SessionError> {
        self.core.set_queue_mode(queue, mode)
    }

    /// Stops the run, retry, compaction or command under way, and waits for that. Queued messages stay queued.
    pub async fn abort(&self) {
        self.core.activity.abort().await;
    }

    /// Gives up the retry that is being waited for.
    pub fn abort_retry(&self) {
        self.core.activity.abort_retry();
    }

    /// Waits until nothing is under way, the hooks that follow a run included.
    pub async fn wait_idle(&self) {
        self.core.activity.wait_idle().await;
    }

    /// Sets whether a request that failed for a passing reason is made again, and saves that in the settings.
    pub fn set_auto_retry(&self, enabled: bool) -> Result<(), SessionError> {
        self.core.set_auto_retry(enabled)
    }

    /// Runs a command for the user. Its output comes as events that carry `id`, and then joins the
    /// conversation, where with `exclude_from_context` the model does not see it.
    pub async fn bash(
        &self,
        command: &str,
        exclude_from_context: bool,
        id: Option<String>,
    ) -> Result<BashResult, SessionError> {
        self.core.bash(command, exclude_from_context, id).await
    }

    /// Stops the user's commands.
    pub fn abort_bash(&self) {
        self.core.activity.abort_bash();
    }

    /// The session at this moment.
    pub fn state(&self) -> State {
        self.core.state()
    }
}
