//! Finds extensions, skills, prompt templates and themes in packages and in loose folders.

mod cache;
mod code;
mod contents;
mod manifest;
mod patterns;
mod scan;
mod walk;

use std::path::PathBuf;

use pinfold_base::Diagnostic;
use serde::{Deserialize, Serialize};

pub(crate) use cache::Cache;
pub use code::SCRIPT_ENDINGS;
pub(crate) use code::dependencies_digest;
pub(crate) use contents::Contents;
pub(crate) use patterns::{Patterns, is_glob, is_override};
pub(crate) use scan::{Entry, Scan, read_bounded, read_without_links};
pub(crate) use walk::{children, find, index_file, is_extension};

use crate::{PromptTemplate, Skill, Theme};

/// The kinds of resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Extensions,
    Skills,
    Prompts,
    Themes,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Extensions, Self::Skills, Self::Prompts, Self::Themes];

    /// Its key in manifests and settings, and the name of its usual folder.
    pub fn key(self) -> &'static str {
        match self {
            Self::Extensions => "extensions",
            Self::Skills => "skills",
            Self::Prompts => "prompts",
            Self::Themes => "themes",
        }
    }
}

/// The resources found in one place.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Found {
    /// Real paths. In a loose folder each is a package of its own, and may be a folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<Skill>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<PromptTemplate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub themes: Vec<Theme>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
}

impl Found {
    /// Reads one file as a resource of this kind. What is wrong with it becomes a warning.
    pub fn add(&mut self, scan: &mut Scan, kind: Kind, file: Entry) {
        match kind {
            Kind::Extensions => self.extensions.push(file.real),
            Kind::Skills => self.skills.extend(Skill::read(scan, &file)),
            Kind::Prompts => self.prompts.extend(PromptTemplate::read(scan, &file)),
            Kind::Themes => self.themes.extend(Theme::read(scan, &file)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.extensions.len() + self.skills.len() + self.prompts.len() + self.themes.len() == 0
    }
}
