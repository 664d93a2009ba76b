//! Routes keys, pastes and the mouse to whatever has the focus.

use std::time::Duration;

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use pinfold_packages::settings::values::DoubleEscape;
use pinfold_session::{Direction, Queue};
use tokio::time::Instant;

use super::{App, Departure};
use crate::editor::{Editor, external};
use crate::keys::{self, Action};
use crate::{terminal, text};

/// Two presses within this time count as a double one.
const DOUBLE_PRESS: Duration = Duration::from_millis(800);
/// After Ctrl+C in a package's dialog, the editor is left free for this long, so that a package
/// that asks without end cannot lock the user out.
const RESPITE: Duration = Duration::from_secs(3);
const WHEEL_ROWS: u16 = 3;

impl App {
    /// Takes an event of the terminal.
    pub fn input(&mut self, event: Event) {
        self.close_finished();
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            Event::Paste(text) => self.paste(&text),
            Event::Mouse(mouse) => self.mouse(mouse),
            _ => {}
        }
    }

    fn key(&mut self, key: KeyEvent) {
        self.flash = None;
        let clears = self.look.bindings.find(key, keys::APPLICATION) == Some(Action::Clear);
        if let Some(prompt) = self.prompts.front_mut() {
            if clears {
                prompt.refuse();
                self.abort();
                // However many prompts a package raises, the user can leave.
                if self.is_second_press(key) {
                    self.departure = Some(Departure::Exit(0));
                }
            } else if !prompt.key(key) {
                // What is typed under a prompt goes to the editor, and past every package.
                self.editor.key(key, &self.look.bindings);
            }
        } else if let Some(dialog) = self.dialogs.front_mut() {
            if clears && dialog.question.package.is_some() {
                self.quiet_until = Instant::now() + RESPITE;
            }
            dialog.key(key, &self.look.bindings);
        } else if self.search.is_some() {
            self.search_key(key);
        } else if (Instant::now() < self.quiet_until || !self.float_key(key))
            && !self.offer_to_packages(key)
        {
            self.editor_key(key);
        }
    }

    pub(super) fn give_respite(&mut self) {
        self.quiet_until = Instant::now() + RESPITE;
    }

    /// What Escape does when it is pressed once.
    pub(super) fn interrupt(&mut self) {
        self.act(Action::Interrupt, false);
    }

    fn is_second_press(&mut self, key: KeyEvent) -> bool {
        let earlier = self.last_key.replace((key, Instant::now()));
        earlier.is_some_and(|(last, time)| last == key && time.elapsed() < DOUBLE_PRESS)
    }

    /// Takes a key that no prompt, dialog or package has claimed.
    pub(super) fn editor_key(&mut self, key: KeyEvent) {
        let twice = self.is_second_press(key);
        let bindings = &self.look.bindings;
        let editing = bindings.find(key, keys::EDITING);
        let action = match editing {
            Some(Action::HistoryPrevious | Action::HistoryNext) => None,
            _ => bindings
                .find(key, keys::APPLICATION)
                .or(bindings.find(key, keys::SCROLLING)),
        };
        if self.lent_editor_key(key, action)
            || self.package_menu_key(key, action)
            || self.menu_key(key, action)
        {
            return;
        }
        match action.filter(|action| *action != Action::Exit || self.editor.is_empty()) {
            Some(action) => self.act(action, twice),
            None if editing.is_none() && self.run_shortcut(key) => {}
            None => {
                self.editor.key(key, &self.look.bindings);
                // A recalled command must not open a menu that would capture the next Up.
                let recalled = matches!(
                    editing,
                    Some(Action::Up | Action::Down | Action::HistoryPrevious | Action::HistoryNext)
                );
                if recalled {
                    self.completer.close()
                } else {
                    self.complete(false);
                    self.ask_for_suggestions(false);
                }
            }
        }
    }

    fn act(&mut self, action: Action, twice: bool) {
        let page = self.transcript.page();
        match action {
            // A backslash before Enter makes a new line in terminals with no Shift+Enter.
            Action::Submit if self.editor.before_cursor().ends_with('\\') => {
                let cursor = self.editor.before_cursor().len();
                self.editor.replace(cursor - 1..cursor, "\n");
            }
            Action::Submit => self.submit(Queue::Steer),
            Action::FollowUp => self.submit(Queue::FollowUp),
            Action::Dequeue => self.dequeue(),
            Action::Interrupt if self.activity.is_busy() => {
                self.last_key = None;
                self.abort();
            }
            Action::Interrupt if twice && self.editor.is_empty() => {
                self.last_key = None;
                match self.session.resources().settings.double_escape_action {
                    DoubleEscape::None => {}
                    DoubleEscape::Fork => self.run_line("/fork"),
                    DoubleEscape::Tree => self.run_line("/tree"),
                }
            }
            Action::Interrupt => self.transcript.deselect(),
            Action::Clear if !twice => {
                // Up or undo brings it back.
                self.editor.take();
                self.flash = Some(format!("{} again to quit", self.look.bindings.name(action)));
            }
            Action::Clear | Action::Exit => self.departure = Some(Departure::Exit(0)),
            Action::Suspend => self.departure = Some(Departure::Suspend),
            Action::External => {
                self.departure = Some(Departure::Edit(external::command(
                    self.session.resources().settings.external_editor.clone(),
                )));
            }
            Action::Complete => {
                self.complete(true);
                self.ask_for_suggestions(true);
            }
            Action::SelectModel => self.run_line("/model"),
            Action::NextModel
            | Action::PreviousModel
            | Action::CycleThinking
            | Action::SaveModel => {
                let commands = self.commands.clone();
                self.in_turn(async move {
                    match action {
                        Action::NextModel => commands.cycle_model(Direction::Forward).await,
                        Action::PreviousModel => commands.cycle_model(Direction::Backward).await,
                        Action::CycleThinking => commands.cycle_thinking().await,
                        _ => commands.save_model()?,
                    }
                    Ok(())
                });
            }
            Action::ToggleThinking => {
                self.look.thinking_hidden ^= true;
                self.transcript.invalidate();
            }
            Action::ExpandTools => {
                self.look.tools_expanded ^= true;
                self.transcript.invalidate();
            }
            Action::Copy => match self.transcript.selected_text(&self.look) {
                Some(text) if !self.session.resources().settings.copy_on_select => self.copy(&text),
                _ => self.run_line("/copy"),
            },
            Action::PasteImage => self.paste_clipboard(),
            Action::NewSession => self.run_line("/new"),
            Action::Tree => self.run_line("/tree"),
            Action::Fork => self.run_line("/fork"),
            Action::Resume => self.run_line("/resume"),
            Action::PageUp => self.transcript.scroll(-page, &self.look),
            Action::PageDown => self.transcript.scroll(page, &self.look),
            Action::HalfPageUp => self.transcript.scroll(-page / 2, &self.look),
            Action::HalfPageDown => self.transcript.scroll(page / 2, &self.look),
            Action::LineUp => self.transcript.scroll(-1, &self.look),
            Action::LineDown => self.transcript.scroll(1, &self.look),
            Action::PreviousPrompt => self.transcript.go_to_prompt(false, &self.look),
            Action::NextPrompt => self.transcript.go_to_prompt(true, &self.look),
            Action::Top => self.transcript.go_to_top(),
            Action::Bottom => self.transcript.follow(),
            Action::Search => self.search = Some(Editor::default()),
            _ => {}
        }
        if action != Action::Complete {
            self.completer.close();
        }
    }

    fn search_key(&mut self, key: KeyEvent) {
        let bindings = &self.look.bindings;
        let again = bindings.find(key, keys::SCROLLING) == Some(Action::Search);
        match bindings.find(key, keys::LISTS) {
            Some(Action::Cancel) => {
                self.search = None;
                self.transcript.deselect();
            }
            Some(Action::ListDown) => self.find(false),
            Some(_) => self.find(true),
            None if again => self.find(true),
            None => {
                self.search
                    .iter_mut()
                    .for_each(|query| query.key(key, bindings));
                self.transcript.deselect();
                self.find(true);
            }
        }
    }

    fn find(&mut self, backward: bool) {
        let query = self.search.as_ref().map(Editor::text).unwrap_or_default();
        if !query.is_empty() && !self.transcript.find(&query, backward, &self.look) {
            self.flash = Some(format!(
                "no {} match",
                if backward { "older" } else { "newer" }
            ));
        }
    }

    fn paste(&mut self, text: &str) {
        if let Some(prompt) = self.prompts.front_mut() {
            prompt.disarm();
        } else if let Some(dialog) = self.dialogs.front_mut() {
            return dialog.paste(text);
        } else if let Some(query) = &mut self.search {
            query.paste(text);
            return self.find(true);
        } else if self.paste_to_package(text) {
            return;
        }
        self.editor.paste(text);
        self.completer.close();
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        let (row, column) = (usize::from(mouse.row), usize::from(mouse.column));
        let settings = &self.session.resources().settings;
        let rows = settings
            .wheel_rows
            .value()
            .unwrap_or(WHEEL_ROWS)
            .clamp(1, 100) as isize;
        match mouse.kind {
            MouseEventKind::ScrollUp => self.transcript.scroll(-rows, &self.look),
            MouseEventKind::ScrollDown => self.transcript.scroll(rows, &self.look),
            MouseEventKind::Down(MouseButton::Left) => self.transcript.press(row, column),
            MouseEventKind::Drag(MouseButton::Left) => {
                self.transcript.drag(row, column, &self.look)
            }
            MouseEventKind::Up(MouseButton::Left) => {
                match self.transcript.selected_text(&self.look) {
                    Some(text) if settings.copy_on_select => self.copy(&text),
                    Some(_) => {}
                    None => self.transcript.deselect(),
                }
            }
            _ => {}
        }
    }

    pub(super) fn copy(&mut self, text: &str) {
        terminal::copy(text);
        self.flash = Some(format!(
            "copied {}",
            text::count(text.lines().count(), "line")
        ));
    }
}
