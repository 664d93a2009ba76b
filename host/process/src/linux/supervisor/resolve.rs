//! Follows a path as a confined process would, through its own mounts.

use std::ffi::{OsString, c_int};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::Pid;

const MOST_LINKS: usize = 40;

/// The root folder of a command.
pub(in crate::linux) struct Root(pub(super) OwnedFd);

impl Root {
    /// The real path that `process` means by `path`, which starts from its descriptor `folder`.
    pub(super) fn resolve(
        &self,
        process: Pid,
        folder: c_int,
        path: &Path,
        follows_last: bool,
    ) -> Result<PathBuf, Errno> {
        let own = PathBuf::from(format!("/proc/{}", process.as_raw_pid()));
        let start = match folder {
            _ if path.is_absolute() => own.join("root"),
            libc::AT_FDCWD => own.join("cwd"),
            folder => own.join(format!("fd/{folder}")),
        };
        let start = read_link(CWD, &start)?;
        // A pipe or a socket is no path.
        if !start.is_absolute() {
            return Err(Errno::NOENT);
        }
        let whole: PathBuf = start.iter().chain(relative(path)).collect();
        if self.is_real(&whole, follows_last) {
            return Ok(whole.components().collect());
        }
        self.walk(&own, start, relative(path).to_owned(), follows_last)
    }

    /// Opens a real path, and fails if a link has been put in its way.
    pub(super) fn open(&self, real: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
        let (flags, strictly) = (flags | OFlags::CLOEXEC, ResolveFlags::NO_SYMLINKS);
        rustix::fs::openat2(&self.0, relative(real), flags, Mode::empty(), strictly)
    }

    pub(super) fn is_folder(&self, real: &Path) -> bool {
        rustix::fs::statat(&self.0, relative(real), AtFlags::SYMLINK_NOFOLLOW)
            .is_ok_and(|found| FileType::from_raw_mode(found.st_mode) == FileType::Directory)
    }

    /// Most paths have no link in them, which one call can show.
    fn is_real(&self, path: &Path, follows_last: bool) -> bool {
        let mut flags = OFlags::PATH;
        flags.set(OFlags::NOFOLLOW, !follows_last);
        let opened = self.open(path, flags);
        !path.components().any(|step| step == Component::ParentDir)
            && matches!(opened, Ok(_) | Err(Errno::NOENT))
    }

    fn walk(
        &self,
        own: &Path,
        mut real: PathBuf,
        mut rest: PathBuf,
        follows_last: bool,
    ) -> Result<PathBuf, Errno> {
        let (top, mut links) = (read_link(CWD, &own.join("root"))?, 0);
        while let Some(step) = rest.components().next() {
            let later: PathBuf = rest.components().skip(1).collect();
            match step {
                Component::RootDir => real.clone_from(&top),
                Component::ParentDir if real != top => _ = real.pop(),
                Component::Normal(name) => real.push(name),
                _ => {}
            }
            rest = later;
            // These two would lead to our own process.
            let selves = ["/proc/self", "/proc/thread-self"];
            let target = match selves.iter().find_map(|name| real.strip_prefix(name).ok()) {
                _ if !follows_last && rest.as_os_str().is_empty() => break,
                Some(inside) => read_link(CWD, &own.join(inside)),
                None => read_link(&self.0, relative(&real)),
            };
            if let Ok(target) = target {
                links += 1;
                real.pop();
                rest = target.join(rest);
            }
            if links > MOST_LINKS {
                return Err(Errno::LOOP);
            }
        }
        Ok(real)
    }
}

fn relative(path: &Path) -> &Path {
    path.strip_prefix("/").unwrap_or(path)
}

fn read_link(folder: impl std::os::fd::AsFd, path: &Path) -> Result<PathBuf, Errno> {
    let target = rustix::fs::readlinkat(folder, path, Vec::new())?;
    Ok(OsString::from_vec(target.into_bytes()).into())
}
