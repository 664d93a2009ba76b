//! The `bash` tool.

mod explain;
mod shell;
mod user;

use std::time::{Duration, Instant};

use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_base::text::one_line;
use pinfold_policy::{
    Act, Approval, ApprovalRequest, Capability, Denial, Permit, Principal, Reason,
};
use pinfold_process::Child;
use serde::Deserialize;
use serde_json::json;

use self::shell::{Stop, Update};
pub use self::user::BashResult;
pub(crate) use self::user::run_for_user;
use crate::Toolbox;
use crate::error::ToolError;
use crate::output::Output;
use crate::toolbox::Call;

#[derive(Deserialize)]
pub(crate) struct Bash {
    command: String,
    timeout: Option<f64>,
    allow: Option<Vec<String>>,
    unconfined: Option<bool>,
    reason: Option<String>,
}

impl Call for Bash {
    fn spec(toolbox: &Toolbox) -> ToolSpec {
        let mut description = "Run a shell command in the workspace, with no input. You get the \
            last 2000 lines or 50 KB of its output and errors, and the path of a file with the \
            rest. What it starts in the background keeps running."
            .to_owned();
        let mut parameters = json!({
            "type": "object",
            "properties": {
                "command": {"type": "string", "description": "The command line or script"},
                "timeout": {"type": "number", "description": "Seconds after which it is killed; none by default"},
            },
            "required": ["command"],
        });
        if toolbox.is_confined() {
            description += " Commands are confined: they write only the workspace and $TMPDIR \
                (not /tmp), see no credentials, and reach only granted hosts and the servers that \
                they start. When that stops one, the result says what to ask the user for.";
            let properties = &mut parameters["properties"];
            properties["allow"] = json!({
                "type": "array",
                "items": {"type": "string"},
                "description": "Capabilities to ask the user for first: net:<host>[:port], read:<path>, write:<path> or env:<NAME>",
            });
            properties["unconfined"] = json!({
                "type": "boolean",
                "description": "Ask the user to run it with no confinement, when no capability will do",
            });
            properties["reason"] =
                json!({"type": "string", "description": "Why it must run unconfined"});
        }
        ToolSpec::new("bash", description, parameters)
    }

    async fn run(self, toolbox: &Toolbox, context: CallContext) -> Result<ToolResult, ToolError> {
        let timeout = self.timeout.map(|seconds| {
            let timeout = Duration::try_from_secs_f64(seconds)
                .ok()
                .filter(|time| !time.is_zero());
            timeout.ok_or(ToolError::Invalid(
                "timeout must be a positive number of seconds".into(),
            ))
        });
        let timeout = timeout.transpose()?;
        let is_confined = toolbox.is_confined() && self.unconfined != Some(true);
        let started = context
            .cancel
            .run_until_cancelled(self.start(toolbox, is_confined))
            .await;
        let (child, _permits) = started.ok_or(ToolError::Aborted)??;

        let began = Instant::now();
        context.progress.send(ToolResult::default());
        let mut output = Output::new(toolbox.confinement.clone());
        let (exit, stop) = shell::collect(child, &mut output, timeout, &context.cancel, |update| {
            if let Update::Grown(output) = update {
                let snapshot = output.snapshot();
                let partial = ToolResult::text(&*snapshot.truncation.content);
                context
                    .progress
                    .send(partial.with_details(snapshot.details().unwrap_or(json!({}))));
            }
        })
        .await;

        let snapshot = output.snapshot();
        let printed = &snapshot.truncation.content;
        let ending = match stop {
            Some(Stop::Aborted) => Some("The command was aborted.".to_owned()),
            Some(Stop::TimedOut) => self
                .timeout
                .map(|seconds| format!("The command timed out after {seconds} s.")),
            None => {
                (exit.code != 0).then(|| format!("The command ended with exit code {}.", exit.code))
            }
        };
        let is_error = ending.is_some();
        let explanation =
            is_confined.then(|| explain::explain(toolbox, &self.command, printed, &exit));
        let parts = [
            Some(snapshot.text()).filter(|text| !text.is_empty()),
            ending,
            explanation.flatten(),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        let mut structured = json!({
            "output": printed,
            "truncated": snapshot.truncation.truncated,
            "exit_code": exit.code,
            "wall_time_seconds": (began.elapsed().as_secs_f64() * 10.0).round() / 10.0,
        });
        if let Some(path) = &snapshot.path {
            structured["full_output_path"] = json!(path.to_string_lossy());
        }
        Ok(ToolResult {
            details: snapshot.details(),
            structured_content: stop.is_none().then_some(structured),
            is_error,
            ..ToolResult::text(if parts.is_empty() {
                "(no output)".into()
            } else {
                parts.join("\n\n")
            })
        })
    }
}

impl Bash {
    /// Puts the command's questions to the user, and starts it if they are all answered yes.
    async fn start(
        &self,
        toolbox: &Toolbox,
        is_confined: bool,
    ) -> Result<(Child, Vec<Permit>), ToolError> {
        let confinement = &toolbox.confinement;
        let command = shell::command(toolbox, &self.command);
        if is_confined {
            let permits = self.ask_for_capabilities(toolbox).await?;
            return Ok((
                confinement.spawn(&Principal::Agent, command).await?,
                permits,
            ));
        }
        if toolbox.is_confined() {
            let request = ApprovalRequest::Unconfined {
                command: self.command.clone(),
                reason: self
                    .reason
                    .clone()
                    .unwrap_or("the model gave no reason".into()),
            };
            if confinement.options().approver.approve(request).await == Approval::No {
                return Err(ToolError::StaysConfined);
            }
            let act = Act::Exec("a command unconfined, with the user's approval");
            confinement.policy().check(&Principal::Agent, act)?;
        }
        Ok((confinement.spawn_unconfined(command).await?, Vec::new()))
    }

    async fn ask_for_capabilities(&self, toolbox: &Toolbox) -> Result<Vec<Permit>, ToolError> {
        let policy = toolbox.confinement.policy();
        let mut permits = Vec::new();
        for written in self.allow.iter().flatten() {
            let capability = usable(toolbox, written.parse()?)?;
            if policy.capabilities(&Principal::Agent).contains(&capability) {
                continue;
            }
            let denial = Denial {
                principal: Principal::Agent,
                act: format!(
                    "use {capability} for the command `{}`",
                    one_line(&self.command)
                ),
                reason: Reason::NotGranted,
                capability: Some(capability),
            };
            let permit = policy
                .ask(&denial, &*toolbox.confinement.options().approver)
                .await?;
            permits.push(permit.ok_or(denial)?);
        }
        Ok(permits)
    }
}

/// Spares the user a question whose yes would change nothing.
fn usable(toolbox: &Toolbox, capability: Capability) -> Result<Capability, ToolError> {
    let policy = toolbox.confinement.policy();
    match &capability {
        Capability::Write(scope) => {
            let missing = scope.root(policy.dirs()).filter(|path| !path.exists());
            let beside = missing.as_ref().map(|path| path.with_file_name("entry"));
            if beside.is_some_and(|path| !policy.allows(&Principal::Agent, Act::Write(&path))) {
                return Err(ToolError::Invalid(format!(
                    "{capability} names nothing that exists, and a command can only be let into what does; create it with the write tool, or ask for the folder around it"
                )));
            }
        }
        Capability::Read(_) | Capability::Net(_) | Capability::Env(_) => {}
        _ => {
            let cause = format!(
                "a command has no use for {capability}; ask for net:, read:, write: or env:"
            );
            return Err(ToolError::Invalid(cause));
        }
    }
    Ok(capability)
}
