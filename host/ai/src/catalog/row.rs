//! One model's facts, and the [`Model`] that they make.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::vendors::BEDROCK_PROVIDER;
use crate::api::{ANTHROPIC, BEDROCK, GEMINI, PI, VERTEX, claude};
use crate::{Modality, Model, Prices, ThinkingLevel};

/// A line of the catalogue. Lines are found by their first two fields.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Row {
    pub provider: String,
    pub id: String,
    pub name: String,
    /// The protocol, where it is not the provider's usual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<String>,
    pub context: u64,
    pub output: u64,
    pub cost: Prices,
    #[serde(skip_serializing_if = "Not::not")]
    pub images: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub thinks: bool,
    /// The words that it takes for how hard to think.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub efforts: Vec<String>,
    /// Thinking can be switched off.
    #[serde(skip_serializing_if = "Not::not")]
    pub toggle: bool,
    /// It takes a number of tokens to think in.
    #[serde(skip_serializing_if = "Not::not")]
    pub budget: bool,
}

impl Row {
    /// Cautious limits for a model that is not listed, from its family. Its price is unknown.
    pub fn guess(provider: &str, id: &str) -> Option<Self> {
        const USUAL: u64 = Model::DEFAULT_MAX_TOKENS;
        let name = id.rsplit('/').next().unwrap_or(id);
        let is_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let claude = claude::version(id);
        let (context, output, thinks) = match claude {
            Some(version) if version >= (5, 0) => (200_000, 64_000, true),
            Some(version) if version >= (3, 7) => (200_000, 32_000, true),
            Some(_) => (200_000, 4_096, false),
            None if is_any(&["gpt-3", "gpt-4", "gemini-1", "gemini-2.0"]) => {
                (128_000, USUAL, false)
            }
            None if is_any(&["gemini-"]) => (1_048_576, USUAL, true),
            None if is_any(&["gpt-", "o1", "o3", "o4"]) && !is_any(&["gpt-oss"]) => {
                (200_000, USUAL, true)
            }
            // Bedrock must be sent a cap, and many of its models allow little.
            None if provider == BEDROCK_PROVIDER => (128_000, 4_096, false),
            None => return None,
        };
        let efforts = ["low", "medium", "high"].map(String::from);
        Some(Self {
            name: id.into(),
            context,
            output,
            images: provider != BEDROCK_PROVIDER || claude.is_some(),
            thinks,
            efforts: if thinks { efforts.into() } else { Vec::new() },
            ..Self::default()
        })
    }

    /// Fills in `model`, whose id and protocol are set.
    pub fn describe(&self, model: &mut Model) {
        model.name.clone_from(&self.name);
        (model.context_window, model.max_tokens) = (self.context, self.output);
        (model.cost, model.reasoning) = (self.cost.clone(), self.thinks);
        model.input.extend(self.images.then_some(Modality::Image));
        if self.thinks {
            self.map_levels(model);
        }
    }

    fn map_levels(&self, model: &mut Model) {
        let is_native = [ANTHROPIC, BEDROCK].contains(&model.api.as_str());
        let claude = claude::version(&model.id);
        let mut efforts: Vec<_> = self.efforts.iter().map(String::as_str).collect();
        // These take a budget, which every level up to `high` has.
        if claude.is_some_and(|version| version < (4, 6)) {
            efforts.clear();
        }
        let is_gemini = [GEMINI, VERTEX].contains(&model.api.as_str());
        if is_gemini && efforts.is_empty() && self.toggle && !self.budget {
            efforts = vec!["minimal", "high"];
        }
        // In OpenAI's own formats, only the effort `none` stops thinking.
        let has_switch = match model.compat.get("thinkingFormat") {
            Some(format) => format != "openai",
            None => is_native || model.api == PI || is_gemini && self.budget,
        };
        // The data leaves out the switch of these.
        let is_opus_5 = claude == Some((5, 0)) && model.id.contains("opus");
        let is_early_claude = is_opus_5 || claude.is_some_and(|version| version < (5, 0));
        let can_stop = self.toggle && has_switch || is_early_claude;
        for level in ThinkingLevel::ALL {
            let is_usual = level <= ThinkingLevel::High;
            let is_offered = efforts.contains(&level.as_str()) || efforts.is_empty() && is_usual;
            let word = match level {
                ThinkingLevel::Off if efforts.contains(&"none") && !is_native => Some("none"),
                ThinkingLevel::Off if can_stop || efforts.contains(&"none") => continue,
                ThinkingLevel::Off => None,
                _ if is_offered == is_usual => continue,
                _ => is_offered.then(|| level.as_str()),
            };
            model
                .thinking_level_map
                .insert(level, word.map(str::to_owned));
        }
    }
}
