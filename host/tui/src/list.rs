//! A list to choose from, narrowed by fuzzy matching. Pickers and completion share it.

pub use pinfold_session::commands::Item;
pub use pinfold_session::commands::completion::rank;
use ratatui::style::Style;

use crate::keys::Action;
use crate::look::Look;
use crate::text::{self, Row, gap, label, span};
use crate::theme::Role;

/// Items, those of them that match, and the one selected.
#[derive(Default)]
pub struct List {
    items: Vec<Item>,
    matches: Vec<usize>,
    position: usize,
    page: usize,
}

impl List {
    /// All of `items`, with the one at `selected` selected.
    pub fn new(items: Vec<Item>, selected: usize) -> Self {
        let position = selected.min(items.len().saturating_sub(1));
        Self {
            matches: (0..items.len()).collect(),
            items,
            position,
            page: 1,
        }
    }

    /// Keeps the items whose label matches `query`, and selects the best.
    pub fn filter(&mut self, query: &str) {
        self.matches = rank(query, self.items.iter().map(|item| item.label.as_str()));
        self.position = 0;
    }

    /// The selected item and its index among all.
    pub fn selected(&self) -> Option<(usize, &Item)> {
        self.matches
            .get(self.position)
            .map(|index| (*index, &self.items[*index]))
    }

    /// Moves the selection, if `action` is one that does.
    pub fn step(&mut self, action: Action) {
        let count = self.matches.len().max(1);
        self.position = match action {
            Action::ListUp => (self.position + count - 1) % count,
            Action::ListDown => (self.position + 1) % count,
            Action::ListPageUp => self.position.saturating_sub(self.page),
            Action::ListPageDown => (self.position + self.page).min(count - 1),
            _ => self.position,
        };
    }

    /// At most `height` rows around the selection.
    pub fn rows(&mut self, width: usize, height: usize, look: &Look) -> Vec<Row> {
        let (count, dim) = (self.matches.len(), look.fg(Role::Dim));
        if count == 0 {
            return vec![vec![span("  Nothing matches", dim)]];
        }
        self.page = if count > height {
            height.saturating_sub(1).max(1)
        } else {
            count
        };
        let first = self
            .position
            .saturating_sub(self.page / 2)
            .min(count - self.page);
        let shown = self.matches[first..][..self.page]
            .iter()
            .map(|index| &self.items[*index]);
        let described = shown.clone().filter(|item| !item.detail.is_empty());
        let column = described
            .map(|item| text::width(&item.label))
            .max()
            .unwrap_or(0);
        let column = column.min(width * 3 / 5);
        let draw = |(position, item): (usize, &Item)| {
            let (marker, style, base) = match position == self.position {
                true => (
                    "→ ",
                    look.fg(Role::Accent).bold(),
                    look.theme.bg(Role::SelectedBg),
                ),
                false => ("  ", look.fg(Role::Text), Style::new()),
            };
            let mut row = vec![label(&item.label, style)];
            if !item.detail.is_empty() {
                row = text::fill(text::clip(row, column), column, Style::new());
                row.extend([gap(2), label(&item.detail, look.fg(Role::Muted))]);
            }
            text::fill(
                text::clip(text::prefixed(span(marker, style), row), width),
                width,
                base,
            )
        };
        let mut rows: Vec<_> = (first..).zip(shown).map(draw).collect();
        if count > self.page {
            rows.push(vec![span(format!("  {}/{count}", self.position + 1), dim)]);
        }
        rows
    }
}
