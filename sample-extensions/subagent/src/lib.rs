//! Hands tasks to child agents: one, several at once, or a chain.

mod child;
mod definitions;

use pinfold_sdk::subagent::{self, Phase};
use pinfold_sdk::{Output, Registry, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::child::{Children, Job, Options, describe};

#[derive(Deserialize, JsonSchema)]
struct Delegation {
    /// One task, complete in itself: the child sees nothing of this conversation.
    task: Option<String>,
    /// Independent tasks, run at once.
    tasks: Option<Vec<Job>>,
    /// Tasks run in order. `{previous}` in one stands for the answer to the one before.
    chain: Option<Vec<Job>>,
    #[serde(flatten)]
    options: Options,
    /// Give the ids at once instead of waiting. Not for a chain.
    #[serde(default)]
    background: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Status,
    Wait,
    Steer,
    Resume,
    Abort,
    Agents,
}

#[derive(Deserialize, JsonSchema)]
struct Control {
    /// `agents` lists the named agents; the rest act on one child.
    action: Action,
    /// The child's id.
    id: Option<String>,
    /// The message for `steer`, or the new task for `resume`.
    text: Option<String>,
}

fn activate(host: &mut Registry) {
    let description = "Hand work to child agents, which have their own context and give back only their answer. \
        Give exactly one of task, tasks and chain.";
    host.tool("subagent", description, delegate);
    host.tool(
        "subagent_control",
        "Look at, wait for, steer, resume or abort a child agent, or list the named agents",
        control,
    );
    host.command("agents", "List the named agents", |_| definitions::list());
}

pinfold_sdk::extension!(activate);

fn delegate(delegation: Delegation) -> Result<Output> {
    let Delegation {
        task,
        tasks,
        chain,
        options,
        background,
    } = delegation;
    let given = |jobs: Option<Vec<Job>>| jobs.filter(|jobs| !jobs.is_empty());
    let jobs = match (task, given(tasks), given(chain)) {
        (Some(task), None, None) => vec![Job {
            task,
            options: Options::default(),
        }],
        (None, Some(jobs), None) => jobs,
        (None, None, Some(_)) if background => {
            return Err("a chain cannot run in the background".into());
        }
        (None, None, Some(steps)) => return run_chain(steps, &options),
        _ => return Err("give exactly one of task, tasks and chain".into()),
    };
    let assignments = jobs
        .into_iter()
        .map(|job| job.assignment(&options, background));
    let children = Children::start(&assignments.collect::<Result<Vec<_>>>()?)?;
    if background {
        return Ok(format!("Started in the background: {}", children.ids().join(", ")).into());
    }
    children.wait()
}

fn run_chain(steps: Vec<Job>, options: &Options) -> Result<Output> {
    // A mistake in a late step should not cost the early ones.
    let steps = steps
        .into_iter()
        .map(|step| step.assignment(options, false))
        .collect::<Result<Vec<_>>>()?;
    let mut output = Output::default();
    for (index, mut step) in steps.into_iter().enumerate() {
        step.task = step.task.replace("{previous}", &output.text());
        output = Children::start(&[step])?.wait()?;
        if output.is_error {
            return Err(
                format!("the chain stopped at step {}: {}", index + 1, output.text()).into(),
            );
        }
    }
    Ok(output)
}

fn control(Control { action, id, text }: Control) -> Result<Output> {
    let id = || id.as_deref().ok_or("give the child's id");
    let text = || text.as_deref().ok_or("give the text");
    match action {
        Action::Agents => return Ok(definitions::list()?.into()),
        Action::Wait => return Children::known(id()?).wait(),
        Action::Resume => {
            subagent::resume(id()?, text()?)?;
            return Children::known(id()?).wait();
        }
        Action::Steer => subagent::steer(id()?, text()?)?,
        Action::Abort => subagent::abort(id()?)?,
        Action::Status => {}
    }
    let report = subagent::watch(id()?, Some(std::time::Duration::ZERO))?;
    let is_stopping = matches!(action, Action::Abort) && report.phase == Phase::Running;
    Ok(if is_stopping {
        format!("{} is stopping", id()?)
    } else {
        describe(id()?, &report)
    }
    .into())
}
