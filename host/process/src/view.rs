//! What one child process may do with each part of the file system.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

/// Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    None,
    Read,
    Write,
}

/// The paths at which access changes. The nearest one above a path decides it.
#[derive(Debug, Default)]
pub(crate) struct View {
    rules: BTreeMap<PathBuf, Access>,
    /// Links that may be followed, such as a `~/.config/git` that is kept elsewhere.
    pub(crate) links: Vec<PathBuf>,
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
        self.rules().filter(|(path, access)| {
            *access < Access::Write
                && path
                    .ancestors()
                    .any(|ancestor| self.rules.get(ancestor) == Some(&Access::Write))
        })
    }

    /// The folders that could be renamed to carry a protected path out of sight.
    pub(crate) fn pinned_folders(&self) -> BTreeSet<&Path> {
        self.holes()
            .flat_map(|(hole, _)| hole.ancestors().skip(1))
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
