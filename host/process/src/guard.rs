//! Undoes what no mount can prevent: new protected paths, and changes to what git trusts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use pinfold_base::files::{Stamp, stamp};
use pinfold_base::text::one_line;
use rustix::fs::{CWD, OFlags};

use crate::listing::is_in_git;
use crate::survey::Survey;
use crate::view::Access;
use crate::{exact, git_settings};

const LARGEST_COPY: u64 = 1 << 20;

/// Something that appeared at a protected path while confined commands were running.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetAside {
    /// Where it appeared. What was there before is back.
    pub path: PathBuf,
    /// Where it is now, or why it could not be moved.
    pub moved_to: Result<PathBuf, String>,
}

impl fmt::Display for SetAside {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match &self.moved_to {
            Ok(place) => format!("it was set aside as {}", place.display()),
            Err(cause) => format!("it could not be set aside ({cause}), so check it yourself"),
        };
        let path = self.path.display();
        let text = format!("{path} is protected, and was written while a command ran; {outcome}");
        formatter.write_str(&one_line(&text))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Content {
    Folder,
    File(Vec<u8>, Permissions),
    Link(PathBuf),
    /// Too large to keep, or no ordinary file.
    Unknown,
}

/// The protected paths as they were last known to be good.
#[derive(Debug)]
pub(crate) struct Guard {
    /// Whether the system keeps commands from changing the protected paths that exist.
    enforced: bool,
    known: BTreeMap<PathBuf, (Stamp, Content)>,
    /// Folders of hooks that a running command made, and so has no mount on.
    unmounted: BTreeSet<PathBuf>,
}

impl Guard {
    pub(crate) fn new(enforced: bool) -> Self {
        Self {
            enforced,
            known: BTreeMap::new(),
            unmounted: BTreeSet::new(),
        }
    }

    /// Sets aside what has been planted since the last review, except where `trusted`.
    pub(crate) fn review(
        &mut self,
        survey: &Survey<'_>,
        dirs: &Dirs,
        trusted: impl Fn(&Path) -> bool,
    ) -> Vec<SetAside> {
        let mut paths = survey.guarded();
        paths.retain(|path| !is_only_secret(path) && !self.is_users_git_work(survey, path));
        self.unmounted.retain(|folder| !trusted(folder));
        let mut before = std::mem::take(&mut self.known);
        let mut set_aside = Vec::new();
        while let Some(path) = paths.pop_first() {
            let is_disarmed = path.extension().is_some_and(|ending| ending == "set-aside");
            let (Ok(metadata), false) =
                (fs::symlink_metadata(&path), is_disarmed && !path.is_dir())
            else {
                continue;
            };
            let old = before.remove(&path);
            let new = match &old {
                Some(old) if old.0 == stamp(&metadata) => old.clone(),
                _ => (stamp(&metadata), content(&path, &metadata)),
            };
            let unchanged = old.as_ref() == Some(&new);
            let old = old.map(|(_, content)| content);
            let is_closed = || survey.access(&path, metadata.is_dir()) < Access::Write;
            let is_planted = !unchanged
                && !trusted(&path)
                && is_closed()
                && !self.is_innocent(survey, dirs, &path, old.as_ref(), &new.1);
            if is_planted {
                let moved_to =
                    replace(&path, old.as_ref(), dirs).map_err(|error| error.to_string());
                // With a stamp that matches nothing, the next review compares the content.
                self.known
                    .extend(old.map(|old| (path.clone(), (Stamp::default(), old))));
                set_aside.push(SetAside { path, moved_to });
                continue;
            }
            if old.is_none() && metadata.is_dir() && is_in_git(&path) && !trusted(&path) {
                self.unmounted.insert(path.clone());
            }
            let is_exposed = !self.enforced || self.unmounted.contains(&path);
            // What matters in `.git` is guarded by name, and the rest changes with every commit.
            if is_exposed
                && metadata.is_dir()
                && !path.ends_with(".git")
                && survey.access(&path, true) == Access::Read
            {
                paths.extend(entries(&path).unwrap_or_default());
            }
            self.known.insert(path, new);
        }
        set_aside
    }

    /// Whether a path in `.git` only names the branch, or is in one that no command can write at all.
    fn is_users_git_work(&self, survey: &Survey<'_>, path: &Path) -> bool {
        let git = path
            .ancestors()
            .skip(1)
            .find(|above| above.ends_with(".git"));
        git.is_some_and(|git| {
            path.ends_with("HEAD") || self.enforced && survey.access(git, true) < Access::Write
        })
    }

    /// Whether a change to a protected path is harmless, or cannot have been a command's doing.
    fn is_innocent(
        &self,
        survey: &Survey<'_>,
        dirs: &Dirs,
        path: &Path,
        old: Option<&Content>,
        new: &Content,
    ) -> bool {
        let is_sample = |path: &Path| path.extension().is_some_and(|ending| ending == "sample");
        let is_covered = || {
            let folder = path.parent().unwrap_or(path);
            matches!(
                old,
                Some(Content::Folder | Content::File(..) | Content::Unknown)
            ) || survey.access(folder, true) < Access::Write
        };
        match (old, new) {
            (Some(old), _) if old == new && *new != Content::Unknown => true,
            _ if !is_in_git(path) => self.enforced && is_covered(),
            // Git replaces its files whole, and a mount does not carry over to the new one.
            (_, Content::File(new, _)) if path.ends_with("config") => {
                let before = match old {
                    Some(Content::File(old, _)) => &old[..],
                    _ => &[],
                };
                let is_new_clone = old.is_none() && is_in_nested_repository(path, dirs);
                git_settings::adds_only_harmless(before, new)
                    && (is_new_clone || !git_settings::adds_local_remote(before, new))
            }
            (None, Content::File(text, _)) if is_worktree_link(survey, path, text) => true,
            (_, Content::File(..)) => is_sample(path),
            (None, Content::Folder) if path.ends_with("hooks") => {
                entries(path).is_ok_and(|hooks| hooks.iter().all(|hook| is_sample(hook)))
            }
            _ => false,
        }
    }
}

/// Whether a path in `.git` belongs to a repository other than the one that holds the workspace.
fn is_in_nested_repository(path: &Path, dirs: &Dirs) -> bool {
    path.strip_prefix(&dirs.workspace)
        .is_ok_and(|inside| !inside.starts_with(".git"))
}

/// Whether a file is as `git worktree add` writes it, and so leads only to guarded settings.
fn is_worktree_link(survey: &Survey<'_>, path: &Path, text: &[u8]) -> bool {
    let is_record = |folder: &Path| {
        folder
            .parent()
            .is_some_and(|up| up.ends_with(".git/worktrees"))
    };
    let text = str::from_utf8(text)
        .unwrap_or_default()
        .trim_end_matches('\n');
    let folder = path.parent().unwrap_or(path);
    match path.file_name().and_then(|name| name.to_str()) {
        Some("commondir") => is_record(folder) && text == "../..",
        Some("gitdir") => is_record(folder),
        Some(".git") => text
            .strip_prefix("gitdir: ")
            .map(Path::new)
            .is_some_and(|record| {
                is_record(record) && survey.guarded().contains(&record.join("commondir"))
            }),
        _ => false,
    }
}

/// An `.env` is closed so that it is not read. Nothing runs it, so a new one may stay.
fn is_only_secret(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    name.starts_with(".env") && name != ".envrc"
}

fn entries(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let entries =
        fs::read_dir(folder).or_else(|_| exact::unlock(folder).and_then(|()| fs::read_dir(folder)));
    entries?.map(|entry| Ok(entry?.path())).collect()
}

fn content(path: &Path, metadata: &Metadata) -> Content {
    let read = || {
        let mut bytes = Vec::new();
        exact::open(path, OFlags::RDONLY)?
            .take(LARGEST_COPY)
            .read_to_end(&mut bytes)?;
        Ok(Content::File(bytes, metadata.permissions()))
    };
    let content = match metadata.file_type() {
        kind if kind.is_dir() => Ok(Content::Folder),
        kind if kind.is_symlink() => path.read_link().map(Content::Link),
        kind if kind.is_file() && metadata.len() < LARGEST_COPY => read(),
        _ => Ok(Content::Unknown),
    };
    content.unwrap_or(Content::Unknown)
}

/// Moves what is at `path` into the agent directory, and puts back what was there. A command may
/// still be running, so the folder is opened once and no link is followed.
fn replace(path: &Path, old: Option<&Content>, dirs: &Dirs) -> io::Result<PathBuf> {
    let (folder, name) = exact::parent(path, |_| false)?;
    let _ = (
        exact::unlock(path.parent().unwrap_or(path)),
        exact::unlock(path),
    );
    let shelve = || -> io::Result<PathBuf> {
        let shelf = dirs.agent.join("set-aside");
        pinfold_base::files::create_private_folder(&shelf).map_err(io::Error::other)?;
        let place = tempfile::Builder::new().prefix("").tempdir_in(shelf)?;
        rustix::fs::renameat(&folder, name, CWD, place.path().join(name))?;
        Ok(place.keep().join(name))
    };
    // On another file system it stays where it is, under a name that nothing looks for.
    let moved_to = shelve().or_else(|_| {
        let mut renamed = name.to_owned();
        renamed.push(format!(".{:08x}.set-aside", fastrand::u32(..)));
        rustix::fs::renameat(&folder, name, &folder, &renamed)?;
        io::Result::Ok(path.with_file_name(renamed))
    })?;
    match old {
        Some(Content::File(bytes, permissions)) => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
            let mut file = exact::open_in(&folder, name, flags)?;
            file.set_permissions(permissions.clone())?;
            file.write_all(bytes)?;
        }
        Some(Content::Link(target)) => rustix::fs::symlinkat(target, &folder, name)?,
        Some(Content::Folder | Content::Unknown) | None => {}
    }
    Ok(moved_to)
}
