//! What a server offered when it last ran, and which of its tools the user has approved as they are.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use pinfold_base::text::printable;
use pinfold_base::{Dirs, FileError, json};
use pinfold_policy::Principal;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use similar::TextDiff;

const VERSION: u32 = 1;

pub(crate) fn path(dirs: &Dirs, principal: &Principal) -> PathBuf {
    let name = format!("mcp/{}.json", principal.storage_key());
    dirs.agent.join(name)
}

/// All that the model is told of a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Described {
    pub description: String,
    pub input_schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownTool {
    pub name: String,
    pub approved: Described,
    /// What the server now says instead. Until the user accepts it, the tool is held back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Described>,
    /// It is remembered, so that it cannot come back changed and pass for new.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
}

impl KnownTool {
    pub fn is_usable(&self) -> bool {
        !self.withdrawn && self.changed.is_none()
    }

    /// The lines that differ, safe to show.
    pub fn change(&self) -> Option<String> {
        let text = |tool: &Described| format!("{}\n{:#}\n", tool.description, tool.input_schema);
        let (before, after) = (text(&self.approved), text(self.changed.as_ref()?));
        let mut comparison = TextDiff::configure();
        let comparison = comparison.timeout(std::time::Duration::from_secs(1));
        let diff = comparison.diff_lines(&before, &after);
        let lines = diff.unified_diff().context_radius(2).to_string();
        let name = pinfold_base::text::one_line(&self.name);
        Some(format!("`{name}`:\n{}", printable(lines.trim_end())))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Prompt {
    pub name: String,
    pub description: String,
    pub arguments: Vec<PromptArgument>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PromptArgument {
    pub name: String,
    pub required: bool,
}

/// What a running server has just listed.
pub(crate) struct Listing {
    pub summary: String,
    pub has_resources: bool,
    pub prompts: Vec<Prompt>,
    pub tools: Vec<(String, Described)>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Offered {
    version: u32,
    /// The first line of its instructions, as it was when first seen.
    pub summary: String,
    pub has_resources: bool,
    pub has_changes: bool,
    pub prompts: Vec<Prompt>,
    /// Left as text, since a start seldom needs it.
    tools: Option<Box<RawValue>>,
    #[serde(skip)]
    parsed: OnceLock<Vec<KnownTool>>,
}

impl Offered {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let offered: Self = json::read(path)?.unwrap_or_default();
        json::check_version(path, offered.version, VERSION)?;
        Ok(offered)
    }

    pub fn is_listed(&self) -> bool {
        self.tools.is_some()
    }

    pub fn tools(&self) -> &[KnownTool] {
        self.parsed.get_or_init(|| {
            let text = self.tools.as_ref().map_or("", |tools| tools.get());
            serde_json::from_str(text).unwrap_or_default()
        })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.is_listed(), self.has_resources) == (other.is_listed(), other.has_resources)
            && self.prompts == other.prompts
            && self.tools() == other.tools()
    }

    fn with_tools(self, tools: Vec<KnownTool>) -> Self {
        Self {
            version: VERSION,
            has_changes: tools.iter().any(|tool| tool.changed.is_some()),
            tools: serde_json::value::to_raw_value(&tools).ok(),
            parsed: tools.into(),
            ..self
        }
    }

    /// A tool that is new is approved as it comes. At most `most_withdrawn` others are remembered.
    pub fn updated(&self, listing: Listing, most_withdrawn: usize) -> Self {
        let mut known: HashMap<_, _> = self.tools().iter().map(|it| (&it.name, it)).collect();
        let mut tools = Vec::new();
        for (name, now) in listing.tools {
            let approved = known.remove(&name).map_or(&now, |it| &it.approved).clone();
            tools.push(KnownTool {
                name,
                changed: (approved != now).then_some(now),
                approved,
                withdrawn: false,
            });
        }
        let gone = self
            .tools()
            .iter()
            .filter(|it| known.contains_key(&it.name));
        tools.extend(gone.take(most_withdrawn).map(|tool| KnownTool {
            changed: None,
            withdrawn: true,
            ..tool.clone()
        }));
        let lists = Self {
            summary: match self.is_listed() {
                true => self.summary.clone(),
                false => listing.summary,
            },
            has_resources: listing.has_resources,
            prompts: listing.prompts,
            ..Self::default()
        };
        lists.with_tools(tools)
    }

    /// With those changes approved that are still as the user was shown them.
    pub fn accepting(self, shown: &[KnownTool]) -> Self {
        let mut tools = self.tools().to_vec();
        for tool in tools.iter_mut().filter(|tool| shown.contains(tool)) {
            if let Some(changed) = tool.changed.take() {
                tool.approved = changed;
            }
        }
        self.with_tools(tools)
    }
}
