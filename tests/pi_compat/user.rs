//! A throwaway user who shares the compiled component and the fetched libraries with the others.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Deref;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, finish, repository};
use serde_json::{Value, json};

/// Filled by the first test, so that the others neither download nor compile.
static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let shared = repository().join("target/test-libraries");
    fs::create_dir_all(&shared).unwrap();
    let home = Home::with_shared_cache();
    // The store moves what it has fetched, which needs one file system.
    symlink(&shared, home.agent.join("store")).unwrap();
    let script = home.write("first.ts", fixture("loading/idle.ts"));
    let inspected = online(home.command(["inspect"]).arg(script))
        .output()
        .unwrap();
    assert!(
        inspected.status.success(),
        "{}",
        String::from_utf8_lossy(&inspected.stderr)
    );
    shared.join("libraries")
});

/// Lets a command reach the npm registry the way this machine does.
pub fn online(command: &mut Command) -> &mut Command {
    let is_for_network = |name: &str| {
        let name = name.to_lowercase();
        name.starts_with("ssl_cert_") || name.ends_with("_proxy") || name == "npm_config_registry"
    };
    command.envs(std::env::vars().filter(|(name, _)| is_for_network(name)))
}

/// A file of `tests/pi_compat/extensions`.
pub fn fixture(name: &str) -> String {
    fs::read_to_string(repository().join("tests/pi_compat/extensions").join(name)).unwrap()
}

pub struct User(Home);

impl Deref for User {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.0
    }
}

impl User {
    pub fn new() -> Self {
        let home = Home::with_shared_cache();
        fs::create_dir(home.agent.join("store")).unwrap();
        symlink(&*LIBRARIES, home.agent.join("store/libraries")).unwrap();
        Self(home)
    }

    /// Installs a script as the package `name`, which asks for and is granted exactly `capabilities`.
    pub fn add(&self, name: &str, script: &str, capabilities: &[&str]) -> PathBuf {
        let folder = self.root.join("packages").join(name);
        let manifest = json!({"name": name, "pinfold": {"capabilities": capabilities}});
        self.write(folder.join("package.json"), manifest.to_string());
        self.write(folder.join("extensions/main.ts"), script);
        self.install(folder.to_str().unwrap(), capabilities);
        folder
    }

    /// Installs with what `--yes` accepts, and `allowed`.
    #[track_caller]
    pub fn install(&self, source: &str, allowed: &[impl AsRef<str>]) -> Outcome {
        let mut command = self.command(["install", source, "--yes"]);
        command.args(
            allowed
                .iter()
                .flat_map(|capability| ["--allow", capability.as_ref()]),
        );
        finish(online(&mut command), None).success()
    }

    /// A proposal names the services in the one installed package's code, and no test may reach them.
    pub fn revoke_public_hosts(&self) {
        let listed = self.run(["list", "--json"]).success().stdout;
        let is_public = |text: &&str| text.starts_with("net:") && *text != "net:localhost";
        let hosts: BTreeSet<_> = listed.split('"').filter(is_public).collect();
        if !hosts.is_empty() {
            let packages: Value = serde_json::from_str(&listed).unwrap();
            let name = packages[0]["name"].as_str().unwrap();
            self.run(["revoke", name].into_iter().chain(hosts))
                .success();
        }
    }

    /// A user with one package, `it`, made of a fixture.
    pub fn with(script: &str, capabilities: &[&str]) -> Self {
        let user = Self::new();
        user.add("it", &fixture(script), capabilities);
        user
    }

    pub fn grant(&self, capability: &str) {
        self.run(["grant", "it", capability]).success();
    }

    /// Runs one prompt against a model that gives these replies, and then says "done".
    pub fn converse(
        &self,
        prompt: &str,
        replies: impl IntoIterator<Item = Reply>,
    ) -> (Outcome, ModelServer) {
        let server = ModelServer::script(replies.into_iter().chain([Reply::text("done")]));
        self.use_model(&server);
        (self.run(["-p", prompt]), server)
    }

    /// What the model reads when it calls one tool.
    #[track_caller]
    pub fn result_of(&self, tool: &str, arguments: Value) -> String {
        let (outcome, server) = self.converse("go", [Reply::call(tool, arguments)]);
        outcome.success();
        server.tool_results().remove(0)
    }

    /// The folder that stands in for `~/.pi` for the one package that has run.
    pub fn pi_stand_in(&self) -> PathBuf {
        let mut folders = fs::read_dir(self.agent.join("private")).unwrap();
        folders.next().unwrap().unwrap().path().join("pi")
    }
}

/// Runs a shell script in the workspace, with a git identity, and gives what it printed.
#[track_caller]
pub fn shell(home: &Home, script: &str) -> String {
    home.write(
        "~/.gitconfig",
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n",
    );
    finish(home.program("sh").args(["-ec", script]), None)
        .success()
        .stdout
}
