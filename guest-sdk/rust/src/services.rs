//! What the host offers beyond WASI.

use serde::de::DeserializeOwned;

use crate::HostError;
use crate::bindings::pinfold::extension as imports;

type Result<T = ()> = std::result::Result<T, HostError>;

fn parse<T: DeserializeOwned>(json: Option<String>) -> Result<Option<T>> {
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
}

/// Where the extension runs, and requests by name for all that has no function of its own.
pub mod host {
    use std::path::PathBuf;

    use serde_json::Value;

    use super::Result;
    use super::imports::host;

    pub use host::package_name;

    /// The workspace. Reading it still needs a grant.
    pub fn workspace() -> PathBuf {
        host::workspace_folder().into()
    }

    /// The package's own files, which it may read.
    pub fn package_folder() -> PathBuf {
        host::package_folder().into()
    }

    /// A folder that only this package reads and writes.
    pub fn private_folder() -> PathBuf {
        host::private_folder().into()
    }

    /// Reports progress: `{content, details}` from a tool, a stream event from a provider.
    pub fn update(value: &Value) {
        host::update(&value.to_string());
    }

    /// Makes one of the requests in [`interface`](crate::interface), and waits for its result.
    pub fn call<R: crate::Request>(request: &R) -> Result<R::Result> {
        let result = host::request(R::NAME, &serde_json::to_string(request)?)?;
        Ok(serde_json::from_str(&result)?)
    }

    /// Makes a request by name, and waits for its result.
    pub fn request(method: &str, parameters: &Value) -> Result<Value> {
        Ok(serde_json::from_str(&host::request(
            method,
            &parameters.to_string(),
        )?)?)
    }

    /// Starts a request by name, so that several can be under way at once.
    pub fn start(method: &str, parameters: &Value) -> Pending {
        Pending(host::start(method, &parameters.to_string()))
    }

    /// A request under way. Dropping it cancels the request.
    pub struct Pending(host::Pending);

    impl Pending {
        /// Passes input to the request, such as a program's standard input.
        pub fn send(&self, value: &Value) -> Result {
            Ok(self.0.send(&value.to_string())?)
        }

        /// Waits for the result, passing each update to `on_update`.
        pub fn finish(self, mut on_update: impl FnMut(Value)) -> Result<Value> {
            loop {
                match self.0.wait() {
                    host::Step::Update(update) => on_update(serde_json::from_str(&update)?),
                    host::Step::Done(result) => return Ok(serde_json::from_str(&result?)?),
                }
            }
        }
    }
}

/// Talks to the user, under the package's name. With no user, a dialog answers "no" at once.
pub mod ui {
    use super::Result;
    use super::imports::ui;

    pub use ui::{Level, notify, progress, status};

    /// Asks for yes or no.
    pub fn confirm(title: &str, message: &str) -> Result<bool> {
        Ok(ui::confirm(title, message)?)
    }

    /// Asks for one of `options`; `None` if the user declines.
    pub fn select(title: &str, options: &[&str]) -> Result<Option<String>> {
        let options: Vec<_> = options.iter().map(|&option| option.to_owned()).collect();
        Ok(ui::select(title, &options)?)
    }

    /// Asks for a line of text; `None` if the user declines.
    pub fn input(title: &str, placeholder: Option<&str>) -> Result<Option<String>> {
        Ok(ui::input(title, placeholder)?)
    }

    /// Asks for several lines of text; `None` if the user declines.
    pub fn editor(title: &str, prefill: &str) -> Result<Option<String>> {
        Ok(ui::editor(title, prefill)?)
    }
}

/// Values that outlast an instance, private to the package.
pub mod state {
    use serde::Serialize;
    use serde::de::DeserializeOwned;

    use super::imports::state;
    use super::{Result, parse};

    pub use state::Scope;

    /// The value under `key`.
    pub fn get<T: DeserializeOwned>(scope: Scope, key: &str) -> Result<Option<T>> {
        parse(state::get(scope, key)?)
    }

    /// Stores a value under `key`.
    pub fn set(scope: Scope, key: &str, value: &impl Serialize) -> Result {
        Ok(state::set(
            scope,
            key,
            Some(&serde_json::to_string(value)?),
        )?)
    }

    /// Removes the value under `key`.
    pub fn remove(scope: Scope, key: &str) -> Result {
        Ok(state::set(scope, key, None)?)
    }

    /// The keys that hold a value.
    pub fn keys(scope: Scope) -> Result<Vec<String>> {
        Ok(state::keys(scope)?)
    }
}

/// What the user set for the package.
pub mod config {
    use serde::de::DeserializeOwned;

    use super::imports::config;
    use super::{Result, parse};
    use crate::HostError;

    /// The contents of `config/<package name>.json`, if there is such a file.
    pub fn get<T: DeserializeOwned>() -> Result<Option<T>> {
        parse(config::get()?).map_err(|cause| {
            HostError::Invalid(format!(
                "config/{}.json is not valid: {cause}",
                super::host::package_name()
            ))
        })
    }

    /// The value of one of the package's flags: a `bool` for a switch, otherwise a `String`.
    pub fn flag<T: DeserializeOwned>(name: &str) -> Result<Option<T>> {
        parse(config::flag(name))
    }
}

/// Completions made by the host; needs `model`.
pub mod model {
    use super::Result;
    use super::imports::model;

    pub use model::{Answer, Prompt};

    impl Prompt {
        /// A question for the session's model.
        pub fn new(text: impl Into<String>) -> Self {
            Self {
                model: None,
                system: None,
                text: text.into(),
                max_tokens: None,
            }
        }
    }

    /// Makes one completion, with no tools and none of the session's conversation.
    pub fn complete(prompt: &Prompt) -> Result<Answer> {
        Ok(model::complete(prompt)?)
    }
}

/// Programs, confined to the package's grants; needs `exec:<program>`.
pub mod process {
    use super::Result;
    use super::imports::process;

    pub use process::{Invocation, Outcome};

    impl Invocation {
        /// A program with these arguments, started in the workspace with no input.
        pub fn new(program: &str, arguments: &[&str]) -> Self {
            Self {
                program: program.to_owned(),
                arguments: arguments
                    .iter()
                    .map(|&argument| argument.to_owned())
                    .collect(),
                folder: None,
                environment: Vec::new(),
                stdin: Vec::new(),
                timeout_ms: None,
            }
        }
    }

    /// Runs a program to its end.
    pub fn exec(invocation: &Invocation) -> Result<Outcome> {
        Ok(process::exec(invocation)?)
    }
}

/// Acts on the session's agent.
pub mod agent {
    use serde_json::Value;

    use super::Result;
    use super::imports::agent;
    use crate::Output;

    pub use agent::Delivery;

    /// Sends the model a message as the user would; needs `steer`.
    pub fn send_message(text: &str, delivery: Delivery) -> Result {
        Ok(agent::send_message(text, delivery)?)
    }

    /// Calls a tool through every hook and gate; needs `tool:<name>` unless it is the package's own.
    pub fn call_tool(name: &str, arguments: &Value) -> Result<Output> {
        Ok(agent::call_tool(name, &arguments.to_string())?.into())
    }

    /// The names of the tools that the model is offered.
    pub fn active_tools() -> Result<Vec<String>> {
        Ok(agent::active_tools()?)
    }

    /// Offers the model just these tools; needs `steer` unless only the package's own change.
    pub fn set_active_tools(names: &[String]) -> Result {
        Ok(agent::set_active_tools(names)?)
    }

    /// Stops the run under way; needs `steer`.
    pub fn abort() -> Result {
        Ok(agent::abort()?)
    }
}

/// The session that the package runs in.
pub mod session {
    use super::Result;
    use super::imports::session;

    pub use session::Status;

    /// The session now.
    pub fn info() -> Result<Status> {
        Ok(session::info()?)
    }

    /// Names the session.
    pub fn set_name(name: &str) -> Result {
        Ok(session::set_name(name)?)
    }
}

/// What the user granted. A capability is spelled as in a manifest: `net:example.com`.
pub mod grants {
    use super::Result;
    use super::imports::grants;

    /// Whether the package holds it. Nothing is shown or recorded.
    pub fn has(capability: &str) -> Result<bool> {
        Ok(grants::has(capability)?)
    }

    /// Fails as any refusal does, unless the package holds it or the user now grants it.
    pub fn require(capability: &str) -> Result {
        Ok(grants::require(capability)?)
    }
}

/// Child agents, under the user's gates and the agent's confinement; needs `subagent`.
pub mod subagent {
    use std::time::Duration;

    use super::Result;
    use super::imports::subagent;

    pub use subagent::{Assignment, Phase, Report};

    impl Assignment {
        /// A task for a child with its parent's model and tools.
        pub fn new(task: impl Into<String>) -> Self {
            Self {
                task: task.into(),
                model: None,
                instructions: None,
                tools: None,
                worktree: false,
                background: false,
            }
        }
    }

    /// Starts a child and gives its id, by which a later call can find it too.
    pub fn start(assignment: &Assignment) -> Result<String> {
        Ok(subagent::start(assignment)?)
    }

    /// Reports once the child has stopped, or after `timeout` if that comes first.
    pub fn watch(id: &str, timeout: Option<Duration>) -> Result<Report> {
        let milliseconds =
            timeout.map(|timeout| u32::try_from(timeout.as_millis()).unwrap_or(u32::MAX));
        Ok(subagent::watch(id, milliseconds)?)
    }

    /// Gives a running child a message.
    pub fn steer(id: &str, text: &str) -> Result {
        Ok(subagent::steer(id, text)?)
    }

    /// Gives a stopped child another task, with its conversation so far.
    pub fn resume(id: &str, task: &str) -> Result {
        Ok(subagent::resume(id, task)?)
    }

    /// Stops a child.
    pub fn abort(id: &str) -> Result {
        Ok(subagent::abort(id)?)
    }
}
