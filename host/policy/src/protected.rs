//! What a grant of a folder leaves out.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pinfold_base::Dirs;
use pinfold_base::files::real_path;

use crate::files::FileRules;
use crate::repository::Repository;
use crate::setup::Setup;
use crate::tracked::TrackedFiles;
use crate::{Access, Principal};

/// Credential stores, at any depth.
const CREDENTIAL_NAMES: &[&str] = &[
    ".ssh",
    ".aws",
    ".gnupg",
    ".netrc",
    ".git-credentials",
    ".pypirc",
];

/// Credential stores in the home folder. Most are hidden anyway; they are listed so that a grant
/// of the folder around them, or a link that puts them elsewhere, does not open them.
const HOME_CREDENTIALS: &[&str] = &[
    ".ssh",
    ".aws",
    ".azure",
    ".gnupg",
    ".kube",
    ".docker",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".password-store",
    ".vault-token",
    ".m2/settings-security.xml",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".config/gh",
    ".config/gcloud",
    ".config/op",
    ".config/git/credentials",
    ".local/share/keyrings",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".pi/agent/auth.json",
    ".pi/agent/mcp-auth.json",
    ".pi/agent/mcp.json",
    ".pi/agent/models.json",
    ".pinfold",
    "Library/Keychains",
];

const SYSTEM_CREDENTIALS: &[&str] = &[
    "/etc/shadow",
    "/etc/gshadow",
    "/etc/ssl/private",
    "/run/secrets",
    "/run/user",
];

/// The hidden parts of the home folder that stay readable whatever `PATH` says, since a project can
/// choose a version that the user's shell has not. [`Setup`] finds the rest.
const TOOLCHAINS: &[&str] = &[
    ".cargo",
    ".rustup",
    ".nvm",
    ".fnm",
    ".volta",
    ".bun",
    ".deno",
    ".pyenv",
    ".rbenv",
    ".rvm",
    ".asdf",
    ".tool-versions",
    ".sdkman",
    ".jdks",
    ".ghcup",
    ".opam",
    ".dotnet",
    ".nix-profile",
    ".local/bin",
    ".local/lib",
    ".local/share/mise",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/fnm",
    ".local/share/pnpm",
    ".gitconfig",
    ".gitignore",
    ".gitignore_global",
    ".config/git",
];

/// Names that other programs, or we, later trust.
pub(crate) const TRUSTED_NAMES: &[&str] = &[
    ".pinfold",
    ".pi",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".mcp.json",
    ".envrc",
    ".vscode",
    ".husky",
];

const CONTEXT_FILES: &[&str] = &[
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
];

/// What makes git run code, or look for its settings elsewhere.
const GIT_CONTROLS: &[&str] = &[
    "hooks",
    "config",
    "config.worktree",
    "commondir",
    "gitdir",
    "alternates",
];

const EXAMPLE_ENDINGS: &[&str] = &["example", "sample", "template", "dist"];
const HARMLESS_DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];

/// In the agent directory, what no grant opens at all, and what none opens for writing.
const SEALED: &[&str] = &[
    "grants.json",
    "auth.json",
    "models.json",
    "mcp.json",
    "mcp-auth.json",
    "cache",
];
const SEALED_FOR_WRITING: &[&str] = &[
    "trust.json",
    "audit",
    "store",
    "git-history",
    "doors",
    "mcp",
];

/// Case is ignored, since file systems that ignore it are common.
fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|listed| name.eq_ignore_ascii_case(listed))
}

pub(crate) fn is_env_name(name: &OsStr) -> bool {
    name.as_encoded_bytes()
        .get(..4)
        .is_some_and(|start| start.eq_ignore_ascii_case(b".env"))
        && !name
            .to_string_lossy()
            .split(['.', '-', '_'])
            .any(|part| is_among(part.as_ref(), EXAMPLE_ENDINGS))
}

/// Whether a relative path passes through a name that is protected from packages.
pub fn has_protected_name(path: &Path, access: Access) -> bool {
    path.iter().any(|name| {
        is_env_name(name)
            || is_among(name, CREDENTIAL_NAMES)
            || access == Access::Write
                && [TRUSTED_NAMES, CONTEXT_FILES, &[".git"]]
                    .iter()
                    .any(|names| is_among(name, names))
    })
}

/// Whether a relative path leads to a credential store from a workspace such as `~/.config`.
pub(crate) fn may_be_home_credential(path: &Path) -> bool {
    let mut tails = HOME_CREDENTIALS.iter().flat_map(|store| {
        store
            .match_indices('/')
            .map(|(slash, _)| &store[slash + 1..])
    });
    tails.any(|tail| path.starts_with(tail))
}

/// Whether a path's own name can close it to anyone, so that it is worth a decision.
pub fn may_be_protected(path: &Path) -> bool {
    let mut from_git = path.iter().skip_while(|name| !is_among(name, &[".git"]));
    path.file_name().is_some_and(|name| {
        has_protected_name(name.as_ref(), Access::Write)
            || name.eq_ignore_ascii_case("HEAD")
            || is_git_control_name(name) && from_git.nth(1).is_some_and(holds_controls)
    })
}

/// Whether a name in a git folder can be or hold a control file. A branch may have any name.
fn holds_controls(name: &OsStr) -> bool {
    !is_among(name, &["refs", "logs"])
}

/// Whether a name is one that git obeys in its own folder.
pub fn is_git_control_name(name: &OsStr) -> bool {
    is_among(name, GIT_CONTROLS)
}

/// Whether `step` is one of git's control files.
fn is_git_control(step: &Path, name: &OsStr, rules: &FileRules<'_>) -> bool {
    is_git_control_name(name)
        && rules.git_folder_of(step).is_some_and(|git| {
            let top = step.iter().nth(git.iter().count());
            top.is_some_and(holds_controls)
        })
}

/// The protected places of one user.
#[derive(Debug)]
pub(crate) struct Protected {
    dirs: Dirs,
    repository: OnceLock<Repository>,
    /// As it was last found.
    pub setup: Mutex<Option<Arc<Setup>>>,
    /// Credential stores and the agent directory, by their names and by their real paths.
    pub stores: Vec<PathBuf>,
    toolchains: Vec<PathBuf>,
    sealed: Vec<PathBuf>,
    sealed_for_writing: Vec<PathBuf>,
    pub tracked: TrackedFiles,
}

impl Protected {
    pub fn new(dirs: &Dirs) -> Self {
        let under = |base: &Path, names: &[&str]| -> Vec<PathBuf> {
            let named = names.iter().map(|name| base.join(name));
            let with_real =
                named.flat_map(|path| [path.exists().then(|| real_path(&path)), Some(path)]);
            let mut paths: Vec<_> = with_real.flatten().collect();
            paths.dedup();
            paths
        };
        let mut stores = under(&dirs.home, HOME_CREDENTIALS);
        stores.extend(under(Path::new("/"), SYSTEM_CREDENTIALS));
        stores.push(dirs.agent.components().collect());
        Self {
            dirs: dirs.clone(),
            setup: Mutex::default(),
            repository: OnceLock::new(),
            stores,
            toolchains: TOOLCHAINS.iter().map(|name| dirs.home.join(name)).collect(),
            sealed: under(&dirs.agent, SEALED),
            sealed_for_writing: under(&dirs.agent, SEALED_FOR_WRITING),
            tracked: TrackedFiles::default(),
        }
    }

    /// The paths that are protected for where they are, not for what they are called.
    pub fn places(&self) -> impl Iterator<Item = &PathBuf> {
        self.stores
            .iter()
            .chain(&self.sealed)
            .chain(&self.sealed_for_writing)
    }

    /// The hidden parts of the home folder that may be read.
    pub fn toolchains(&self) -> &[PathBuf] {
        &self.toolchains
    }

    pub fn repository(&self) -> &Repository {
        self.repository
            .get_or_init(|| Repository::around(&self.dirs, &self.stores))
    }

    pub fn is_sealed(&self, path: &Path, access: Access) -> bool {
        let is_under = |sealed: &Vec<PathBuf>| sealed.iter().any(|sealed| path.starts_with(sealed));
        // A process's folder shows its environment and memory, and so the provider keys.
        let is_process = path
            .strip_prefix("/proc")
            .ok()
            .and_then(|rest| rest.iter().next())
            .is_some_and(|name| {
                is_among(name, &["self", "thread-self", "kcore"])
                    || name.as_encoded_bytes().iter().all(u8::is_ascii_digit)
            });
        is_process
            || is_under(&self.sealed)
            || access == Access::Write && is_under(&self.sealed_for_writing)
    }

    /// Whether `step`, which is `target` or a folder above it, stands in the way of using `target`.
    pub fn closes(
        &self,
        step: &Path,
        target: &Path,
        access: Access,
        rules: &FileRules<'_>,
    ) -> bool {
        let Some(name) = step.file_name() else {
            return false;
        };
        // Comparing paths is slow, and few stores end as this does.
        let ends_alike = |store: &Path| {
            (store.as_os_str().as_encoded_bytes()).ends_with(name.as_encoded_bytes())
        };
        if self
            .stores
            .iter()
            .any(|store| ends_alike(store) && store == step)
            || is_among(name, CREDENTIAL_NAMES)
            || rules.setup().settings.filtered.contains_key(step)
            || rules.setup().settings.linked_secrets.contains(step) && !self.tracked.contains(step)
        {
            return true;
        }
        if step.parent() == Some(&self.dirs.home) && name.as_encoded_bytes().starts_with(b".") {
            return access == Access::Write
                || !self.toolchains.iter().any(|open| target.starts_with(open))
                    && !rules.setup().opens(target);
        }
        if step == Path::new("/dev") {
            return !HARMLESS_DEVICES
                .iter()
                .any(|device| target == Path::new(device));
        }
        // A Python environment is often called `.env` too.
        if is_env_name(name) && !step.join("pyvenv.cfg").exists() && !self.tracked.contains(step) {
            return true;
        }
        let is_git = name.eq_ignore_ascii_case(".git");
        access == Access::Write
            && match rules.principal {
                _ if is_among(name, TRUSTED_NAMES) => true,
                _ if rules.setup().settings.is_obeyed(step) => true,
                // With this, git can take the workspace itself for a repository's own folder.
                _ if name.eq_ignore_ascii_case("HEAD") => step.parent().is_some_and(|folder| {
                    let is_top = folder == self.dirs.workspace
                        || self.repository().outside.iter().any(|top| top == folder);
                    is_top && rules.git_folder_of(step).is_none()
                }),
                Principal::Agent => is_git && step == target || is_git_control(step, name, rules),
                Principal::Package(_) => {
                    is_git
                        || is_among(name, CONTEXT_FILES)
                        || self.repository().common.as_deref() == Some(step)
                }
            }
    }
}
