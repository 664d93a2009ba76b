//! `pinfold list`

use std::process::ExitCode;

use pinfold_base::{Diagnostic, Dirs};
use pinfold_packages::{Catalogue, Listing, Scope, Trust};

use super::Common;
use super::describe::{Lines, title};
use crate::{Outcome, report};

#[derive(Debug, clap::Args)]
pub struct List {
    #[command(flatten)]
    common: Common,
}

impl List {
    pub fn run(self, dirs: &Dirs) -> Outcome {
        let catalogue = Catalogue::load(dirs, self.common.approve())?;
        catalogue.diagnostics.iter().for_each(report::warning);
        if catalogue.trust == Trust::Undecided {
            report::warning(
                &Diagnostic::new("this project is not trusted, so its packages are left out")
                    .with_hint("pass --approve to include them"),
            );
        }
        if self.common.json {
            report::json(&catalogue.packages);
        } else if catalogue.packages.is_empty() {
            report::note("No packages are installed. Try `pinfold install builtin:word-count`.");
        } else {
            catalogue
                .packages
                .iter()
                .flat_map(|listing| lines(listing, dirs))
                .for_each(report::data);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn lines(listing: &Listing, dirs: &Dirs) -> Vec<String> {
    let marks = [
        (true, listing.source.as_str()),
        (listing.scope == Scope::Project, "project"),
        (listing.loose, "loose"),
        (listing.dev, "dev"),
        (listing.replaced, "replaced by an entry above"),
    ];
    let marks: Vec<&str> = marks
        .into_iter()
        .filter_map(|(applies, mark)| applies.then_some(mark))
        .collect();
    let version = listing
        .package
        .as_ref()
        .and_then(|package| package.version.as_deref());
    let mut lines = Lines::default();
    lines.add(format!(
        "{} ({})",
        title(listing.label(), version),
        marks.join(", ")
    ));
    if let Some(package) = &listing.package {
        lines.field(
            "extensions",
            package.components.iter().chain(&package.scripts),
        );
        lines.field("skills", package.skills.iter().map(|skill| &skill.name));
        lines.field("prompts", &package.prompts);
        lines.field("themes", &package.themes);
        let folder = pinfold_extensions::pi_folder_of(package, dirs);
        lines.field("its ~/.pi", folder.iter().map(|folder| folder.display()));
    }
    lines.field("granted", &listing.granted);
    let asked = listing
        .package
        .iter()
        .flat_map(|package| &package.capabilities);
    lines.field(
        "not granted",
        asked.filter(|capability| !listing.granted.contains(capability)),
    );
    if let Some(problem) = &listing.problem {
        lines.field("not loaded", [problem]);
        lines.field("hint", &problem.hint);
    }
    lines.0
}
