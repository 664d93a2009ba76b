//! `pinfold install` and `pinfold update`

use std::path::PathBuf;
use std::process::ExitCode;

use pinfold_base::text::{one_line, shell_word};
use pinfold_base::{Diagnostic, Dirs, Problem};
use pinfold_packages::{
    Catalogue, InstallOptions, Installed, Installer, Listing, Scope, Settings, Trust,
};
use pinfold_policy::Expanded;

use super::belongings::offer_settings;
use super::terminal::{Terminal, is_yes, prompt};
use super::{Common, checker, describe, scope};
use crate::{Outcome, report};

/// The flags that `install` and `update` share.
#[derive(Debug, clap::Args)]
struct Flags {
    /// Accept workspace paths, named public hosts, model, conversation, steer and subagent
    #[arg(short, long)]
    yes: bool,
    /// Grant a capability, asked for or not (repeatable)
    #[arg(long, value_name = "CAPABILITY")]
    allow: Vec<String>,
    /// Use only what was downloaded before
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    common: Common,
}

impl Flags {
    fn options(&self) -> Result<InstallOptions, Problem> {
        Ok(InstallOptions {
            yes: self.yes,
            allow: self
                .allow
                .iter()
                .map(|text| text.parse::<Expanded>())
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .flatten()
                .collect(),
            dev: false,
            offline: self.offline,
            approve: self.common.approve(),
        })
    }
}

#[derive(Debug, clap::Args)]
pub struct Install {
    /// npm:<name>, git:<repository>, oci:<artifact>, builtin:<name>, a URL or a path [default: all that is declared, as locked]
    source: Option<String>,
    /// Declare it in the project's settings, not in yours
    #[arg(short, long)]
    local: bool,
    /// Let a local package's code change without asking again
    #[arg(long, requires = "source")]
    dev: bool,
    /// Require cosign's signature by this public key, now and for every update
    #[arg(long, value_name = "FILE", requires = "source")]
    key: Option<PathBuf>,
    /// Give it a copy of the settings that it has under ~/.pi
    #[arg(long, requires = "source")]
    copy_settings: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Install {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        let Some(source) = &self.source else {
            return Batch {
                is_update: false,
                selector: None,
                local: self.local,
            }
            .run(dirs, &self.flags)
            .await;
        };
        let options = InstallOptions {
            dev: self.dev,
            ..self.flags.options()?
        };
        let (checker, frontend) = (&checker(dirs), &Terminal::default());
        let key = self.key.as_ref().map(|path| dirs.expand(path));
        let installed = Installer {
            dirs,
            checker,
            frontend,
            options,
        }
        .install_signed(source, scope(self.local), key.as_deref())
        .await;
        frontend.clear();
        let installed = installed?;
        announce(&installed);
        offer_settings(&installed.package, dirs, self.copy_settings)?;
        if self.local
            && Trust::of(
                dirs,
                &Settings::load(dirs, false)?,
                self.flags.common.approve(),
            )? != Trust::Trusted
        {
            report::warning(
                &Diagnostic::new("it will not load until you trust this project")
                    .with_hint("start Pinfold here and answer its question, or pass --approve"),
            );
        }
        if self.flags.common.json {
            report::json(&installed);
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Debug, clap::Args)]
pub struct Update {
    /// The package's name or source [default: all]
    package: Option<String>,
    /// Update only the project's packages
    #[arg(short, long)]
    local: bool,
    /// Pi's way to name one package
    #[arg(long, hide = true, conflicts_with = "package")]
    extension: Option<String>,
    /// Pi's way to say every package, which is the default here
    #[arg(long, alias = "all", hide = true)]
    extensions: bool,
    /// Refresh the list of models and their prices, and no package
    #[arg(long, conflicts_with_all = ["package", "local", "extension", "extensions"])]
    models: bool,
    /// A URL or file to take the list from, in the format of models.dev
    #[arg(long, requires = "models", value_name = "SOURCE")]
    from: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

impl Update {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        if self.models {
            let (offline, json) = (self.flags.offline, self.flags.common.json);
            return super::models::update(dirs, self.from.as_deref(), offline, json).await;
        }
        let selector = self.package.or(self.extension);
        Batch {
            is_update: true,
            selector,
            local: self.local,
        }
        .run(dirs, &self.flags)
        .await
    }
}

/// Restores or updates declared packages. One that fails does not stop the others.
struct Batch {
    is_update: bool,
    selector: Option<String>,
    local: bool,
}

impl Batch {
    async fn run(&self, dirs: &Dirs, flags: &Flags) -> Outcome {
        let options = flags.options()?;
        let (catalogue, mut has_failed) = self.catalogue(dirs, options.approve)?;
        catalogue.diagnostics.iter().for_each(report::warning);
        let mut chosen = match &self.selector {
            Some(selector) => catalogue.select(dirs, selector)?,
            None => catalogue.packages.iter().collect(),
        };
        chosen.retain(|listing| {
            !(listing.loose && listing.replaced) && (!self.local || listing.scope == Scope::Project)
        });
        if chosen.len() > 1 && !options.allow.is_empty() {
            return Err(Problem::new(
                "--allow would grant the same to several packages",
                "name one package",
            ));
        }
        if chosen.is_empty() && !has_failed {
            report::note("No packages are declared.");
        }

        let (checker, frontend) = (&checker(dirs), &Terminal::default());
        let (installer, mut results) = (
            Installer {
                dirs,
                checker,
                frontend,
                options,
            },
            Vec::new(),
        );
        for listing in &chosen {
            let outcome = if self.is_update {
                installer.update(listing).await
            } else {
                installer.restore(listing).await
            };
            frontend.clear();
            match outcome {
                Ok(installed) => {
                    announce(&installed);
                    results.push(installed);
                }
                // Had the removal come first, this command would have passed it over.
                Err(_) if self.selector.is_none() && is_gone(listing, &installer) => {
                    report::note(format_args!(
                        "{} was removed meanwhile",
                        one_line(listing.label())
                    ));
                }
                Err(problem) => {
                    has_failed = true;
                    self.complain(listing, problem);
                }
            }
        }
        if flags.common.json {
            report::json(&results);
        }
        Ok(if has_failed {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }

    /// The packages, and whether a project's were left out that the user surely meant.
    fn catalogue(&self, dirs: &Dirs, approve: Option<bool>) -> Result<(Catalogue, bool), Problem> {
        let catalogue = Catalogue::load(dirs, approve)?;
        let is_personal =
            |selector: &String| !self.local && catalogue.select(dirs, selector).is_ok();
        if catalogue.trust != Trust::Undecided
            || !Settings::path(dirs, Scope::Project).exists()
            || self.selector.as_ref().is_some_and(is_personal)
        {
            return Ok((catalogue, false));
        }
        let question = format!(
            "Trust {} and use the packages that it declares? [y/N]",
            dirs.workspace.display()
        );
        match prompt(&question) {
            Some(answer) if is_yes(&answer) => {
                Trust::save(dirs, &dirs.workspace, true)?;
                Ok((Catalogue::load(dirs, approve)?, false))
            }
            Some(_) => Ok((catalogue, false)),
            None => {
                report::error(&Problem::new(
                    "this project is not trusted, so its packages are left out",
                    "pass --approve to include them, or --no-approve to go without",
                ));
                Ok((catalogue, true))
            }
        }
    }

    fn complain(&self, listing: &Listing, problem: Problem) {
        let message = format!("{}: {}", one_line(listing.label()), problem.message);
        report::error(&Problem { message, ..problem });
        if let (true, Some(package), None) = (self.is_update, &listing.package, &listing.problem) {
            report::note(format_args!(
                "{} stays in use.",
                describe::title(&package.name, package.version.as_deref())
            ));
        }
    }
}

fn is_gone(listing: &Listing, installer: &Installer) -> bool {
    Catalogue::load(installer.dirs, installer.options.approve).is_ok_and(|now| {
        let mut packages = now.packages.iter();
        !packages.any(|other| other.scope == listing.scope && other.label() == listing.label())
    })
}

fn announce(installed: &Installed) {
    let Installed {
        package,
        previous_version,
        changed,
        granted,
        withheld,
    } = installed;
    let title = describe::title(&package.name, package.version.as_deref());
    let grants = if granted.is_empty() {
        "no grants".to_owned()
    } else {
        describe::joined(granted)
    };
    report::note(match previous_version {
        _ if !changed => format!("{title} is up to date"),
        Some(previous) if Some(previous) != package.version.as_ref() => {
            format!("Updated {title} (was {}) with {grants}", one_line(previous))
        }
        _ => format!("Installed {title} with {grants}"),
    });
    for capability in withheld {
        let command = format!(
            "pinfold grant {} {}",
            package.name,
            shell_word(&capability.to_string())
        );
        report::warning(
            &Diagnostic::new(format!("{capability} was not granted"))
                .with_hint(format!("allow it with `{command}`")),
        );
    }
}
