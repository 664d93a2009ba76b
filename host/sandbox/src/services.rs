//! What the embedder supplies: everything a guest imports that is not WASI.

use futures::StreamExt as _;
use futures::stream::{self, BoxStream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{Refusal, wit};

/// Serves and gates a guest's requests. The sandbox itself decides only files, network and variables.
pub trait Services: Send + Sync {
    /// Starts one of the methods of `docs/extension-requests.md`. `input` carries `pending.send`.
    fn start(&self, method: &str, parameters: Value, input: mpsc::Receiver<Value>) -> Request;

    /// Takes a resident's registration. Those of other guests are in their `Description`.
    fn register(&self, _registration: Registration) {}

    /// Takes `host.update`: unchecked JSON text about the running call.
    fn update(&self, _json: String) {}

    /// Takes what a resident was refused while none of its calls was open.
    fn refused(&self, _refusal: Refusal) {}

    /// Takes a problem that the sandbox worked around, such as a damaged cache.
    fn warn(&self, _message: String) {}
}

/// A request under way. Dropping it cancels it.
pub struct Request {
    /// Any number of updates, then `Done`.
    pub steps: BoxStream<'static, Step>,
    /// Whether it waits for the user or a subagent, so that its time is not the guest's.
    pub pauses_clock: bool,
}

impl Request {
    /// A request whose result is known at once.
    pub fn done(result: Result<Value, wit::Error>) -> Self {
        Self {
            steps: stream::iter([Step::Done(result)]).boxed(),
            pauses_clock: false,
        }
    }
}

/// What a request yields.
#[derive(Debug)]
pub enum Step {
    /// Progress.
    Update(Value),
    /// The end.
    Done(Result<Value, wit::Error>),
}

/// Something a guest offers, as it stated it: nothing here has been checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Registration {
    /// `register-tool`.
    Tool(wit::ToolDefinition),
    /// `register-command`.
    Command(wit::CommandDefinition),
    /// `register-hook`.
    Hook {
        /// The event.
        name: String,
        /// The tools it is narrowed to.
        tools: Vec<String>,
    },
    /// `register-flag`.
    Flag(wit::FlagDefinition),
    /// `register-provider`.
    Provider {
        /// The provider's name.
        name: String,
        /// Its JSON.
        config: String,
    },
}
