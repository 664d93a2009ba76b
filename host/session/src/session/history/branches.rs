//! Leaving the current branch: for another in the same tree, or for another session.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use pinfold_interface::events::Question;
use pinfold_interface::events::session::{
    self as events, ForkPosition, SessionBeforeFork, SessionBeforeSwitch, SessionBeforeTree,
    SessionChange, SessionInfoChanged, SessionShutdown, SessionStart, TreePreparation, Veto,
};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::prompt_text;
use super::summaries::{Material, extension_summary};
use crate::compaction::Files;
use crate::session::Core;
use crate::session::run::activity::Work;
use crate::start::Shelf;
use crate::tree::{Body, Kind, SessionInfo, SessionTree};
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

impl Core {
    pub(crate) async fn new_session(&self, parent: Option<&Path>) -> Result<Move, SessionError> {
        let make = |shelf: &Shelf| {
            let (header, path) = shelf.blank(parent);
            Ok(SessionTree::new(header, path))
        };
        let question = SessionBeforeSwitch {
            reason: SessionChange::New,
            target_session_file: None,
        };
        self.replace(question, SessionChange::New, make).await
    }

    pub(crate) async fn switch(&self, path: &Path) -> Result<Move, SessionError> {
        let path = self.equipment.dirs().expand(path);
        let real = |path: &Path| path.canonicalize().ok();
        if self
            .history
            .look(|tree| tree.path().and_then(real))
            .is_some_and(|current| Some(current) == real(&path))
        {
            return Ok(Move::default());
        }
        let question = SessionBeforeSwitch {
            reason: SessionChange::Resume,
            target_session_file: Some(path.to_string_lossy().into_owned()),
        };
        self.replace(question, SessionChange::Resume, |shelf| shelf.open(&path))
            .await
    }

    pub(crate) async fn fork(&self, entry_id: &str) -> Result<Move, SessionError> {
        let entry = self.history.look(|tree| tree.entry(entry_id).cloned())?;
        if entry.kind() != Kind::User {
            return Err(SessionError::NotAPrompt(entry_id.into()));
        }
        let question = SessionBeforeFork {
            entry_id: Some(entry_id.into()),
            position: ForkPosition::Before,
        };
        let moved = self
            .replace(question, SessionChange::Fork, |shelf| {
                self.history
                    .copy_branch(shelf, |_| entry.parent_id().map(str::to_owned))
            })
            .await?;
        Ok(Move {
            text: prompt_text(&entry).filter(|_| !moved.cancelled),
            ..moved
        })
    }

    pub(crate) async fn clone_session(&self) -> Result<Move, SessionError> {
        let leaf = |tree: &SessionTree| tree.leaf_id().map(str::to_owned);
        let question = SessionBeforeFork {
            entry_id: self.history.leaf_id(),
            position: ForkPosition::At,
        };
        self.replace(question, SessionChange::Fork, |shelf| {
            self.history.copy_branch(shelf, leaf)
        })
        .await
    }

    pub(crate) async fn list_sessions(&self, everywhere: bool) -> Vec<SessionInfo> {
        let runtime = self.equipment.runtime();
        let list = move || {
            runtime
                .shelf
                .store
                .list((!everywhere).then_some(&runtime.dirs.workspace))
        };
        tokio::task::spawn_blocking(list).await.unwrap_or_default()
    }

    pub(crate) async fn navigate(
        &self,
        target_id: &str,
        navigation: Navigation,
    ) -> Result<Move, SessionError> {
        let claim = self.activity.claim(Work::Summary)?;
        let moved = self.move_to(target_id, navigation, &claim.cancel).await;
        self.finish(claim);
        match moved {
            Err(SessionError::Cancelled) => Ok(CANCELLED),
            Err(error) => Err(error),
            Ok((text, news)) => {
                self.equipment.extensions().tell(news).await;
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
    ) -> Result<(Option<String>, events::SessionTree), SessionError> {
        let target = self.history.look(|tree| tree.entry(target_id).cloned())?;
        let text = prompt_text(&target);
        let destination = if text.is_some() {
            target.parent_id()
        } else {
            Some(target.id())
        };
        let (from_id, left) = self.history.look(|tree| {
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
            let preparation = TreePreparation {
                target_id: target_id.into(),
                old_leaf_id: from_id.clone(),
                common_ancestor_id: left
                    .first()
                    .map_or(from_id.as_deref(), |entry| entry.parent_id())
                    .map(str::to_owned),
                entries_to_summarize: left.iter().map(|entry| entry.for_guests()).collect(),
                user_wants_summary: summarize,
                custom_instructions: instructions.clone(),
            };
            SessionBeforeTree { preparation }
        };
        let asking = cancel.run_until_cancelled(self.equipment.ask(question));
        let answer = asking.await.ok_or(SessionError::Cancelled)?;
        if answer.cancel == Some(true) {
            return Err(SessionError::Cancelled);
        }
        let mut summary = answer
            .summary
            .as_ref()
            .and_then(extension_summary)
            .filter(|_| summarize);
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
        self.history.change(|tree| tree.move_to(destination))?;
        let entry = summary.map(|summary| {
            self.history.append(Body::BranchSummary {
                from_id: from_id.clone(),
                summary: Box::new(summary),
            })
        });
        self.audience.publish(SessionEvent::Replaced {
            branch: self.history.look(SessionTree::branch),
        });
        let news = events::SessionTree {
            new_leaf_id: self.history.leaf_id(),
            old_leaf_id: from_id,
            summary_entry: entry.map(|entry| entry.for_guests()),
        };
        Ok((text, news))
    }

    /// Swaps the tree for the one that `make` gives. If that fails, the old session goes on.
    async fn replace(
        &self,
        question: impl Question<Answer = Veto>,
        reason: SessionChange,
        make: impl FnOnce(&Shelf) -> Result<SessionTree, SessionError>,
    ) -> Result<Move, SessionError> {
        if self.equipment.ask(|| question).await.cancel == Some(true) {
            return Ok(CANCELLED);
        }
        // Only a run is aborted: the caller may itself be an extension's command.
        if self.activity.work().is_some() {
            self.activity.abort().await;
        }
        let claim = self.activity.claim(Work::Switch)?;
        let old = self.equipment.runtime();
        let tree = make(&old.shelf)?;
        let runtime = self.runtime_for(&tree, &old)?;
        let file = |tree: &SessionTree| tree.path().map(|path| path.to_string_lossy().into_owned());
        let previous = self.history.look(file);
        let farewell = SessionShutdown {
            reason,
            target_session_file: Some(file(&tree)),
        };
        old.extensions.tell(farewell).await;
        if !Arc::ptr_eq(&runtime, &old) {
            old.close().await;
        }
        self.activity.abort_bash();
        if self.inbox.has_queued() {
            self.inbox.clear();
        }
        self.inbox.take_for_next_prompt();
        self.equipment.reset_tools();
        self.history.leave();
        self.history.change(|current| *current = tree);
        let diagnostics = self.install(runtime).await;
        self.models.restore_choices();
        self.audience.publish(SessionEvent::Replaced {
            branch: self.history.look(SessionTree::branch),
        });
        let warnings = self.history.warnings();
        self.audience.warn(
            warnings.iter().chain(
                diagnostics
                    .iter()
                    .filter(|_| self.equipment.dirs() != old.dirs),
            ),
        );
        self.finish(claim);
        self.equipment
            .extensions()
            .tell(SessionStart {
                reason,
                previous_session_file: Some(previous),
            })
            .await;
        if self.equipment.dirs() != old.dirs {
            self.equipment.extensions().review_protections().await;
        }
        Ok(Move::default())
    }

    pub(crate) fn set_name(&self, name: &str) {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let current = || self.history.look(|tree| tree.name().map(str::to_owned));
        let before = current();
        self.history.append(Body::SessionInfo { name: Some(name) });
        let name = current();
        // Only a change is told, or a hook that sets the name would call itself for ever.
        if name != before
            && let Some(extensions) = self.equipment.listening::<SessionInfoChanged>()
        {
            let payload = SessionInfoChanged { name: name.clone() };
            tokio::spawn(async move { extensions.tell(payload).await });
        }
        self.audience
            .publish(SessionEvent::SessionInfoChanged { name });
    }
}
