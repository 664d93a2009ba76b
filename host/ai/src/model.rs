//! What is known about a model.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Extra, Prices};

/// How hard a model should think.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum ThinkingLevel {
    #[default]
    Off,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl ThinkingLevel {
    /// Every level, lowest first.
    pub const ALL: [Self; 7] = [
        Self::Off,
        Self::Minimal,
        Self::Low,
        Self::Medium,
        Self::High,
        Self::XHigh,
        Self::Max,
    ];

    /// The level's name in flags and files.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Minimal => "minimal",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::XHigh => "xhigh",
            Self::Max => "max",
        }
    }
}

impl fmt::Display for ThinkingLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// A name that is no thinking level.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a thinking level; use off, minimal, low, medium, high, xhigh or max")]
pub struct UnknownThinkingLevel(String);

impl FromStr for ThinkingLevel {
    type Err = UnknownThinkingLevel;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|level| level.as_str() == name)
            .ok_or_else(|| UnknownThinkingLevel(name.into()))
    }
}

/// A kind of input that a model takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Modality {
    Text,
    Image,
}

/// A model at a provider. It holds no key and no header, so it may be shown to anyone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Model {
    pub id: String,
    pub name: String,
    /// The wire protocol, such as `openai-completions`.
    pub api: String,
    pub provider: String,
    pub base_url: String,
    pub reasoning: bool,
    /// The provider's word for each level; `None` hides the level.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub thinking_level_map: BTreeMap<ThinkingLevel, Option<String>>,
    pub input: Vec<Modality>,
    pub cost: Prices,
    pub context_window: u64,
    pub max_tokens: u64,
    /// Fields added to each request as they are.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub sampling_params: Extra,
    /// Switches for servers that depart from their protocol.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub compat: Extra,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            api: String::new(),
            provider: String::new(),
            base_url: String::new(),
            reasoning: false,
            thinking_level_map: BTreeMap::new(),
            input: vec![Modality::Text],
            cost: Prices::default(),
            context_window: 128_000,
            max_tokens: Self::DEFAULT_MAX_TOKENS,
            sampling_params: Extra::new(),
            compat: Extra::new(),
        }
    }
}

impl Model {
    pub(crate) const DEFAULT_MAX_TOKENS: u64 = 16_384;

    /// `provider/id`, as `--model` takes it.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.provider, self.id)
    }

    /// Whether the model can see images.
    pub fn takes_images(&self) -> bool {
        self.input.contains(&Modality::Image)
    }

    /// The levels that the model offers, lowest first. Those above `high` must be mapped.
    pub fn thinking_levels(&self) -> Vec<ThinkingLevel> {
        let offered = |level: &ThinkingLevel| match self.thinking_level_map.get(level) {
            _ if !self.reasoning => *level == ThinkingLevel::Off,
            Some(word) => word.is_some(),
            None => *level <= ThinkingLevel::High,
        };
        ThinkingLevel::ALL.into_iter().filter(offered).collect()
    }

    /// The lowest offered level that is at least `wanted`, or else the highest.
    pub fn clamp_thinking(&self, wanted: ThinkingLevel) -> ThinkingLevel {
        let levels = self.thinking_levels();
        levels
            .iter()
            .find(|level| **level >= wanted)
            .or(levels.last())
            .copied()
            .unwrap_or_default()
    }
}
