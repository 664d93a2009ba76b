//! Keeps links to the user's settings and downloads in the agent's own home for a tool.
//!
//! A link opens nothing: it leads to what commands would find at the user's path, read-only.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Dir, OFlags};

use crate::exact;

/// Commands can fill their side with names, and every command pays for each.
const MOST_MATCHES: usize = 512;
/// A tool opens these to write, even when it only uses what is beside them.
const LOCKS: [&str; 3] = ["lck", "lock", "part"];

/// Links what `pattern` matches in `usual` from `own`, and removes the links to what has gone.
pub(super) fn mirror(usual: &Path, own: &Path, pattern: &str) {
    let mut wanted = matches(usual, pattern);
    wanted.retain(|path| {
        !LOCKS
            .iter()
            .any(|lock| path.extension() == Some(lock.as_ref()))
    });
    for path in matches(own, pattern) {
        let link = own.join(&path);
        match link.read_link() {
            Ok(target) if target != usual.join(&path) || !wanted.contains(&path) => {
                let _ = remove(&link, own);
            }
            _ => _ = wanted.remove(&path),
        }
    }
    for path in wanted {
        if let Ok((folder, name)) = exact::parent(&own.join(&path), |_| true) {
            let _ = rustix::fs::symlinkat(usual.join(&path), folder, name);
        }
    }
}

/// With its folder once that is empty, which a tool would take for a broken installation.
fn remove(link: &Path, own: &Path) -> io::Result<()> {
    let (folder, name) = exact::parent(link, |_| false)?;
    rustix::fs::unlinkat(folder, name, AtFlags::empty())?;
    if let Some(emptied) = link.parent().filter(|above| *above != own) {
        let (folder, name) = exact::parent(emptied, |_| false)?;
        rustix::fs::unlinkat(folder, name, AtFlags::REMOVEDIR)?;
    }
    Ok(())
}

/// The paths that exist, relative to `top`.
fn matches(top: &Path, pattern: &str) -> BTreeSet<PathBuf> {
    let step = |paths: BTreeSet<PathBuf>, name: &str| {
        let paths = paths.iter();
        if name == "*" {
            return paths
                .flat_map(|path| entries(top, path))
                .take(MOST_MATCHES)
                .collect();
        }
        let exists = |path: &PathBuf| top.join(path).symlink_metadata().is_ok();
        paths.map(|path| path.join(name)).filter(exists).collect()
    };
    pattern.split('/').fold([PathBuf::new()].into(), step)
}

/// It follows no link, which could lead to the names in a hidden folder.
fn entries<'a>(top: &Path, path: &'a Path) -> impl Iterator<Item = PathBuf> + use<'a> {
    let folder = top.join(path);
    let opened = (folder.is_dir()).then(|| exact::open(&folder, OFlags::DIRECTORY).ok());
    let listing = opened.flatten().and_then(|folder| Dir::new(folder).ok());
    let found = listing.into_iter().flatten().map_while(Result::ok);
    found.filter_map(|entry| {
        let name = entry.file_name().to_bytes();
        (!name.starts_with(b".")).then(|| path.join(OsStr::from_bytes(name)))
    })
}
