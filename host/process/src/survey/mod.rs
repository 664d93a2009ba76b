//! Finds the paths at which a principal's access may change, and has the policy decide each.

mod lifted;
mod skeleton;
mod stand_ins;
mod tree;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pinfold_policy::{self as policy, FileJudge, Policy, Principal};

pub(crate) use self::lifted::Lifted;
use self::skeleton::Skeleton;
use self::tree::{Reach, Tree};
use crate::view::Access;

/// How many folders of one root are searched.
pub(crate) const MOST_FOLDERS: usize = 50_000;
/// Outside the granted folders, secrets are looked for as deep as `~/code/project/.env`.
const NEARBY_DEPTH: usize = 2;
const NEARBY_FOLDERS: usize = 500;

/// What one survey leaves to the next.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    /// By their roots, and whether they are searched whole.
    trees: BTreeMap<(PathBuf, bool), Tree>,
    skeleton: Skeleton,
    /// What git's index has for the secrets that it tracks.
    blobs: stand_ins::Blobs,
}

/// One look at the file system on behalf of one principal.
pub(crate) struct Survey<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) principal: &'a Principal,
    pub(crate) judge: FileJudge<'a>,
    /// The shared folders that it may write.
    pub(crate) writable: Vec<PathBuf>,
    /// Paths from the policy's lists, which may lead through links.
    fixed: BTreeSet<PathBuf>,
    named: BTreeSet<PathBuf>,
    linked: BTreeSet<PathBuf>,
    /// Folders that cannot be listed, and so may hold anything.
    opaque: BTreeSet<PathBuf>,
    searched: Vec<(PathBuf, bool)>,
    /// A root with more folders than are searched.
    pub(crate) too_large: Option<PathBuf>,
}

impl<'a> Survey<'a> {
    /// Searches the folders that the principal may write, which is all that a review needs.
    pub(crate) fn new(policy: &'a Policy, principal: &'a Principal, memory: &mut Memory) -> Self {
        let judge = policy.file_judge(principal);
        let shared = judge.roots().iter().filter(|root| !root.is_private);
        let writable = shared.filter(|root| root.access == policy::Access::Write);
        let writable: BTreeSet<_> = writable.map(|root| root.path.clone()).collect();
        let mut fixed = judge.setup().settings.obeyed.clone();
        fixed.extend(policy.protected_places());
        let mut survey = Self {
            policy,
            principal,
            writable: writable.into_iter().collect(),
            judge,
            fixed,
            named: BTreeSet::new(),
            linked: BTreeSet::new(),
            opaque: BTreeSet::new(),
            searched: Vec::new(),
            too_large: None,
        };
        for root in survey.writable.clone() {
            survey.search(&root, true, memory);
        }
        let tops = survey.named.iter().filter(|path| path.ends_with(".git"));
        let hooks = &survey.judge.setup().settings.hooks_of_each;
        let hooks = tops.flat_map(|git| hooks.iter().map(|folder| git.with_file_name(folder)));
        survey.fixed.extend(hooks);
        let home = policy
            .dirs()
            .home
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let hidden = home.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."));
        survey.named.extend(hidden.map(|entry| entry.path()));
        survey
    }

    /// The paths in writable folders that are protected, or would be but for a grant.
    pub(crate) fn guarded(&self) -> BTreeSet<PathBuf> {
        let candidates = self.named.iter().chain(&self.fixed);
        candidates
            .filter(|path| self.is_writable_area(path))
            .cloned()
            .collect()
    }

    /// Whether the search came upon a path, which then has no link in it.
    pub(crate) fn has_found(&self, path: &Path) -> bool {
        self.named.contains(path)
    }

    /// What is protected for where it is.
    pub(crate) fn places(&self) -> Vec<PathBuf> {
        let places = self.fixed.iter().chain(self.judge.git_folders());
        (places.filter(|path| self.is_writable_area(path)).cloned()).collect()
    }

    pub(crate) fn is_writable_area(&self, path: &Path) -> bool {
        self.writable.iter().any(|root| path.starts_with(root))
    }

    /// The access to a file, or to an ordinary entry of a folder: `.git` may not be replaced, for
    /// one, but most of what is in it may.
    pub(crate) fn access(&self, path: &Path, is_folder: bool) -> Access {
        let subject = if is_folder { &path.join("entry") } else { path };
        highest(|access| self.judge.allows(subject, access))
    }

    /// Whether a path is one that git makes for itself.
    pub(crate) fn is_gits(&self, path: &Path) -> bool {
        path.ends_with(".git") || self.judge.git_folder_of(path).is_some()
    }

    fn search(&mut self, root: &Path, is_whole: bool, memory: &mut Memory) {
        let key = (root.to_owned(), is_whole);
        let has_it =
            |known: &(PathBuf, bool)| *known == key || known.1 && memory.trees[known].has(root);
        if self.searched.iter().any(has_it) {
            return;
        }
        let is_inside = |path: &PathBuf| path.starts_with(root) && path != root;
        let reach = Reach {
            depth: if is_whole { usize::MAX } else { NEARBY_DEPTH },
            folders: if is_whole {
                MOST_FOLDERS
            } else {
                NEARBY_FOLDERS
            },
            links: is_whole,
            is_writable: self.is_writable_area(root),
            home: self.policy.dirs().home.clone(),
            left_out: (self.policy.protected_places().into_iter().filter(is_inside)).collect(),
            git_folders: (self.judge.git_folders().iter())
                .filter(|folder| folder.starts_with(root) || root.starts_with(folder))
                .cloned()
                .collect(),
        };
        if memory
            .trees
            .get(&key)
            .is_none_or(|tree| tree.reach != reach)
        {
            memory.trees.insert(key.clone(), Tree::new(root, reach));
        }
        let Some(tree) = memory.trees.get_mut(&key) else {
            return;
        };
        tree.refresh();
        for (folder, notable) in &tree.notable {
            self.named.extend(notable.named.iter().cloned());
            self.linked.extend(notable.linked.iter().cloned());
            self.opaque
                .extend(notable.is_opaque.then(|| folder.clone()));
        }
        if is_whole && tree.is_cut_short {
            self.too_large = Some(root.to_owned());
        }
        self.searched.push(key);
    }

    fn search_readable(&mut self, memory: &mut Memory) {
        let dirs = self.policy.dirs();
        let roots = self.judge.roots().iter();
        let granted = roots.filter(|root| root.capability.is_some());
        let readable = granted.filter(|root| !self.is_writable_area(&root.path));
        for root in readable.map(|root| root.path.clone()).collect::<Vec<_>>() {
            if !dirs.home.starts_with(&root) {
                self.search(&root, true, memory);
                continue;
            }
            self.search(&dirs.home, false, memory);
            // The top of a repository keeps secrets for the packages below it.
            let above = dirs.workspace.ancestors().skip(1);
            let tops = above.filter(|folder| folder.join(".git").exists());
            for folder in tops.chain([&*dirs.workspace]) {
                if folder.starts_with(&root) && !self.is_writable_area(folder) {
                    self.search(folder, false, memory);
                }
            }
        }
        memory.trees.retain(|key, _| self.searched.contains(key));
    }
}

fn highest(allows: impl Fn(policy::Access) -> bool) -> Access {
    if allows(policy::Access::Write) {
        Access::Write
    } else if allows(policy::Access::Read) {
        Access::Read
    } else {
        Access::None
    }
}
