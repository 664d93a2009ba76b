//! `pinfold import`

mod plan;
mod settings;

use std::path::PathBuf;
use std::process::ExitCode;

use pinfold_base::files::real_path;
use pinfold_base::text::one_line;
use pinfold_base::{Dirs, Problem};
use pinfold_packages::Catalogue;

use super::packages::belongings::offer_settings;
use crate::{Outcome, report};
use plan::{Plan, Summary};

#[derive(Debug, clap::Args)]
pub struct Import {
    /// Pi's agent directory [default: ~/.pi/agent]
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Show what would be brought over, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Give the installed packages a copy of the settings that they have under ~/.pi
    #[arg(long, conflicts_with = "dry_run")]
    copy_settings: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Import {
    pub fn run(self, dirs: &Dirs) -> Outcome {
        let from = real_path(
            &self
                .from
                .map_or_else(|| dirs.pi_agent(), |from| dirs.expand(from)),
        );
        if !from.is_dir() {
            return Err(Problem::new(
                format!("there is no folder {}", from.display()),
                "name Pi's agent directory with `--from`",
            ));
        }
        // Everything is read first, so that one bad file leaves nothing half done.
        let plan = Plan::read(dirs, from)?;
        if !self.dry_run {
            plan.apply()?;
        }
        if self.json {
            report::json(&plan.summary);
        } else {
            describe(
                &plan.summary,
                if self.dry_run {
                    "Would import"
                } else {
                    "Imported"
                },
            );
        }
        if !self.dry_run {
            let listings = Catalogue::load(dirs, Some(false))?.packages;
            for package in listings.iter().flat_map(|listing| &listing.package) {
                offer_settings(package, dirs, self.copy_settings)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn describe(summary: &Summary, verb: &str) {
    let sessions = Vec::from_iter((summary.sessions > 0).then(|| summary.sessions.to_string()));
    let groups = [
        ("providers", &summary.providers),
        ("keys", &summary.keys),
        ("settings", &summary.settings),
        ("MCP servers", &summary.servers),
        ("files", &summary.files),
        ("sessions", &sessions),
    ];
    for (what, names) in groups.iter().filter(|(_, names)| !names.is_empty()) {
        report::data(format_args!(
            "{verb} {what}: {}",
            one_line(&names.join(", "))
        ));
    }
    if groups.iter().all(|(_, names)| names.is_empty()) {
        report::data("There is nothing new to import.");
    }
    for reason in &summary.skipped {
        report::data(format_args!("Skipped {}", one_line(reason)));
    }
    for unused in &summary.no_effect {
        let line = format!(
            "The setting `{}` has no effect: {}",
            unused.key, unused.reason
        );
        report::data(one_line(&line));
    }
    if !summary.servers.is_empty() {
        report::data("MCP servers run confined. `pinfold mcp list` shows which need your consent.");
    }
    if !summary.install.is_empty() {
        report::data(
            "Pi's packages need your consent to what they may do. Install those you want:",
        );
        summary
            .install
            .iter()
            .for_each(|command| report::data(format_args!("  {command}")));
    }
}
