//! Shell commands that the user runs, whose output the model then sees.

use pinfold_ai::{BashExecutionMessage, Message, now_millis};
use pinfold_interface::events::prompt::UserBash;
use pinfold_tools::BashResult;
use serde::Deserialize;

use crate::session::Core;
use crate::{SessionError, SessionEvent};

/// Events wait in memory for a slow subscriber, so a command that floods must not send them all.
const MAX_LIVE_BYTES: usize = 16 << 20;

impl Core {
    pub(crate) async fn bash(
        &self,
        command: &str,
        exclude_from_context: bool,
        id: Option<String>,
    ) -> Result<BashResult, SessionError> {
        let runtime = self.equipment.runtime();
        let cancel = self.activity.shell_token();
        let session_id = self.history.look(|tree| tree.header().id.clone());
        let question = || UserBash {
            command: command.into(),
            exclude_from_context,
            cwd: runtime.dirs.workspace.to_string_lossy().into_owned(),
        };
        let answer = self
            .equipment
            .ask(question)
            .await
            .result
            .unwrap_or_default();
        let result = match BashResult::deserialize(answer.0) {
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
                        self.audience.publish(SessionEvent::BashExecutionUpdate {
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
        if self.history.look(|tree| tree.header().id == session_id) {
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
}
