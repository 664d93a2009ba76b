//! What the supervisor does with one command's files, where no mount can.
//!
//! Landlock cannot take a right away inside a folder that has it. So a writable folder with a hole
//! in it is only readable to Landlock, and the supervisor makes every change there. The right to
//! read must stay, or no new program there could run. If the hole is a secret, no call that opens a
//! file for reading may therefore go ahead, whatever path it seems to name.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::means::Means;
use crate::view::{Access, StandIn, View};

/// What becomes of a call that opens a file only to read it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Reads {
    #[default]
    Unseen,
    /// Landlock refuses what is hidden, and the supervisor only hands out stand-ins.
    Seen,
    /// The supervisor opens every file.
    Ours,
}

#[derive(Debug, Default)]
pub(super) struct Charge {
    /// The writable folders with holes.
    tended: Vec<PathBuf>,
    pub(super) reads: Reads,
    /// Git goes by a file's size, so it must be told the stand-in's.
    pub(super) describes_stand_ins: bool,
    /// For each folder on the way to a rule, the names that lead on.
    names: HashMap<PathBuf, BTreeSet<OsString>>,
}

impl Charge {
    pub(super) fn new(view: &View, means: Means) -> Self {
        if !means.stands_in_for_namespaces() {
            return Self::default();
        }
        let has_hole = |folder: &Path| {
            view.below(folder).any(|(_, access)| access < Access::Write)
                || view.anchored.iter().any(|at| at.starts_with(folder))
        };
        let tended = view
            .rules()
            .filter(|(path, access)| *access == Access::Write && has_hole(path));
        let is_hidden = |(_, access): (&Path, Access)| access == Access::None;
        let reads = if view.holes().any(is_hidden) {
            Reads::Ours
        } else if view.rules().any(is_hidden) || !view.stand_ins.is_empty() {
            Reads::Seen
        } else {
            Reads::Unseen
        };
        let mut names: HashMap<_, BTreeSet<_>> = HashMap::new();
        let places = view.rules().map(|(path, _)| path);
        let places = places.chain(view.anchored.iter().map(PathBuf::as_path));
        for step in places.flat_map(Path::ancestors) {
            if let Some((folder, name)) = step.parent().zip(step.file_name()) {
                names.entry(folder.into()).or_default().insert(name.into());
            }
        }
        Self {
            tended: tended.map(|(path, _)| path.to_owned()).collect(),
            reads,
            describes_stand_ins: (view.stand_ins.values())
                .any(|one| matches!(one, StandIn::Tracked { .. })),
            names,
        }
    }

    /// Whether only the supervisor can change a path.
    pub(super) fn tends(&self, path: &Path) -> bool {
        self.tended.iter().any(|folder| path.starts_with(folder))
            && !["/dev", "/proc"].iter().any(|own| path.starts_with(own))
    }

    /// A real path as the view spells it. On a folder shared from macOS or Windows, `.ENV` is `.env`.
    pub(super) fn respell(&self, real: PathBuf) -> PathBuf {
        let (mut known, mut steps) = (PathBuf::from("/"), real.iter().skip(1));
        let mut has_changed = false;
        while let Some((names, name)) =
            (self.names.get(&known)).and_then(|all| Some((all, steps.next()?)))
        {
            let is_alias = |other: &&OsString| {
                could_be_alike(name, other) && is_same(&known.join(name), &known.join(other))
            };
            let alias = (!names.contains(name)).then(|| names.iter().find(is_alias));
            let alias = alias.flatten();
            has_changed |= alias.is_some();
            known.push(alias.map_or(name, OsString::as_os_str));
        }
        if !has_changed {
            return real;
        }
        known.extend(steps);
        known
    }
}

/// Spares nearly every call a look at the disk. Windows also has short names, and drops a last dot.
fn could_be_alike(name: &OsStr, known: &OsStr) -> bool {
    let bytes = name.as_encoded_bytes();
    name.eq_ignore_ascii_case(known)
        || !name.is_ascii()
        || !known.is_ascii()
        || bytes.contains(&b'~')
        || matches!(bytes.last(), Some(b'.' | b' '))
}

fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| Some(path.symlink_metadata().ok()?).map(|at| (at.dev(), at.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn charge(decisions: &[(&str, Access)]) -> Charge {
        let means = Means {
            has_supervisor: true,
            ..Means::default()
        };
        Charge::new(&View::of(decisions), means)
    }

    #[test]
    fn it_takes_on_no_more_than_the_view_needs() {
        let mut rules = vec![("/", Access::Read), ("/work", Access::Write)];
        for (rule, reads, is_tended) in [
            (("/cache", Access::Write), Reads::Unseen, false),
            (("/home/.ssh", Access::None), Reads::Seen, false),
            (("/work/.git/hooks", Access::Read), Reads::Seen, true),
            (("/work/.env", Access::None), Reads::Ours, true),
        ] {
            rules.push(rule);
            let charge = charge(&rules);
            assert_eq!(charge.reads, reads);
            assert_eq!(charge.tends(Path::new("/work/src")), is_tended);
            assert!(!charge.tends(Path::new("/cache/entry")));
        }
    }

    /// A hard link stands for the second spelling, which this file system would not take.
    #[test]
    fn another_spelling_counts_only_if_it_names_the_same_file() {
        let folder = tempfile::tempdir().unwrap();
        let [secret, alias, other] = [".env", ".ENV", ".Env"].map(|name| folder.path().join(name));
        std::fs::write(&secret, "").unwrap();
        std::fs::write(&other, "").unwrap();
        std::fs::hard_link(&secret, &alias).unwrap();
        let charge = charge(&[
            ("/", Access::Read),
            (secret.to_str().unwrap(), Access::None),
        ]);
        assert_eq!(charge.respell(alias.join("below")), secret.join("below"));
        assert_eq!(charge.respell(other.clone()), other);
    }
}
