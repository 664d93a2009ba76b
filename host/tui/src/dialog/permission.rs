//! The host's permission prompt.
//!
//! It starts on "No", has no shortcut that allows, and ignores the keyboard until that has been
//! still for a moment with the prompt on screen. Its double border starts in the first column,
//! where nothing from a model, tool or package is ever drawn.

use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent};
use pinfold_extensions::{Permission, PermissionPrompt};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::look::Look;
use crate::text::{self, Row, span};
use crate::theme::Role;

/// How long the keyboard must be still before a prompt listens to it.
pub const STILLNESS: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    ArmsAt(Instant),
    Armed,
}

/// A request for permission, waiting for its answer.
pub struct Prompt {
    principal: String,
    message: String,
    choices: Vec<Permission>,
    reply: Option<oneshot::Sender<Permission>>,
    state: State,
    selected: usize,
    scroll: usize,
}

impl Prompt {
    /// A prompt that answers through `reply`.
    pub fn new(request: &PermissionPrompt, reply: oneshot::Sender<Permission>) -> Self {
        let allowing = request
            .choices
            .iter()
            .copied()
            .filter(|choice| *choice != Permission::No);
        Self {
            principal: request.principal.clone(),
            message: visible(&request.message),
            choices: std::iter::once(Permission::No).chain(allowing).collect(),
            reply: Some(reply),
            state: State::Unseen,
            selected: 0,
            scroll: 0,
        }
    }

    /// Whether it has been answered, or its asker has gone.
    pub fn is_over(&self) -> bool {
        self.reply.as_ref().is_none_or(oneshot::Sender::is_closed)
    }

    /// When [`Self::arm`] is due.
    pub fn arms_at(&self) -> Option<Instant> {
        match self.state {
            State::ArmsAt(time) => Some(time),
            State::Unseen | State::Armed => None,
        }
    }

    /// Starts listening, if the wait is over. Call it only when no input is waiting to be read.
    pub fn arm(&mut self) {
        if self.arms_at().is_some_and(|time| time <= Instant::now()) {
            self.state = State::Armed;
        }
    }

    /// Goes back to "No", and starts the wait again at the next frame.
    pub fn disarm(&mut self) {
        (self.state, self.selected) = (State::Unseen, 0);
    }

    /// Takes a key, or returns false if it was meant for the editor. The keys are fixed, so that
    /// no binding can turn ordinary typing into an answer.
    pub fn key(&mut self, key: KeyEvent) -> bool {
        let listening = self.state == State::Armed && key.modifiers.is_empty();
        match key.code {
            KeyCode::Esc => self.refuse(),
            KeyCode::PageUp => self.scroll = self.scroll.saturating_sub(3),
            KeyCode::PageDown => self.scroll += 3,
            KeyCode::Up if listening => self.selected = self.selected.saturating_sub(1),
            KeyCode::Down if listening => {
                self.selected = (self.selected + 1).min(self.choices.len() - 1);
            }
            KeyCode::Enter if listening => self.answer(self.choices[self.selected]),
            KeyCode::Up | KeyCode::Down | KeyCode::Enter => self.disarm(),
            _ => {
                self.disarm();
                return false;
            }
        }
        true
    }

    /// Answers no, which needs no wait.
    pub fn refuse(&mut self) {
        self.answer(Permission::No);
    }

    fn answer(&mut self, answer: Permission) {
        self.reply.take().map(|reply| reply.send(answer));
    }

    /// The prompt, in about `height` rows. A longer message scrolls, and says so.
    pub fn rows(&mut self, width: usize, height: usize, look: &Look) -> Vec<Row> {
        if self.state == State::Unseen {
            self.state = State::ArmsAt(Instant::now() + STILLNESS);
        }
        let (border, dim) = (look.fg(Role::Warning), look.fg(Role::Dim));
        let inside = width.saturating_sub(4);
        let mut rows = text::paragraph(&self.message, look.fg(Role::Text), inside);
        let (total, room) = (
            rows.len(),
            height.saturating_sub(self.choices.len() + 4).max(1),
        );
        self.scroll = self.scroll.min(total.saturating_sub(room));
        rows = rows.into_iter().skip(self.scroll).take(room).collect();
        let note = match total - rows.len() {
            0 => String::new(),
            hidden => format!(
                "{} not shown: pageUp and pageDown scroll",
                text::count(hidden, "line")
            ),
        };
        rows.push(vec![span(note, border.bold())]);
        let armed = self.state == State::Armed;
        for (index, choice) in self.choices.iter().enumerate() {
            let (marker, style) = match (armed, index == self.selected) {
                (true, true) => ("→", look.fg(Role::Accent).bold()),
                (true, false) => (" ", look.fg(Role::Text)),
                (false, _) => (" ", dim),
            };
            rows.push(vec![span(format!("{marker} {}", choice.label()), style)]);
        }
        let hint = if armed {
            "↑↓ choose · enter answer"
        } else {
            "pause typing to answer"
        };
        rows.push(vec![span(format!("{hint} · escape refuse"), dim)]);
        let asker = match self.principal.as_str() {
            "agent" => "the agent".into(),
            package => format!("package {package}"),
        };
        let title = text::label(&format!("Pinfold: {asker} needs permission"), border.bold());
        text::boxed(
            ["╔", "╗", "╚", "╝", "═", "║"],
            vec![title],
            rows,
            width,
            border,
        )
    }
}

/// Spells out what would be invisible, so that the user reads all of what would run.
fn visible(message: &str) -> String {
    let spell = |character: char| {
        let drawn = text::width(character.encode_utf8(&mut [0; 4])) > 0;
        match drawn || matches!(character, '\n' | '\t') {
            true => character.to_string(),
            false => character.escape_unicode().to_string(),
        }
    };
    message.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrows_and_enter_do_nothing_until_it_is_armed() {
        let (reply, mut answer) = oneshot::channel();
        let request = PermissionPrompt {
            principal: "agent".into(),
            message: "May I?".into(),
            choices: vec![Permission::Once, Permission::No],
        };
        let mut prompt = Prompt::new(&request, reply);
        let accept = |prompt: &mut Prompt| {
            prompt.key(KeyCode::Down.into());
            prompt.key(KeyCode::Enter.into());
        };
        accept(&mut prompt);
        prompt.rows(40, 10, &Look::for_tests());
        accept(&mut prompt);
        assert!(answer.try_recv().is_err());
        assert!(
            prompt.arms_at().is_none(),
            "the wait starts again at the next frame"
        );
        prompt.state = State::Armed;
        accept(&mut prompt);
        assert_eq!(answer.try_recv(), Ok(Permission::Once));
    }

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(
            super::visible("ls \x1b]0;rm\x07\u{202e}é"),
            r"ls \u{1b}]0;rm\u{7}\u{202e}é"
        );
    }
}
