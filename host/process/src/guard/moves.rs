//! Follows protected paths whose ordinary folder was moved, since that plants nothing.

use std::collections::HashMap;
use std::path::Path;

use super::Scene;
use super::snapshot::Snapshot;
use crate::view::Access;

/// Renames in `known` what is now, whole and the same, in another ordinary folder.
pub(super) fn follow(scene: &Scene<'_>, known: &mut Snapshot, now: &Snapshot) {
    let inode = |all: &Snapshot, path: &Path| all[path].stamp.0;
    let is_top =
        |all: &Snapshot, path: &Path| !path.ancestors().skip(1).any(|up| all.contains_key(up));
    let gone = known
        .keys()
        .filter(|path| !now.contains_key(*path) && is_top(known, path));
    let gone: HashMap<_, _> = gone
        .map(|path| (inode(known, path), path.clone()))
        .collect();
    if gone.is_empty() {
        return;
    }
    let arrived = now
        .keys()
        .filter(|path| !known.contains_key(*path) && is_top(now, path));
    for to in arrived.collect::<Vec<_>>() {
        let Some(from) = gone
            .get(&inode(now, to))
            .filter(|from| from.file_name() == to.file_name())
        else {
            continue;
        };
        let (Some(source), Some(folder)) = (from.parent(), to.parent()) else {
            continue;
        };
        let is_ordinary = |path: &Path| {
            !scene.is_obeyed(path)
                && path
                    .parent()
                    .is_some_and(|up| scene.survey.access(up, true) == Access::Write)
        };
        let is_elsewhere = !scene.survey.policy.dirs().workspace.starts_with(folder);
        if is_elsewhere && !source.exists() && is_ordinary(from) && is_ordinary(to) {
            let moved: Vec<_> = known
                .extract_if(from.clone().., |path, _| path.starts_with(from))
                .collect();
            let new_place = |path: &Path| {
                to.iter()
                    .chain(path.iter().skip(from.iter().count()))
                    .collect()
            };
            known.extend(moved.into_iter().map(|(path, old)| (new_place(&path), old)));
        }
    }
}
