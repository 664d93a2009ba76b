//! Where a resource was found, and on whose word.

use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use serde::Serialize;
use serde_json::{Value, json};

/// Who named a resource, from the one whose word counts most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// A flag, for this run.
    #[serde(rename = "temporary")]
    Run,
    /// The project.
    Project,
    /// The user.
    #[default]
    User,
}

impl Scope {
    /// The folder that its settings are in, and that their relative paths start from.
    pub(crate) fn folder(self, dirs: &Dirs) -> PathBuf {
        match self {
            Self::Run => dirs.workspace.clone(),
            Self::Project => dirs.project(),
            Self::User => dirs.agent.clone(),
        }
    }

    /// Makes a path that this scope named absolute.
    pub(crate) fn resolve(self, dirs: &Dirs, path: impl AsRef<Path>) -> PathBuf {
        let (mut path, mut folder) = (path.as_ref(), self.folder(dirs));
        if path.starts_with("~") {
            return dirs.expand(path);
        }
        // The system cannot climb out of a folder that does not exist yet.
        while let Ok(rest) = path.strip_prefix("..") {
            folder.pop();
            path = rest;
        }
        folder.extend(path);
        folder
    }
}

/// Where a resource was found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Origin {
    /// Who named it.
    pub scope: Scope,
    /// Its package's source as declared; else `cli`, `local` (a setting) or `auto` (a usual folder).
    pub source: String,
    /// The name of the declared package that holds it.
    pub package: Option<String>,
}

impl Origin {
    /// Pi's `sourceInfo` for a resource at `path`.
    pub fn source_info(&self, path: &Path) -> Value {
        json!({
            "path": path.to_string_lossy(),
            "source": self.source,
            "scope": self.scope,
            "origin": if self.package.is_some() { "package" } else { "top-level" },
        })
    }
}
