//! A package's editor in the place of ours, which goes on holding a copy of its text.

use crossterm::event::KeyEvent;
use pinfold_base::text::printable;
use pinfold_extensions::surface::{EditorAction, EditorInput, EditorOrder};
use pinfold_extensions::{Permission, PermissionPrompt, Ui};
use pinfold_session::Queue;
use ratatui::style::Style;
use tokio::sync::{mpsc, oneshot};

use super::{App, Departure};
use crate::editor::{Editor, View};
use crate::keys::{self, Action};
use crate::look::FRAME;
use crate::text::{ansi, gap, prefixed};

pub struct LentEditor {
    package: String,
    input: mpsc::UnboundedSender<EditorInput>,
    open: oneshot::Sender<()>,
    lines: Vec<String>,
    size: (u16, u16),
    /// The text as the package last gave it, and as our copy then was.
    reported: String,
    copied: String,
    /// What the user's keys would have made in our own editor, which no package can change.
    typed: Editor,
    /// That text when the user last pressed a key that sends.
    entered: Option<String>,
    is_confirming: bool,
}

impl LentEditor {
    pub fn new(
        package: &str,
        input: mpsc::UnboundedSender<EditorInput>,
        open: oneshot::Sender<()>,
    ) -> Self {
        Self {
            package: package.into(),
            input,
            open,
            lines: Vec::new(),
            size: (0, 0),
            reported: String::new(),
            copied: String::new(),
            typed: Editor::default(),
            entered: None,
            is_confirming: false,
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.open.is_closed()
    }

    pub(super) fn paste(&mut self, text: &str, data: String) {
        self.typed.paste(text);
        _ = self.input.send(EditorInput::Key { data });
    }
}

/// Whether a line may go without a question. `steer` lets a package word a prompt, but a command acts as the user.
fn is_the_users(line: &str, entered: Option<&str>) -> bool {
    let completes = |typed: &str| {
        typed.len() > 1
            && typed.starts_with('/')
            && line.starts_with(typed)
            && !line.contains(char::is_whitespace)
    };
    entered.is_some_and(|typed| !line.starts_with(['/', '!']) || line == typed || completes(typed))
}

impl App {
    /// Gives a key to the package's editor, unless it is one of the application's that has nothing to do with editing.
    pub(super) fn lent_editor_key(&mut self, key: KeyEvent, action: Option<Action>) -> bool {
        use Action::{Clear, Complete, Exit, FollowUp, Interrupt, Submit};
        let is_shortcut = action.is_none() && self.look.bindings.find(key, keys::EDITING).is_none();
        if self.loans.editor.is_some() && is_shortcut && self.run_shortcut(key) {
            return true;
        }
        let Some(editor) = &mut self.loans.editor else {
            return false;
        };
        match action {
            Some(Submit | FollowUp) => editor.entered = Some(editor.typed.take()),
            None => editor.typed.key(key, &self.look.bindings),
            Some(Complete | Exit | Interrupt) => {}
            Some(Clear) => {
                editor.typed.take();
                return false;
            }
            Some(_) => return false,
        }
        keys::encode(key).map(|data| editor.input.send(EditorInput::Key { data }));
        true
    }

    /// Takes a frame from the editor whose keys go to `identity`.
    pub fn obey_editor(
        &mut self,
        identity: &mpsc::WeakUnboundedSender<EditorInput>,
        order: EditorOrder,
    ) {
        let is_it = |editor: &&mut LentEditor| {
            identity
                .upgrade()
                .is_some_and(|one| one.same_channel(&editor.input))
        };
        let Some(editor) = self.loans.editor.as_mut().filter(is_it) else {
            return;
        };
        editor.lines = order.lines;
        let queue = match order.action {
            Some(EditorAction::Submit) => Queue::Steer,
            Some(EditorAction::FollowUp) => Queue::FollowUp,
            Some(EditorAction::Interrupt) => return self.interrupt(),
            Some(EditorAction::Exit) => return self.departure = Some(Departure::Exit(0)),
            None => {
                if editor.reported != order.text {
                    self.editor.set(&printable(&order.text));
                    (editor.reported, editor.copied) = (order.text, self.editor.text());
                }
                return;
            }
        };
        let line = printable(order.text.trim()).into_owned();
        self.editor.set("");
        (editor.reported, editor.copied) = Default::default();
        if line.is_empty() || is_the_users(&line, editor.entered.take().as_deref()) {
            return self.submit_line(line, queue);
        }
        if std::mem::replace(&mut editor.is_confirming, true) {
            return;
        }
        let prompt = PermissionPrompt {
            principal: editor.package.clone(),
            message: format!(
                "The editor of `{}` asks to send this as yours:\n{line}",
                editor.package
            ),
            choices: vec![Permission::Once, Permission::No],
        };
        let screen = self.handle.clone();
        tokio::spawn(async move {
            let answer = screen.permission(&prompt).await;
            screen.post(move |app| {
                app.loans
                    .editor
                    .iter_mut()
                    .for_each(|editor| editor.is_confirming = false);
                if answer == Permission::Once {
                    app.submit_line(line, queue);
                }
            });
        });
    }

    /// The package's editor, once it has drawn itself. It is first told of what we have done to the text.
    pub(super) fn lent_editor_view(&mut self, width: usize, height: usize) -> Option<View> {
        let editor = self.loans.editor.as_mut()?;
        let size = (width.saturating_sub(FRAME) as u16, height as u16);
        if std::mem::replace(&mut editor.size, size) != size {
            _ = editor.input.send(EditorInput::Resize {
                width: size.0,
                height: size.1,
            });
        }
        let text = self.editor.text();
        if editor.copied != text {
            editor.copied.clone_from(&text);
            _ = editor.input.send(EditorInput::Text { data: text });
        }
        let lines = editor.lines.iter().take((height * 2 / 3).max(1));
        let inside: Vec<_> = lines.map(|line| ansi::styled(line, Style::new())).collect();
        if inside.is_empty() || self.search.is_some() {
            return None;
        }
        let mut note = self.activity.row(&self.look);
        note.extend(
            self.flash
                .iter()
                .map(|flash| crate::text::label(&format!(" {flash}"), Style::new())),
        );
        let mut rows = Vec::from_iter((!note.is_empty()).then(|| prefixed(gap(1), note)));
        rows.extend(self.look.framed(&editor.package, inside, width));
        Some(View { rows, cursor: None })
    }
}

#[cfg(test)]
mod tests {
    use super::is_the_users;

    #[test]
    fn a_command_goes_unasked_only_as_it_was_typed() {
        for (line, typed) in [("reworded", "hello"), ("!ls", "!ls"), ("/model", "/mo")] {
            assert!(is_the_users(line, Some(typed)), "{line}");
            assert!(!is_the_users(line, None), "{line}");
        }
        for (line, typed) in [
            ("!rm x", "hello"),
            ("!lsof", "!ls"),
            ("/install x", "/in"),
            ("/quit", "/"),
        ] {
            assert!(!is_the_users(line, Some(typed)), "{line}");
        }
    }
}
