//! Starting children and waiting for their answers.

use std::path::Path;
use std::time::Duration;

use pinfold_sdk::subagent::{self, Assignment, Phase, Report};
use pinfold_sdk::{Output, Result, host, json, ui};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::definitions;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Deserialize, JsonSchema)]
pub struct Job {
    /// The task, complete in itself.
    pub task: String,
    #[serde(flatten)]
    pub options: Options,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Options {
    /// A named agent, with its own instructions, model and tools.
    agent: Option<String>,
    /// The model, as provider/id, if it is not to be yours.
    model: Option<String>,
    /// Work in a git worktree of its own.
    worktree: Option<bool>,
}

impl Job {
    /// The job's own options come first, then those of the whole call, then its agent's.
    pub fn assignment(self, shared: &Options, background: bool) -> Result<Assignment> {
        let Options {
            agent,
            model,
            worktree,
        } = self.options;
        let agent = agent.as_deref().or(shared.agent.as_deref());
        let definition = agent
            .map(definitions::find)
            .transpose()?
            .unwrap_or_default();
        Ok(Assignment {
            task: self.task,
            model: model.or(shared.model.clone()).or(definition.model),
            instructions: definition.instructions,
            tools: definition.tools,
            worktree: worktree.or(shared.worktree).unwrap_or(false),
            background,
        })
    }
}

pub struct Children(Vec<String>);

impl Children {
    /// Starts all of them or none.
    pub fn start(assignments: &[Assignment]) -> Result<Self> {
        let mut ids = Vec::new();
        for assignment in assignments {
            match subagent::start(assignment) {
                Ok(id) => ids.push(id),
                Err(error) => {
                    ids.iter().try_for_each(|id| subagent::abort(id))?;
                    return Err(error.into());
                }
            }
        }
        Ok(Self(ids))
    }

    pub fn known(id: &str) -> Self {
        Self(vec![id.to_owned()])
    }

    pub fn ids(&self) -> &[String] {
        &self.0
    }

    /// Shows their progress until all have stopped, and gives their answers.
    pub fn wait(self) -> Result<Output> {
        let mut shown = String::new();
        loop {
            let look = |id: &String| subagent::watch(id, Some(Duration::ZERO));
            let reports = self.0.iter().map(look).collect::<Result<Vec<_>, _>>()?;
            let Some(running) = reports
                .iter()
                .position(|report| report.phase == Phase::Running)
            else {
                return Ok(self.answers(&reports));
            };
            let line = |(id, report)| {
                describe(id, report)
                    .lines()
                    .take(2)
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let progress = self
                .0
                .iter()
                .map(String::as_str)
                .zip(&reports)
                .map(line)
                .collect::<Vec<_>>()
                .join("\n");
            if progress != shown {
                ui::progress(&progress);
                shown = progress;
            }
            subagent::watch(&self.0[running], Some(PROGRESS_INTERVAL))?;
        }
    }

    fn answers(&self, reports: &[Report]) -> Output {
        let children = self.0.iter().zip(reports);
        let text = match reports {
            [only] if only.phase == Phase::Finished && !has_worktree(only) => only.text.clone(),
            _ => children
                .clone()
                .map(|(id, report)| describe(id, report))
                .collect::<Vec<_>>()
                .join("\n\n"),
        };
        let details: Vec<_> = children
            .map(|(id, report)| json!({"id": id, "tokens": report.tokens, "folder": report.folder}))
            .collect();
        let is_error = reports.iter().all(|report| report.phase != Phase::Finished);
        Output {
            is_error,
            ..Output::from(text)
        }
        .with_details(json!({"children": details}))
    }
}

fn has_worktree(report: &Report) -> bool {
    Path::new(&report.folder) != host::workspace()
}

pub fn describe(id: &str, report: &Report) -> String {
    let phase = match report.phase {
        Phase::Running => "is running",
        Phase::Finished => "finished",
        Phase::Failed => "failed",
        Phase::Aborted => "was aborted",
    };
    let place = if has_worktree(report) {
        format!(" in {}", report.folder)
    } else {
        String::new()
    };
    format!("{id} {phase}{place}:\n{}", report.text)
}
