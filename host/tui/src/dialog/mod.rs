//! Questions that take the editor's place: the host's pickers, and packages' dialogs.

pub mod permission;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use pinfold_extensions::ComponentInput;
use ratatui::style::Style;
use tokio::sync::{mpsc, oneshot, watch};

use crate::editor::{Editor, View};
use crate::keys::{self, Action, Bindings};
use crate::list::{Item, List};
use crate::look::{FRAME, Look};
use crate::text::{self, Row, ansi, gap, span};
use crate::theme::Role;

const MOST_LIST_ROWS: usize = 14;

/// What a dialog holds.
pub enum Body {
    /// A list, and the field that filters it.
    Choice(List, Editor),
    /// A field, and the placeholder shown while it is empty.
    Text(Editor, String),
    /// A package's own component, and the size that it was last told.
    Component {
        lines: watch::Receiver<Vec<String>>,
        input: mpsc::UnboundedSender<ComponentInput>,
        size: (usize, usize),
    },
}

/// What the user answered.
pub enum Answer {
    Index(usize),
    Text(String),
}

/// A question, before it is asked.
pub struct Question {
    /// The package that asks, or `None` for the host.
    pub package: Option<String>,
    pub title: String,
    pub message: String,
    pub body: Body,
}

impl Question {
    fn new(title: impl Into<String>, body: Body) -> Self {
        Self {
            package: None,
            title: title.into(),
            message: String::new(),
            body,
        }
    }

    /// Asks for one of `items`, starting at `selected`.
    pub fn choice(title: impl Into<String>, items: Vec<Item>, selected: usize) -> Self {
        Self::new(
            title,
            Body::Choice(List::new(items, selected), Editor::default()),
        )
    }

    /// Asks for one of a few plain `labels`.
    pub fn options<'a>(
        title: impl Into<String>,
        labels: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::choice(
            title,
            labels
                .into_iter()
                .map(|label| Item::new(label, ""))
                .collect(),
            0,
        )
    }

    /// Asks for text.
    pub fn text(title: impl Into<String>, prefill: &str, placeholder: &str) -> Self {
        let mut editor = Editor::default();
        editor.set(prefill);
        Self::new(title, Body::Text(editor, placeholder.into()))
    }

    /// Asks for text that is not shown.
    pub fn secret(title: impl Into<String>) -> Self {
        let mut editor = Editor::default();
        editor.secret = true;
        Self::new(title, Body::Text(editor, String::new()))
    }

    /// Shows a package's component.
    pub fn component(component: pinfold_extensions::Component) -> Self {
        let (lines, input) = (component.lines, component.input);
        Self::new(
            "",
            Body::Component {
                lines,
                input,
                size: (0, 0),
            },
        )
    }

    /// Adds text under the title.
    pub fn explained(self, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..self
        }
    }

    /// Names the package that asks.
    pub fn by(self, package: &str) -> Self {
        Self {
            package: Some(package.into()),
            ..self
        }
    }
}

/// A question on screen. Dropping it answers nothing.
pub struct Dialog {
    pub question: Question,
    reply: Option<oneshot::Sender<Answer>>,
    /// The last key was Ctrl+C, so another closes a component whatever its package does.
    interrupted: bool,
}

impl Dialog {
    /// A dialog that answers through `reply`.
    pub fn new(question: Question, reply: oneshot::Sender<Answer>) -> Self {
        Self {
            question,
            reply: Some(reply),
            interrupted: false,
        }
    }

    /// Whether it has been answered or dismissed, or its asker has gone.
    pub fn is_over(&self) -> bool {
        self.reply.as_ref().is_none_or(oneshot::Sender::is_closed)
    }

    /// Takes a key.
    pub fn key(&mut self, key: KeyEvent, bindings: &Bindings) {
        let answer = match (&mut self.question.body, bindings.find(key, keys::LISTS)) {
            (Body::Component { input, .. }, _) => {
                let interrupt = key == KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
                if !(std::mem::replace(&mut self.interrupted, interrupt) && interrupt) {
                    keys::encode(key).map(|data| input.send(ComponentInput::Key { data }));
                    return;
                }
                None
            }
            (_, Some(Action::Cancel)) => None,
            (Body::Text(editor, _), Some(Action::Confirm)) => Some(Answer::Text(editor.text())),
            (Body::Text(editor, _), _) => return editor.key(key, bindings),
            (Body::Choice(list, _), Some(Action::Confirm)) => match list.selected() {
                Some((index, _)) => Some(Answer::Index(index)),
                None => return,
            },
            (Body::Choice(list, _), Some(action)) => return list.step(action),
            (Body::Choice(list, filter), None) => {
                let before = filter.text();
                filter.key(key, bindings);
                if filter.text() != before {
                    list.filter(&filter.text());
                }
                return;
            }
        };
        self.reply
            .take()
            .zip(answer)
            .map(|(reply, answer)| reply.send(answer));
    }

    /// Takes pasted text.
    pub fn paste(&mut self, text: &str) {
        match &mut self.question.body {
            Body::Text(editor, _) => editor.paste(text),
            Body::Choice(list, filter) => {
                filter.paste(text);
                list.filter(&filter.text());
            }
            Body::Component { input, .. } => {
                _ = input.send(ComponentInput::Key {
                    data: format!("\x1b[200~{text}\x1b[201~"),
                });
            }
        }
    }

    /// The dialog, in at most `height` rows.
    pub fn view(&mut self, width: usize, height: usize, look: &Look) -> View {
        let View { mut rows, cursor } =
            self.contents(width.saturating_sub(FRAME), height.saturating_sub(2), look);
        if let Some(package) = &self.question.package {
            let cursor = cursor.map(|(row, column)| (row + 1, column + 2));
            return View {
                rows: look.framed(package, rows, width),
                cursor,
            };
        }
        let rule = text::rule("─", Row::new(), width, look.fg(Role::Border));
        rows.iter_mut().for_each(|row| row.insert(0, gap(1)));
        rows.insert(0, rule.clone());
        rows.push(rule);
        View {
            rows,
            cursor: cursor.map(|(row, column)| (row + 1, column + 1)),
        }
    }

    fn contents(&mut self, width: usize, height: usize, look: &Look) -> View {
        let Question {
            title,
            message,
            body,
            ..
        } = &mut self.question;
        let mut rows = text::paragraph(title, look.fg(Role::Accent).bold(), width);
        rows.extend(text::paragraph(message, look.fg(Role::Text), width));
        let most = height.saturating_sub(5).max(2);
        if rows.len() > most {
            let hidden = text::count(rows.split_off(most - 1).len(), "more line");
            rows.push(vec![span(
                format!("… {hidden}; enlarge the window"),
                look.fg(Role::Warning),
            )]);
        }
        let room = height.saturating_sub(rows.len() + 1).max(1);
        let mut view = View { rows, cursor: None };
        let hints = match body {
            Body::Choice(list, filter) => {
                view.stack(field(filter, "type to filter", width, 1, look));
                view.rows
                    .extend(list.rows(width, (room - 1).min(MOST_LIST_ROWS), look));
                look.hints(&[(Action::Confirm, "choose"), (Action::Cancel, "cancel")])
            }
            Body::Text(editor, placeholder) => {
                view.stack(field(editor, placeholder, width, room, look));
                look.hints(&[(Action::Confirm, "submit"), (Action::Cancel, "cancel")])
            }
            Body::Component { lines, input, size } => {
                if std::mem::replace(size, (width, room)) != (width, room) {
                    _ = input.send(ComponentInput::Resize {
                        width: width as u16,
                        height: room as u16,
                    });
                }
                let lines = lines.borrow();
                view.rows.extend(
                    lines
                        .iter()
                        .take(room)
                        .map(|line| ansi::styled(line, Style::new())),
                );
                vec![span("ctrl+c twice closes this", look.fg(Role::Dim))]
            }
        };
        view.rows.push(hints);
        view
    }
}

/// A small editor after a `›`, with `placeholder` in it while it is empty.
pub fn field(
    editor: &mut Editor,
    placeholder: &str,
    width: usize,
    height: usize,
    look: &Look,
) -> View {
    let View { mut rows, cursor } =
        editor.view(width.saturating_sub(1), height, look.fg(Role::Text));
    if editor.is_empty() {
        rows[0].push(text::label(placeholder, look.fg(Role::Dim)));
    }
    let rows = text::hanging(span("›", look.fg(Role::Dim)), rows);
    View {
        rows,
        cursor: cursor.map(|(row, column)| (row, column + 1)),
    }
}
