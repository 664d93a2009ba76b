//! `pinfold mcp`: the servers that the agent uses, and Pinfold as one.

mod add;
mod consent;
mod schema;
mod serve;

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use pinfold_ai::Registry;
use pinfold_base::{Diagnostic, Dirs, Problem};
use pinfold_extensions::UiMode;
use pinfold_mcp::{Server, ServerState, Servers};
use pinfold_packages::{Scope, Settings, Trust};
use pinfold_policy::Policy;
use pinfold_process::Confinement;

use self::consent::Answers;
use crate::agent::{Unattended, until_signal};
use crate::{Outcome, report};

#[derive(Debug, clap::Subcommand)]
pub enum Mcp {
    /// Add a server to mcp.json, or replace the one of that name, and review what it may do
    Add(Box<add::Add>),
    /// Remove a server, with its grants and its private folder
    Remove {
        name: String,
        /// Remove it from the project's mcp.json
        #[arg(short, long)]
        local: bool,
    },
    /// Connect to each enabled server, and show its state, grants and tools
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Trust this project's servers, for this command
        #[arg(short, long)]
        approve: bool,
    },
    /// Review a server that waits for consent, or whose tools have changed
    Approve {
        #[command(flatten)]
        server: Named,
        #[command(flatten)]
        answers: Answers,
    },
    /// Sign in to a server with OAuth
    Login {
        #[command(flatten)]
        server: Named,
        /// How long the whole sign-in may take
        #[arg(long, value_name = "SECONDS", default_value_t = 300)]
        timeout: u64,
    },
    /// Delete a server's tokens
    Logout(Named),
    /// Offer the installed extensions' tools, skills and templates over standard input and output
    Serve {
        /// Trust this project's packages
        #[arg(short, long)]
        approve: bool,
    },
}

#[derive(Debug, clap::Args)]
pub struct Named {
    /// The server's name in mcp.json
    name: String,
    /// It must be this project's own
    #[arg(short, long)]
    local: bool,
    /// Trust this project's servers, for this command
    #[arg(short, long)]
    approve: bool,
}

impl Named {
    fn find(&self, servers: &Servers) -> Result<Arc<Server>, Problem> {
        let server = servers.find(&self.name)?;
        if self.local && server.status().scope != Scope::Project {
            let message = format!("`{}` is your own server, and not this project's", self.name);
            return Err(Problem::new(message, "leave -l out"));
        }
        Ok(server)
    }
}

fn scope(is_local: bool) -> Scope {
    if is_local {
        Scope::Project
    } else {
        Scope::User
    }
}

/// The servers of this workspace with no session, and what was skipped.
pub(super) async fn load(
    dirs: &Dirs,
    approve: Option<bool>,
) -> Result<(Servers, Vec<Diagnostic>), Problem> {
    let models = Arc::new(Registry::load(&dirs.agent)?);
    let options = pinfold_process::Options {
        key_variables: models.key_variables(),
        ..Default::default()
    };
    let servers = Servers::new(pinfold_mcp::Options {
        confinement: Confinement::new(Policy::load(dirs)?, options),
        models,
        ui: Arc::new(Unattended(UiMode::Print)),
        offline: false,
    });
    let trust = Trust::of(dirs, &Settings::load(dirs, false)?, approve)?;
    let mut diagnostics = servers.load(trust == Trust::Trusted).await;
    if trust == Trust::Undecided {
        diagnostics.push(
            Diagnostic::new("this project is not trusted, so any servers of its own are left out")
                .with_hint("pass --approve to include them"),
        );
    }
    Ok((servers, diagnostics))
}

impl Mcp {
    pub async fn run(self, dirs: Dirs) -> Outcome {
        let approve = match &self {
            Self::Serve { approve } => return serve::run(dirs, *approve).await,
            Self::List { approve, .. } => *approve,
            Self::Approve { server, .. } | Self::Login { server, .. } | Self::Logout(server) => {
                server.approve
            }
            Self::Add(_) | Self::Remove { .. } => false,
        };
        let (servers, diagnostics) = load(&dirs, approve.then_some(true)).await?;
        if !matches!(self, Self::Add(_) | Self::Remove { .. }) {
            diagnostics.iter().for_each(report::warning);
        }
        let outcome = until_signal(self.act(&dirs, &servers)).await;
        servers.close().await;
        outcome
    }

    async fn act(self, dirs: &Dirs, servers: &Servers) -> Outcome {
        match self {
            Self::Add(add) => add.run(dirs, servers).await?,
            Self::Remove { name, local } => {
                servers.remove(&name, scope(local))?;
                report::note(format_args!("Removed the MCP server {name}"));
            }
            Self::List { json, .. } => return Ok(list(servers, json).await),
            Self::Approve { server, answers } => {
                answers.approve(&*server.find(servers)?, dirs).await?
            }
            Self::Login { server, timeout } => {
                let server = server.find(servers)?;
                let signing_in = tokio::time::timeout(Duration::from_secs(timeout), login(&server));
                signing_in.await.map_err(|_| {
                    Problem::new(
                        format!("the sign-in was not finished in {timeout} s"),
                        "try again, with a longer --timeout",
                    )
                })??;
            }
            Self::Logout(server) => report::note(match server.find(servers)?.sign_out().await? {
                true => format!("Signed out of {}", server.name),
                false => format!("You were not signed in to {}", server.name),
            }),
            Self::Serve { .. } => unreachable!("it has a session of its own"),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Fails if an entry is not valid, or an enabled server is not connected.
async fn list(servers: &Servers, as_json: bool) -> ExitCode {
    // Each failure is kept in its server's status.
    join_all(servers.all().iter().map(|server| server.connect())).await;
    let statuses = servers.statuses();
    if as_json {
        report::json(&statuses);
    } else if statuses.is_empty() && !servers.has_faults() {
        report::note("There are no MCP servers. Add one with `pinfold mcp add`.");
    } else {
        (statuses.iter().flat_map(|status| status.lines())).for_each(report::data);
    }
    let fine = [ServerState::Connected, ServerState::Disabled];
    let is_fine = !servers.has_faults() && statuses.iter().all(|it| fine.contains(&it.state));
    ExitCode::from(u8::from(!is_fine))
}

async fn login(server: &Arc<Server>) -> Result<(), Problem> {
    let sign_in = server.begin_sign_in().await?;
    report::note(
        "Sign in at this address. If the browser is on another machine, paste here the address that it ends at.",
    );
    report::data(&sign_in.address);
    pinfold_base::browser::open(sign_in.address.as_str());
    let pasted = async {
        let first = || {
            io::stdin()
                .lines()
                .map_while(Result::ok)
                .find(|it| !it.trim().is_empty())
        };
        match tokio::task::spawn_blocking(first).await {
            Ok(Some(line)) => Some(line),
            // With no input there is still the browser.
            _ => std::future::pending().await,
        }
    };
    sign_in.finish(pasted).await?;
    server.connect().await?;
    report::note(format_args!("Signed in to {}", server.status().name));
    Ok(())
}
