//! What layout depends on, besides the content and the width.

use ratatui::style::Style;

use crate::keys::{Action, Bindings};
use crate::markdown::Highlighter;
use crate::text::{self, Row, span};
use crate::theme::{Role, Theme};

/// The theme, the key names shown in hints, and what is folded.
pub struct Look {
    pub theme: Theme,
    pub bindings: Bindings,
    pub highlighter: Highlighter,
    pub tools_expanded: bool,
    pub thinking_hidden: bool,
    /// A package's name, and its words for folded thinking.
    pub thinking_label: Option<(String, String)>,
    /// Whether a package may change the Markdown of messages.
    pub is_transformed: bool,
}

impl Look {
    /// The default keys and folds.
    pub fn new(theme: Theme, highlighter: Highlighter) -> Self {
        let bindings = Bindings::default();
        Self {
            theme,
            bindings,
            highlighter,
            tools_expanded: false,
            thinking_hidden: false,
            thinking_label: None,
            is_transformed: false,
        }
    }

    #[cfg(test)]
    pub fn for_tests() -> Self {
        Self::new(
            Theme::builtin(crate::theme::Appearance::Dark),
            Highlighter::new(|| {}),
        )
    }

    /// Text in the colour of `role`.
    pub fn fg(&self, role: Role) -> Style {
        self.theme.fg(role)
    }

    /// A row for each line of `code`.
    pub fn highlight(&self, language: &str, code: &str) -> Vec<Row> {
        self.highlighter.rows(language, code, &self.theme)
    }

    /// A list of keys and what they do, as in "enter select · escape cancel".
    pub fn hints(&self, hints: &[(Action, &str)]) -> Row {
        let mut row = Row::new();
        for (action, meaning) in hints {
            if !row.is_empty() {
                row.push(span(" · ", self.fg(Role::Dim)));
            }
            row.push(span(self.bindings.name(*action), self.fg(Role::Muted)));
            row.push(span(format!(" {meaning}"), self.fg(Role::Dim)));
        }
        row
    }

    /// Puts what a package drew inside a frame that names it. Nothing of a package's is drawn
    /// any other way, so it cannot pass for the host or for another package.
    pub fn framed(&self, package: &str, rows: Vec<Row>, width: usize) -> Vec<Row> {
        let border = self.fg(Role::CustomMessageLabel);
        let title = vec![
            span("package ", border),
            text::label(package, border.bold()),
        ];
        text::boxed(["╭", "╮", "╰", "╯", "─", "│"], title, rows, width, border)
    }
}

/// The columns that a package's frame takes.
pub const FRAME: usize = 4;
