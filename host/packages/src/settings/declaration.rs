//! One entry of the `packages` setting.

use pinfold_base::{Dirs, Problem};
use serde::Deserialize;
use serde_json::Value;

use crate::Scope;
use crate::discover::Kind;
use crate::source::Source;

/// A source, and the filters that narrow what loads from it.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub(crate) struct Declaration {
    pub source: String,
    #[serde(skip)]
    pub scope: Scope,
    /// With `false`, only what a filter names loads, or is added to the user's entry.
    pub autoload: Option<bool>,
    extensions: Option<Vec<String>>,
    skills: Option<Vec<String>>,
    prompts: Option<Vec<String>>,
    themes: Option<Vec<String>>,
}

impl Declaration {
    pub fn new(source: &str, scope: Scope) -> Self {
        Self {
            source: source.trim().to_owned(),
            scope,
            ..Self::default()
        }
    }

    pub fn parse(entry: &Value, scope: Scope) -> Result<Self, Problem> {
        if let Some(source) = entry.as_str() {
            return Ok(Self::new(source, scope));
        }
        let declaration = Self::deserialize(entry).map_err(|error| {
            Problem::new(
                format!("an entry of `packages` is not valid: {error}"),
                r#"write a source, or an object like {"source": "npm:kit", "skills": []}"#,
            )
        })?;
        Ok(Self {
            source: declaration.source.trim().to_owned(),
            scope,
            ..declaration
        })
    }

    /// The identity of its source, whatever the version or the registry.
    pub fn key(&self, dirs: &Dirs) -> Option<String> {
        Some(self.source.parse::<Source>().ok()?.key(dirs, self.scope))
    }

    /// The same entry with only what it turns on, and with no word on the package's code.
    pub fn only_adding(&self) -> Self {
        let adding = |filter: &Option<Vec<String>>| {
            let mut patterns = filter.clone()?;
            patterns.retain(|pattern| !pattern.trim_start().starts_with(['!', '-']));
            Some(patterns)
        };
        Self {
            source: self.source.clone(),
            extensions: None,
            skills: adding(&self.skills),
            prompts: adding(&self.prompts),
            themes: adding(&self.themes),
            ..*self
        }
    }

    pub fn has_filters(&self) -> bool {
        Kind::ALL
            .into_iter()
            .any(|kind| self.filter(kind).is_some())
    }

    pub fn filter(&self, kind: Kind) -> Option<&[String]> {
        match kind {
            Kind::Extensions => self.extensions.as_deref(),
            Kind::Skills => self.skills.as_deref(),
            Kind::Prompts => self.prompts.as_deref(),
            Kind::Themes => self.themes.as_deref(),
        }
    }
}
