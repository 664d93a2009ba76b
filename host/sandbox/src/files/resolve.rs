//! Finds where a path really leads, one open folder at a time.
//!
//! The kernel never follows a link for a guest. What is decided on is the path walked here, and what
//! is acted on is one name in the folder that the walk holds open, so nothing can be swapped between.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt as _;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Stat, openat, readlinkat, statat};
use rustix::io::{Errno, Result};

const MOST_LINKS: usize = 40;
/// Each `..` walks again from the root, so a path's length does not bound its cost.
const MOST_STEPS: usize = 4096;

#[cfg(target_os = "linux")]
const SEARCH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const SEARCH: OFlags = OFlags::RDONLY;

/// A name in a folder.
pub(super) struct Place {
    /// Absolute, with no link before its last part.
    pub path: PathBuf,
    /// An error is held back until the path is allowed, so that it reveals nothing.
    folder: Result<OwnedFd>,
}

impl Place {
    pub fn folder(&self) -> Result<&OwnedFd> {
        self.folder.as_ref().map_err(|errno| *errno)
    }

    pub fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(OsStr::new("."))
    }

    pub fn stat(&self) -> Result<Stat> {
        statat(self.folder()?, self.name(), AtFlags::SYMLINK_NOFOLLOW)
    }

    /// What the link here says.
    pub fn link_target(&self) -> Result<PathBuf> {
        let target = readlinkat(self.folder()?, self.name(), Vec::new())?;
        Ok(OsStr::from_bytes(target.as_bytes()).into())
    }

    pub fn open(&self, flags: OFlags) -> Result<OwnedFd> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        openat(
            self.folder()?,
            self.name(),
            flags,
            Mode::from_raw_mode(0o666),
        )
    }

    fn root() -> Self {
        let flags = SEARCH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Self {
            path: "/".into(),
            folder: openat(CWD, "/", flags, Mode::empty()),
        }
    }
}

/// Resolves an absolute path, following a link in its last part only if asked to.
pub(super) fn resolve(path: &Path, follow_last: bool) -> Place {
    let mut ahead = Vec::new();
    push_parts(&mut ahead, path);
    let mut place = Place::root();
    let (mut links, mut steps) = (0, 0);
    // At the top of each round, `place.folder` is `place.path` itself, opened.
    while let Some(part) = ahead.pop() {
        steps += 1;
        if steps > MOST_STEPS || links > MOST_LINKS {
            place.folder = Err(Errno::LOOP);
            break;
        }
        if part == ".." {
            place.path.pop();
            push_parts(&mut ahead, &place.path);
            place = Place::root();
            continue;
        }
        place.path.push(part);
        let is_last = ahead.is_empty();
        let mut error = None;
        if !is_last {
            match place.open(SEARCH | OFlags::DIRECTORY) {
                Ok(folder) => {
                    place.folder = Ok(folder);
                    continue;
                }
                Err(errno) => error = Some(errno),
            }
        }
        if (follow_last || !is_last)
            && let Ok(target) = place.link_target()
        {
            links += 1;
            push_parts(&mut ahead, &target);
            place.path.pop();
            if target.is_absolute() {
                place = Place::root();
            } else if ahead.is_empty() {
                // A link to `.` ends at this folder, which must be named from its parent.
                push_parts(&mut ahead, &place.path);
                place = Place::root();
            }
        } else if let Some(errno) = error {
            place.folder = Err(errno);
        }
    }
    place
}

fn push_parts(ahead: &mut Vec<OsString>, path: &Path) {
    let is_step = |part: &Component| matches!(part, Component::Normal(_) | Component::ParentDir);
    let parts = path.components().rev().filter(is_step);
    ahead.extend(parts.map(|part| part.as_os_str().to_owned()));
}
