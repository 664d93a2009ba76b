//! Prompt templates: Markdown files that become `/` commands.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::discover::{Entry, Scan};
use crate::front_matter::{self, FrontMatter};
use crate::{Origin, arguments};

/// How much of the first line stands in for a missing description.
const SUMMARY_CHARACTERS: usize = 60;

/// A message with places for arguments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PromptTemplate {
    /// What follows `/`: its file's name without `.md`.
    pub name: String,
    /// For the list of commands.
    pub description: String,
    /// The arguments that it takes, such as `<file> [focus]`.
    pub argument_hint: Option<String>,
    /// Its text, without the front matter.
    pub content: String,
    /// The real path of its file.
    pub path: PathBuf,
    /// Where it was found.
    #[serde(skip)]
    pub origin: Origin,
}

impl PromptTemplate {
    pub(crate) fn read(scan: &mut Scan, file: &Entry) -> Option<Self> {
        let text = scan.read(file)?;
        let (yaml, body) = front_matter::split(&text);
        let matter = FrontMatter::read(scan, &file.path, yaml.unwrap_or_default())?;
        let content = body.trim().to_owned();
        Some(Self {
            name: file.path.file_stem()?.to_string_lossy().into_owned(),
            description: matter
                .text("description")
                .unwrap_or_else(|| summary(&content)),
            argument_hint: matter.text("argument-hint"),
            content,
            path: file.real.clone(),
            origin: Origin::default(),
        })
    }

    /// The message for `/name typed`.
    pub fn expand(&self, typed: &str) -> String {
        arguments::substitute(&self.content, &arguments::split(typed))
    }
}

fn summary(content: &str) -> String {
    let line = content.lines().next().unwrap_or_default().trim_end();
    match line.char_indices().nth(SUMMARY_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    }
}
