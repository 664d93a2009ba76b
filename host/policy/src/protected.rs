//! What a grant of a folder leaves out.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use pinfold_base::Dirs;
use pinfold_base::files::real_path;

use crate::tracked::{TrackedFiles, outer_git_folder};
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

/// The hidden parts of the home folder that stay readable, since builds and git need them.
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
const TRUSTED_NAMES: &[&str] = &[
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
const SEALED: &[&str] = &["grants.json", "auth.json", "models.json", "cache"];
const SEALED_FOR_WRITING: &[&str] = &["trust.json", "audit", "store"];

/// Case is ignored, since file systems that ignore it are common.
fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|listed| name.eq_ignore_ascii_case(listed))
}

fn is_env_name(name: &OsStr) -> bool {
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
    path.file_name().is_some_and(|name| {
        has_protected_name(name.as_ref(), Access::Write)
            || is_git_control(path, name)
            || name.eq_ignore_ascii_case("HEAD")
    })
}

/// Whether `step` is one of git's control files. A branch may have any name.
fn is_git_control(step: &Path, name: &OsStr) -> bool {
    let is_git = |name: &OsStr| name.eq_ignore_ascii_case(".git");
    if !is_among(name, GIT_CONTROLS) || !step.iter().any(is_git) {
        return false;
    }
    let inside_git: Vec<_> = step.iter().rev().take_while(|name| !is_git(name)).collect();
    !inside_git
        .last()
        .is_some_and(|top| is_among(top, &["refs", "logs"]))
}

/// The protected places of one user.
#[derive(Debug)]
pub(crate) struct Protected {
    home: PathBuf,
    workspace: PathBuf,
    repository: OnceLock<Option<PathBuf>>,
    /// Credential stores and the agent directory, by their names and by their real paths.
    stores: Vec<PathBuf>,
    toolchains: Vec<PathBuf>,
    sealed: Vec<PathBuf>,
    sealed_for_writing: Vec<PathBuf>,
    tracked: TrackedFiles,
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
        stores.push(dirs.agent.clone());
        Self {
            home: dirs.home.clone(),
            workspace: dirs.workspace.clone(),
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

    /// The `.git` that a commit in the workspace writes to, if that lies outside it. It is found
    /// once, so that nothing written later can move it.
    pub fn outer_repository(&self) -> Option<&PathBuf> {
        self.repository
            .get_or_init(|| outer_git_folder(&self.workspace, &self.home))
            .as_ref()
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
        principal: &Principal,
    ) -> bool {
        let Some(name) = step.file_name() else {
            return false;
        };
        if self.stores.iter().any(|store| store.as_os_str() == step)
            || is_among(name, CREDENTIAL_NAMES)
        {
            return true;
        }
        if step.parent() == Some(&self.home) && name.as_encoded_bytes().starts_with(b".") {
            return access == Access::Write
                || !self.toolchains.iter().any(|open| target.starts_with(open));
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
            && match principal {
                _ if is_among(name, TRUSTED_NAMES) => true,
                // With this, git can take the workspace itself for a repository's own folder.
                _ if name.eq_ignore_ascii_case("HEAD") => step.parent() == Some(&self.workspace),
                Principal::Agent => is_git && step == target || is_git_control(step, name),
                Principal::Package(_) => is_git || is_among(name, CONTEXT_FILES),
            }
    }
}
