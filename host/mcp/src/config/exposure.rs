//! How a server's tools reach the model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Entry, field};

/// How a tool reaches the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exposure {
    /// It is declared in every request.
    Direct,
    /// It is declared once `tool_search` has found it.
    #[default]
    #[serde(alias = "codemode", alias = "codemode-deferred")]
    Deferred,
    /// It cannot be called.
    Hidden,
}

impl std::fmt::Display for Exposure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Direct => "direct",
            Self::Deferred => "deferred",
            Self::Hidden => "hidden",
        })
    }
}

/// The exposure of a server, and of those of its tools that differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Exposures {
    pub server: Exposure,
    tools: Vec<(String, Exposure)>,
}

impl Exposures {
    /// What the entry leaves out stays as it is in `self`.
    pub fn changed_by(&self, entry: &Entry) -> Result<Self, String> {
        let tools = field::<Entry>(entry, "toolExposure")?.map(|tools| {
            let one = |name: &String| Ok((name.clone(), field(&tools, name)?.unwrap_or_default()));
            tools.keys().map(one).collect::<Result<_, String>>()
        });
        Ok(Self {
            server: field(entry, "exposure")?.unwrap_or(self.server),
            tools: tools.transpose()?.unwrap_or_else(|| self.tools.clone()),
        })
    }

    pub fn of(&self, tool: &str) -> Exposure {
        let exact = self.tools.iter().find(|(name, _)| name == tool);
        let found = exact.or_else(|| self.tools.iter().find(|(name, _)| fits(name, tool)));
        found.map_or(self.server, |(_, exposure)| *exposure)
    }

    pub fn include(&self, wanted: Exposure) -> bool {
        self.server == wanted || self.tools.iter().any(|(_, one)| *one == wanted)
    }
}

/// Whether a name fits a pattern in which `*` stands for any characters.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    inside.is_some_and(|inside| {
        (middle.split('*'))
            .try_fold(0, |at, part| Some(at + after(&inside[at..], part)?))
            .is_some()
    })
}

/// The exposures of an entry that are Pi's `codemode`.
pub(super) fn codemodes(entry: &mut Entry) -> impl Iterator<Item = &mut Value> {
    let exposures = (entry.iter_mut()).flat_map(|(key, value)| match (key.as_str(), value) {
        ("exposure", value) => vec![value],
        ("toolExposure", Value::Object(tools)) => tools.values_mut().collect(),
        _ => Vec::new(),
    });
    exposures.filter(|value| value.as_str().is_some_and(|it| it.starts_with("codemode")))
}
