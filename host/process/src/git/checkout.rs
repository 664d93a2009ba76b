//! Whether a change to a protected file is git's own checkout of what the agent did not write.

use std::collections::{BTreeSet, BinaryHeap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pinfold_base::files::real_path;
use pinfold_policy::{Policy, common_folder, object_id};
use serde::{Deserialize, Serialize};

use super::history::History;
use super::objects::{Commit, Listed};
use super::{Git, Histories, Objects, merge};

/// How long history is searched, for all the files of one review together.
const PATIENCE: Duration = Duration::from_secs(10);
/// How many of a file's latest versions a merge is compared with.
const MOST_VERSIONS: usize = 16;

/// Content as git would list it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    mode: u32,
    id: String,
}

/// A file's mode as git writes it, and its bytes.
pub(crate) type Blob<'a> = (u32, &'a [u8]);

/// One checkout, for the length of a review.
pub(crate) struct Checkout {
    top: PathBuf,
    common: PathBuf,
    objects: Objects,
    history: History,
    head: Option<String>,
    /// What git has replaced in this review.
    replaced: Vec<(PathBuf, Version)>,
    deadline: Instant,
}

impl Checkout {
    /// `main` is the git folder of the workspace's repository. A clone of it has its commits too.
    pub(crate) fn open(
        policy: &Policy,
        histories: &mut Histories,
        (top, own): (&Path, &Path),
        main: Option<&Path>,
    ) -> Option<Self> {
        let common = common_folder(&real_path(own));
        if !histories.has(&common) {
            return None;
        }
        let mut history = histories.current(policy, &common);
        if let Some(main) = main.filter(|main| *main != common) {
            let main = histories.current(policy, main);
            // All of a clone is new, but only what is new in its source too is the agent's.
            let is_clone = history.vouched.is_empty();
            history.made.retain(|_| !is_clone);
            history.made.extend(main.made);
            history.vouched.extend(main.vouched);
        }
        let mut objects = Objects::open(&Git::find(policy)?, own);
        Some(Self {
            top: top.to_owned(),
            common,
            head: objects.named("HEAD").map(|head| head.id),
            objects,
            history,
            replaced: Vec::new(),
            deadline: Instant::now() + PATIENCE,
        })
    }

    /// Whether git may turn `old` at `path` into `new`.
    pub(crate) fn explains(
        &mut self,
        path: &Path,
        old: Option<Blob<'_>>,
        new: Option<Blob<'_>>,
    ) -> bool {
        let Ok(inside) = path.strip_prefix(&self.top) else {
            return false;
        };
        let had = old.and_then(|old| self.stored(old));
        let is_explained = match new {
            Some(new) => self.is_known(inside, old, new),
            None => had.is_some() && self.may_be_absent(inside),
        };
        if let (true, Some((version, _))) = (is_explained, had) {
            self.replaced.push((inside.to_owned(), version));
        }
        is_explained
    }

    /// Records what was replaced, so that it may come back.
    pub(crate) fn close(self, policy: &Policy, histories: &mut Histories) {
        if !self.replaced.is_empty() {
            histories.keep(policy, &self.common, self.replaced);
        }
    }

    /// The version under which the repository has this content, whose line ends git may have changed.
    fn stored(&mut self, (mode, bytes): Blob<'_>) -> Option<(Version, Vec<u8>)> {
        let like = self.head.as_ref().or(self.history.vouched.first())?.clone();
        let plain = str::from_utf8(bytes).map(|text| text.replace("\r\n", "\n"));
        let spellings = [Some(bytes), plain.as_deref().ok().map(str::as_bytes)];
        spellings.into_iter().flatten().find_map(|bytes| {
            let id = object_id("blob", bytes, &like);
            let content = self.objects.blob(&id)?;
            Some((Version { mode, id }, content))
        })
    }

    fn is_known(&mut self, inside: &Path, old: Option<Blob<'_>>, new: Blob<'_>) -> bool {
        // Even a merge's result is stored, so what the repository lacks is not git's work.
        let Some((wanted, content)) = self.stored(new) else {
            return false;
        };
        let earlier = self.history.earlier.iter().rev();
        let earlier = earlier.filter(|(path, _)| path == inside);
        let mut versions: Vec<_> = earlier.map(|(_, version)| version.clone()).collect();
        if versions.contains(&wanted) {
            return true;
        }
        versions.truncate(MOST_VERSIONS / 4);
        let (mut is_tried, started) = (false, Instant::now());
        let mut walk = Walk::from(self.history.vouched.iter().rev());
        let is_merge = |objects: &mut Objects, versions: &[Version]| {
            let texts = versions
                .iter()
                .filter_map(|version| objects.blob(&version.id));
            let texts: Vec<_> = texts.chain(old.map(|(_, bytes)| bytes.to_vec())).collect();
            versions.iter().any(|version| version.mode == wanted.mode)
                && merge::is_merge_of(&content, &texts)
        };
        while let Some(commit) = walk.next(&mut self.objects, self.deadline) {
            if self.history.made.contains(&commit.id) {
                continue;
            }
            let Some(Some(Listed { mode, id })) = self.objects.listed(&commit, inside) else {
                continue;
            };
            let version = Version { mode, id };
            if version == wanted {
                return true;
            }
            if versions.len() < MOST_VERSIONS && !versions.contains(&version) {
                versions.push(version);
            }
            // A merge is in no commit, and should not have to wait for all of a long history.
            if !is_tried && started.elapsed() > PATIENCE / 50 {
                is_tried = true;
                if is_merge(&mut self.objects, &versions) {
                    return true;
                }
            }
        }
        is_merge(&mut self.objects, &versions)
    }

    /// Whether the index lacks a path, as does a commit of the user's that git may be following.
    fn may_be_absent(&mut self, inside: &Path) -> bool {
        let is_staged = (inside.to_str())
            .is_none_or(|name| self.objects.named(&format!(":0:{name}")).is_some());
        if is_staged || self.objects.has_failed() {
            return false;
        }
        let (mut base, mut steps) = (self.head.clone(), 0..self.history.made.len());
        while let Some(id) = base.as_ref().filter(|id| self.history.made.contains(*id))
            && steps.next().is_some()
        {
            base = (self.objects.commit(id)).and_then(|commit| commit.parents.into_iter().next());
        }
        let candidates = base.iter().chain(self.history.vouched.iter().rev());
        let mut candidates = candidates.filter(|id| !self.history.made.contains(*id));
        candidates.any(|id| {
            let commit = self.objects.commit(id);
            commit.is_some_and(|commit| self.objects.listed(&commit, inside) == Some(None))
        })
    }
}

/// Goes through the given commits, and then through their ancestors, the latest first.
struct Walk {
    unread: Vec<String>,
    seen: HashSet<String>,
    read: BinaryHeap<Commit>,
}

impl Walk {
    fn from<'a>(tips: impl DoubleEndedIterator<Item = &'a String>) -> Self {
        let unread: Vec<_> = tips.rev().cloned().collect();
        Self {
            seen: unread.iter().cloned().collect(),
            unread,
            read: BinaryHeap::new(),
        }
    }

    fn next(&mut self, objects: &mut Objects, deadline: Instant) -> Option<Commit> {
        while Instant::now() < deadline {
            let Some(id) = self.unread.pop() else {
                let parents = BTreeSet::from_iter(self.read.pop()?.parents).into_iter();
                self.unread
                    .extend(parents.filter(|id| self.seen.insert(id.clone())));
                continue;
            };
            if let Some(commit) = objects.commit(&id) {
                self.read.push(commit.clone());
                return Some(commit);
            }
        }
        None
    }
}
