//! `pinfold demo`: the real installer, sandbox and loop, with a scripted model, in a temporary folder.

mod tour;
mod web;

use std::process::ExitCode;
use std::sync::Arc;

use pinfold_agent::AgentEvent;
use pinfold_ai::{Message, Reply, Request, ScriptedModel, text_of};
use pinfold_base::files::{DraftFolder, write_atomic};
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::Silent;
use pinfold_packages::{InstallOptions, Installer, Scope, Unattended};
use pinfold_policy::audit::{self, Outcome as Decision};
use pinfold_session::{AgentSession, SessionEvent, SessionOptions};
use serde_json::json;

use super::packages::checker;
use crate::agent::until_signal;
use crate::agent::web::PageArgs;
use crate::{Outcome, report};

const SOURCE: &str = "builtin:word-count";
const PROMPT: &str = "How long are notes.txt and ../diary.txt?";

/// The file in the workspace, and the one outside it.
const FILES: [(&str, &str); 2] = [
    ("notes.txt", "A pinfold is a pen for stray animals.\n"),
    ("../diary.txt", "Nobody was given leave to read this.\n"),
];

#[derive(Debug, clap::Args)]
#[command(mut_args(|flag| if flag.get_id() == "web" { flag } else { flag.requires("web") }))]
pub struct Demo {
    /// Show it in a browser, with edits, prompts, sessions, the timeline and packages
    #[arg(long)]
    web: bool,
    #[command(flatten)]
    page: PageArgs,
}

impl Demo {
    pub async fn run(self, own: &Dirs) -> Outcome {
        let temporary = DraftFolder::temporary()?;
        let root = temporary.path();
        let dirs = Dirs::new(
            &root.join("home"),
            &root.join("home/.pinfold"),
            &root.join(if self.web { "home/village" } else { "project" }),
        );
        for (name, text) in FILES {
            write_atomic(&dirs.workspace.join(name), text.as_bytes())?;
        }
        if self.web {
            return web::run(&self.page, own, &dirs).await;
        }
        // A signal ends the work and not the process, so that the folder is still deleted.
        until_signal(async {
            install(&dirs).await?;
            converse(&dirs).await?;
            conclude(&dirs)
        })
        .await
    }
}

async fn install(dirs: &Dirs) -> Result<(), Problem> {
    report::data(
        "A package in Pinfold can do only what you granted. This shows one read that was granted\n\
         and one that was not. It needs no key or network, and works in a temporary folder.\n",
    );
    report::data(format_args!(
        "1. Install {SOURCE}. It asks to read the project's folder, and gets that"
    ));
    let options = InstallOptions {
        yes: true,
        ..InstallOptions::default()
    };
    let installer = Installer {
        dirs,
        checker: &checker(dirs),
        frontend: &Unattended,
        options,
    };
    let installed = installer.install(SOURCE, Scope::User).await?;
    for tool in installed
        .package
        .registers
        .iter()
        .flat_map(|registers| &registers.tools)
    {
        report::data(format_args!(
            "  tool     {}: {}",
            tool.name, tool.description
        ));
    }
    for capability in &installed.granted {
        report::data(format_args!(
            "  granted  {capability} ({})",
            capability.describe()
        ));
    }
    Ok(())
}

/// Asks for each file in turn, then says what the results were.
fn script(request: &Request) -> Reply {
    let results = request
        .context
        .messages
        .iter()
        .filter_map(|message| match &**message {
            Message::ToolResult(result) => Some(result),
            _ => None,
        });
    let findings: Vec<_> = FILES
        .iter()
        .zip(results)
        .map(|((name, _), result)| match result.is_error {
            true => format!("I could not read {name}."),
            false => format!("{name} has {} words.", text_of(&result.content)),
        })
        .collect();
    match FILES.get(findings.len()) {
        Some((name, _)) => Reply::call(name, "word_count", json!({"path": name})),
        None => Reply::text(findings.join(" ")),
    }
}

async fn converse(dirs: &Dirs) -> Result<(), Problem> {
    let mut options = SessionOptions::new(dirs.clone());
    options.save = false;
    options.model.custom = Some((
        ScriptedModel::model(),
        Arc::new(ScriptedModel::from_fn(script)),
    ));
    // The refusal is in the tool's result too, so notices would only repeat it.
    let session = AgentSession::open(options, Arc::new(Silent)).await?;
    let mut events = session.subscribe();
    session.start().await;
    report::data(
        "\n2. A scripted model has it count notes.txt, in the project, and diary.txt, outside it",
    );
    session.prompt(PROMPT.to_owned()).await?;
    while let Some(event) = events.recv().await {
        match event {
            SessionEvent::Agent(event) => show(&event),
            SessionEvent::AgentSettled { .. } => break,
            _ => {}
        }
    }
    session.close().await;
    Ok(())
}

fn show(event: &AgentEvent) {
    let (label, text) = match event {
        AgentEvent::ToolExecutionStart {
            tool_name, args, ..
        } => ("call", format!("{tool_name} {args}")),
        AgentEvent::ToolExecutionEnd {
            result, is_error, ..
        } => (if *is_error { "error" } else { "result" }, result.to_text()),
        AgentEvent::MessageEnd { message } => match &**message {
            Message::User(prompt) => ("user", prompt.content.text()),
            Message::Assistant(reply) => (
                "model",
                reply.error_message.clone().unwrap_or_else(|| reply.text()),
            ),
            _ => return,
        },
        _ => return,
    };
    for (index, line) in text.lines().filter(|line| !line.is_empty()).enumerate() {
        report::data(format_args!(
            "  {:<8} {line}",
            if index == 0 { label } else { "" }
        ));
    }
}

fn conclude(dirs: &Dirs) -> Outcome {
    let records = audit::read(dirs, None)?;
    report::data("\n3. Each decision is on record, in the audit log");
    for record in &records {
        report::data(format_args!(
            "  {:<8} {}: {}",
            record.outcome, record.package, record.act
        ));
    }
    let saw = |decision| records.iter().any(|record| record.outcome == decision);
    if saw(Decision::Allowed) && saw(Decision::Refused) {
        report::data(
            "\nThe package never saw the diary. In a chat you would have been asked whether it may.\n\
             To try it yourself: pinfold install builtin:word-count",
        );
        return Ok(ExitCode::SUCCESS);
    }
    Err(Problem::new(
        "the demo did not see one read allowed and one refused",
        "`pinfold doctor` shows what is in force",
    ))
}
