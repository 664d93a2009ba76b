//! Shows a command's writes to the witness, and makes those that an older Landlock cannot judge.

use std::path::Path;

use rustix::fs::{AtFlags, OFlags, RenameFlags};
use rustix::io::Errno;

use super::Supervisor;
use super::call::{Answer, Call};
use super::writes::{self, Operand, Signature};
use crate::activity::{Effect, Write};
use crate::view::Access;

impl Supervisor {
    pub(super) fn write(&self, call: &Call, signature: Signature) -> Result<Answer, Errno> {
        let must_be_ours = call.number == libc::SYS_truncate && self.means.leaves_truncation_open();
        let write = match self.describe(call, signature) {
            Ok(write) => write,
            Err(error) if must_be_ours => return Err(error),
            // Its caller has gone, or it names no path.
            Err(Errno::SRCH | Errno::NOENT) => return Ok(Answer::GoAhead),
            Err(_) => {
                self.witness.iter().for_each(|witness| witness.lose_sight());
                return Ok(Answer::GoAhead);
            }
        };
        self.witness
            .iter()
            .try_for_each(|witness| witness.hears(&write))?;
        match &write.source {
            _ if must_be_ours => self.truncate(call, &write.path),
            _ if write.path.starts_with("/dev") && self.means.stands_in_for_namespaces() => {
                let flags = signature.flags.map(|index| call.number_at(index.into()));
                self.use_device(call, &write, flags)
            }
            Some(source)
                if self.means.refuses_renames() && source.parent() != write.path.parent() =>
            {
                self.carry(call, &write, source)
            }
            _ => Ok(Answer::GoAhead),
        }
    }

    fn describe(&self, call: &Call, signature: Signature) -> Result<Write, Errno> {
        let mut effect = signature.effect;
        if call.number == libc::SYS_openat2 {
            // Its flags are in memory, where the filter cannot look.
            let mut flags = [0; size_of::<u64>()];
            call.read(call.arguments[2], &mut flags)?;
            if !writes::opens_for_writing(u64::from_ne_bytes(flags)) {
                effect = Effect::None;
            }
        }
        let locate = |Operand { folder, path }, follows| {
            let folder = folder.map_or(libc::AT_FDCWD, |index| call.number_at(index));
            let path = path.map(|index| call.path_at(index)).transpose()?;
            self.root
                .resolve(call.process, folder, &path.unwrap_or_default(), follows)
        };
        let path = locate(
            signature.target,
            matches!(effect, Effect::Content | Effect::Mode),
        )?;
        let follows =
            call.number == libc::SYS_linkat && call.number_at(4) & libc::AT_SYMLINK_FOLLOW != 0;
        let source = signature
            .source
            .map(|source| locate(source, follows))
            .transpose()?;
        let moves_folder = effect == Effect::Move
            && source
                .iter()
                .chain([&path])
                .any(|end| self.root.is_folder(end));
        Ok(Write {
            process: call.process,
            effect,
            path,
            source,
            moves_folder,
        })
    }

    fn truncate(&self, call: &Call, path: &Path) -> Result<Answer, Errno> {
        if self.view.access(path) < Access::Write || path.starts_with("/dev") {
            return Err(Errno::ACCESS);
        }
        let file = self
            .root
            .open(path, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY)?;
        call.is_waiting()?;
        rustix::fs::ftruncate(file, call.arguments[1]).map(|()| Answer::Done)
    }

    /// Moves or links from one folder to another. Anything doubtful goes ahead, and is refused.
    fn carry(&self, call: &Call, write: &Write, source: &Path) -> Result<Answer, Errno> {
        let (Some((from, old)), Some((to, new))) =
            (self.free_entry(source), self.free_entry(&write.path))
        else {
            return Ok(Answer::GoAhead);
        };
        let folder = |path| self.root.open(path, OFlags::PATH | OFlags::DIRECTORY);
        let (from, to) = (folder(from)?, folder(to)?);
        call.is_waiting()?;
        let flags = (call.number == libc::SYS_renameat2).then(|| call.number_at(4).cast_unsigned());
        let flags = RenameFlags::from_bits_retain(flags.unwrap_or(0)) - RenameFlags::WHITEOUT;
        let done = match write.effect {
            Effect::Link => rustix::fs::linkat(from, old, to, new, AtFlags::empty()),
            _ => rustix::fs::renameat_with(from, old, to, new, flags),
        };
        done.map(|()| Answer::Done)
    }

    /// The folder and the name of a path that the command may replace with all that is in it.
    fn free_entry<'a>(&self, path: &'a Path) -> Option<(&'a Path, &'a std::ffi::OsStr)> {
        let (view, folder) = (&self.view, path.parent()?);
        let is_free = view.is_covered(folder) && view.is_covered(path)
            || view.access(folder) == Access::Write
                && view.access(path) == Access::Write
                && view.below(path).next().is_none()
                && !view
                    .anchored
                    .iter()
                    .any(|anchored| anchored.starts_with(path));
        is_free.then_some((folder, path.file_name()?))
    }
}
