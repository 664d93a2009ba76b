//! The repositories that the agent may write, and whether a change is git's own checkout in one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_base::{FileError, git};
use pinfold_policy::{Principal, common_folder, is_git_folder};

use super::snapshot::{Known, Snapshot};
use super::{Change, Scene};
use crate::git::{Checkout, Histories, Origin};
use crate::view::Access;

/// Each costs every command a look at its refs. In a folder of more, only the new are followed.
const MOST_FOLLOWED: usize = 32;

#[derive(Default)]
pub(super) struct Repositories {
    histories: Histories,
    seen: BTreeSet<PathBuf>,
    /// Those that the running command has made.
    young: BTreeSet<PathBuf>,
    was_workspace_empty: bool,
    /// By their tops, for the length of one review.
    open: BTreeMap<PathBuf, Option<Checkout>>,
}

impl Repositories {
    /// Catches up with every repository's refs.
    pub(super) fn observe(&mut self, scene: &Scene<'_>, now: &Snapshot) {
        let survey = scene.survey;
        if *survey.principal != Principal::Agent {
            return;
        }
        let workspace = &survey.policy.dirs().workspace;
        let main = scene.lifted.main.as_ref().map(|(_, common)| common);
        let pointers = now.keys().filter(|path| path.ends_with(".git"));
        let owns = pointers.filter_map(|path| Some(git::checkout(path.parent()?)?.1));
        let mut all: BTreeSet<_> = owns.map(|own| common_folder(&real_path(&own))).collect();
        all.extend(main.cloned());
        all.retain(|folder| survey.is_writable_area(folder) && is_git_folder(folder));
        if scene.is_idle {
            self.was_workspace_empty = workspace
                .read_dir()
                .is_ok_and(|mut all| all.next().is_none());
        } else {
            // Otherwise `git init` and a fetch would make anything the project's own.
            let new = all.difference(&self.seen);
            let new = new.filter(|folder| Some(*folder) != main || self.was_workspace_empty);
            self.young.extend(new.take(MOST_FOLLOWED).cloned());
        }
        for folder in &all {
            let is_clone = self.young.contains(folder);
            let is_followed = is_clone || Some(folder) == main || self.histories.has(folder);
            if all.len() > MOST_FOLLOWED && !is_followed {
                continue;
            }
            let activity = &*scene.activity;
            let origin =
                match scene.is_awaited || activity.is_blind || activity.reaches_history(folder) {
                    true if !scene.is_idle => Origin::Agent {
                        activity,
                        outside: scene.outside,
                        is_clone,
                        is_under_way: !scene.is_last_of_command,
                    },
                    _ => Origin::User,
                };
            self.histories.observe(survey.policy, folder, origin);
        }
        self.histories.retain(&all);
        self.seen = all;
    }

    /// Whether git made this change, from content that the agent did not write.
    pub(super) fn explains(&mut self, scene: &Scene<'_>, change: &Change) -> bool {
        let survey = scene.survey;
        let Some((top, own)) = change.path.parent().and_then(git::checkout) else {
            return false;
        };
        // A clone into a protected folder, or over the user's hooks, would plant them.
        let is_main = survey.policy.dirs().workspace.starts_with(top);
        if survey.access(top, true) < Access::Write || !is_main && scene.is_obeyed(&change.path) {
            return false;
        }
        let main = scene.lifted.main.as_ref().map(|(_, common)| &**common);
        let checkout = (self.open.entry(top.to_owned())).or_insert_with(|| {
            Checkout::open(survey.policy, &mut self.histories, (top, &own), main)
        });
        let is_file = |known: &&Known| !known.content.is_folder();
        let [old, new] = [&change.old, &change.new].map(|known| known.as_ref().filter(is_file));
        let [old_blob, new_blob] = [old, new].map(|known| known?.content.blob());
        new.is_some() == new_blob.is_some()
            && checkout
                .as_mut()
                .is_some_and(|open| open.explains(&change.path, old_blob, new_blob))
    }

    /// Ends a review, and says why a history could not be stored.
    pub(super) fn close(&mut self, scene: &Scene<'_>) -> Option<FileError> {
        for checkout in std::mem::take(&mut self.open).into_values().flatten() {
            checkout.close(scene.survey.policy, &mut self.histories);
        }
        if scene.is_last_of_command {
            self.young.retain(|folder| scene.activity.reaches(folder));
        }
        self.histories.trouble.take()
    }
}

/// Whether a path has gone with a whole checkout inside the workspace, which is the agent's to remove.
pub(super) fn went_with_checkout(before: &Snapshot, path: &Path) -> bool {
    let mut gone = path
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.symlink_metadata().is_err());
    gone.any(|folder| before.contains_key(&folder.join(".git")))
}
