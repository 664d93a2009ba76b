//! Finds the paths at which a principal's access may change, and has the policy decide each.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use pinfold_policy::{self as policy, FileJudge, Policy, Principal};

use crate::exact;
use crate::listing::Listings;
use crate::view::{Access, View};

/// How many folders of one root are searched.
pub(crate) const MOST_FOLDERS: usize = 50_000;
/// Outside the granted folders, secrets are looked for as deep as `~/code/project/.env`.
const NEARBY: Reach = Reach {
    depth: 2,
    folders: 500,
    links: false,
};
const WHOLE: Reach = Reach {
    depth: usize::MAX,
    folders: MOST_FOLDERS,
    links: true,
};
const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
/// What a package's program may read without a grant.
const SYSTEM_FOLDERS: [&str; 14] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix/store",
    "/sys/devices/system/cpu",
    "/System",
    "/Library",
    "/private/etc",
    "/private/var/db/dyld",
];

#[derive(Clone, Copy)]
struct Reach {
    depth: usize,
    folders: usize,
    links: bool,
}

/// One look at the file system on behalf of one principal.
pub(crate) struct Survey<'a> {
    policy: &'a Policy,
    principal: &'a Principal,
    judge: FileJudge<'a>,
    /// The shared folders that it may write.
    writable: Vec<PathBuf>,
    /// Paths from the policy's lists, which may lead through links.
    fixed: BTreeSet<PathBuf>,
    named: BTreeSet<PathBuf>,
    linked: BTreeSet<PathBuf>,
    /// Folders that cannot be listed, and so may hold anything.
    opaque: BTreeSet<PathBuf>,
    /// A root with more folders than are searched.
    pub(crate) too_large: Option<PathBuf>,
}

impl<'a> Survey<'a> {
    /// Searches the folders that the principal may write, which is all that a review needs.
    pub(crate) fn new(
        policy: &'a Policy,
        principal: &'a Principal,
        listings: &mut Listings,
    ) -> Self {
        listings.refresh();
        let judge = policy.file_judge(principal);
        let shared = judge.roots().iter().filter(|root| !root.is_private);
        let writable = shared.filter(|root| root.access == policy::Access::Write);
        let mut survey = Self {
            policy,
            principal,
            writable: writable.map(|root| root.path.clone()).collect(),
            judge,
            fixed: policy.protected_places().into_iter().collect(),
            named: BTreeSet::new(),
            linked: BTreeSet::new(),
            opaque: BTreeSet::new(),
            too_large: None,
        };
        for root in survey.writable.clone() {
            survey.search(&root, WHOLE, listings);
        }
        let home = fs::read_dir(&policy.dirs().home)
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

    fn is_writable_area(&self, path: &Path) -> bool {
        self.writable.iter().any(|root| path.starts_with(root))
    }

    /// The access to a file, or to an ordinary entry of a folder: `.git` may not be replaced, for
    /// one, but most of what is in it may.
    pub(crate) fn access(&self, path: &Path, is_folder: bool) -> Access {
        let subject = if is_folder { &path.join("entry") } else { path };
        highest(|access| self.judge.allows(subject, access))
    }

    /// Everything that a run of `program` may use.
    pub(crate) fn view(&mut self, program: &Path, listings: &mut Listings) -> io::Result<View> {
        self.search_readable(listings);
        let dirs = self.policy.dirs();
        let system = self.system_folders(program);
        let mut personal = self.policy.protected_places();
        personal.extend([dirs.home.clone(), dirs.workspace.clone()]);
        self.fixed.extend(system.iter().chain(&personal).cloned());
        self.fixed
            .extend(self.policy.toolchain_paths().iter().cloned());
        self.fixed
            .extend(self.judge.roots().iter().map(|root| root.path.clone()));
        self.fixed.extend(["/".into(), "/dev".into()]);

        let (mut decisions, mut links) = (BTreeMap::new(), Vec::new());
        for path in self.fixed.iter().chain(&self.named).chain(&self.linked) {
            let Some(metadata) = self.inspect(path)? else {
                continue;
            };
            let mut access = match self.linked.contains(path) {
                true => highest(|access| self.judge.allows_file(path, access, (&metadata).into())),
                false => self.access(path, metadata.is_dir()),
            };
            // A workspace in `/usr/src` is no system folder, and a toolchain in the home is one.
            if nearest(&system, path) > nearest(&personal, path) {
                access = access.max(Access::Read);
            }
            if !metadata.is_symlink() {
                decisions.insert(path.clone(), access);
            } else if access > Access::None {
                links.push(path.clone());
            }
        }
        decisions.extend(
            self.opaque
                .iter()
                .map(|folder| (folder.clone(), Access::None)),
        );
        let devices = DEVICES.iter().map(|name| Path::new("/dev").join(name));
        decisions.extend(
            devices
                .filter(|path| path.exists())
                .map(|path| (path, Access::Write)),
        );
        let mut view = View::new(decisions);
        links.retain(|link| view.access(link) == Access::None);
        view.links = links;
        Ok(view)
    }

    /// Describes a path, unless it is missing or lies behind a link.
    fn inspect(&self, path: &Path) -> io::Result<Option<Metadata>> {
        match fs::symlink_metadata(path) {
            // A command could unlock the folder again, and find the secret uncovered.
            Err(error)
                if error.kind() == ErrorKind::PermissionDenied && self.is_writable_area(path) =>
            {
                Err(io::Error::other(format!(
                    "cannot inspect {}: {error}",
                    path.display()
                )))
            }
            found => Ok(found.ok().filter(|_| {
                let is_real =
                    |folder: &Path| folder.canonicalize().is_ok_and(|real| real == folder);
                !self.fixed.contains(path) || path.parent().is_none_or(is_real)
            })),
        }
    }

    fn system_folders(&self, program: &Path) -> Vec<PathBuf> {
        if *self.principal == Principal::Agent {
            return Vec::new();
        }
        let program = pinfold_base::files::real_path(program);
        let toolchains = self.policy.toolchain_paths().iter();
        let toolchain = toolchains.filter(|toolchain| program.starts_with(toolchain));
        let folders = SYSTEM_FOLDERS.iter().map(PathBuf::from);
        folders
            .chain(toolchain.cloned())
            .chain([program.clone()])
            .collect()
    }

    fn search_readable(&mut self, listings: &mut Listings) {
        let dirs = self.policy.dirs();
        let roots = self.judge.roots().iter();
        let granted = roots.filter(|root| root.capability.is_some());
        let readable = granted.filter(|root| !self.is_writable_area(&root.path));
        for root in readable.map(|root| root.path.clone()).collect::<Vec<_>>() {
            if !dirs.home.starts_with(&root) {
                self.search(&root, WHOLE, listings);
                continue;
            }
            self.search(&dirs.home, NEARBY, listings);
            if dirs.workspace.starts_with(&root) && !self.is_writable_area(&dirs.workspace) {
                self.search(&dirs.workspace, NEARBY, listings);
            }
            // The top of a repository keeps secrets for the packages below it.
            let above = dirs.workspace.ancestors().skip(1);
            for repository in above.filter(|folder| folder.join(".git").exists()) {
                self.search(repository, NEARBY, listings);
            }
        }
    }

    fn search(&mut self, root: &Path, reach: Reach, listings: &mut Listings) {
        let home = self.policy.dirs().home.as_os_str();
        let mut queue = VecDeque::from([(root.to_owned(), 0)]);
        for _ in 0..reach.folders {
            let Some((folder, depth)) = queue.pop_front() else {
                return;
            };
            let listing = match listings.get(&folder, reach.links) {
                Err(error)
                    if error.kind() == ErrorKind::PermissionDenied
                        && self.is_writable_area(&folder) =>
                {
                    let listing =
                        exact::unlock(&folder).and_then(|()| listings.get(&folder, reach.links));
                    self.opaque.extend(listing.is_err().then(|| folder.clone()));
                    listing
                }
                listing => listing,
            };
            let Ok(listing) = listing else { continue };
            self.named.extend(listing.named.iter().cloned());
            self.linked.extend(listing.linked.iter().cloned());
            for inner in listing.folders.iter().filter(|_| depth < reach.depth) {
                let is_hidden_in_home = folder.as_os_str() == home
                    && inner
                        .file_name()
                        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                let is_closed =
                    listing.named.contains(inner) && self.access(inner, true) == Access::None;
                if !is_hidden_in_home && !is_closed {
                    queue.push_back((inner.clone(), depth + 1));
                }
            }
        }
        if reach.links && !queue.is_empty() {
            self.too_large = Some(root.to_owned());
        }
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

/// The length of the longest of `folders` that holds `path`.
fn nearest(folders: &[PathBuf], path: &Path) -> Option<usize> {
    let above = folders.iter().filter(|folder| path.starts_with(folder));
    above.map(|folder| folder.as_os_str().len()).max()
}
