//! Counts over a whole session, on every branch.

use std::collections::BTreeMap;
use std::sync::Arc;

use pinfold_ai::Usage;
use serde::Deserialize;

use super::{Entry, Kind};

/// What a session holds and has cost.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub user_messages: usize,
    pub assistant_messages: usize,
    pub tool_calls: usize,
    pub tool_results: usize,
    pub messages: usize,
    /// Replies, summaries, and the work of tools and packages.
    pub usage: Usage,
    /// The part of `usage` that each package spent.
    pub packages: BTreeMap<String, Usage>,
    /// How many entries are counted above.
    counted: usize,
}

/// The few fields that counting needs, so that it copies no text.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tally {
    usage: Option<Usage>,
    package: Option<String>,
    message: Option<Box<Tally>>,
    content: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    r#type: String,
}

impl Totals {
    /// Counts the entries added since the last call.
    pub(super) fn catch_up(&mut self, entries: &[Arc<Entry>]) {
        for entry in &entries[self.counted..] {
            self.messages += usize::from(entry.kind.is_message());
            match entry.kind {
                Kind::Assistant => self.assistant_messages += 1,
                Kind::ToolResult => self.tool_results += 1,
                Kind::Usage | Kind::Compaction | Kind::BranchSummary => {}
                kind => {
                    self.user_messages += usize::from(kind == Kind::User);
                    continue;
                }
            }
            let mut tally: Tally = entry.read().unwrap_or_default();
            if let Some(message) = tally.message.take() {
                tally = *message;
            }
            self.tool_calls += tally
                .content
                .iter()
                .filter(|block| block.r#type == "toolCall")
                .count();
            let Some(usage) = tally.usage else { continue };
            self.usage += &usage;
            if let Some(package) = tally.package {
                *self.packages.entry(package).or_default() += &usage;
            }
        }
        self.counted = entries.len();
    }
}
