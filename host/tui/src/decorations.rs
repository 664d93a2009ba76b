//! What packages keep on the screen: statuses and widgets.

use std::collections::BTreeMap;

use pinfold_extensions::{Placement, Rendered, Widget};
use ratatui::style::Style;

use crate::look::Look;
use crate::text::{self, Row, ansi, gap, label};
use crate::theme::Role;

/// A package's name, and the key that it chose.
type Key = (String, String);

/// Every package's statuses and widgets.
#[derive(Default)]
pub struct Decorations {
    statuses: BTreeMap<Key, String>,
    widgets: BTreeMap<Key, Widget>,
    /// Whether the headers in the transcript are these.
    pub are_headers_shown: bool,
}

impl Decorations {
    /// Sets or clears a status.
    pub fn set_status(&mut self, key: Key, text: Option<String>) {
        self.statuses.remove(&key);
        self.statuses.extend(text.map(|text| (key, text)));
    }

    /// Sets or clears a widget.
    pub fn set_widget(&mut self, key: Key, widget: Option<Widget>) {
        let old = self.widgets.remove(&key);
        self.are_headers_shown &= old
            .iter()
            .chain(&widget)
            .all(|one| one.placement != Placement::Header);
        self.widgets.extend(widget.map(|widget| (key, widget)));
    }

    /// Drops whatever belongs to packages that are no longer loaded.
    pub fn retain(&mut self, is_loaded: impl Fn(&str) -> bool) {
        self.statuses.retain(|(package, _), _| is_loaded(package));
        self.widgets.retain(|(package, _), _| is_loaded(package));
        self.are_headers_shown = false;
    }

    /// The headers, which open the transcript and scroll away with it.
    pub fn headers(&self) -> Vec<Rendered> {
        let all = self.widgets.iter().filter(|(_, widget)| {
            widget.placement == Placement::Header && !widget.lines.is_empty()
        });
        all.map(|((package, _), widget)| Rendered {
            package: package.clone(),
            lines: widget.lines.clone(),
        })
        .collect()
    }

    /// The statuses on one row, each after its package's name.
    pub fn status_row(&self, width: usize, look: &Look) -> Option<Row> {
        let mut row = vec![gap(1)];
        for ((package, _), status) in self.statuses.iter().take(width) {
            row.push(label(
                &format!("[{package}] "),
                look.fg(Role::CustomMessageLabel),
            ));
            row.extend(ansi::styled(status, look.fg(Role::Muted)));
            row.push(gap(2));
        }
        row.pop();
        (!row.is_empty()).then(|| text::clip(row, width))
    }

    /// The framed widgets of one place. They use up `room`, and those that do not fit are cut.
    pub fn widget_rows(
        &self,
        place: Placement,
        width: usize,
        room: &mut usize,
        look: &Look,
    ) -> Vec<Row> {
        let mut rows = Vec::new();
        for ((package, _), widget) in self
            .widgets
            .iter()
            .filter(|(_, widget)| widget.placement == place)
        {
            let lines = widget.lines.iter().take(room.saturating_sub(2));
            let inside: Vec<_> = lines.map(|line| ansi::styled(line, Style::new())).collect();
            if !inside.is_empty() {
                *room -= inside.len() + 2;
                rows.extend(look.framed(package, inside, width));
            }
        }
        rows
    }
}
