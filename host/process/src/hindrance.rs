//! What confinement kept from a command, so that a result that differs is never passed off as right.

use std::path::{Path, PathBuf};

use pinfold_base::git::read_plain_file;
use pinfold_policy::Policy;

use crate::view::{Access, StandIn, View};

/// One thing that a command tried, and could have done in the user's terminal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Hindrance {
    /// It could not change this file or folder.
    Unwritable(PathBuf),
    /// It could not make, move or remove this, since it may not change the folder.
    InClosedFolder(PathBuf),
    /// It removed this protected path, which was put back.
    PutBack(PathBuf),
    /// It read this, and found it empty.
    Hidden(PathBuf),
    /// It read this, and found no credentials in it. Most tools look, and few need them.
    Credentials(PathBuf),
    /// It read this tracked secret, and found what git has, without the user's changes.
    Changes(PathBuf),
    /// It connected to this port, on which only the user's loopback has a server.
    Port(u16),
    /// It was ended for going past a limit, which this names with its setting.
    Limit(String),
}

impl Hindrance {
    /// What it means that the stand-in for `path` was opened.
    pub(crate) fn of_opening(policy: &Policy, view: &View, path: PathBuf) -> Option<Self> {
        // Some programs list every folder on the way to the one that they want.
        let is_passage = view.below(&path).next().is_some();
        let mut later = view.stand_ins.range(path.clone()..).map(|(at, _)| at);
        let has_names = later
            .find(|at| **at != path)
            .is_some_and(|at| at.starts_with(&path));
        if view.access(&path) > Access::None || is_passage || has_names || !has_content(&path) {
            return None;
        }
        let is_store = |place: &PathBuf| path.starts_with(place);
        Some(match view.stand_ins.get(&path) {
            Some(StandIn::Tracked { bytes, .. }) => {
                let is_same =
                    read_plain_file(&path, bytes.len() as u64).is_some_and(|real| real == **bytes);
                return (!is_same).then_some(Self::Changes(path));
            }
            Some(StandIn::Text(_)) => Self::Credentials(path),
            _ if policy.protected_places().iter().any(is_store) => Self::Credentials(path),
            _ => Self::Hidden(path),
        })
    }
}

fn has_content(path: &Path) -> bool {
    match path.read_dir() {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => path.metadata().is_ok_and(|file| file.len() > 0),
    }
}
