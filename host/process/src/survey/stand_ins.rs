//! What a command finds at a hidden path, where nothing at all would mislead it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::files::real_path;
use pinfold_policy::{Indexed, Principal, common_folder};

use super::{Memory, Survey};
use crate::git::{Git, Objects};
use crate::view::{Access, StandIn, View};

const MOST_HOOKS: usize = 64;
const LINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;

/// Contents by their ids.
pub(super) type Blobs = HashMap<String, Arc<[u8]>>;
type StandIns = BTreeMap<PathBuf, StandIn>;

impl Survey<'_> {
    pub(super) fn stand_ins(&self, view: &View, memory: &mut Memory) -> StandIns {
        let mut stand_ins = StandIns::new();
        if *self.principal == Principal::Agent {
            stand_ins = memory.skeleton.of(self.policy, view);
        }
        // A package that may not read the home has no use for the user's settings.
        if self.access(&self.policy.dirs().home, true) > Access::None {
            self.add_settings(view, &mut stand_ins);
        }
        let known = std::mem::take(&mut memory.blobs);
        for (hole, _) in view.holes().filter(|(_, access)| *access == Access::None) {
            self.add_tracked(hole, (&known, &mut memory.blobs), &mut stand_ins);
        }
        stand_ins
    }

    fn add_settings(&self, view: &View, stand_ins: &mut StandIns) {
        let settings = &self.judge.setup().settings;
        let copies = settings.filtered.iter();
        stand_ins.extend(copies.map(|(path, copy)| (path.clone(), StandIn::text(&copy.text))));
        for path in settings
            .withheld
            .iter()
            .filter(|at| view.access(at) == Access::None)
        {
            let inside = path
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .take(MOST_HOOKS);
            let files = inside.map(|entry| entry.path()).chain([path.clone()]);
            for file in files.filter(|file| !file.is_dir()) {
                let is_program =
                    (file.metadata()).is_ok_and(|found| found.permissions().mode() & 0o100 != 0);
                stand_ins.insert(file, StandIn::Closed { is_program });
            }
        }
    }

    /// With what its index has in place of tracked secrets, git finds nothing to show, to commit or
    /// to stash. That content is no secret from whoever reads the repository.
    fn add_tracked(
        &self,
        hole: &Path,
        (known, kept): (&Blobs, &mut Blobs),
        stand_ins: &mut StandIns,
    ) {
        let mut objects = None;
        let is_folder = hole.is_dir();
        for Indexed { path, mode, id } in self.policy.indexed(hole) {
            if (path != hole) != is_folder || path.symlink_metadata().is_err() {
                continue;
            }
            let mut read = || {
                objects
                    .get_or_insert_with(|| self.objects(hole))
                    .as_mut()?
                    .blob(&id)
            };
            let bytes = known.get(&id).cloned().or_else(|| read().map(Into::into));
            kept.extend(bytes.clone().map(|bytes| (id, bytes)));
            let stand_in = match (mode, bytes) {
                (SUBMODULE, _) if is_folder => StandIn::Folder,
                (LINK, Some(target)) if is_folder && is_link_target(&target) => {
                    StandIn::Link(OsStr::from_bytes(&target).into())
                }
                (_, Some(bytes)) => StandIn::Tracked {
                    bytes,
                    is_program: mode & 0o100 != 0,
                },
                (_, None) => StandIn::Closed { is_program: false },
            };
            stand_ins.insert(path, stand_in);
        }
    }

    /// The host's git can read anything, so it must not be led to a repository that is hidden.
    fn objects(&self, hole: &Path) -> Option<Objects> {
        let (_, own) = pinfold_base::git::checkout(hole.parent()?)?;
        let common = common_folder(&real_path(&own));
        let is_plain = self.access(&common, true) > Access::None
            && real_path(&common.join("objects")) == common.join("objects");
        is_plain.then(|| Some(Objects::open(&Git::find(self.policy)?, &own)))?
    }
}

fn is_link_target(bytes: &[u8]) -> bool {
    (1..1024).contains(&bytes.len()) && !bytes.contains(&0)
}
