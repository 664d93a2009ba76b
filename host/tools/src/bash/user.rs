//! A command that the user typed, with `!` or over RPC.

use std::path::PathBuf;

use pinfold_process::SpawnError;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::shell::{self, Update};
use crate::Toolbox;
use crate::output::Output;

/// How the user's command went, in the shape of Pi's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct BashResult {
    /// The end of its output and errors.
    pub output: String,
    /// Absent if it was cancelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// Whether it was cancelled.
    pub cancelled: bool,
    /// Whether `output` is only the end.
    pub truncated: bool,
    /// Where the whole output is, if it was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full_output_path: Option<PathBuf>,
    /// Why it is nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full_output_error: Option<String>,
}

pub(crate) async fn run_for_user(
    toolbox: &Toolbox,
    line: &str,
    cancel: &CancellationToken,
    mut on_chunk: impl FnMut(&str),
) -> Result<BashResult, SpawnError> {
    let child = toolbox
        .confinement
        .spawn_unconfined(shell::command(toolbox, line))
        .await?;
    let mut output = Output::new(toolbox.confinement.clone());
    let mut pending = Vec::new();
    let (exit, stop) = shell::collect(child, &mut output, None, cancel, |update| {
        let Update::Chunk(chunk) = update else { return };
        pending.extend_from_slice(chunk);
        // What looks broken at the very end may be a character whose rest is yet to come.
        let unfinished = pending
            .utf8_chunks()
            .last()
            .map_or(0, |last| last.invalid().len());
        let whole = pending.len() - unfinished;
        if whole > 0 {
            on_chunk(&String::from_utf8_lossy(pending.drain(..whole).as_slice()));
        }
    })
    .await;
    let snapshot = output.snapshot();
    Ok(BashResult {
        output: snapshot.truncation.content,
        exit_code: stop.is_none().then_some(exit.code),
        cancelled: stop.is_some(),
        truncated: snapshot.truncation.truncated,
        full_output_path: snapshot.path,
        full_output_error: snapshot.error,
    })
}
