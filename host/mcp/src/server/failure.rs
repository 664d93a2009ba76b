//! Putting a server's failure into words, with the end of what it printed.

use pinfold_base::Problem;
use serde_json::Value;

use super::Server;
use crate::connection::local::Process;
use crate::connection::{Fault, aborted};
use crate::tools::content::shown;

/// Why the last connection failed or ended.
#[derive(Clone)]
pub(super) struct Failure {
    pub problem: Problem,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    SignIn,
    Silence,
    Other,
}

impl Server {
    /// Whether its last connection timed out, so that another try would likely take as long.
    pub(crate) fn is_silent(&self) -> bool {
        let cause = self.failure.lock().as_ref().map(|failure| failure.cause);
        cause == Some(Cause::Silence)
    }

    /// For a fault that ends the connection. It is kept for the server's status.
    pub(super) async fn failed(&self, fault: Fault, process: Option<&Process>) -> Problem {
        let mut problem = self.describe(&fault, process).await;
        if let Some(process) = process {
            let (words, ending) = (problem.message.clone(), process.obstructions());
            let kept_from = self.kept_from(ending, &Value::Null, Some(&words));
            problem
                .message
                .extend(kept_from.lines().map(|line| format!("\n{line}")));
        }
        if let Fault::SignIn(Some(challenge)) = &fault {
            (self.note_challenge(challenge.clone())).unwrap_or_else(|error| self.warn(error));
        }
        let cause = match fault {
            Fault::SignIn(_) => Cause::SignIn,
            Fault::Silent(_) => Cause::Silence,
            _ => Cause::Other,
        };
        *self.failure.lock() = Some(Failure {
            problem: problem.clone(),
            cause,
        });
        problem
    }

    pub(super) async fn describe(&self, fault: &Fault, process: Option<&Process>) -> Problem {
        let flood = process.and_then(|process| process.noise.flood.lock().clone());
        let (cause, hint) = match (fault, flood) {
            (_, Some(flood)) => {
                let Problem { message, hint } = flood.into();
                (format!("it flooded its output: {message}"), hint)
            }
            (Fault::Cancelled, _) => return aborted(),
            (Fault::SignIn(_), _) => ("it needs a sign-in".into(), Some(self.sign_in_hint())),
            (Fault::Answered(text) | Fault::Passing(text) | Fault::Broken(text), _) => {
                (shown(text), None)
            }
            (Fault::Silent(time), _) => (
                format!("it timed out, with no answer in {} s", time.as_secs_f64()),
                Some("if it needs longer, raise its `timeout` in mcp.json".into()),
            ),
            (Fault::Closed, _) => match process {
                Some(process) if let Some(ending) = process.ending().await => (ending, None),
                _ => ("it closed the connection".into(), None),
            },
            (Fault::Other(problem), _) => (problem.message.clone(), problem.hint.clone()),
        };
        let mut message = format!("`{}` failed: {cause}", self.principal.name());
        if let Some(process) = process.filter(|_| !matches!(fault, Fault::Answered(_))) {
            let noise = &process.noise;
            for (what, tail) in [
                ("output that was no message", &noise.junk),
                ("standard error", &noise.errors),
            ] {
                let text = Some(tail.text()).filter(|text| !text.is_empty());
                let text = text.map(|text| text.replace('\n', "\n  | "));
                message.extend(text.map(|text| format!("\nThe end of its {what}:\n  | {text}")));
            }
        }
        Problem { message, hint }
    }

    fn sign_in_hint(&self) -> String {
        let name = &self.config.name;
        match self.config.remote() {
            Some(remote) if let Some(provider) = &remote.provider => {
                format!("it refused the key of `{provider}`; run `/login {provider}`")
            }
            Some(remote) if !remote.uses_oauth() => "check its Authorization header".into(),
            _ => format!("run `pinfold mcp login {name}`, or `/mcp login {name}`"),
        }
    }
}
