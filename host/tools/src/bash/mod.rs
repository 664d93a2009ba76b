//! The `bash` tool.

mod asking;
mod explain;
mod shell;
mod user;

use std::time::{Duration, Instant};

use pinfold_agent::{CallContext, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_policy::Permit;
use pinfold_process::Child;
use serde::Deserialize;
use serde_json::json;

use self::explain::{Ending, Explanation};
use self::shell::{Stop, Update};
pub use self::user::BashResult;
pub(crate) use self::user::run_for_user;
use crate::Toolbox;
use crate::error::ToolError;
use crate::output::Output;
use crate::toolbox::Call;

const MOST_VARIABLES: usize = 40;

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
        if toolbox.is_confined() && toolbox.is_agents() {
            description += &describe_confinement(toolbox);
            let properties = &mut parameters["properties"];
            properties["allow"] = json!({
                "type": "array",
                "items": {"type": "string"},
                "description": "Capabilities to ask the user for first: net:<host>[:port], a set of hosts (net:@npm, @pypi, @crates, @go, @maven, @github), read:<path>, write:<path> or env:<NAME>. For credentials that are used and never shown: secret:<NAME>@<host> (a variable, in authentication headers), secret:git@<host> (git's stored login), secret:ssh@<host> (git over SSH), push:<host> and sign",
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
        let is_confined =
            !toolbox.is_agents() || toolbox.is_confined() && self.unconfined != Some(true);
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
        let ended = Ending {
            command: &self.command,
            output: printed,
            exit: &exit,
        };
        let explanation =
            (is_confined && toolbox.is_agents()).then(|| Explanation::of(toolbox, &ended));
        let explanation = explanation.as_ref();
        if let Some(report) = explanation.and_then(|all| all.for_user(&ended)) {
            toolbox.confinement.options().approver.refused(&report);
        }
        let is_error = ending.is_some() || explanation.is_some_and(|all| all.is_refusal);
        let parts = [
            Some(snapshot.text()).filter(|text| !text.is_empty()),
            ending,
            explanation.map_or_else(|| self.note_on_tmp(toolbox), Explanation::for_model),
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
            let allow = self
                .allow
                .as_deref()
                .filter(|_| toolbox.is_agents())
                .unwrap_or_default();
            let permits = asking::for_capabilities(toolbox, &self.command, allow).await?;
            let child = confinement.spawn(&toolbox.principal, command).await?;
            return Ok((child, permits));
        }
        if toolbox.is_confined() {
            asking::for_no_confinement(toolbox, &self.command, self.reason.as_deref()).await?;
        }
        Ok((confinement.spawn_unconfined(command).await?, Vec::new()))
    }

    /// An unconfined command has the user's `/tmp`, without what the confined ones wrote.
    fn note_on_tmp(&self, toolbox: &Toolbox) -> Option<String> {
        explain::words(&self.command).find_map(|word| {
            let place = toolbox.confinement.place_in_own_tmp(word.as_ref())?;
            let note = format!(
                "[Confinement]\nTo an unconfined command, your {word} is {}.",
                place.display()
            );
            place.is_file().then_some(note)
        })
    }
}

fn describe_confinement(toolbox: &Toolbox) -> String {
    let mut text = " Commands are confined: they write only the repository, $TMPDIR and, where \
        the machine allows, a /tmp that is this session's own, which the user does not see and \
        which ends with the session. They see no credentials, and reach only granted hosts and the \
        servers that they start. When that stops one, the result says what to ask the user for."
        .to_owned();
    let withheld = toolbox.confinement.withheld_variables();
    let is_plain = |name: &&String| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let grants = withheld.iter().filter(is_plain).take(MOST_VARIABLES);
    let grants: Vec<_> = grants.map(|name| format!("env:{name}")).collect();
    if !grants.is_empty() {
        text += " The user has variables that commands lack, so a program that reads one would use \
            its default. Ask for it with `allow`, and for a token prefer secret:<NAME>@<host>: ";
        text += &grants.join(", ");
    }
    text
}
