//! `pinfold install`, `update`, `remove`, `list` and `inspect`.

pub(super) mod belongings;
pub mod describe;
mod install;
mod list;
mod models;
mod registries;
pub(super) mod terminal;

use std::process::ExitCode;

use pinfold_base::Dirs;
use pinfold_base::text::one_line;
use pinfold_extensions::{ComponentChecker, Reserved};
use pinfold_packages::{InstallOptions, Installer, Scope};

pub use install::{Install, Update};
pub use list::List;
pub use registries::{Publish, Search};

use crate::arguments::Arguments;
use crate::{Outcome, report};
use terminal::Terminal;

/// The flags that every package command takes.
#[derive(Debug, clap::Args)]
struct Common {
    /// Trust this project's settings and packages, for this command
    #[arg(short, long, overrides_with = "no_approve")]
    approve: bool,
    /// Ignore this project's settings and packages (-na)
    #[arg(long)]
    no_approve: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Common {
    fn approve(&self) -> Option<bool> {
        (self.approve || self.no_approve).then_some(self.approve)
    }
}

/// Checks packages against the names that this binary has taken.
pub fn checker(dirs: &Dirs) -> ComponentChecker {
    let reserved = Reserved {
        tools: pinfold_tools::TOOL_NAMES
            .iter()
            .map(ToString::to_string)
            .collect(),
        commands: pinfold_tui::command_names().map(str::to_owned).collect(),
        flags: Arguments::long_flags(),
    };
    ComponentChecker {
        dirs: dirs.clone(),
        reserved,
    }
}

fn scope(local: bool) -> Scope {
    if local { Scope::Project } else { Scope::User }
}

#[derive(Debug, clap::Args)]
pub struct Remove {
    /// The package's name or source
    package: String,
    /// Remove it from the project's settings, not from yours
    #[arg(short, long)]
    local: bool,
    #[command(flatten)]
    common: Common,
}

impl Remove {
    pub fn run(self, dirs: &Dirs) -> Outcome {
        let approve = self.common.approve();
        let removed = pinfold_packages::remove(dirs, &self.package, scope(self.local), approve)?;
        if self.common.json {
            report::json(&removed);
        }
        report::note(format_args!("Removed {}", one_line(removed.label())));
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Debug, clap::Args)]
pub struct Inspect {
    /// A source, or the name of an installed package
    source: String,
    /// Use only what was downloaded before
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    common: Common,
}

impl Inspect {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        let (approve, offline) = (self.common.approve(), self.offline);
        let options = InstallOptions {
            offline,
            approve,
            ..InstallOptions::default()
        };
        let (checker, frontend) = (&checker(dirs), &Terminal::default());
        let inspected = Installer {
            dirs,
            checker,
            frontend,
            options,
        }
        .inspect(&self.source)
        .await;
        frontend.clear();
        let package = inspected?;
        if self.common.json {
            report::json(&package);
        } else {
            describe::inspection(&package).iter().for_each(report::data);
        }
        Ok(ExitCode::SUCCESS)
    }
}
