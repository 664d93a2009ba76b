//! `pinfold web`: a session made from the flags, in a browser.

use std::process::ExitCode;
use std::sync::Arc;

use pinfold_base::{Dirs, Problem, browser};
use pinfold_session::AgentSession;
use pinfold_web::{Options, Server};

use super::flags::{ModelArgs, ResourceArgs, SessionArgs, ToolArgs};
use super::{AgentArgs, launch, until_signal};
use crate::commands::packages::checker;
use crate::{Outcome, report};

/// Where the page is served.
#[derive(Debug, clap::Args)]
pub struct PageArgs {
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "NUMBER")]
    port: Option<u16>,
    /// Print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

#[derive(Debug, clap::Args)]
pub struct Web {
    #[command(flatten)]
    page: PageArgs,
    /// Let the agent's own tools do all that you can; packages stay confined
    #[arg(long)]
    no_confine: bool,
    /// Grant the agent this capability, for this run (repeatable)
    #[arg(long = "grant", value_name = "CAPABILITY")]
    grants: Vec<String>,
    /// Fetch no packages
    #[arg(long)]
    offline: bool,
    #[command(flatten, next_help_heading = "Model")]
    model: ModelArgs,
    #[command(flatten, next_help_heading = "Session")]
    session: SessionArgs,
    #[command(flatten, next_help_heading = "Tools")]
    tools: ToolArgs,
    #[command(flatten, next_help_heading = "Extensions, skills and prompts")]
    resources: ResourceArgs,
}

impl Web {
    pub async fn run(self, dirs: Dirs) -> Outcome {
        let Self {
            page,
            no_confine,
            grants,
            offline,
            model,
            mut session,
            tools,
            resources,
        } = self;
        let server = page.bind(&dirs).await?;
        let resume = std::mem::take(&mut session.resume);
        let options = Options {
            timeline: Arc::default(),
            checker,
            approve: resources.options().approve,
            offline,
            opening: Vec::from_iter(resume.then(|| "/resume".into())),
        };
        let arguments = AgentArgs {
            no_confine,
            grants,
            offline,
            timeline: Some(options.timeline.clone()),
            model,
            session,
            tools,
            resources,
            ..AgentArgs::default()
        };
        let commands: Vec<_> = pinfold_tui::command_names().collect();
        let session = launch(&arguments, dirs, None, &commands).await?.session;
        page.serve(server, session, options).await
    }
}

impl PageArgs {
    pub async fn bind(&self, dirs: &Dirs) -> Result<Server, Problem> {
        Server::bind(dirs, self.port.unwrap_or(0)).await
    }

    /// Says where the page is, and serves it until the user quits.
    pub async fn serve(&self, server: Server, session: AgentSession, options: Options) -> Outcome {
        let (address, once) = (
            server.address(),
            (!self.no_open).then(|| server.address_for_once()),
        );
        // Only once the signals are listened for, since whoever reads the address may send one.
        let announcing = until_signal(async {
            report::data(address);
            report::note("Whoever has this address can run commands as you. Press Ctrl+C to stop.");
            if let Some(address) = once {
                browser::open(&address);
            }
            std::future::pending().await
        });
        let stopped = server.serve(session.clone(), options, announcing).await;
        until_signal(async {
            session.close().await;
            stopped.unwrap_or(Ok(ExitCode::SUCCESS))
        })
        .await
    }
}
