//! The questions that a client has been sent, and its answers to them.

use std::collections::HashMap;

use parking_lot::Mutex;
use pinfold_session::front::{Answer, Question, Seat, Subject};
use serde_json::Value;

use super::requests::options;

pub struct Dialogs {
    pub seat: Seat,
    open: Mutex<HashMap<String, Subject>>,
}

impl Dialogs {
    pub fn new(seat: Seat) -> Self {
        Self {
            seat,
            open: Mutex::default(),
        }
    }

    pub fn open(&self, question: Question) {
        self.open.lock().insert(question.id, question.subject);
    }

    /// Whether the client had yet to answer it.
    pub fn close(&self, id: &str) -> bool {
        self.open.lock().remove(id).is_some()
    }

    pub fn is_asked(&self) -> bool {
        !self.open.lock().is_empty()
    }

    /// Takes an `extension_ui_response`, if its question is still open.
    pub fn answer(&self, response: &Value) {
        let id = response["id"].as_str().unwrap_or_default();
        let Some(subject) = self.open.lock().remove(id) else {
            return;
        };
        let value = response["value"].as_str();
        let answer = match subject {
            _ if response["cancelled"] == true => None,
            Subject::Permission(request) => (request.answers.into_iter())
                .find(|one| Some(one.label()) == value)
                .map(Answer::Permission),
            Subject::Choice(choice) => (options(&choice).iter())
                .position(|one| Some(one.as_str()) == value)
                .map(Answer::Index),
            Subject::Confirm { .. } => (response["confirmed"] == true).then_some(Answer::Yes),
            _ => value.map(|text| Answer::Text(text.into())),
        };
        self.seat.answer(id, answer.unwrap_or_default());
    }
}
