//! Reads the protected paths as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::files::{Stamp, real_path, stamp};
use rustix::fs::OFlags;

use super::{Guard, Scene};
use crate::exact;
use crate::git::Blob;
use crate::view::Access;

const LARGEST_COPY: u64 = 1 << 20;
const MOST_COPIED: u64 = 64 << 20;
const MOST_ENTRIES: usize = 20_000;
/// A folder with more than this is mounted read-only, since every command would pay for its review.
const BULKY_ENTRIES: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Content {
    /// What is in it is known only if it is listed.
    Folder {
        is_listed: bool,
    },
    File {
        bytes: Arc<[u8]>,
        mode: u32,
    },
    Link(PathBuf),
    /// Too large to keep, or no ordinary file.
    Unknown,
}

impl Content {
    pub(super) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub(super) fn blob(&self) -> Option<Blob<'_>> {
        match self {
            Self::File { bytes, mode } if mode & 0o100 == 0 => Some((0o100_644, bytes)),
            Self::File { bytes, .. } => Some((0o100_755, bytes)),
            Self::Link(target) => Some((0o120_000, target.as_os_str().as_encoded_bytes())),
            Self::Folder { .. } | Self::Unknown => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Known {
    pub(super) stamp: Stamp,
    pub(super) content: Content,
    /// A file with another name can be written under that one.
    pub(super) names: u64,
}

impl Known {
    /// Whether it has a name that it did not have as `old`.
    pub(super) fn has_new_alias(&self, old: Option<&Self>) -> bool {
        self.names > 1
            && old.is_none_or(|old| old.stamp.0 != self.stamp.0 || old.names < self.names)
    }
}

pub(super) type Snapshot = BTreeMap<PathBuf, Known>;

impl Guard {
    pub(super) fn scan(&mut self, scene: &Scene<'_>) -> Snapshot {
        let survey = scene.survey;
        // Each with whether it is known to have no link in it.
        let mut due: BTreeMap<_, _> = (survey.guarded().into_iter())
            .map(|path| (survey.has_found(&path), path))
            .map(|(is_real, path)| (path, is_real))
            .collect();
        if !scene.is_idle {
            for path in self.known.keys() {
                due.entry(path.clone()).or_insert(false);
            }
        }
        let (mut now, mut copied) = (Snapshot::new(), 0);
        while let Some((path, is_real)) = due.pop_first() {
            let Ok(metadata) = fs::symlink_metadata(&path) else {
                continue;
            };
            if self.is_passed_over(scene, &path, &metadata) {
                continue;
            }
            if let Some(link) = link_above(&path).filter(|_| !is_real) {
                if scene.is_obeyed(&link) && !now.contains_key(&link) {
                    due.insert(link, true);
                }
                continue;
            }
            let old = self.known.get(&path);
            // What is written through a mapping leaves the stamp as it was.
            let is_same =
                |old: &&Known| old.stamp == stamp(&metadata) && !scene.activity.has_mark(&path);
            let content = match old.filter(is_same) {
                _ if metadata.is_dir() => self.folder(scene, &path, now.len(), &mut due),
                Some(old) if old.content != Content::Unknown => old.content.clone(),
                _ if copied > MOST_COPIED => Content::Unknown,
                _ => read(&path, &metadata).unwrap_or(Content::Unknown),
            };
            copied += content.blob().map_or(0, |(_, bytes)| bytes.len() as u64);
            if content == Content::Unknown && self.may_mount(scene, &path) {
                self.unreviewed.insert(path.clone());
            }
            let known = Known {
                stamp: stamp(&metadata),
                names: if metadata.is_file() {
                    metadata.nlink()
                } else {
                    1
                },
                content,
            };
            now.insert(path, known);
        }
        now
    }

    fn is_passed_over(&self, scene: &Scene<'_>, path: &Path, metadata: &Metadata) -> bool {
        let is_disarmed = path.extension().is_some_and(|ending| ending == "set-aside");
        let is_users_git_work = |git: &Path| {
            path.ends_with("HEAD")
                || self.enforced && scene.survey.access(git, true) < Access::Write
        };
        is_disarmed && !scene.lifted.covers(path) && !metadata.is_dir()
            || is_only_secret(path) && !scene.lifted.covers(path)
            || scene
                .survey
                .judge
                .git_folder_of(path)
                .is_some_and(is_users_git_work)
            || path
                .ancestors()
                .skip(1)
                .any(|above| self.unreviewed.contains(above))
    }

    /// Describes a folder, and has what is in it looked at unless a mount keeps that as it is.
    fn folder(
        &mut self,
        scene: &Scene<'_>,
        path: &Path,
        seen: usize,
        due: &mut BTreeMap<PathBuf, bool>,
    ) -> Content {
        let was_listed = |folder: &Path| {
            (self.known.get(folder)).map(|old| old.content == Content::Folder { is_listed: true })
        };
        let is_exposed = !self.enforced
            || scene.lifted.covers(path)
            || !scene.is_idle && was_listed(path) != Some(false);
        // What matters in `.git` is guarded by name, and the rest changes with every commit.
        let is_listed = is_exposed
            && !path.ends_with(".git")
            && !self.unreviewed.contains(path)
            && scene.survey.access(path, true) == Access::Read;
        if !is_listed {
            return Content::Folder { is_listed };
        }
        let is_inner = path
            .parent()
            .is_some_and(|above| scene.lifted.covers(above));
        let is_new = was_listed(path) != Some(true);
        if is_new && self.may_mount(scene, path) && is_bulky(path, is_inner) {
            self.unreviewed.insert(path.to_owned());
            return Content::Folder { is_listed: false };
        }
        match entries(path) {
            Ok(inside) if seen + due.len() + inside.len() <= MOST_ENTRIES => {
                due.extend(inside.into_iter().map(|inner| (inner, true)));
                Content::Folder { is_listed }
            }
            _ => Content::Unknown,
        }
    }

    fn may_mount(&self, scene: &Scene<'_>, path: &Path) -> bool {
        self.enforced && scene.is_idle && scene.lifted.covers(path)
    }
}

/// An `.env` is closed so that it is not read. Nothing runs it, so a new one may stay.
pub(crate) fn is_only_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    name.starts_with(".env") && name != ".envrc"
}

/// The first link on the way to a path.
pub(super) fn link_above(path: &Path) -> Option<PathBuf> {
    let folder = path
        .parent()
        .filter(|folder| real_path(folder) != *folder)?;
    let links = folder.ancestors().filter(|step| step.is_symlink());
    links.last().map(Path::to_owned)
}

/// Whether a folder holds a repository or a great many files. Of the topmost one only its own
/// entries count, so that the rest of it stays open to git.
fn is_bulky(top: &Path, counts_all: bool) -> bool {
    let (mut folders, mut count) = (vec![top.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            count += 1;
            if count > BULKY_ENTRIES || entry.file_name() == ".git" {
                return true;
            }
            if counts_all && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            }
        }
    }
    false
}

fn entries(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    // A folder may be open to listing and yet closed to entering.
    let list = || fs::metadata(folder.join(".")).and_then(|_| fs::read_dir(folder));
    let entries = list().or_else(|_| exact::unlock(folder).and_then(|()| list()))?;
    entries
        .take(MOST_ENTRIES + 1)
        .map(|entry| Ok(entry?.path()))
        .collect()
}

fn read(path: &Path, metadata: &Metadata) -> io::Result<Content> {
    if metadata.is_symlink() {
        return path.read_link().map(Content::Link);
    }
    if !metadata.is_file() || metadata.len() >= LARGEST_COPY {
        return Ok(Content::Unknown);
    }
    let mut bytes = Vec::new();
    let file = exact::open(path, OFlags::RDONLY)?;
    file.take(LARGEST_COPY).read_to_end(&mut bytes)?;
    Ok(Content::File {
        bytes: bytes.into(),
        mode: metadata.mode() & 0o7777,
    })
}
