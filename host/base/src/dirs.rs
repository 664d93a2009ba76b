//! The three folders that everything else is found from.

use std::path::{Path, PathBuf};

use crate::Problem;
use crate::files::real_path;

/// Where the user, the agent's files and the project are. All three are real paths, with no link
/// in them, because the policy compares them with real paths.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dirs {
    /// The user's home folder.
    pub home: PathBuf,
    /// The agent directory, `~/.pinfold` by default. It may not exist yet.
    pub agent: PathBuf,
    /// The folder that the agent works in.
    pub workspace: PathBuf,
}

impl Dirs {
    /// Resolves the three folders, which are absolute.
    pub fn new(home: &Path, agent: &Path, workspace: &Path) -> Self {
        Self {
            home: real_path(home),
            agent: real_path(agent),
            workspace: real_path(workspace),
        }
    }

    /// The folders of this process: `agent`, else `PINFOLD_DIR`, else `~/.pinfold`.
    pub fn from_environment(agent: Option<&Path>) -> Result<Self, Problem> {
        let home = std::env::home_dir()
            .filter(|home| home.is_absolute())
            .ok_or_else(|| {
                Problem::new(
                    "cannot find your home folder",
                    "set HOME to an absolute path",
                )
            })?;
        let workspace = std::env::current_dir().map_err(|error| {
            Problem::new(
                format!("cannot use the current folder: {error}"),
                "change to a folder that exists",
            )
        })?;
        let mut dirs = Self::new(&home, &home.join(".pinfold"), &workspace);
        let variable = std::env::var_os("PINFOLD_DIR").filter(|value| !value.is_empty());
        if let Some(chosen) = agent.or(variable.as_deref().map(Path::new)) {
            dirs.agent = real_path(&dirs.expand(chosen));
        }
        Ok(dirs)
    }

    /// Makes a path that the user typed absolute: `~` is home, and the rest starts at the workspace.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => self.workspace.join(path),
        }
    }

    /// The project's own `.pinfold` folder.
    pub fn project(&self) -> PathBuf {
        self.workspace.join(".pinfold")
    }

    /// Pi's agent directory, which we read and never write.
    pub fn pi_agent(&self) -> PathBuf {
        self.home.join(".pi/agent")
    }

    /// Compiled code and other derived files. No grant opens it.
    pub fn cache(&self) -> PathBuf {
        self.agent.join("cache")
    }

    /// Installed packages, which the agent may read.
    pub fn store(&self) -> PathBuf {
        self.agent.join("store")
    }
}
