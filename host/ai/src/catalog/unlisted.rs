//! What its id tells of a model that is not listed.

use super::{Catalog, Row};
use crate::api::{ANTHROPIC, CHAT, GEMINI, RESPONSES};

/// How each family's ids begin, its maker, and the protocol in which a gateway that has several serves it.
const FAMILIES: [(&str, &str, &str); 5] = [
    ("claude-", "anthropic", ANTHROPIC),
    ("deepseek-", "deepseek", CHAT),
    ("gemini-", "google", GEMINI),
    ("gpt-", "openai", RESPONSES),
    ("grok-", "xai", RESPONSES),
];

/// The protocol of the model's family, for a provider that speaks it.
pub(crate) fn likely_api(id: &str) -> Option<&'static str> {
    let is_older = ["gpt-3", "gpt-4", "gpt-oss"]
        .into_iter()
        .any(|start| id.starts_with(start));
    let mut families = FAMILIES.into_iter();
    let (_, _, api) = families.find(|family| !is_older && id.starts_with(family.0))?;
    Some(api)
}

/// `id` without its date, revision or variant.
fn unpinned(id: &str) -> &str {
    let ends = ["-202", "-v1", ":"].into_iter();
    let end = ends.filter_map(|mark| id.find(mark)).min();
    &id[..end.unwrap_or(id.len())]
}

impl Catalog {
    /// The row of the same model under another id: the provider's own if it has one, or else the maker's.
    pub fn related_row(&self, provider: &str, id: &str) -> Option<Row> {
        // It has neither the price nor the limits of the paid model.
        if id.ends_with(":free") {
            return None;
        }
        // No public data lists Radius's models, but it names them as OpenCode does.
        let provider = match provider {
            "radius" => "opencode",
            other => other,
        };
        let name = id.rsplit('/').next()?;
        let without_variant = id.rsplit_once(':').map_or(id, |(model, _)| model);
        [name, without_variant, unpinned(id)]
            .into_iter()
            .find_map(|other| self.row(provider, other))
            .or_else(|| self.makers_row(name))
    }

    fn makers_row(&self, name: &str) -> Option<Row> {
        let (start, maker) = FAMILIES
            .into_iter()
            .find_map(|(family, maker, _)| Some((name.find(family)?, maker)))?;
        let id = unpinned(&name[start..]);
        match maker {
            // Gateways write its versions with a dot.
            "anthropic" => self.row(maker, &id.replace('.', "-")),
            _ => self.row(maker, id),
        }
    }
}
