//! The decision for files: which folders a principal has, and what stays closed inside them.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::decide::Decision;
use crate::denial::Refusal;
use crate::repository::is_git_folder;
use crate::setup::{Ground, Setup};
use crate::{Access, Capability, PathScope, Policy, Principal, Reason};

/// Where the agent finds skills, prompts and package files, in its own directory and in Pi's.
const RESOURCE_FOLDERS: [&str; 5] = ["skills", "prompts", "themes", "extensions", "store"];

/// A file or folder that a principal may use, less what is protected inside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Root {
    /// Its path, in which no link may be followed. It may not exist.
    pub path: PathBuf,
    /// The most that it allows.
    pub access: Access,
    /// Whether the principal alone uses it, so that nothing in it is protected.
    pub is_private: bool,
    /// The capability that gives it. A package's own files take none.
    pub capability: Option<Capability>,
}

/// The roots of one principal at one moment.
pub(crate) struct FileRules<'a> {
    pub policy: &'a Policy,
    pub principal: &'a Principal,
    pub roots: Vec<Root>,
    /// What was granted as `.` in a workspace that holds the home folder.
    withheld: Option<Access>,
    setup: OnceCell<Arc<Setup>>,
    git_folders: OnceCell<Vec<PathBuf>>,
}

fn capability(access: Access, scope: PathScope) -> Capability {
    match access {
        Access::Read => Capability::Read(scope),
        Access::Write => Capability::Write(scope),
    }
}

impl Policy {
    /// Everything that a principal may read or write, with its defaults and its own folders.
    pub fn roots(&self, principal: &Principal) -> Vec<Root> {
        self.file_rules(principal).roots
    }

    /// The user's set-up as it is now.
    pub fn setup(&self) -> Arc<Setup> {
        let mut writable = self.roots(&Principal::Agent);
        writable.retain(|root| root.access == Access::Write);
        let ground = Ground {
            home: self.dirs().home.clone(),
            workspace: self.dirs().workspace.clone(),
            writable: writable.into_iter().map(|root| root.path).collect(),
            stores: self.protected().stores.clone(),
        };
        let mut known = self.protected().setup.lock();
        known.take_if(|setup| setup.ground != ground || !setup.is_current());
        known
            .get_or_insert_with(|| Arc::new(Setup::find(ground)))
            .clone()
    }

    pub(crate) fn file_rules<'a>(&'a self, principal: &'a Principal) -> FileRules<'a> {
        let dirs = self.dirs();
        let mut granted = self.capabilities(principal);
        let mut rules = FileRules {
            policy: self,
            principal,
            roots: Vec::new(),
            withheld: None,
            setup: OnceCell::new(),
            git_folders: OnceCell::new(),
        };
        let own = |path, access| Root {
            path,
            access,
            is_private: access == Access::Write,
            capability: None,
        };
        let run = self.run.read();
        rules
            .roots
            .push(own(principal.private_folder(dirs), Access::Write));
        match principal {
            Principal::Agent => {
                granted.push(Capability::Write(PathScope::Workspace(PathBuf::new())));
                granted.push(Capability::Read(PathScope::Absolute("/".into())));
                let repository = self.protected().repository().outside.iter().cloned();
                granted.extend(repository.map(PathScope::Absolute).map(Capability::Write));
                rules.roots.extend(
                    run.scratch
                        .iter()
                        .map(|path| own(path.clone(), Access::Write)),
                );
                let homes = [
                    dirs.agent.clone(),
                    dirs.pi_agent(),
                    dirs.home.join(".agents"),
                ];
                let usual = homes
                    .iter()
                    .flat_map(|home| RESOURCE_FOLDERS.map(|name| home.join(name)));
                let resources = usual.chain(run.resources.iter().cloned());
                rules
                    .roots
                    .extend(resources.map(|path| own(path, Access::Read)));
            }
            Principal::Package(package) => {
                let shared = run.shared.iter().filter(|(id, _)| *id == package.id);
                let files = shared.map(|(_, path)| path).chain([&package.root]);
                // A package saved straight into the home folder does not own it.
                let files = files.filter(|path| !dirs.home.starts_with(path));
                rules
                    .roots
                    .extend(files.map(|path| own(path.clone(), Access::Read)));
            }
        }
        for capability in granted {
            let (scope, access) = match &capability {
                Capability::Read(scope) => (scope, Access::Read),
                Capability::Write(scope) => (scope, Access::Write),
                _ => continue,
            };
            match scope.root(dirs) {
                Some(path) => {
                    let capability = Some(capability);
                    rules.roots.push(Root {
                        path,
                        access,
                        is_private: false,
                        capability,
                    });
                }
                None => rules.withheld = rules.withheld.max(Some(access)),
            }
        }
        rules
    }
}

impl FileRules<'_> {
    /// The set-up as it was last found. Looking again before each decision would cost too much.
    pub fn setup(&self) -> &Arc<Setup> {
        self.setup.get_or_init(|| {
            let known = self.policy.protected().setup.lock().clone();
            known.unwrap_or_else(|| self.policy.setup())
        })
    }

    /// The git folders that are not called `.git`: the workspace's own, and granted bare repositories.
    pub fn git_folders(&self) -> &[PathBuf] {
        self.git_folders.get_or_init(|| {
            let granted = (self.roots.iter())
                .filter(|root| root.access == Access::Write && !root.is_private)
                .map(|root| &root.path)
                .filter(|path| **path != self.policy.dirs().workspace && is_git_folder(path));
            let own = &self.policy.protected().repository().common;
            own.iter().chain(granted).cloned().collect()
        })
    }

    /// The nearest git folder above a path.
    pub fn git_folder_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let mut above = path.ancestors().skip(1);
        let is_named = |name: &std::ffi::OsStr| name.eq_ignore_ascii_case(".git");
        above.find(|folder| {
            folder.file_name().is_some_and(is_named)
                || self.git_folders().iter().any(|git| git == folder)
        })
    }

    pub fn decide(&self, path: &Path, access: Access) -> Decision {
        let protected = self.policy.protected();
        let is_real =
            path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
        if !is_real || protected.is_sealed(path, access) {
            return Err(Refusal::outright(Reason::Sealed));
        }
        let mut closed_at = None;
        for root in self
            .roots
            .iter()
            .filter(|root| root.access >= access && path.starts_with(&root.path))
        {
            match self
                .barrier(&root.path, path, access)
                .filter(|_| !root.is_private)
            {
                None => return Ok(root.capability.clone()),
                barrier => closed_at = closed_at.max(barrier),
            }
        }
        Err(self.refusal(path, access, closed_at))
    }

    /// The deepest protected path that lies below `root` on the way to `path`.
    fn barrier<'p>(&self, root: &Path, path: &'p Path, access: Access) -> Option<&'p Path> {
        let protected = self.policy.protected();
        let mut below_root = path.ancestors().take_while(|step| *step != root);
        below_root.find(|step| protected.closes(step, path, access, self))
    }

    /// Chooses the grant to suggest: the narrowest that a person would think of.
    fn refusal(&self, path: &Path, access: Access, closed_at: Option<&Path>) -> Refusal {
        let dirs = self.policy.dirs();
        let in_workspace = path.starts_with(&dirs.workspace);
        let is_plain = in_workspace && self.barrier(&dirs.workspace, path, access).is_none();
        let (reason, suggested) = match closed_at {
            Some(_) => (Reason::Protected, path),
            None if is_plain && self.withheld >= Some(access) => {
                (Reason::WorkspaceHoldsHome, dirs.workspace.as_path())
            }
            None if is_plain && !dirs.home.starts_with(&dirs.workspace) => {
                (Reason::NotGranted, dirs.workspace.as_path())
            }
            None => (Reason::NotGranted, path),
        };
        let scope = match reason {
            Reason::NotGranted => PathScope::around(suggested, dirs),
            _ => PathScope::of(suggested, dirs),
        };
        Refusal::needs(reason, Some(capability(access, scope)))
    }
}
