//! Programs that a package runs, confined to its own grants.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Need;

requests! {
    /// Runs a program to its end.
    "process.exec" => fn exec(ProcessExec {
        #[serde(flatten)]
        invocation: Invocation,
        /// In base64.
        stdin: Option<String>,
    }) -> Outcome,
    needs: Need::Program(|request| &request.invocation.program);

    /// Starts a program. The first update is its `pid`, and dropping the request ends it.
    "process.spawn" => fn spawn(ProcessSpawn {
        #[serde(flatten)]
        invocation: Invocation,
    }) -> Ending,
    yields: ProcessNews,
    takes: ProcessOrder,
    needs: Need::Program(|request| &request.invocation.program);

    /// The same on a pseudo-terminal that the user does not see. All that it writes comes as `stdout`.
    "process.pty" => fn pty(ProcessPty {
        #[serde(flatten)]
        invocation: Invocation,
        columns: u16,
        rows: u16,
    }) -> Ending,
    yields: ProcessNews,
    takes: ProcessOrder,
    needs: Need::Program(|request| &request.invocation.program);

    /// Runs a program to its end with the user's terminal, through a pseudo-terminal of its own.
    "process.interact" => fn interact(ProcessInteract {
        #[serde(flatten)]
        invocation: Invocation,
    }) -> Ending,
    waits: Always,
    needs: Need::ProgramOnTerminal(|request| &request.invocation.program);
}

// A doc comment here would join those of the requests.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Invocation {
    /// Its name, as granted.
    pub program: String,
    /// No shell reads them.
    pub arguments: Option<Vec<String>>,
    /// Where it starts; none for the workspace.
    pub folder: Option<PathBuf>,
    /// Variables to add.
    pub environment: Option<BTreeMap<String, String>>,
    /// When to end it.
    pub timeout_ms: Option<u64>,
}

/// How a program ended.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Ending {
    /// None if its time ran out.
    pub code: Option<i32>,
    /// What ended it then.
    pub signal: Option<i32>,
}

/// How a program ended, and what it wrote.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Outcome {
    #[serde(flatten)]
    pub ending: Ending,
    /// In base64.
    pub stdout: String,
    /// In base64.
    pub stderr: String,
}

/// One of a running program's id, or a chunk of its output in base64.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProcessNews {
    Pid(u32),
    Stdout(String),
    Stderr(String),
}

/// What to do to a running program.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ProcessOrder {
    /// More input, in base64.
    pub stdin: String,
    pub close_stdin: bool,
    /// Such as 15.
    pub signal: Option<i32>,
}
