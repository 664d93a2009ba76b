//! Follows a path as a confined process would, through its own mounts.

use std::ffi::{OsStr, OsString, c_int};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::Pid;

const MOST_LINKS: usize = 40;

/// The root folder of a command.
pub(in crate::linux) struct Root {
    pub(super) folder: OwnedFd,
    /// Without namespaces, a command cannot get itself another.
    pub(super) is_ours: bool,
}

impl Root {
    /// The real path that `process` means by `path`, which starts from its descriptor `folder`.
    /// For a pipe or a deleted file, that is its link in `/proc`.
    pub(super) fn resolve(
        &self,
        process: Pid,
        folder: c_int,
        path: &Path,
        follows_last: bool,
    ) -> Result<PathBuf, Errno> {
        let start = match folder {
            _ if path.is_absolute() => self.top(process)?,
            libc::AT_FDCWD => read_link(CWD, &inside(process, "cwd"))?,
            folder => read_link(CWD, &inside(process, format!("fd/{folder}")))?,
        };
        if self.has_no_name(&start) {
            let is_itself = path.as_os_str().is_empty() && folder != libc::AT_FDCWD;
            let link = is_itself.then(|| format!("/proc/thread-self/fd/{folder}").into());
            return link.ok_or(Errno::NOENT);
        }
        let whole: PathBuf = start.iter().chain(relative(path)).collect();
        if self.is_real(&whole, follows_last) {
            return Ok(whole.components().collect());
        }
        self.walk(process, start, relative(path).to_owned(), follows_last)
    }

    /// Opens a real path, and fails if a link has been put in its way.
    pub(super) fn open(&self, real: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
        self.make(real, flags, Mode::empty())
    }

    /// The same with flags that may make a file.
    pub(super) fn make(&self, real: &Path, flags: OFlags, mode: Mode) -> Result<OwnedFd, Errno> {
        let (flags, strictly) = (flags | OFlags::CLOEXEC, ResolveFlags::NO_SYMLINKS);
        rustix::fs::openat2(&self.folder, relative(real), flags, mode, strictly)
    }

    fn top(&self, process: Pid) -> Result<PathBuf, Errno> {
        match self.is_ours {
            true => Ok("/".into()),
            false => read_link(CWD, &inside(process, "root")),
        }
    }

    /// Whether the text of a link in `/proc` is no path.
    fn has_no_name(&self, text: &Path) -> bool {
        !text.is_absolute() || former_name(text).is_some() && self.open(text, OFlags::PATH).is_err()
    }

    pub(super) fn is_folder(&self, real: &Path) -> bool {
        rustix::fs::statat(&self.folder, relative(real), AtFlags::SYMLINK_NOFOLLOW)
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
        process: Pid,
        mut real: PathBuf,
        mut rest: PathBuf,
        follows_last: bool,
    ) -> Result<PathBuf, Errno> {
        let (top, mut links) = (self.top(process)?, 0);
        while let Some(step) = rest.components().next() {
            let later: PathBuf = rest.components().skip(1).collect();
            match step {
                Component::RootDir => real.clone_from(&top),
                Component::ParentDir if real != top => {
                    if !real.starts_with("/proc") {
                        self.open(&real, OFlags::PATH | OFlags::DIRECTORY)?;
                    }
                    real.pop();
                }
                Component::Normal(name) => real.push(name),
                _ => {}
            }
            rest = later;
            // These two would lead to our own process.
            let selves = ["/proc/self", "/proc/thread-self"];
            let target = match selves.iter().find_map(|name| real.strip_prefix(name).ok()) {
                _ if !follows_last && rest.as_os_str().is_empty() => break,
                Some(own) => read_link(CWD, &inside(process, own)),
                None => read_link(&self.folder, relative(&real)),
            };
            // Those at its top, such as `mounts`, are ordinary links.
            let is_kernels = real.starts_with("/proc") && real.iter().count() > 3;
            if let Some(target) = target
                .ok()
                .filter(|to| !is_kernels || !self.has_no_name(to))
            {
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

/// The path by which we can use a file that we have only a handle on.
pub(super) fn own_link(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Where a file was, if the text of its link in `/proc` says that it has been deleted.
pub(super) fn former_name(text: &Path) -> Option<&Path> {
    let name = text.as_os_str().as_bytes().strip_suffix(b" (deleted)")?;
    Some(OsStr::from_bytes(name).as_ref())
}

fn inside(process: Pid, path: impl AsRef<Path>) -> PathBuf {
    Path::new(&format!("/proc/{}", process.as_raw_pid())).join(path)
}

fn relative(path: &Path) -> &Path {
    match path.strip_prefix("/") {
        Ok(rest) if rest.as_os_str().is_empty() => ".".as_ref(),
        rest => rest.unwrap_or(path),
    }
}

pub(super) fn read_link(folder: impl std::os::fd::AsFd, path: &Path) -> Result<PathBuf, Errno> {
    let target = rustix::fs::readlinkat(folder, path, Vec::new())?;
    Ok(OsString::from_vec(target.into_bytes()).into())
}
