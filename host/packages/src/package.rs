//! A package as the extension host sees it.

use std::path::{Path, PathBuf};

use pinfold_base::Problem;
use pinfold_policy::{Capability, Principal};
use serde::{Deserialize, Serialize};

use crate::discover::Contents;
use crate::source::is_npm_name;
use crate::store::Lease;
use crate::{Digest, Origin, builtin_names};

/// A WebAssembly component in a package.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Component {
    /// Its real path.
    pub path: PathBuf,
    /// Of its bytes when the package was loaded.
    pub digest: Digest,
}

/// What a manifest says of a component that is a program.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// Its tool's name.
    pub name: Option<String>,
    /// What the model is told of it.
    pub description: Option<String>,
}

/// A package whose code may run. A loose extension is a package of its own.
#[derive(Debug, Clone)]
pub struct Package {
    /// Its source without a version, which keys its grants and state.
    pub id: String,
    /// Unique among the loaded packages, and safe as a relative path: `kit` or `@acme/kit`.
    pub name: String,
    /// From its manifest.
    pub version: Option<String>,
    /// The real path of its own files: a folder, or the file of a single-file extension.
    pub root: PathBuf,
    /// The components that the user's filters leave on.
    pub components: Vec<Component>,
    /// The TypeScript and JavaScript entry points that the user's filters leave on.
    pub scripts: Vec<PathBuf>,
    /// Changes with its components and with every source file outside `node_modules`.
    pub digest: Digest,
    /// What its manifest asks for, or `None` if it does not say. This is not what was granted.
    pub capabilities: Option<Vec<Capability>>,
    /// Who declared it, and how.
    pub origin: Origin,
    /// By real path.
    programs: Vec<(PathBuf, Program)>,
    /// Keeps its files in the store through an update or a removal.
    pub(crate) _lease: Option<Lease>,
}

impl Package {
    /// `given_name` is the name that its source fixes; `place` suggests one if nothing else does.
    pub(crate) fn new(
        id: String,
        given_name: Option<&str>,
        place: &str,
        contents: &Contents,
        origin: Origin,
    ) -> Result<Self, Problem> {
        let name = match given_name.or(contents.name.as_deref()) {
            Some(name) => checked_name(name.trim(), &id)?,
            None => derived_name(place, contents.root.is_file()),
        };
        Ok(Self {
            id,
            name,
            version: contents.version.clone(),
            root: contents.root.clone(),
            components: contents.components.clone(),
            scripts: contents.found.extensions.clone(),
            digest: contents.code,
            capabilities: contents.capabilities.clone(),
            origin,
            programs: contents.programs.clone(),
            _lease: None,
        })
    }

    /// What its manifest says of a component, should that be a program.
    pub fn program(&self, component: &Component) -> Program {
        let found = (self.programs.iter()).find(|(path, _)| *path == component.path);
        found
            .map(|(_, program)| program.clone())
            .unwrap_or_default()
    }

    /// Who it is to the policy.
    pub fn principal(&self) -> Principal {
        Principal::package(&self.id, &self.name, &self.root)
    }

    /// Whether it has a component or a script that the user's filters leave on.
    pub fn has_code(&self) -> bool {
        !self.components.is_empty() || !self.scripts.is_empty()
    }

    /// Whether it is used in place, so that its code can change without an install.
    pub fn is_local(&self) -> bool {
        self.id.starts_with("path:")
    }
}

fn is_reserved(name: &str) -> bool {
    builtin_names()
        .chain([Principal::AGENT, "pinfold"])
        .any(|reserved| name.eq_ignore_ascii_case(reserved))
}

fn checked_name(name: &str, id: &str) -> Result<String, Problem> {
    let fault = if !is_npm_name(name) || name.starts_with('-') {
        "may hold only letters, digits, `-`, `_` and `.`, after an optional `@scope/`"
    } else if is_reserved(name) && !id.starts_with("builtin:") {
        "is reserved"
    } else {
        return Ok(name.to_owned());
    };
    Err(Problem::new(
        format!("the package name `{name}` {fault}"),
        "change `name` in its package.json",
    ))
}

pub(crate) fn derived_name(place: &str, is_file: bool) -> String {
    let place = Path::new(place);
    let stem = if is_file {
        place.file_stem()
    } else {
        place.file_name()
    };
    let is_foreign = |letter: char| !letter.is_ascii_alphanumeric() && !"._".contains(letter);
    let name: String = stem
        .unwrap_or_default()
        .to_string_lossy()
        .chars()
        .take(100)
        .collect();
    let name = name.replace(is_foreign, "-");
    if !is_npm_name(&name) || name.starts_with('-') || is_reserved(&name) {
        return format!("local-{name}");
    }
    name
}
