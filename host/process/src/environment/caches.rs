//! Mounts the agent's caches at the places of the user's, for tools that record or fix those paths.

use std::fs;
use std::path::Path;

use pinfold_base::files::real_path;
use rustix::fs::OFlags;

use super::Outfit;
use crate::exact;

impl Outfit<'_> {
    /// Says whether commands can now write at `usual`. A mount needs something to sit on, so
    /// `may_make` allows an empty folder there, such as the tool would have made.
    pub(super) fn cover(&mut self, usual: &Path, own: &str, may_make: bool) -> bool {
        if self.is_writable(usual) {
            return true;
        }
        let (target, source) = (real_path(usual), self.own.join(own));
        let dirs = self.policy.dirs();
        let needed = [&dirs.home, &dirs.workspace, &self.own];
        let is_covered = self.site.has_mounts
            && !needed.iter().any(|path| path.starts_with(&target))
            && (target.is_dir()
                || self.can_stand_in(&target)
                || may_make && fs::create_dir_all(&target).is_ok())
            && exact::parent(&source.join("entry"), |_| true).is_ok();
        if is_covered {
            self.furnishing.caches.insert(target, source);
        }
        is_covered
    }

    /// The same for a lock file that commands can see, so that they take turns at their own cache.
    pub(super) fn cover_lock(&mut self, usual: &Path, own: &str) {
        let source = self.own.join(own);
        let is_plain = |file: fs::File| file.metadata().is_ok_and(|found| found.is_file());
        if usual.is_file()
            && !self.is_writable(usual)
            && exact::open(&source, OFlags::RDONLY | OFlags::CREATE).is_ok_and(is_plain)
        {
            self.furnishing.caches.insert(real_path(usual), source);
        }
    }
}
