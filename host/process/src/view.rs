//! What one child process may do with each part of the file system.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    None,
    Read,
    Write,
}

/// What a command sees in place of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StandIn {
    Folder,
    Blank,
    /// Git passes over a hook that is no program, and stops at one that it cannot run.
    Closed {
        is_program: bool,
    },
    /// Settings without their credentials.
    Text(Arc<str>),
    /// What git's index has.
    Tracked {
        bytes: Arc<[u8]>,
        is_program: bool,
    },
    Link(PathBuf),
}

impl StandIn {
    #[cfg(target_os = "linux")]
    pub(crate) fn empty(path: &Path) -> Self {
        if path.is_dir() {
            Self::Folder
        } else {
            Self::Blank
        }
    }

    pub(crate) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// A folder of the principal's own, which it sees in place of one of the user's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cover {
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "this takes mounts")
    )]
    pub(crate) source: PathBuf,
    /// The entries of the user's folder that show through.
    pub(crate) shown: BTreeSet<PathBuf>,
}

impl Cover {
    fn hides(&self, target: &Path, path: &Path) -> bool {
        path.starts_with(target) && !path.ancestors().any(|above| self.shown.contains(above))
    }
}

/// The paths at which access changes. The nearest one above a path decides it.
#[derive(Debug, Default)]
pub(crate) struct View {
    rules: BTreeMap<PathBuf, Access>,
    /// What is there, where that is not just nothing or an empty file.
    pub(crate) stand_ins: BTreeMap<PathBuf, StandIn>,
    pub(crate) covers: BTreeMap<PathBuf, Cover>,
    /// Folders that must stay where they are, whatever they hold.
    pub(crate) anchored: Vec<PathBuf>,
}

impl View {
    /// Keeps those of the decisions that differ from the one above them.
    pub(crate) fn new(decisions: BTreeMap<PathBuf, Access>) -> Self {
        let mut view = Self::default();
        for (path, access) in decisions {
            if view.access(&path) != access {
                view.rules.insert(path, access);
            }
        }
        view
    }

    pub(crate) fn access(&self, path: &Path) -> Access {
        path.ancestors()
            .find_map(|ancestor| self.rules.get(ancestor).copied())
            .unwrap_or(Access::None)
    }

    /// Whether a path is taken out of a readable folder, and not just outside them all.
    #[cfg(target_os = "linux")]
    pub(crate) fn hides(&self, path: &Path) -> bool {
        path.ancestors().find_map(|above| self.rules.get(above)) == Some(&Access::None)
    }

    /// Whether a path lies in a writable folder, whatever the access to the path itself.
    pub(crate) fn is_in_writable(&self, path: &Path) -> bool {
        (path.ancestors()).any(|above| self.rules.get(above) == Some(&Access::Write))
    }

    pub(crate) fn cover(&mut self, target: &Path, cover: Cover) {
        self.rules.retain(|path, _| !cover.hides(target, path));
        self.stand_ins.retain(|path, _| !cover.hides(target, path));
        self.covers.insert(target.to_owned(), cover);
    }

    /// Whether a path, as a command writes it, leads into a folder of its own.
    pub(crate) fn is_covered(&self, path: &Path) -> bool {
        (self.covers.iter()).any(|(target, cover)| cover.hides(target, path))
    }

    /// The access that `path` would have without a rule of its own.
    pub(crate) fn inherited(&self, path: &Path) -> Access {
        path.parent()
            .map_or(Access::None, |parent| self.access(parent))
    }

    /// Every rule, parents first.
    pub(crate) fn rules(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.rules
            .iter()
            .map(|(path, access)| (path.as_path(), *access))
    }

    /// The rules strictly below `folder`.
    pub(crate) fn below<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = (&'a Path, Access)> {
        self.rules
            .range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded))
            .take_while(move |(path, _)| path.starts_with(folder))
            .map(|(path, access)| (path.as_path(), *access))
    }

    /// The rules that take something away inside a writable folder.
    pub(crate) fn holes(&self) -> impl Iterator<Item = (&Path, Access)> {
        (self.rules()).filter(|(path, access)| *access < Access::Write && self.is_in_writable(path))
    }

    /// The folders that could be renamed to carry a protected path out of sight.
    pub(crate) fn pinned_folders(&self) -> BTreeSet<&Path> {
        self.holes()
            .flat_map(|(hole, _)| hole.ancestors().skip(1))
            .chain(self.anchored.iter().flat_map(|folder| folder.ancestors()))
            .filter(|folder| self.inherited(folder) == Access::Write)
            .collect()
    }
}

#[cfg(test)]
impl View {
    pub(crate) fn of(decisions: &[(&str, Access)]) -> Self {
        Self::new(
            decisions
                .iter()
                .map(|(path, access)| (PathBuf::from(path), *access))
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_rule_decides_and_repeats_are_dropped() {
        let view = View::of(&[
            ("/", Access::Read),
            ("/usr", Access::Read),
            ("/work", Access::Write),
            ("/work/.env", Access::None),
            ("/work-old", Access::None),
        ]);
        assert_eq!(view.rules().count(), 4);
        assert_eq!(view.access(Path::new("/work/src/a")), Access::Write);
        assert_eq!(view.access(Path::new("/workshop")), Access::Read);
        let secret = [(Path::new("/work/.env"), Access::None)];
        assert_eq!(view.below(Path::new("/work")).collect::<Vec<_>>(), secret);
        assert_eq!(view.holes().collect::<Vec<_>>(), secret);
    }
}
