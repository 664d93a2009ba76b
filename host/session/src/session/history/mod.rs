//! The session's tree, and the file behind it.

pub(crate) mod branches;
mod summaries;
mod writing;

use std::sync::Arc;

use parking_lot::Mutex;
use pinfold_ai::Message;
use pinfold_base::{Diagnostic, Hint};
use serde::Serialize;

use crate::front::Audience;
use crate::start::Shelf;
use crate::tree::{Body, Entry, Kind, SessionTree};
use crate::{SessionError, SessionEvent};

pub(crate) struct History {
    tree: Mutex<SessionTree>,
    audience: Arc<Audience>,
}

/// A prompt that a session can be forked at.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ForkPoint {
    pub entry_id: String,
    pub text: String,
}

fn prompt_text(entry: &Entry) -> Option<String> {
    match &*matches!(entry.kind(), Kind::User | Kind::CustomMessage).then(|| entry.message())?? {
        Message::User(user) => Some(user.content.text()),
        Message::Custom(custom) => Some(custom.content.text()),
        _ => None,
    }
}

impl History {
    pub(crate) fn new(tree: SessionTree, audience: Arc<Audience>) -> Self {
        Self {
            tree: tree.into(),
            audience,
        }
    }

    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut SessionTree) -> T) -> T {
        change(&mut self.tree.lock())
    }

    pub(crate) fn leaf_id(&self) -> Option<String> {
        self.look(|tree| tree.leaf_id().map(str::to_owned))
    }

    pub(crate) fn look<T>(&self, look: impl FnOnce(&SessionTree) -> T) -> T {
        look(&self.tree.lock())
    }

    /// Adds an entry, and tells the user when the file starts to fall behind or has been disturbed.
    pub(crate) fn append(&self, body: Body) -> Arc<Entry> {
        let mut tree = self.tree.lock();
        let (was_behind, known) = (tree.write_error().is_some(), tree.warnings().len());
        let entry = tree.append(body);
        let trouble = tree.write_error().filter(|_| !was_behind).map(|error| Diagnostic {
            message: format!("{error}; the conversation goes on in memory, and is saved once that works again"),
            path: None,
            hint: error.hint(),
        });
        let news = warnings_after(&tree, known);
        drop(tree);
        self.audience.warn(news.iter().chain(&trouble));
        entry
    }

    /// The last chance for entries that a failed write left waiting.
    pub(crate) fn leave(&self) {
        let mut tree = self.tree.lock();
        let known = tree.warnings().len();
        let loss = tree.catch_up().map(|error| {
            Diagnostic::new(format!(
                "the end of the conversation was not saved: {error}"
            ))
        });
        let news = warnings_after(&tree, known);
        drop(tree);
        self.audience.warn(news.iter().chain(&loss));
    }

    pub(crate) fn append_announced(&self, body: Body) {
        let _step = self.audience.step();
        self.audience.publish(SessionEvent::EntryAppended {
            entry: self.append(body),
        });
    }

    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        self.look(|tree| tree.warnings().iter().map(Diagnostic::new).collect())
    }

    /// Keeps a failed attempt, and any results that it has, in the file but out of later requests.
    pub(crate) fn hide_last_reply(&self) {
        let attempt: Vec<_> = self.look(|tree| {
            let sources = tree.conversation().sources();
            let from = sources
                .iter()
                .rposition(|entry| entry.kind() == Kind::Assistant)
                .unwrap_or(sources.len());
            let attempt = sources[from..]
                .iter()
                .filter(|entry| matches!(entry.kind(), Kind::Assistant | Kind::ToolResult));
            attempt.map(|entry| entry.id().to_owned()).collect()
        });
        for target_id in attempt {
            self.append_announced(Body::ContextEdit {
                target_id,
                replacement: None,
            });
        }
    }

    pub(crate) fn fork_points(&self) -> Vec<ForkPoint> {
        self.look(|tree| {
            let prompts = tree
                .entries()
                .iter()
                .filter(|entry| entry.kind() == Kind::User);
            prompts
                .filter_map(|entry| {
                    Some(ForkPoint {
                        entry_id: entry.id().into(),
                        text: prompt_text(entry)?,
                    })
                })
                .collect()
        })
    }

    pub(crate) fn copy_branch(
        &self,
        shelf: &Shelf,
        leaf: impl FnOnce(&SessionTree) -> Option<String>,
    ) -> Result<SessionTree, SessionError> {
        self.look(|tree| {
            let (header, path) = shelf.blank(tree.path());
            Ok(tree.copy_branch(leaf(tree).as_deref(), header, path)?)
        })
    }

    pub(crate) fn messages(&self) -> Vec<Arc<Message>> {
        self.look(|tree| tree.conversation().messages().to_vec())
    }

    pub(crate) fn last_answer(&self) -> Option<String> {
        self.look(|tree| {
            let replies = tree
                .conversation()
                .messages()
                .iter()
                .rev()
                .filter_map(|message| message.as_assistant());
            replies
                .map(|reply| reply.text().trim().to_owned())
                .find(|text| !text.is_empty())
        })
    }

    pub(crate) fn set_label(
        &self,
        entry_id: &str,
        label: Option<String>,
    ) -> Result<(), SessionError> {
        let target_id =
            self.look(|tree| tree.entry(entry_id).map(|entry| entry.id().to_owned()))?;
        self.append(Body::Label { target_id, label });
        Ok(())
    }
}

fn warnings_after(tree: &SessionTree, known: usize) -> Vec<Diagnostic> {
    tree.warnings()
        .iter()
        .skip(known)
        .map(Diagnostic::new)
        .collect()
}
