//! Decisions that must look through a whole folder: moves and hard links.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::decide::Decision;
use crate::denial::Refusal;
use crate::files::FileRules;
use crate::protected::{has_protected_name, is_env_name};
use crate::setup::Setup;
use crate::{Access, FileIdentity, Indexed, Policy, Principal, Reason, Root};

const MOST_ENTRIES: usize = 200_000;

/// Fetched or generated trees, which are too large to search before every command.
pub const UNSEARCHED: [&str; 4] = ["node_modules", "target", "__pycache__", ".venv"];

/// A principal's file decisions at one moment, for asking about many paths. Nothing is recorded.
pub struct FileJudge<'a>(FileRules<'a>);

impl FileJudge<'_> {
    /// As [`Policy::roots`].
    pub fn roots(&self) -> &[Root] {
        &self.0.roots
    }

    /// The user's set-up, as these decisions know it.
    pub fn setup(&self) -> &Arc<Setup> {
        self.0.setup()
    }

    /// The git folders that may have any name.
    pub fn git_folders(&self) -> &[PathBuf] {
        self.0.git_folders()
    }

    /// The nearest git folder above a path.
    pub fn git_folder_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.0.git_folder_of(path)
    }

    /// As [`Policy::allows`] for reading or writing a real path.
    pub fn allows(&self, path: &Path, access: Access) -> bool {
        self.0.decide(path, access).is_ok()
    }

    /// As [`Policy::allows`] for opening a file that exists.
    pub fn allows_file(&self, path: &Path, access: Access, file: FileIdentity) -> bool {
        self.0.decide_open(path, access, file).is_ok()
    }
}

/// Protected files that have more than one name, by device and inode.
#[derive(Debug, Default)]
pub(crate) struct LinkedFiles {
    surveyed: Option<(i64, Vec<PathBuf>)>,
    names: HashMap<(u64, u64), Vec<PathBuf>>,
}

/// Calls `visit` on everything below `root`, nearest first and following no link, and enters a
/// folder if it says so. False if there was too much to see it all.
fn walk(root: &Path, mut visit: impl FnMut(&Path, bool) -> bool) -> bool {
    let mut folders = std::collections::VecDeque::from([root.to_owned()]);
    let mut seen = 0;
    while let Some(folder) = folders.pop_front() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            seen += 1;
            if seen > MOST_ENTRIES {
                return false;
            }
            let (path, is_folder) = (
                entry.path(),
                entry.file_type().is_ok_and(|kind| kind.is_dir()),
            );
            if visit(&path, is_folder) && is_folder {
                folders.push_back(path);
            }
        }
    }
    true
}

fn is_searched(path: &Path) -> bool {
    match path.file_name().and_then(|name| name.to_str()) {
        Some("objects") => !path.with_file_name("HEAD").exists(),
        Some("target") => !path.join("CACHEDIR.TAG").exists(),
        name => name.is_none_or(|name| !UNSEARCHED.contains(&name)),
    }
}

impl Policy {
    /// Takes the principal's grants as they are now, to decide many paths by them.
    pub fn file_judge<'a>(&'a self, principal: &'a Principal) -> FileJudge<'a> {
        FileJudge(self.file_rules(principal))
    }

    /// Credential stores, the agent directory and its sealed files, whether or not they exist.
    pub fn protected_places(&self) -> Vec<PathBuf> {
        self.protected().places().cloned().collect()
    }

    /// The hidden parts of the home folder that a grant of the home folder does cover.
    pub fn toolchain_paths(&self) -> &[PathBuf] {
        self.protected().toolchains()
    }

    /// What git's index has at a path, or in it.
    pub fn indexed(&self, path: &Path) -> Vec<Indexed> {
        self.protected().tracked.under(path).unwrap_or_default()
    }

    /// Says that a principal is about to change a file. If that is an `.env` which is open because
    /// git holds its content, it stays open; after a change by the user it does not.
    pub fn keep_open(&self, path: &Path) {
        let tracked = &self.protected().tracked;
        if path.file_name().is_some_and(is_env_name) && tracked.contains(path) {
            tracked.keep_open(path);
        }
    }

    /// Says which of the changes that [`Self::keep_open`] was told of have been made.
    pub fn settle_open_files(&self, is_written: impl Fn(&Path) -> bool) {
        self.protected().tracked.settle(is_written);
    }
}

impl FileRules<'_> {
    pub fn decide_move(&self, from: &Path, to: &Path) -> Decision {
        let both_ends = |inside: &Path| {
            let end = |top: &Path| top.iter().chain(inside).collect::<PathBuf>();
            self.decide(&end(from), Access::Write)?;
            self.decide(&end(to), Access::Write)
        };
        let allowed_by = both_ends(Path::new(""))?;
        for place in self.policy.protected().places() {
            if let Ok(inside) = place.strip_prefix(from).or(place.strip_prefix(to)) {
                both_ends(inside)?;
            }
        }
        let Ok(source) = fs::symlink_metadata(from) else {
            return Ok(allowed_by);
        };
        if !source.is_dir() {
            return self
                .decide_open(from, Access::Write, (&source).into())
                .and(Ok(allowed_by));
        }
        let mut refusal = None;
        let saw_all = walk(from, |path, _| {
            refusal = refusal
                .take()
                .or_else(|| both_ends(path.strip_prefix(from).ok()?).err());
            refusal.is_none()
        });
        refusal
            .or((!saw_all).then(|| Refusal::outright(Reason::TooLarge)))
            .map_or(Ok(allowed_by), Err)
    }

    pub fn decide_open(&self, path: &Path, access: Access, file: FileIdentity) -> Decision {
        let allowed_by = self.decide(path, access)?;
        if file.names > 1 {
            for name in self.protected_names_of(file) {
                let refuse = |refusal| Refusal {
                    reason: Reason::LinkToProtected,
                    ..refusal
                };
                self.decide(&name, access).map_err(refuse)?;
            }
        }
        Ok(allowed_by)
    }

    /// The names under which a file may be protected. The survey is kept until a file is asked
    /// about that has changed since, because package managers link files by the thousand.
    fn protected_names_of(&self, file: FileIdentity) -> Vec<PathBuf> {
        let dirs = self.policy.dirs();
        let granted = self.roots.iter().filter(|root| root.capability.is_some());
        let granted = granted
            .map(|root| &root.path)
            .filter(|path| !dirs.home.starts_with(path));
        let mut folders: Vec<_> = granted.chain([&dirs.workspace]).cloned().collect();
        folders.sort();
        folders.dedup();

        let mut linked = self.policy.linked.lock();
        let is_current = linked.surveyed.as_ref().is_some_and(|(time, surveyed)| {
            file.changed + 1 < *time && folders.iter().all(|folder| surveyed.contains(folder))
        });
        if !is_current {
            let started = jiff::Timestamp::now().as_second();
            linked.names = self.survey_links(&folders);
            linked.surveyed = Some((started, folders));
        }
        linked
            .names
            .get(&(file.device, file.inode))
            .cloned()
            .unwrap_or_default()
    }

    fn survey_links(&self, folders: &[PathBuf]) -> HashMap<(u64, u64), Vec<PathBuf>> {
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        let mut note = |path: &Path| {
            let file = fs::symlink_metadata(path).map(|file| FileIdentity::from(&file));
            if let Some(file) = file.ok().filter(|file| file.names > 1) {
                names
                    .entry((file.device, file.inode))
                    .or_default()
                    .push(path.to_owned());
            }
        };
        for folder in folders {
            walk(folder, |path, _| {
                if path
                    .strip_prefix(folder)
                    .is_ok_and(|inside| has_protected_name(inside, Access::Write))
                {
                    note(path);
                }
                is_searched(path)
            });
        }
        let dirs = self.policy.dirs();
        walk(&dirs.home, |path, _| {
            if path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            {
                note(path);
            }
            false
        });
        // The store and the private folders hold nothing protected, and are large.
        let unprotected = [dirs.store(), dirs.agent.join("private")];
        for place in self
            .policy
            .protected()
            .places()
            .filter(|place| !unprotected.contains(place))
        {
            note(place);
            walk(place, |path, _| {
                note(path);
                !unprotected.iter().any(|folder| folder == path)
            });
        }
        names
    }
}
