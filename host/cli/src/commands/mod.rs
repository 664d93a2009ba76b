//! The subcommands, a module each.

mod audit;
mod auth;
mod authoring;
mod call;
mod completions;
mod demo;
mod doctor;
mod grants;
mod import;
mod mcp;
pub mod packages;
mod restore;

use clap::Subcommand;
use pinfold_base::Dirs;

use crate::Outcome;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Install a package, or with no source every declared one, as locked
    Install(packages::Install),
    /// Update packages, asking first if one wants more
    Update(packages::Update),
    /// Remove a package and its grants
    #[command(alias = "uninstall")]
    Remove(packages::Remove),
    /// Show the packages with their versions, resources and grants
    List(packages::List),
    /// Show what a source would register and ask for, without installing it
    Inspect(packages::Inspect),
    /// Find Pi and Pinfold packages in the npm registry
    Search(packages::Search),
    /// Push a package or a component to an OCI registry
    Publish(packages::Publish),
    /// Let a package, or the agent, do more
    Grant(grants::Grant),
    /// Take a capability back
    Revoke(grants::Revoke),
    /// Start an extension package in Rust, TypeScript, Python, Go or C
    New(authoring::New),
    /// Build and check a package's component
    Build(authoring::Build),
    /// Use MCP servers, each confined like a package, or serve sandboxed tools as one
    #[command(subcommand)]
    Mcp(mcp::Mcp),
    /// Print the script that completes these commands in a shell
    Completions(completions::Completions),
    /// Watch a real component be allowed one read and refused another, with no key and no network
    Demo(demo::Demo),
    /// Work in a browser, with a timeline of what the agent and its packages do
    Web(Box<crate::agent::web::Web>),
    /// Run one tool, with no model
    Call(call::Call),
    /// Show what packages and the agent were allowed and refused
    Audit(audit::Audit),
    /// List the files that were set aside, or bring one back
    Restore(restore::Restore),
    /// Store, remove and check model providers' keys
    #[command(subcommand)]
    Auth(auth::Auth),
    /// Show which protections are in force on this machine, and try them
    Doctor(doctor::Doctor),
    /// Bring over Pi's models, keys, settings and sessions, changing nothing of Pi's
    Import(import::Import),
}

impl Command {
    pub async fn run(self, dirs: Dirs) -> Outcome {
        match self {
            Self::Install(command) => command.run(&dirs).await,
            Self::Update(command) => command.run(&dirs).await,
            Self::Remove(command) => command.run(&dirs),
            Self::List(command) => command.run(&dirs),
            Self::Inspect(command) => command.run(&dirs).await,
            Self::Search(command) => command.run(&dirs).await,
            Self::Publish(command) => command.run(&dirs).await,
            Self::Grant(command) => command.run(&dirs).await,
            Self::Revoke(command) => command.run(&dirs),
            Self::New(command) => command.run(&dirs),
            Self::Build(command) => command.run(&dirs).await,
            Self::Mcp(command) => command.run(dirs).await,
            Self::Completions(command) => command.run(),
            Self::Demo(command) => command.run(&dirs).await,
            Self::Web(command) => command.run(dirs).await,
            Self::Call(command) => command.run(dirs).await,
            Self::Audit(command) => command.run(&dirs),
            Self::Restore(command) => command.run(&dirs),
            Self::Auth(command) => command.run(&dirs).await,
            Self::Doctor(command) => command.run(&dirs).await,
            Self::Import(command) => command.run(&dirs),
        }
    }
}
