//! Makes, moves and removes the entries of a folder, where Landlock would refuse.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::Supervisor;
use super::attributes::NewMode;
use super::call::Answer;
use super::request::{Place, Request};
use super::resolve::own_link;
use super::signatures::Act;
use crate::view::Access;

impl Supervisor {
    /// Anything doubtful is left to Landlock, which refuses it.
    pub(super) fn change_entry(&self, request: &Request<'_>) -> Result<Option<Answer>, Errno> {
        let (call, target) = (request.call, &request.target);
        let is_ours = |source: &Place| {
            self.charge.tends(&source.path)
                || self.means.refuses_renames() && source.path.parent() != target.path.parent()
        };
        if !self.charge.tends(&target.path) && !request.source.as_ref().is_some_and(is_ours) {
            return Ok(None);
        }
        let Some((folder, name)) = self.free_entry(target)? else {
            return Ok(None);
        };
        call.is_waiting()?;
        match (request.act, &request.source) {
            (Act::Link, Some(source)) => self.link(request, source, (&folder, name))?,
            (Act::Rename, Some(source)) => {
                let Some((from, old)) = self.free_entry(source)? else {
                    return Ok(None);
                };
                let flags = (call.number == libc::SYS_renameat2).then(|| request.value(0) as u32);
                let flags = RenameFlags::from_bits_retain(flags.unwrap_or(0));
                rustix::fs::renameat_with(from, old, folder, name, flags - RenameFlags::WHITEOUT)?;
            }
            (Act::MakeFolder | Act::MakeNode, _) => make(request, &folder, &name)?,
            (Act::Symlink, _) => rustix::fs::symlinkat(call.path_at(0)?, folder, name)?,
            (Act::RemoveFolder, _) => rustix::fs::unlinkat(folder, name, AtFlags::REMOVEDIR)?,
            (Act::Unlink, _) => {
                let flags = (call.number == libc::SYS_unlinkat).then(|| request.value(0) as u32);
                rustix::fs::unlinkat(folder, name, AtFlags::from_bits_retain(flags.unwrap_or(0)))?;
            }
            _ => return Ok(None),
        }
        Ok(Some(Answer::Done))
    }

    fn link(
        &self,
        request: &Request<'_>,
        source: &Place,
        (folder, name): (&OwnedFd, OsString),
    ) -> Result<(), Errno> {
        // A file that was opened with `O_TMPFILE` has no entry yet.
        if self.means.stands_in_for_namespaces() && source.path.starts_with("/proc") {
            let (file, access) = self.pin_in_proc(request.call, &source.path)?;
            let link = Some(own_link(&file)).filter(|_| access == Access::Write);
            let link = link.ok_or(Errno::XDEV)?;
            return rustix::fs::linkat(CWD, link, folder, name, AtFlags::SYMLINK_FOLLOW);
        }
        // At this error programs copy instead.
        let (from, old) = self.free_entry(source)?.ok_or(Errno::XDEV)?;
        rustix::fs::linkat(from, old, folder, name, AtFlags::empty())
    }

    /// The folder and the name of a path that the command may replace with all that is in it.
    fn free_entry(&self, place: &Place) -> Result<Option<(OwnedFd, OsString)>, Errno> {
        let (view, path) = (&self.view, &place.path);
        let is_free = |folder: &&Path| {
            view.is_covered(folder) && view.is_covered(path)
                || view.access(folder) == Access::Write
                    && view.access(path) == Access::Write
                    && view.below(path).next().is_none()
                    && !view.anchored.iter().any(|at| at.starts_with(path))
        };
        let Some((folder, name)) = path.parent().filter(is_free).zip(place.name()) else {
            return Ok(None);
        };
        let folder = self.root.open(folder, OFlags::PATH | OFlags::DIRECTORY)?;
        Ok(Some((folder, name)))
    }
}

fn make(request: &Request<'_>, folder: &OwnedFd, name: &OsString) -> Result<(), Errno> {
    let asked = request.value(0) as u32;
    let mode = NewMode::of(request.call, asked)?;
    if request.act == Act::MakeFolder {
        rustix::fs::mkdirat(folder, name, mode.at_first)?;
    } else {
        let kind = match FileType::from_raw_mode(asked) {
            FileType::CharacterDevice | FileType::BlockDevice => return Err(Errno::PERM),
            _ if asked & libc::S_IFMT == 0 => FileType::RegularFile,
            kind => kind,
        };
        rustix::fs::mknodat(folder, name, kind, mode.at_first, 0)?;
    }
    if mode.is_complete() {
        return Ok(());
    }
    let (flags, strictly) = (
        OFlags::PATH | OFlags::CLOEXEC,
        rustix::fs::ResolveFlags::NO_SYMLINKS,
    );
    mode.complete(&rustix::fs::openat2(
        folder,
        name,
        flags,
        Mode::empty(),
        strictly,
    )?)
}
