//! `pinfold search` and `pinfold publish`

use std::path::PathBuf;
use std::process::ExitCode;

use pinfold_base::Dirs;
use pinfold_base::files::real_path;
use pinfold_base::text::one_line;
use pinfold_packages::{InstallOptions, Installer, Unattended};

use super::{checker, describe};
use crate::{Outcome, report};

#[derive(Debug, clap::Args)]
pub struct Search {
    /// What to look for
    #[arg(required = true)]
    words: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Search {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        let words = self.words.join(" ");
        let matches = pinfold_packages::search(dirs, &words).await?;
        if self.json {
            report::json(&matches);
        } else if matches.is_empty() {
            report::note(format_args!("No package matches `{}`.", one_line(&words)));
        } else {
            let rows = matches.into_iter().map(|one| {
                let [version, description] =
                    [one.version, one.description].map(|text| describe::summary(&text));
                [one.source, version, one.host.to_owned(), description]
            });
            report::table(&Vec::from_iter(rows));
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Debug, clap::Args)]
pub struct Publish {
    /// oci:<registry>/<repository>:<tag>
    #[arg(value_parser = artifact)]
    target: String,
    /// The package's folder, or a single component
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Anything else after `publish` is a prompt.
fn artifact(text: &str) -> Result<String, &'static str> {
    (text.starts_with("oci:").then(|| text.to_owned())).ok_or("it must start with `oci:`")
}

impl Publish {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        let path = real_path(&dirs.expand(&self.path));
        let installer = Installer {
            dirs,
            checker: &checker(dirs),
            frontend: &Unattended,
            options: InstallOptions::default(),
        };
        // What would not install is not published.
        let package = installer.inspect(&path.to_string_lossy()).await?;
        let published = pinfold_packages::publish(dirs, &self.target, &path, &package.name).await?;
        if self.json {
            report::json(&published);
            return Ok(ExitCode::SUCCESS);
        }
        report::note(format_args!(
            "Published {}:",
            describe::title(&package.name, package.version.as_deref())
        ));
        for file in &published.files {
            report::note(format_args!("  {}", one_line(&file.to_string_lossy())));
        }
        report::data(published.source);
        Ok(ExitCode::SUCCESS)
    }
}
