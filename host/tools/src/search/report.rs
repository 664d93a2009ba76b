//! The lines that a search found, and notes on what it left out.

use pinfold_agent::ToolResult;
use serde_json::{Map, Value, json};

use crate::MAX_BYTES;
use crate::truncate::Truncation;

#[derive(Default)]
pub(super) struct Report {
    text: String,
    notes: Vec<String>,
    details: Map<String, Value>,
}

impl Report {
    pub(super) fn push(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    /// Whether more lines would only be cut off again.
    pub(super) fn is_full(&self) -> bool {
        self.text.len() > MAX_BYTES
    }

    pub(super) fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Adds a field to the result's details.
    pub(super) fn detail(&mut self, name: &str, value: impl Into<Value>) {
        self.details.insert(name.into(), value.into());
    }

    /// Records that there were more than `limit` results, under Pi's name for that.
    pub(super) fn reached(&mut self, name: &str, limit: usize) {
        self.note(format!(
            "There are more than these {limit}; raise limit or narrow the search."
        ));
        self.detail(name, limit);
    }

    pub(super) fn finish(mut self, if_empty: &str) -> ToolResult {
        let cut = Truncation::head(self.text.trim_end_matches('\n'), usize::MAX, MAX_BYTES);
        if cut.truncated {
            self.note(format!(
                "Cut at {} KB; narrow the search.",
                MAX_BYTES / 1024
            ));
            self.detail("truncation", json!(cut));
        }
        let mut text = if cut.content.is_empty() {
            if_empty.to_owned()
        } else {
            cut.content
        };
        if !self.notes.is_empty() {
            text += &format!("\n\n[{}]", self.notes.join(" "));
        }
        ToolResult {
            details: (!self.details.is_empty()).then_some(self.details.into()),
            ..ToolResult::text(text)
        }
    }
}
