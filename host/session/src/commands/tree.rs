//! `/tree`: every branch of the session as one list.

use std::collections::{HashMap, HashSet};

use pinfold_packages::settings::values::TreeFilter;

use super::sessions::arrive;
use super::wording::describe;
use super::{Choice, Commands, Field, Item, Outcome};
use crate::tree::Kind;
use crate::{Navigation, SessionTree};

/// Lets the user go to any point, with or without a summary of what is left behind.
pub(super) async fn navigate(context: &Commands) -> Outcome {
    let Commands { session, screen } = context;
    let settings = &session.resources().settings;
    let Outline {
        ids,
        items,
        current,
    } = session.tree(|tree| outline(tree, settings.tree_filter));
    if ids.is_empty() {
        screen.say(match settings.tree_filter {
            TreeFilter::LabeledOnly => {
                "Nothing has a label, and `treeFilterMode` lists no other entry"
            }
            _ => "Nothing has been said yet",
        });
        return Ok(());
    }
    let Some(chosen) = screen
        .choose(Choice::new("Session tree", items, current))
        .await
    else {
        return Ok(());
    };
    if session.tree(|tree| tree.leaf_id() == Some(&ids[chosen])) {
        return Ok(());
    }
    let options = ["No summary", "Summarise", "Summarise, with instructions"];
    let question = Choice::options(
        "Take along a summary of the branch that you leave?",
        options,
    );
    let choice = match settings.skip_branch_summary {
        true => Some(0),
        false => screen.choose(question).await,
    };
    let Some(choice) = choice else {
        return Ok(());
    };
    let mut navigation = Navigation {
        summarize: choice > 0,
        instructions: None,
    };
    if choice == 2 {
        let question = Field::text("What should the summary keep?", "", "");
        let Some(instructions) = screen.read(question).await else {
            return Ok(());
        };
        navigation.instructions = Some(instructions);
    }
    let moving = async {
        session.abort().await;
        session.navigate(&ids[chosen], navigation).await
    };
    arrive(context, moving).await
}

#[derive(Default)]
struct Outline {
    ids: Vec<String>,
    items: Vec<Item>,
    /// The last row of the current branch.
    current: usize,
}

/// Walks the tree depth first. Rows are indented only where it forks, so a long branch stays flat.
fn outline(tree: &SessionTree, filter: TreeFilter) -> Outline {
    // Entries that are not listed pass their children on to the nearest listed ancestor.
    let mut nearest: HashMap<&str, Option<&str>> = HashMap::new();
    let mut children: HashMap<Option<&str>, Vec<(&str, String)>> = HashMap::new();
    for entry in tree.entries() {
        let parent = entry.parent_id().and_then(|parent| *nearest.get(parent)?);
        let line = || describe(entry).map(|(speaker, words)| format!("{speaker}: {words}"));
        let words = match filter {
            TreeFilter::NoTools if entry.kind() == Kind::ToolResult => None,
            TreeFilter::UserOnly if entry.kind() != Kind::User => None,
            TreeFilter::LabeledOnly if tree.label(entry.id()).is_none() => None,
            TreeFilter::All | TreeFilter::LabeledOnly => {
                line().or_else(|| Some(format!("({})", entry.to_json()["type"].as_str()?)))
            }
            _ => line(),
        };
        nearest.insert(
            entry.id(),
            words.as_ref().map_or(parent, |_| Some(entry.id())),
        );
        children
            .entry(parent)
            .or_default()
            .extend(words.map(|words| (entry.id(), words)));
    }
    let active: HashSet<_> = tree
        .ancestors(tree.leaf_id())
        .map(|entry| entry.id())
        .collect();
    let (mut outline, mut pending) = (Outline::default(), Vec::new());
    let (mut parent, mut indent) = (None, String::new());
    loop {
        let siblings = children.remove(&parent).unwrap_or_default();
        let forks = siblings.len() > 1;
        for (from_last, (id, words)) in siblings.into_iter().rev().enumerate() {
            let (first, later) = match (forks, from_last) {
                (false, _) => ("", ""),
                (true, 0) => ("└─ ", "   "),
                (true, _) => ("├─ ", "│  "),
            };
            pending.push((
                id,
                words,
                format!("{indent}{first}"),
                format!("{indent}{later}"),
            ));
        }
        let Some((id, words, first, later)) = pending.pop() else {
            return outline;
        };
        let mark = if active.contains(id) { "• " } else { "  " };
        if active.contains(id) {
            outline.current = outline.ids.len();
        }
        let label = tree
            .label(id)
            .map(|label| format!("[{label}] "))
            .unwrap_or_default();
        outline
            .items
            .push(Item::new(format!("{first}{mark}{label}{words}"), ""));
        outline.ids.push(id.into());
        (parent, indent) = (Some(id), later);
    }
}
