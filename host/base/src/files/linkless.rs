//! Opening a path that someone untrusted may be changing meanwhile.

use std::fs::File;
use std::io;
use std::path::{Component, Path};

use rustix::fs::{CWD, Mode, OFlags, openat};

#[cfg(target_os = "linux")]
const SEARCH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const SEARCH: OFlags = OFlags::RDONLY;

/// Opens an absolute path for reading, and fails if any part of it is a link.
pub fn open_without_links(path: &Path) -> io::Result<File> {
    let always = OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut opened = openat(CWD, "/", always | SEARCH, Mode::empty())?;
    let mut parts = path.components().skip(1).peekable();
    while let Some(part) = parts.next() {
        let flags = match (part, parts.peek()) {
            (Component::Normal(_), Some(_)) => SEARCH | OFlags::DIRECTORY,
            (Component::Normal(_), None) => OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY,
            _ => return Err(io::ErrorKind::InvalidInput.into()),
        };
        opened = openat(&opened, part.as_os_str(), always | flags, Mode::empty())?;
    }
    Ok(opened.into())
}
