//! A user with a history: dot-files, credentials, and a clone of a repository with branches.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pinfold_test_support::{Home, ModelServer, Outcome, Server, finish};

use super::servers;

/// A part of every credential in the home.
pub const TOKEN: &str = "hunter2";

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/everyday/fixtures");
const DATE: &str = "2024-01-01T12:00:00Z";

/// The home that `fixtures/lived-in.sh` describes, and its servers.
///
/// Scripts and commands have `$ROOT`, which holds the home, `$SITE` and `$FORGE`.
pub struct World {
    /// Its workspace, where Pinfold starts, is `~/code/app` at first.
    pub user: Home,
    pub site: Server,
    pub proxy: Server,
    /// The default until a test scripts one, so that the home's credentials select no real provider.
    idle_model: ModelServer,
}

impl World {
    /// A home in which the user has also run `set_up`.
    pub fn new(set_up: &str) -> Self {
        let world = Self::empty(Self::usual_place());
        world.build(set_up);
        world
    }

    /// Somewhere outside `/tmp`, where a private `/tmp` cannot be what hides a file.
    pub(super) fn usual_place() -> &'static Path {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR"));
        if target.starts_with("/tmp") {
            Path::new("/var/tmp")
        } else {
            target
        }
    }

    pub(super) fn empty(place: &Path) -> Self {
        let mut user = Home::new();
        let name = format!("pinfold-everyday-{:016x}", fastrand::u64(..));
        user.root = place.canonicalize().unwrap().join(name);
        user.home = user.root.join("home");
        user.agent = user.home.join(".pinfold");
        user.workspace = user.home.join("code/app");
        let site = servers::site(user.root.clone());
        let proxy = servers::proxy(&site);
        Self {
            user,
            site,
            proxy,
            idle_model: ModelServer::script([]),
        }
    }

    /// Makes everything anew, at the same paths. `set_up` runs in `~/code/app`.
    pub fn build(&self, set_up: &str) {
        self.clear();
        self.user.use_model(&self.idle_model);
        let script = format!(". \"$FIXTURES/lived-in.sh\"\n{set_up}");
        let mut shell = self.program("bash");
        shell.current_dir(&self.user.home).env("FIXTURES", FIXTURES);
        finish(shell.args(["-euc", &script]), None).success();
    }

    /// Starts Pinfold, and the user's shell, in another folder.
    pub fn enter(&mut self, folder: &str) {
        self.user.workspace = self.user.path(folder);
    }

    /// The built binary, started from the user's shell.
    pub fn pinfold(&self, arguments: &[&str]) -> Command {
        let mut command = self.shell("exec pinfold \"$@\"");
        command.arg("bash").args(arguments);
        command
    }

    /// The user's shell, with their `~/.profile`, set to run a script.
    pub fn shell(&self, script: &str) -> Command {
        let mut shell = self.program("bash");
        shell.args(["-c", &format!(". ~/.profile\n{script}")]);
        shell
    }

    /// Runs a script in the user's own terminal.
    pub fn attempt(&self, script: &str) -> Outcome {
        finish(&mut self.shell(script), None)
    }

    /// Like [`Self::attempt`] for a script that must succeed, and gives its output.
    #[track_caller]
    pub fn as_user(&self, script: &str) -> String {
        self.attempt(script).success().stdout
    }

    pub(super) fn program(&self, program: &str) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_pinfold")).parent().unwrap();
        let mut path: Vec<PathBuf> = vec![binary.into()];
        path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let mut command = self.user.program(program);
        command
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("ROOT", &self.user.root)
            .env("SITE", self.site.url())
            .env("FORGE", format!("{}/git", self.site.url()))
            .env("UPSTREAM", self.proxy.url())
            .env("GIT_AUTHOR_DATE", DATE)
            .env("GIT_COMMITTER_DATE", DATE)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            // The target folder is inside Pinfold's own repository.
            .env("GIT_CEILING_DIRECTORIES", &self.user.root);
        command
    }

    fn clear(&self) {
        let root = &self.user.root;
        if root.exists() && fs::remove_dir_all(root).is_err() {
            // Go's module cache is read-only.
            let _ = Command::new("chmod")
                .arg("-R")
                .arg("u+w")
                .arg(root)
                .status();
            let _ = fs::remove_dir_all(root);
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.clear();
    }
}
