//! Shell commands that the user runs, whose output the model then sees.

use pinfold_ai::{BashExecutionMessage, Message, now_millis};
use pinfold_tools::BashResult;
use serde::Deserialize;
use serde_json::json;

use super::AgentSession;
use crate::{SessionError, SessionEvent};

/// Events wait in memory for a slow subscriber, so a command that floods must not send them all.
const MAX_LIVE_BYTES: usize = 16 << 20;

impl AgentSession {
    /// Runs a command for the user. Its output comes as events that carry `id`, and then joins the
    /// conversation, where with `exclude_from_context` the model does not see it.
    pub async fn bash(
        &self,
        command: &str,
        exclude_from_context: bool,
        id: Option<String>,
    ) -> Result<BashResult, SessionError> {
        let runtime = self.runtime();
        let cancel = self.inner.shell.lock().child_token();
        let session_id = self.tree(|tree| tree.header().id.clone());
        let question = || json!({"command": command, "excludeFromContext": exclude_from_context, "cwd": runtime.dirs.workspace.to_string_lossy()});
        let result = match BashResult::deserialize(&self.ask("user_bash", question).await["result"])
        {
            Ok(answered) => answered,
            Err(_) => {
                let mut shown = 0;
                let report = |delta: &str| {
                    if shown <= MAX_LIVE_BYTES {
                        shown += delta.len();
                        let note = if shown > MAX_LIVE_BYTES {
                            "\n[No more is shown until the command ends.]\n"
                        } else {
                            ""
                        };
                        self.publish(SessionEvent::BashExecutionUpdate {
                            id: id.clone(),
                            delta: format!("{delta}{note}"),
                        });
                    }
                };
                runtime
                    .toolbox
                    .run_user_command(command, &cancel, report)
                    .await
                    .map_err(SessionError::setup)?
            }
        };
        // The user may have moved to another session meanwhile.
        if self.tree(|tree| tree.header().id == session_id) {
            self.add_aside(Message::BashExecution(BashExecutionMessage {
                command: command.into(),
                output: result.output.clone(),
                exit_code: result.exit_code,
                cancelled: result.cancelled,
                truncated: result.truncated,
                full_output_path: result
                    .full_output_path
                    .as_ref()
                    .map(|path| path.to_string_lossy().into_owned()),
                exclude_from_context: exclude_from_context.then_some(true),
                timestamp: now_millis(),
                ..Default::default()
            }));
        }
        Ok(result)
    }

    /// Stops the user's commands.
    pub fn abort_bash(&self) {
        std::mem::take(&mut *self.inner.shell.lock()).cancel();
    }
}
