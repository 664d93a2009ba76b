//! `pinfold new` and `pinfold build`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use pinfold_authoring::{Language, Project, scaffold};
use pinfold_base::files::{DraftFolder, create_private_folder, real_path};
use pinfold_base::text::{one_line, shell_word};
use pinfold_base::{Dirs, FileError, Problem};
use pinfold_packages::{Inspection, InstallOptions, Installer, Unattended};

use super::packages::{checker, describe};
use crate::{Outcome, report};

const WATCH_INTERVAL: Duration = Duration::from_millis(300);

#[derive(Debug, clap::Args)]
pub struct New {
    /// The folder to create, whose name the package takes
    name: PathBuf,
    /// rust, ts, python, go or c; wit lays out the interface for any other
    #[arg(long, default_value = "rust")]
    lang: Language,
}

impl New {
    pub fn run(self, dirs: &Dirs) -> Outcome {
        let made = scaffold(&real_path(&dirs.expand(&self.name)), self.lang)?;
        if self.lang == Language::Wit {
            report::note(format_args!(
                "Created `{0}`. Next:\n  build the world in {1}/wit with your language's tools\n  put the component in {1}/extensions\n  pinfold inspect {1}",
                made.name,
                shell_word(&self.name.to_string_lossy())
            ));
            return Ok(ExitCode::SUCCESS);
        }
        report::note(format_args!(
            "Created `{}`. Next:\n  cd {}\n  pinfold build\n  pinfold install . --dev --yes\n  pinfold call {} '{{\"path\": \"package.json\"}}'",
            made.name,
            shell_word(&self.name.to_string_lossy()),
            made.tool
        ));
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Debug, clap::Args)]
pub struct Build {
    /// The package's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Build again whenever a source file changes
    #[arg(long)]
    watch: bool,
    /// Print what the package registers and asks for as JSON
    #[arg(long)]
    json: bool,
}

impl Build {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        let folder = real_path(&dirs.expand(&self.folder));
        let project = Project::open(&folder)?;
        loop {
            let sources = project.sources();
            match self.build(&project, &folder, dirs).await {
                built if !self.watch => return built.map(|()| ExitCode::SUCCESS),
                Ok(()) => {}
                Err(problem) => report::error(&problem),
            }
            report::note("Watching for changes");
            while project.sources() == sources {
                tokio::time::sleep(WATCH_INTERVAL).await;
            }
        }
    }

    /// A component that fails the check is not left in place of one that passed.
    async fn build(&self, project: &Project, folder: &Path, dirs: &Dirs) -> Result<(), Problem> {
        let (path, component) = (project.component_path()?, project.build()?);
        let previous = fs::read(&path).ok();
        place(&path, Some(&component))?;
        let package = match check(folder, dirs).await {
            Ok(package) => package,
            Err(problem) => return place(&path, previous.as_deref()).and(Err(problem)),
        };
        let shown = path
            .strip_prefix(&dirs.workspace)
            .unwrap_or(&path)
            .to_string_lossy();
        report::note(format_args!(
            "Built {} ({} KiB)",
            one_line(&shown),
            component.len() / 1024
        ));
        if self.json {
            report::json(&package);
        } else {
            describe::inspection(&package).iter().for_each(report::note);
        }
        Ok(())
    }
}

/// By rename, since an agent may be loading it, and with the usual mode, since it will be published.
fn place(path: &Path, component: Option<&[u8]>) -> Result<(), Problem> {
    let draft = path.with_extension("draft");
    let placed = match component {
        Some(bytes) => fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| fs::write(&draft, bytes))
            .and_then(|()| fs::rename(&draft, path)),
        None => fs::remove_file(path),
    };
    Ok(placed.map_err(FileError::writing(path))?)
}

/// The same check as at install, which then finds the code compiled. The agent's own commands
/// cannot reach the agent directory, so they check under an empty one.
async fn check(folder: &Path, dirs: &Dirs) -> Result<Inspection, Problem> {
    let empty = DraftFolder::temporary()?;
    let is_open =
        create_private_folder(&dirs.cache()).is_ok() && tempfile::tempfile_in(dirs.cache()).is_ok();
    let dirs = &Dirs::new(
        &dirs.home,
        if is_open { &dirs.agent } else { empty.path() },
        &dirs.workspace,
    );
    let installer = Installer {
        dirs,
        checker: &checker(dirs),
        frontend: &Unattended,
        options: InstallOptions::default(),
    };
    installer.inspect(&folder.to_string_lossy()).await
}
