//! Puts a frame together: the transcript above, and everything that stays in place below.

use pinfold_ai::ThinkingLevel;
use pinfold_extensions::Placement;

use super::App;
use crate::dialog;
use crate::editor::View;
use crate::keys::Action;
use crate::text::{self, Row, gap, label, span};
use crate::theme::Role;

const MOST_QUEUE_ROWS: usize = 4;

impl App {
    /// A row for each of the terminal's.
    pub fn frame(&mut self, size: (u16, u16)) -> View {
        self.catch_up(size);
        let (width, height) = (usize::from(size.0), usize::from(size.1));
        let is_host_asking = !self.prompts.is_empty()
            || (self.dialogs.front()).is_some_and(|dialog| dialog.question.package.is_none());
        let lent_theme =
            is_host_asking.then(|| std::mem::replace(&mut self.look.theme, self.own_theme.clone()));
        let mut lower = if self.prompts.is_empty() {
            self.lower(width, height)
        } else {
            self.asking(width, height)
        };
        if let Some(theme) = lent_theme {
            self.look.theme = theme;
        }
        // In a very small window, the footer gives way first.
        lower.rows.truncate(height);
        let mut rows = self
            .transcript
            .view(width, height - lower.rows.len(), &self.look);
        if let Some(last) = rows.last_mut().filter(|_| !self.transcript.is_following()) {
            let mut hint = vec![span("↓ more below · ", self.look.fg(Role::Accent))];
            hint.extend(self.look.hints(&[(Action::Bottom, "to follow ")]));
            *last = text::spread(Row::new(), hint, width);
        }
        self.request_drawings(width);
        let mut frame = View { rows, cursor: None };
        frame.stack(lower);
        if self.prompts.is_empty() && self.dialogs.is_empty() {
            self.draw_floats(&mut frame, size);
        }
        frame
    }

    /// While the host asks for permission, no package's widget or dialog is drawn beside it.
    fn asking(&mut self, width: usize, height: usize) -> View {
        let mut below = self.editor_view(width, 2);
        below.rows.extend(self.footer.rows(width, &self.look));
        let room = height.saturating_sub(below.rows.len());
        let prompt = self
            .prompts
            .front_mut()
            .map(|prompt| prompt.rows(width, room, &self.look));
        let mut view = View {
            rows: prompt.unwrap_or_default(),
            cursor: None,
        };
        view.stack(below);
        view
    }

    fn lower(&mut self, width: usize, height: usize) -> View {
        let mut middle = if let Some(dialog) = self.dialogs.front_mut() {
            dialog.view(width, height.saturating_sub(4), &self.look)
        } else {
            (self.lent_editor_view(width, height))
                .unwrap_or_else(|| self.editor_view(width, (height / 3).max(1)))
        };
        let own = self.completer.menu.as_mut().map(|menu| &mut menu.list);
        let list = self
            .package_menu
            .as_mut()
            .map(|menu| &mut menu.list)
            .or(own);
        if let Some(list) = list.filter(|_| self.dialogs.is_empty()) {
            middle.rows.extend(
                list.rows(
                    width,
                    usize::from(self.session.resources().settings.completion_rows)
                        .clamp(3, 20)
                        .min(height / 3),
                    &self.look,
                ),
            );
        }
        let mut room =
            (height / 2).min(height.saturating_sub(middle.rows.len() + MOST_QUEUE_ROWS + 4));
        let mut widgets = |place| {
            self.decorations
                .widget_rows(place, width, &mut room, &self.look)
        };
        let mut view = View {
            rows: self.queue_rows(width),
            cursor: None,
        };
        view.rows.extend(widgets(Placement::AboveEditor));
        view.stack(middle);
        view.rows.extend(widgets(Placement::BelowEditor));
        view.rows.extend(self.footer.rows(width, &self.look));
        view.rows
            .extend(self.decorations.status_row(width, &self.look));
        view.rows.extend(widgets(Placement::Footer));
        view
    }

    fn queue_rows(&self, width: usize) -> Vec<Row> {
        let draw = |(kind, message): &(&str, String)| {
            let kind = span(format!(" {kind}: "), self.look.fg(Role::Accent));
            text::clip(vec![kind, label(message, self.look.fg(Role::Muted))], width)
        };
        let mut rows: Vec<_> = self
            .queued
            .iter()
            .take(MOST_QUEUE_ROWS - 1)
            .map(draw)
            .collect();
        if !rows.is_empty() {
            let total = span(
                format!(" {} queued · ", self.queued.len()),
                self.look.fg(Role::Dim),
            );
            rows.push(text::prefixed(
                total,
                self.look.hints(&[(Action::Dequeue, "to edit")]),
            ));
        }
        rows
    }

    fn editor_view(&mut self, width: usize, height: usize) -> View {
        let look = &self.look;
        let shell = self.editor.shown().starts_with('!');
        let border = look.fg(if shell {
            Role::BashMode
        } else {
            thinking_role(self.footer.thinking)
        });
        let mut title = self.activity.row(look);
        if self.activity.is_busy() && self.prompts.is_empty() {
            title.push(span(" · ", look.fg(Role::Dim)));
            title.extend(look.hints(&[(Action::Interrupt, "to abort")]));
        }
        let mut view = View {
            rows: vec![text::rule("─", title, width, border)],
            cursor: None,
        };
        let mut note: Row = self
            .flash
            .iter()
            .map(|flash| label(flash, look.fg(Role::Accent)))
            .collect();
        if let Some(query) = &mut self.search {
            let mut field = dialog::field(
                query,
                "search the conversation",
                width.saturating_sub(1),
                1,
                look,
            );
            field.rows.iter_mut().for_each(|row| row.insert(0, gap(1)));
            field.cursor = field.cursor.map(|(row, column)| (row, column + 1));
            view.stack(field);
            if note.is_empty() {
                note = look.hints(&[
                    (Action::ListUp, "older"),
                    (Action::ListDown, "newer"),
                    (Action::Cancel, "close"),
                ]);
            }
        } else {
            view.stack(self.editor.view(width, height, look.fg(Role::Text)));
        }
        view.rows.push(text::rule("─", note, width, border));
        view
    }
}

fn thinking_role(level: ThinkingLevel) -> Role {
    match level {
        ThinkingLevel::Off => Role::ThinkingOff,
        ThinkingLevel::Minimal => Role::ThinkingMinimal,
        ThinkingLevel::Low => Role::ThinkingLow,
        ThinkingLevel::Medium => Role::ThinkingMedium,
        ThinkingLevel::High => Role::ThinkingHigh,
        ThinkingLevel::XHigh => Role::ThinkingXhigh,
        ThinkingLevel::Max => Role::ThinkingMax,
    }
}
