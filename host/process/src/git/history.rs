//! Keeps apart the commits that the agent made from those that it found or fetched.
//!
//! The record outlives the session, or the next one would take the agent's commits for the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use pinfold_base::files::stamp;
use pinfold_base::git::read_plain_file;
use pinfold_base::{FileError, json};
use pinfold_policy::setup::read_git_settings;
use pinfold_policy::{Act, Policy, Principal, object_id};
use serde::{Deserialize, Serialize};

use super::settings::{is_on_network, is_out_of_reach, local_path};
use super::{Git, Outside, Version};
use crate::activity::Activity;

const VERSION: u32 = 1;
/// How many tips are remembered after their refs have moved on, and how many earlier versions.
const MOST_FORMER: usize = 500;
const MOST_VISITED: usize = 100;
const LARGEST_LOG: u64 = 16 << 20;

/// What is known of one repository, in `git-history/` in the agent directory.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct History {
    version: u32,
    /// A digest of the refs' stamps, and the commits that they then named.
    refs: u64,
    tips: BTreeSet<String>,
    /// Whether the agent has had a hand in the refs since they could last be listed.
    is_unsettled: bool,
    /// Tips that the user had or a remote of theirs showed, oldest first.
    pub(super) vouched: Vec<String>,
    /// Commits that appeared under the agent's hands and came from no such remote.
    pub(super) made: BTreeSet<String>,
    /// Digests of the remotes' addresses as they last were, and of those that the agent added.
    remotes: BTreeSet<String>,
    added_remotes: BTreeSet<String>,
    /// What the user had at protected paths before git replaced it, oldest first.
    pub(super) earlier: Vec<(PathBuf, Version)>,
}

/// Whose work the changes to a repository may be.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    User,
    Agent {
        activity: &'a Activity,
        outside: Option<&'a Outside<'a>>,
        /// Whether the repository is a new clone, whose source then counts as the user's choice.
        is_clone: bool,
        is_under_way: bool,
    },
}

/// The histories of the repositories that the agent may write, by their git folders.
#[derive(Debug, Default)]
pub(crate) struct Histories {
    known: BTreeMap<PathBuf, History>,
    fetches: BTreeMap<PathBuf, u64>,
    /// Why a record could not be kept, until the user has been told.
    pub(crate) trouble: Option<FileError>,
}

impl Histories {
    pub(crate) fn has(&self, folder: &Path) -> bool {
        self.known.contains_key(folder)
    }

    pub(crate) fn retain(&mut self, folders: &BTreeSet<PathBuf>) {
        self.known.retain(|folder, _| folders.contains(folder));
    }

    /// The history as it is stored now, since another session may have added to it.
    pub(super) fn current(&mut self, policy: &Policy, folder: &Path) -> History {
        match load(&place(policy, folder)) {
            Ok(Some(stored)) => stored,
            _ => self.known.get(folder).cloned().unwrap_or_default(),
        }
    }

    /// Catches up with a repository's refs and remotes.
    pub(crate) fn observe(&mut self, policy: &Policy, folder: &Path, origin: Origin<'_>) {
        let refs = refs_digest(folder);
        let fetches = fetches_digest(folder);
        let has_fetched = self.fetches.get(folder) != Some(&fetches);
        // A fetch that is under way has begun its file, and moves the refs later.
        if !matches!(
            origin,
            Origin::Agent {
                is_under_way: true,
                ..
            }
        ) {
            self.fetches.insert(folder.into(), fetches);
        }
        // A ref that is written in place changes no folder's stamp.
        let may_hide_change = matches!(origin, Origin::Agent { activity, .. }
            if activity.is_blind || activity.reaches(&folder.join("refs")));
        if !may_hide_change
            && self
                .known
                .get(folder)
                .is_some_and(|known| known.refs == refs)
        {
            return;
        }
        let mut history = self.current(policy, folder);
        let before = history.clone();
        // Another session may have taken what our command is doing for the user's work.
        if let (Origin::Agent { .. }, Some(ours)) = (origin, self.known.get(folder)) {
            history.refs = ours.refs;
            history.tips.clone_from(&ours.tips);
            history.vouched.clone_from(&ours.vouched);
            history.remotes.clone_from(&ours.remotes);
        }
        if may_hide_change || history.refs != refs {
            history.note_remotes(folder, origin);
            let tips = Git::find(policy).and_then(|git| Some((list_tips(&git, folder)?, git)));
            history.is_unsettled |= matches!(origin, Origin::Agent { .. });
            if let Some((tips, git)) = tips {
                let fetched = match origin {
                    Origin::Agent {
                        outside: Some(outside),
                        is_clone,
                        ..
                    } if (has_fetched || is_clone) && !tips.is_subset(&history.tips) => {
                        history.ask_remotes(policy, &git, folder, outside)
                    }
                    _ => BTreeSet::new(),
                };
                history.note_tips(&git, folder, tips, fetched, origin);
            }
            history.refs = refs;
        }
        if history != before {
            self.store(policy, folder, &history);
        }
        self.known.insert(folder.into(), history);
    }

    /// Remembers content that the user had, so that git may bring it back.
    pub(super) fn keep(&mut self, policy: &Policy, folder: &Path, had: Vec<(PathBuf, Version)>) {
        let mut history = self.current(policy, folder);
        history.earlier.retain(|known| !had.contains(known));
        history.earlier.extend(had);
        let excess = history.earlier.len().saturating_sub(MOST_FORMER);
        history.earlier.drain(..excess);
        self.store(policy, folder, &history);
        self.known.insert(folder.into(), history);
    }

    fn store(&mut self, policy: &Policy, folder: &Path, history: &History) {
        let path = place(policy, folder);
        let stored = json::update(&path, |stored: &mut History| {
            json::check_version(&path, stored.version, VERSION)?;
            // What another session knows against a commit or a remote is never lost.
            let other = std::mem::replace(stored, history.clone());
            stored.made.extend(other.made);
            stored.added_remotes.extend(other.added_remotes);
            stored.version = VERSION;
            Ok::<_, FileError>(())
        });
        self.trouble = stored.err().or(self.trouble.take());
    }
}

impl History {
    fn note_remotes(&mut self, folder: &Path, origin: Origin<'_>) {
        let remotes: BTreeSet<_> = addresses(folder).iter().map(|url| digest(url)).collect();
        if let Origin::Agent {
            is_clone: false, ..
        } = origin
        {
            (self.added_remotes).extend(remotes.difference(&self.remotes).cloned());
        }
        self.remotes = remotes;
    }

    /// The tips that the user's remotes show now. What a fetch leaves in the repository is no
    /// evidence, since any command can write the same.
    fn ask_remotes(
        &self,
        policy: &Policy,
        git: &Git,
        folder: &Path,
        outside: &Outside<'_>,
    ) -> BTreeSet<String> {
        let mut users = addresses(folder);
        users.retain(|url| {
            self.remotes.contains(&digest(url)) && !self.added_remotes.contains(&digest(url))
        });
        let addresses = users
            .iter()
            .filter_map(|address| match is_on_network(address) {
                true => is_granted(policy, address).then(|| address.clone()),
                false if is_out_of_reach(policy, folder, address) => {
                    let path =
                        local_path(folder, address).filter(|at| !outside.view.is_covered(at))?;
                    Some(path.to_str()?.to_owned())
                }
                false => None,
            });
        let answers = addresses.filter_map(|address| git.ask_remote(&address, outside));
        answers.flatten().filter(|id| is_id(id)).collect()
    }

    fn note_tips(
        &mut self,
        git: &Git,
        folder: &Path,
        tips: BTreeSet<String>,
        fetched: BTreeSet<String>,
        origin: Origin<'_>,
    ) {
        let new: BTreeSet<_> = tips.difference(&self.tips).cloned().collect();
        if self.is_unsettled && !new.is_empty() {
            let since = |known: &mut dyn Iterator<Item = &String>| {
                let wanted = new.iter().map(|id| format!("{id}\n"));
                let input: String = wanted.chain(known.map(|id| format!("^{id}\n"))).collect();
                git.lines(folder, &["rev-list", "--ignore-missing", "--stdin"], &input)
            };
            let known = || self.tips.iter().chain(&self.vouched);
            let Some(mut made) = since(&mut known().chain(&fetched)) else {
                return;
            };
            // One command can commit, push and fetch.
            if let (Origin::Agent { activity, .. }, false) = (origin, fetched.is_empty()) {
                let all = since(&mut known()).into_iter().flatten();
                made.extend(all.filter(|id| activity.made_object(id)));
            }
            self.made.extend(made);
        }
        let vouched = if self.is_unsettled { fetched } else { new };
        self.vouched.retain(|id| !vouched.contains(id));
        // A forge shows a ref for every pull request, which anyone may open.
        let wanted = fetched_ids(folder);
        let is_wanted = |id: &String| tips.contains(id) || wanted.contains(id);
        let (here, elsewhere): (Vec<_>, Vec<_>) = vouched.into_iter().partition(is_wanted);
        self.vouched
            .extend(elsewhere.into_iter().take(MOST_FORMER / 2).chain(here));
        let mut excess = self.vouched.len().saturating_sub(tips.len() + MOST_FORMER);
        self.vouched.retain(|id| {
            let is_dropped = excess > 0 && !tips.contains(id);
            excess -= usize::from(is_dropped);
            !is_dropped
        });
        (self.tips, self.is_unsettled) = (tips, false);
    }
}

fn addresses(folder: &Path) -> Vec<String> {
    let entries = read_git_settings(&folder.join("config")).unwrap_or_default();
    let urls = entries
        .into_iter()
        .filter(|entry| entry.is("remote", "url"));
    urls.map(|entry| entry.value).collect()
}

/// Without a grant, a name such as `localhost` would lead to a server that a command has started.
fn is_granted(policy: &Policy, address: &str) -> bool {
    const GIT_PORT: u16 = 9418;
    url::Url::parse(address).is_ok_and(|url| {
        let act = Act::Connect {
            host: url.host_str().unwrap_or_default(),
            port: url.port_or_known_default().unwrap_or(GIT_PORT),
            address: None,
        };
        ["http", "https", "git"].contains(&url.scheme()) && policy.allows(&Principal::Agent, act)
    })
}

fn place(policy: &Policy, folder: &Path) -> PathBuf {
    let name = digest(&folder.to_string_lossy()) + ".json";
    policy.dirs().agent.join("git-history").join(name)
}

fn digest(text: &str) -> String {
    object_id("name", text.as_bytes(), "")
}

fn load(path: &Path) -> Result<Option<History>, FileError> {
    let stored: Option<History> = json::read(path)?;
    json::check_version(
        path,
        stored.as_ref().map_or(VERSION, |one| one.version),
        VERSION,
    )?;
    Ok(stored)
}

fn is_id(text: &str) -> bool {
    [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The ids in one column of a file such as `FETCH_HEAD`.
fn ids_in(path: &Path, column: usize) -> Vec<String> {
    let bytes = read_plain_file(path, LARGEST_LOG).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let ids = text
        .lines()
        .filter_map(|line| line.split_whitespace().nth(column));
    ids.filter(|id| is_id(id)).map(Into::into).collect()
}

fn fetched_ids(folder: &Path) -> BTreeSet<String> {
    let files = checkouts(folder)
        .into_iter()
        .map(|own| own.join("FETCH_HEAD"));
    files.flat_map(|file| ids_in(&file, 0)).collect()
}

/// The commits that refs, every checkout's `HEAD`, the latest of the reflog, the stashes and the last
/// fetch name.
fn list_tips(git: &Git, folder: &Path) -> Option<BTreeSet<String>> {
    let visited = ids_in(&folder.join("logs/HEAD"), 1)
        .into_iter()
        .rev()
        .take(MOST_VISITED);
    let others = visited.chain(ids_in(&folder.join("logs/refs/stash"), 1));
    let input: String = others
        .chain(fetched_ids(folder))
        .map(|id| id + "\n")
        .collect();
    let words = [
        "rev-list",
        "--ignore-missing",
        "--no-walk=unsorted",
        "--all",
        "--stdin",
    ];
    Some(git.lines(folder, &words, &input)?.into_iter().collect())
}

/// The git folders of a repository's checkouts.
fn checkouts(folder: &Path) -> Vec<PathBuf> {
    let linked = folder
        .join("worktrees")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    (linked.map(|entry| entry.path()).chain([folder.to_owned()])).collect()
}

fn stamps_digest(paths: impl Iterator<Item = PathBuf>) -> u64 {
    let mut digest = DefaultHasher::new();
    paths.for_each(|path| {
        fs::symlink_metadata(path)
            .ok()
            .as_ref()
            .map(stamp)
            .hash(&mut digest)
    });
    digest.finish()
}

fn fetches_digest(folder: &Path) -> u64 {
    stamps_digest(
        checkouts(folder)
            .into_iter()
            .map(|own| own.join("FETCH_HEAD")),
    )
}

/// Changes whenever git changes a ref or a setting, since it does so by renaming a file.
fn refs_digest(folder: &Path) -> u64 {
    let (mut folders, mut next) = (vec![folder.join("refs"), folder.join("reftable")], 0);
    while let Some(above) = folders.get(next) {
        let entries = above.read_dir().into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()).collect::<Vec<_>>());
        next += 1;
    }
    let heads = checkouts(folder).into_iter();
    let heads = heads.flat_map(|own| ["HEAD", "FETCH_HEAD"].map(|name| own.join(name)));
    let files =
        ["packed-refs", "config", "logs/HEAD", "logs/refs/stash"].map(|name| folder.join(name));
    stamps_digest(folders.into_iter().chain(heads).chain(files))
}
