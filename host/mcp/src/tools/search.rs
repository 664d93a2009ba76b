//! `tool_search`: finds deferred tools by their words, and has them declared from the next request on.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{CallContext, Tool, ToolResult};
use pinfold_ai::ToolSpec;
use pinfold_base::with_hint;
use serde_json::{Value, json};

use super::content::clipped;
use super::{Candidate, Reach, Selection};
use crate::connection::aborted;
use crate::{Server, Servers};

pub const NAME: &str = "tool_search";
const DEFAULT_LIMIT: u64 = 8;
const LONGEST_SUMMARY: usize = 200;
/// What a word counts for in a tool's name, in its description, and in its schema or its server's summary.
const WEIGHTS: [f64; 3] = [4.0, 2.0, 1.0];

pub(super) struct Search {
    servers: Servers,
    selection: Selection,
}

/// In lower case, with `camelCase` taken apart and a plural's `s` dropped.
fn words(text: &str) -> HashSet<String> {
    let mut spaced = String::new();
    for (letter, before) in text.chars().zip([' '].into_iter().chain(text.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|sign: char| !sign.is_alphanumeric());
    let stems = words.map(|word| word.strip_suffix('s').unwrap_or(word));
    stems
        .filter(|stem| !stem.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The matches, best first. A word that few tools have counts for more.
fn ranked(candidates: &[Candidate], query: &str) -> Vec<Arc<ToolSpec>> {
    let fields = |candidate: &Candidate| {
        let spec = candidate.tool.spec();
        let parameters = spec.parameters["properties"]
            .as_object()
            .into_iter()
            .flatten();
        let rest = parameters.map(|(name, schema)| {
            format!(
                " {name} {}",
                schema["description"].as_str().unwrap_or_default()
            )
        });
        let rest = candidate.context.clone() + &rest.collect::<String>();
        [&spec.name, &spec.description, &rest].map(|text| words(text))
    };
    let fields: Vec<_> = candidates.iter().map(fields).collect();
    let is_exact = |one: &Candidate| query.split([' ', ',']).any(|it| it == one.tool.spec().name);
    let mut scores: Vec<_> = (candidates.iter())
        .map(|one| if is_exact(one) { f64::INFINITY } else { 0.0 })
        .collect();
    for word in std::collections::BTreeSet::from_iter(words(query)) {
        let weight = |tool: &[HashSet<String>; 3]| tool.iter().position(|it| it.contains(&word));
        let holders = fields.iter().filter_map(weight).count().max(1);
        let rarity = (1.0 + candidates.len() as f64 / holders as f64).ln();
        for (score, tool) in scores.iter_mut().zip(&fields) {
            *score += weight(tool).map_or(0.0, |field| WEIGHTS[field] * rarity);
        }
    }
    let mut found: Vec<_> = scores
        .into_iter()
        .zip(candidates)
        .filter(|it| it.0 > 0.0)
        .collect();
    found.sort_by(|first, second| second.0.total_cmp(&first.0));
    found.into_iter().map(|(_, one)| one.tool.spec()).collect()
}

fn is_worth_listing(server: &Server) -> bool {
    server.is_searchable() && !server.is_silent()
}

impl Search {
    pub fn tool(servers: &Servers, selection: &Selection) -> Arc<dyn Tool> {
        Arc::new(Self {
            servers: servers.clone(),
            selection: selection.clone(),
        })
    }
}

#[async_trait]
impl Tool for Search {
    fn spec(&self) -> Arc<ToolSpec> {
        let parameters = json!({
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "Words for what the tool should do, or its name"},
                "limit": {"type": "integer", "minimum": 1, "description": format!("How many to load at most; {DEFAULT_LIMIT} by default")},
            },
            "required": ["query"],
        });
        let description = "Find tools of MCP servers that you have not been given yet. Those that match can be called from your next reply on.";
        Arc::new(ToolSpec::new(NAME, description, parameters))
    }

    async fn execute(&self, arguments: Value, context: CallContext) -> ToolResult {
        // Or one server that hangs would hold up every search for the others' tools.
        let mut silent = self.servers.enabled();
        silent.retain(|it| it.is_searchable() && it.is_silent() && !it.offered().is_listed());
        let listing = self.servers.list_new(is_worth_listing);
        let Some(failures) = context.cancel.run_until_cancelled(listing).await else {
            return ToolResult::error(aborted().message);
        };
        let mut candidates = self.servers.candidates(|_| true);
        candidates.retain(|one| {
            (self.selection.reach)(&one.tool.spec().name) != Reach::None
                && !self.selection.declares(one)
        });
        let mut found = ranked(&candidates, arguments["query"].as_str().unwrap_or_default());
        found.truncate(arguments["limit"].as_u64().unwrap_or(DEFAULT_LIMIT) as usize);
        let names: Vec<_> = found.iter().map(|spec| spec.name.clone()).collect();
        self.selection
            .loaded
            .change(|loaded| loaded.extend(names.clone()));
        let mut lines = vec![match found.len() {
            0 => format!(
                "None of the {} tools that are not loaded matches.",
                candidates.len()
            ),
            _ => "These tools can now be called:".to_owned(),
        }];
        lines.extend(found.iter().map(|spec| {
            let summary = spec.description.lines().next().unwrap_or_default();
            format!("- {}: {}", spec.name, clipped(summary, LONGEST_SUMMARY))
        }));
        lines.extend(failures.into_iter().map(|(_, problem)| with_hint(problem)));
        for server in silent {
            let name = &server.config.name;
            lines.push(format!("`mcp:{name}` is left out, since it timed out. `/mcp reconnect {name}` tries it again."));
        }
        ToolResult::text(lines.join("\n")).with_details(json!({"loaded": names}))
    }
}
