//! A list to choose from, narrowed by fuzzy matching. Pickers and completion share it.

pub use pinfold_session::commands::Item;
use ratatui::style::Style;

use crate::keys::Action;
use crate::look::Look;
use crate::text::{self, Row, gap, label, span};
use crate::theme::Role;

/// How well `text` matches `query`, which is in lower case; lower is better. Each word of the
/// query must occur in order, though not necessarily in one piece.
pub fn score(query: &str, text: &str) -> Option<usize> {
    if query.is_empty() {
        return Some(0);
    }
    let text = text.to_lowercase();
    let name = text
        .trim_end_matches('/')
        .rfind('/')
        .map_or(0, |slash| slash + 1);
    let word_score = |word: &str| {
        if text.starts_with(word) || text[name..].starts_with(word) {
            return Some(text.len());
        }
        if text.contains(word) {
            return Some(1_000 + text.len());
        }
        let mut rest = text.char_indices();
        let mut places = word
            .chars()
            .map(|wanted| rest.find(|(_, found)| *found == wanted));
        let first = places.next()??.0;
        let last = places.try_fold(first, |_, place| Some(place?.0))?;
        Some(10_000 + 10 * (last - first) + text.len())
    };
    query.split_whitespace().map(word_score).sum()
}

/// The indices of the `texts` that match `query`, best first.
pub fn rank<'a>(query: &str, texts: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let query = query.to_lowercase();
    let scored = texts
        .enumerate()
        .filter_map(|(index, text)| Some((score(&query, text)?, index)));
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    scored.into_iter().map(|(_, index)| index).collect()
}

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

#[cfg(test)]
mod tests {
    #[test]
    fn prefers_a_prefix_then_a_piece_then_scattered_letters() {
        let texts = ["my/a/init", "src/domain.rs", "src/Main.rs", "nothing"];
        assert_eq!(super::rank("main", texts.into_iter()), [2, 1, 0]);
    }
}
