//! Moves a change out of the way, and puts back what was there. A command may still be running, so
//! no link is followed.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use pinfold_base::set_aside::Entry;
use rustix::fs::{AtFlags, CWD, OFlags};

use super::snapshot::Content;
use crate::exact;

const REASON: &str = "a command wrote this protected path";

/// Moves what is at `path` into the agent directory, and says where it is.
pub(super) fn shelve(path: &Path, dirs: &Dirs) -> io::Result<PathBuf> {
    let (folder, name) = exact::parent(path, |_| false)?;
    let _ = (
        exact::unlock(path.parent().unwrap_or(path)),
        exact::unlock(path),
    );
    let moved = Entry::fill(dirs, path, REASON, |place| {
        Ok(rustix::fs::renameat(&folder, name, CWD, place)?)
    });
    if let Ok(entry) = moved {
        return Ok(entry.content_path().to_owned());
    }
    // On another file system it first gets a name that nothing looks for, and a folder keeps that.
    let mut renamed = name.to_owned();
    renamed.push(format!(".{:08x}.set-aside", fastrand::u32(..)));
    rustix::fs::renameat(&folder, name, &folder, &renamed)?;
    let copy = || -> io::Result<PathBuf> {
        let entry = match rustix::fs::readlinkat(&folder, &renamed, Vec::new()) {
            Ok(target) => Entry::fill(dirs, path, REASON, |place| {
                Ok(rustix::fs::symlink(&*target, place)?)
            }),
            Err(_) => {
                let file = exact::open_in(&folder, &renamed, OFlags::RDONLY)?;
                if !file.metadata()?.is_file() {
                    return Err(io::ErrorKind::CrossesDevices.into());
                }
                Entry::save_copy(dirs, path, &file, REASON)
            }
        };
        let place = entry.map_err(io::Error::other)?.content_path().to_owned();
        rustix::fs::unlinkat(&folder, &renamed, AtFlags::empty())?;
        Ok(place)
    };
    Ok(copy().unwrap_or_else(|_| path.with_file_name(&renamed)))
}

/// Makes `path` again, with the folders that lead to it.
pub(super) fn put_back(path: &Path, old: &Content) -> io::Result<()> {
    let _ = exact::unlock(path.parent().unwrap_or(path));
    let (folder, name) = exact::parent(path, |_| true)?;
    match old {
        Content::File { bytes, mode } => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
            let mut file = exact::open_in(&folder, name, flags)?;
            file.set_permissions(Permissions::from_mode(*mode))?;
            file.write_all(bytes)
        }
        Content::Link(target) => Ok(rustix::fs::symlinkat(target, &folder, name)?),
        Content::Folder { .. } => exact::parent(&path.join("entry"), |_| true).map(drop),
        Content::Unknown => Err(io::Error::other("it was too large to be kept")),
    }
}

pub(super) fn remove_if_empty(path: &Path) -> bool {
    exact::parent(path, |_| false)
        .is_ok_and(|(folder, name)| rustix::fs::unlinkat(folder, name, AtFlags::REMOVEDIR).is_ok())
}
