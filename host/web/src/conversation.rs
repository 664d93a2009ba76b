//! The session's tree, in the pieces that the page draws.

use std::collections::{HashMap, HashSet};
use std::time::UNIX_EPOCH;

use pinfold_base::Problem;
use pinfold_session::commands::wording::{as_typed, describe, excerpt, home_relative};
use pinfold_session::tree::Kind;
use pinfold_session::{AgentSession, SessionTree};

use crate::protocol::{Node, Page, Said, Saved, Status, Update};

/// A long session is sent from its end, as the user scrolls back.
const PAGE_LENGTH: usize = 200;

/// How far a tab has been told: the session's id, and the last entry.
#[derive(Default)]
pub(crate) struct Shown(Option<(String, Option<String>)>);

impl Shown {
    pub(crate) fn catch_up(&mut self, session: &AgentSession) -> Option<Update> {
        session.tree(|tree| {
            let now = (tree.header().id.clone(), tree.leaf_id().map(str::to_owned));
            let before = self.0.replace(now.clone());
            if before.as_ref() == Some(&now) {
                return None;
            }
            let known = before
                .filter(|(id, _)| *id == now.0)
                .and_then(|(_, leaf)| leaf);
            let recent: Vec<_> = tree.ancestors(tree.leaf_id()).take(PAGE_LENGTH).collect();
            Some(
                match recent
                    .iter()
                    .position(|entry| Some(entry.id()) == known.as_deref())
                {
                    Some(count) => Update::Appended {
                        messages: recent[..count]
                            .iter()
                            .rev()
                            .filter_map(|entry| said(entry))
                            .collect(),
                    },
                    None => Update::Conversation {
                        page: page(tree, tree.leaf_id()),
                    },
                },
            )
        })
    }
}

fn said(entry: &pinfold_session::tree::Entry) -> Option<Said> {
    Some(Said {
        message: (entry.kind() != Kind::System).then(|| entry.message())??,
        id: entry.id().into(),
    })
}

/// The messages up to `last`. It never begins with a tool's result, which is drawn with its call.
fn page(tree: &SessionTree, last: Option<&str>) -> Page {
    let (mut messages, mut entries) = (Vec::new(), tree.ancestors(last));
    for entry in &mut entries {
        messages.extend(said(entry));
        if messages.len() >= PAGE_LENGTH && matches!(entry.kind(), Kind::User | Kind::Assistant) {
            break;
        }
    }
    messages.reverse();
    Page {
        messages,
        has_earlier: entries.any(|entry| said(entry).is_some()),
    }
}

pub(crate) fn earlier(session: &AgentSession, before: &str) -> Result<Page, Problem> {
    session.tree(|tree| Ok(page(tree, tree.entry(before)?.parent_id())))
}

pub(crate) fn status(session: &AgentSession) -> Status {
    let (state, dirs) = (session.state(), session.dirs());
    let thinks = state.model.as_ref().is_some_and(|model| model.reasoning);
    Status {
        name: state.session_name,
        workspace: home_relative(&dirs.workspace, &dirs),
        model: state.model.map(|model| model.reference()),
        thinking: thinks.then_some(state.thinking_level),
        is_running: state.is_streaming,
        is_compacting: state.is_compacting,
        is_confined: session.confinement().options().confine,
        stats: session.stats(),
    }
}

pub(crate) async fn sessions(session: &AgentSession, everywhere: bool) -> Vec<Saved> {
    let (all, dirs) = (session.list_sessions(everywhere).await, session.dirs());
    let saved = all.into_iter().map(|one| Saved {
        id: one.id,
        path: one.path.to_string_lossy().into(),
        name: one.name,
        opening: excerpt(&as_typed(one.first_message)),
        workspace: home_relative(&one.cwd, &dirs),
        modified: (one.modified.duration_since(UNIX_EPOCH)).map_or(0, |age| age.as_millis() as u64),
        messages: one.message_count,
    });
    saved.collect()
}

pub(crate) fn nodes(tree: &SessionTree) -> Vec<Node> {
    let current: HashSet<_> = tree
        .ancestors(tree.leaf_id())
        .map(|entry| entry.id())
        .collect();
    // Entries that are not listed pass their children on to the nearest listed ancestor.
    let (mut nearest, mut nodes) = (HashMap::<&str, Option<usize>>::new(), Vec::new());
    for entry in tree.entries() {
        let parent = entry.parent_id().and_then(|parent| *nearest.get(parent)?);
        let words = describe(entry);
        nearest.insert(
            entry.id(),
            words.as_ref().map_or(parent, |_| Some(nodes.len())),
        );
        nodes.extend(words.map(|(speaker, text)| Node {
            id: entry.id().into(),
            parent,
            speaker,
            text,
            label: tree.label(entry.id()).map(Into::into),
            is_prompt: entry.kind() == Kind::User,
            is_summary: matches!(entry.kind(), Kind::Compaction | Kind::BranchSummary),
            is_current: current.contains(entry.id()),
        }));
    }
    nodes
}
