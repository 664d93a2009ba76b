//! A package's source folder, and building it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pinfold_base::{FileError, Problem, json};
use serde_json::Value;

use crate::language::ENTRY_POINTS;
use crate::{Language, sdk, toolchain};

/// A folder that holds a package's sources.
#[derive(Debug, Clone)]
pub struct Project {
    pub(crate) folder: PathBuf,
    pub(crate) entry_point: &'static str,
    language: Language,
}

impl Project {
    /// Recognises the package in a folder, given by its absolute path.
    pub fn open(folder: &Path) -> Result<Self, Problem> {
        let found = ENTRY_POINTS
            .into_iter()
            .find(|(file, _)| folder.join(file).is_file());
        let (entry_point, language) = found
            .filter(|_| folder.join("package.json").is_file())
            .ok_or_else(|| {
                let files = ENTRY_POINTS.map(|(file, _)| file).join(", ");
                Problem::new(
                    format!("{} needs package.json and one of {files}", folder.display()),
                    "start a package with `pinfold new <name> --lang rust|ts|python|go|c`",
                )
            })?;
        Ok(Self {
            folder: folder.to_owned(),
            entry_point,
            language,
        })
    }

    /// Where its component belongs: `extensions/<name>.wasm`.
    pub fn component_path(&self) -> Result<PathBuf, Problem> {
        let manifest: Value = json::read(&self.folder.join("package.json"))?.unwrap_or_default();
        let name = manifest["name"]
            .as_str()
            .and_then(|name| name.rsplit('/').next())
            .unwrap_or("main");
        Ok(self.folder.join("extensions").join(format!("{name}.wasm")))
    }

    /// Runs its language's tools, whose messages go to standard error, and gives the component.
    pub fn build(&self) -> Result<Vec<u8>, Problem> {
        sdk::unpack(&self.folder, self.language)?;
        let built = match self.language {
            Language::Rust => toolchain::rust::build(self),
            Language::TypeScript => toolchain::javascript::build(self),
            Language::Python => toolchain::python::build(self),
            Language::C => toolchain::c::build(self),
            Language::Go => toolchain::go::build(self),
            Language::Wit => unreachable!("it has no entry point"),
        }?;
        Ok(fs::read(&built).map_err(FileError::reading(&built))?)
    }

    /// Its source files and when each was changed. A watcher builds again when this differs.
    pub fn sources(&self) -> Vec<(PathBuf, Option<SystemTime>)> {
        let mut pending = ["src", "package.json", "Cargo.toml", "go.mod"]
            .map(|name| self.folder.join(name))
            .to_vec();
        let mut sources = Vec::new();
        while let Some(path) = pending.pop() {
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_dir() => {
                    let entries = fs::read_dir(path).into_iter().flatten().flatten();
                    pending.extend(
                        entries
                            .filter(|entry| entry.file_name() != "__pycache__")
                            .map(|entry| entry.path()),
                    );
                }
                Ok(found) => sources.push((path, found.modified().ok())),
                Err(_) => {}
            }
        }
        sources.sort();
        sources
    }

    /// A path inside its copy of the SDK.
    pub(crate) fn sdk(&self, path: &str) -> PathBuf {
        self.folder.join(sdk::FOLDER).join(path)
    }
}
