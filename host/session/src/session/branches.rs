//! Leaving the current branch: for another in the same tree, or for another session.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use pinfold_ai::Message;
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::AgentSession;
use super::activity::Work;
use super::summaries::{Material, extension_summary};
use crate::compaction::Files;
use crate::start::Shelf;
use crate::tree::{Body, Entry, Kind, SessionInfo, SessionTree};
use crate::{SessionError, SessionEvent};

/// How a move to another branch or session ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Move {
    /// Whether an extension or an abort stopped it, with nothing changed.
    pub cancelled: bool,
    /// The prompt that was gone back to, for the user to edit and send again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

const CANCELLED: Move = Move {
    cancelled: true,
    text: None,
};

/// What to do with the branch that is left.
#[derive(Clone, Debug, Default)]
pub struct Navigation {
    /// Whether to carry a summary of it over.
    pub summarize: bool,
    /// What that summary should dwell on.
    pub instructions: Option<String>,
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

impl AgentSession {
    /// Starts an empty session, which may name the file that it follows on from.
    pub async fn new_session(&self, parent: Option<&Path>) -> Result<Move, SessionError> {
        let make = |shelf: &Shelf| {
            let (header, path) = shelf.blank(parent);
            Ok(SessionTree::new(header, path))
        };
        self.replace(
            ("session_before_switch", json!({"reason": "new"})),
            "new",
            make,
        )
        .await
    }

    /// Continues the session in another file, in that session's own workspace.
    pub async fn switch(&self, path: &Path) -> Result<Move, SessionError> {
        let path = self.dirs().expand(path);
        let real = |path: &Path| path.canonicalize().ok();
        if self
            .tree(|tree| tree.path().and_then(real))
            .is_some_and(|current| Some(current) == real(&path))
        {
            return Ok(Move::default());
        }
        let question = json!({"reason": "resume", "targetSessionFile": path.to_string_lossy()});
        self.replace(("session_before_switch", question), "resume", |shelf| {
            shelf.open(&path)
        })
        .await
    }

    /// Starts a new session with all that came before one of the user's prompts.
    pub async fn fork(&self, entry_id: &str) -> Result<Move, SessionError> {
        let entry = self.tree(|tree| tree.entry(entry_id).cloned())?;
        if entry.kind() != Kind::User {
            return Err(SessionError::NotAPrompt(entry_id.into()));
        }
        let question = (
            "session_before_fork",
            json!({"entryId": entry_id, "position": "before"}),
        );
        let moved = self
            .replace(question, "fork", |shelf| {
                self.copy_branch(shelf, |_| entry.parent_id().map(str::to_owned))
            })
            .await?;
        Ok(Move {
            text: prompt_text(&entry).filter(|_| !moved.cancelled),
            ..moved
        })
    }

    /// Starts a new session with a copy of the current branch.
    pub async fn clone_session(&self) -> Result<Move, SessionError> {
        let leaf = |tree: &SessionTree| tree.leaf_id().map(str::to_owned);
        let question = (
            "session_before_fork",
            json!({"entryId": self.tree(leaf), "position": "at"}),
        );
        self.replace(question, "fork", |shelf| self.copy_branch(shelf, leaf))
            .await
    }

    /// The user's prompts on every branch, oldest first.
    pub fn fork_points(&self) -> Vec<ForkPoint> {
        self.tree(|tree| {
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

    /// The saved sessions of this workspace, or of all, latest first.
    pub async fn list_sessions(&self, everywhere: bool) -> Vec<SessionInfo> {
        let runtime = self.runtime();
        let list = move || {
            runtime
                .shelf
                .store
                .list((!everywhere).then_some(&runtime.dirs.workspace))
        };
        tokio::task::spawn_blocking(list).await.unwrap_or_default()
    }

    /// Continues from another entry of this session. For a prompt, that means from just before it.
    pub async fn navigate(
        &self,
        target_id: &str,
        navigation: Navigation,
    ) -> Result<Move, SessionError> {
        let claim = self.claim(Work::Summary)?;
        let moved = self.move_to(target_id, navigation, &claim.cancel).await;
        self.finish(claim);
        match moved {
            Err(SessionError::Cancelled) => Ok(CANCELLED),
            Err(error) => Err(error),
            Ok((text, news)) => {
                self.extensions().emit("session_tree", news).await;
                Ok(Move {
                    cancelled: false,
                    text,
                })
            }
        }
    }

    /// Gives the prompt that was gone back to, and what to tell extensions.
    async fn move_to(
        &self,
        target_id: &str,
        Navigation {
            summarize,
            instructions,
        }: Navigation,
        cancel: &CancellationToken,
    ) -> Result<(Option<String>, Value), SessionError> {
        let target = self.tree(|tree| tree.entry(target_id).cloned())?;
        let text = prompt_text(&target);
        let destination = if text.is_some() {
            target.parent_id()
        } else {
            Some(target.id())
        };
        let (from_id, left) = self.tree(|tree| {
            let staying: HashSet<_> = tree
                .ancestors(destination)
                .map(|entry| entry.id())
                .collect();
            let mut left: Vec<_> = tree
                .ancestors(tree.leaf_id())
                .take_while(|entry| !staying.contains(entry.id()))
                .cloned()
                .collect();
            left.reverse();
            (tree.leaf_id().map(str::to_owned), left)
        });
        let question = || {
            json!({"preparation": {
                "targetId": target_id,
                "oldLeafId": from_id,
                "commonAncestorId": left.first().map_or(from_id.as_deref(), |entry| entry.parent_id()),
                "entriesToSummarize": left,
                "userWantsSummary": summarize,
                "customInstructions": instructions,
            }})
        };
        let asking = cancel.run_until_cancelled(self.ask("session_before_tree", question));
        let answer = asking.await.ok_or(SessionError::Cancelled)?;
        if answer["cancel"] == true {
            return Err(SessionError::Cancelled);
        }
        let mut summary = extension_summary(&answer["summary"]).filter(|_| summarize);
        let messages: Vec<_> = left
            .iter()
            .filter(|_| summarize)
            .filter_map(|entry| entry.message())
            .collect();
        if summary.is_none() && !messages.is_empty() {
            let material = Material {
                messages: &messages,
                earlier: None,
                focus: instructions.as_deref(),
                reason: None,
            };
            let (text, usage) = self.summarise(material, cancel).await?;
            summary = Some(Files::touched_in(&left).into_summary(text, usage));
        }
        self.inner.tree.lock().move_to(destination)?;
        let entry = summary.map(|summary| {
            self.append(Body::BranchSummary {
                from_id: from_id.clone(),
                summary: Box::new(summary),
            })
        });
        self.publish(SessionEvent::Replaced {
            branch: self.tree(SessionTree::branch),
        });
        let leaf_id = self.tree(|tree| tree.leaf_id().map(str::to_owned));
        Ok((
            text,
            json!({"newLeafId": leaf_id, "oldLeafId": from_id, "summaryEntry": entry}),
        ))
    }

    fn copy_branch(
        &self,
        shelf: &Shelf,
        leaf: impl FnOnce(&SessionTree) -> Option<String>,
    ) -> Result<SessionTree, SessionError> {
        self.tree(|tree| {
            let (header, path) = shelf.blank(tree.path());
            Ok(tree.copy_branch(leaf(tree).as_deref(), header, path)?)
        })
    }

    /// Swaps the tree for the one that `make` gives. If that fails, the old session goes on.
    async fn replace(
        &self,
        (hook, question): (&str, Value),
        reason: &str,
        make: impl FnOnce(&Shelf) -> Result<SessionTree, SessionError>,
    ) -> Result<Move, SessionError> {
        if self.ask(hook, || question).await["cancel"] == true {
            return Ok(CANCELLED);
        }
        // Only a run is aborted: the caller may itself be an extension's command.
        if self.work().is_some() {
            self.abort().await;
        }
        let claim = self.claim(Work::Switch)?;
        let old = self.runtime();
        let tree = make(&old.shelf)?;
        let runtime = self.runtime_for(&tree, &old)?;
        let file = |tree: &SessionTree| tree.path().map(|path| path.to_string_lossy().into_owned());
        let previous = self.tree(file);
        let farewell = json!({"reason": reason, "targetSessionFile": file(&tree)});
        old.extensions.emit("session_shutdown", farewell).await;
        if !Arc::ptr_eq(&runtime, &old) {
            old.close().await;
        }
        self.abort_bash();
        if self.has_queued() {
            self.clear_queue();
        }
        self.inner.for_next_prompt.lock().clear();
        self.inner.choices.lock().tools.clear();
        self.leave_tree();
        *self.inner.tree.lock() = tree;
        let diagnostics = self
            .install(runtime, self.inner.reloading.lock().await)
            .await;
        self.restore_choices();
        self.publish(SessionEvent::Replaced {
            branch: self.tree(SessionTree::branch),
        });
        let warnings = self.tree_warnings();
        self.warn(
            warnings
                .iter()
                .chain(diagnostics.iter().filter(|_| self.dirs() != old.dirs)),
        );
        self.finish(claim);
        self.extensions()
            .emit(
                "session_start",
                json!({"reason": reason, "previousSessionFile": previous}),
            )
            .await;
        if self.dirs() != old.dirs {
            self.extensions().review_protections().await;
        }
        Ok(Move::default())
    }
}
