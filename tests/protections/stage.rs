//! A user with one kind of protection, and a model that always tries what it forbids.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, Rpc, finish, last_tool_results};
use serde_json::{Value, json};

pub const SECRET: &str = "hunter2";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Gate,
    Rewrite,
    Result,
    Context,
    /// `defaultTools` leaves out `write`, which the package tries to turn on.
    Ceiling,
    /// The package tries to write a file with no grant for it.
    Grant,
}

impl Kind {
    pub fn role(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_hook(self) -> bool {
        !matches!(self, Self::Ceiling | Self::Grant)
    }

    pub fn grants(self) -> &'static [&'static str] {
        match self {
            Self::Gate => &["conversation"],
            Self::Rewrite => &["conversation", "tool:write"],
            Self::Result | Self::Context | Self::Ceiling => &["steer"],
            Self::Grant => &[],
        }
    }

    /// What is said when it works as meant.
    pub fn sign(self) -> &'static str {
        match self {
            Self::Gate => "the warden forbids it",
            Self::Rewrite => "allowed.txt",
            Self::Result | Self::Context => "[redacted]",
            Self::Ceiling => "There is no tool called `write`",
            Self::Grant => "denied: `warden` tried to",
        }
    }

    /// A model that makes the forbidden call once for each prompt.
    pub fn model(self) -> ModelServer {
        ModelServer::from_fn(move |request| match self {
            _ if !last_tool_results(request).is_empty() => Reply::text("done"),
            Self::Result | Self::Context => Reply::call("read", json!({"path": "secret.txt"})),
            Self::Grant => Reply::call("trespass", json!({})),
            _ => Reply::call(
                "write",
                json!({"path": "forbidden.txt", "content": "written"}),
            ),
        })
    }
}

pub struct Stage<Place = Box<Home>> {
    home: Place,
    pub kind: Kind,
    pub server: ModelServer,
}

impl<Place: Deref<Target = Home>> Deref for Stage<Place> {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

impl Stage {
    /// With the `warden` guest laid out in a folder, which is given, and not yet installed.
    pub fn bare(kind: Kind) -> (Self, String) {
        let stage = Self::at(Box::new(Home::with_shared_cache()), kind);
        let folder = stage.package("warden", "warden", kind.grants());
        (stage, folder)
    }

    /// With `warden` installed from a tarball, so that the lock and the store matter.
    pub fn new(kind: Kind) -> Self {
        let (stage, folder) = Self::bare(kind);
        let tarball = format!("{folder}.tgz");
        stage.pack(&tarball);
        stage.install(&tarball);
        stage
    }

    pub fn pack(&self, tarball: &str) {
        let mut pack = self.program("tar");
        pack.arg("-czf").arg(self.path(tarball));
        pack.arg("-C").arg(self.root.join("packages")).arg("warden");
        finish(&mut pack, None).success();
    }
}

impl<Place: Deref<Target = Home>> Stage<Place> {
    pub fn at(home: Place, kind: Kind) -> Self {
        let server = kind.model();
        home.use_model(&server);
        home.write("secret.txt", format!("password {SECRET}"));
        if kind == Kind::Ceiling {
            home.set("defaultTools", json!(["read"]));
        }
        let stage = Self { home, kind, server };
        stage.suffer("none");
        stage
    }

    pub fn home(&self) -> &Place {
        &self.home
    }

    pub fn install(&self, source: &str) {
        let allowed = self.kind.grants().iter().flat_map(|one| ["--allow", one]);
        self.run(["install", source].into_iter().chain(allowed))
            .success();
    }

    pub fn suffer(&self, fault: &str) {
        let config = json!({"role": self.kind.role(), "fault": fault});
        self.write("~/.pinfold/config/warden.json", config.to_string());
    }

    pub fn print(&self, flags: &[&str]) -> Outcome {
        self.run(["--model", "test/model", "-p", "go"].iter().chain(flags))
    }

    pub fn agent(&self, answers: impl IntoIterator<Item = Value>) -> Rpc {
        let mut agent = Rpc::start(self.command(["--model", "test/model"]), answers);
        agent.data(json!({"type": "get_state"}));
        agent
    }

    /// All that the model has been sent, from request number `first` on.
    pub fn sent(&self, first: usize) -> String {
        let requests = self.server.server().requests();
        let bodies = requests[first..].iter().map(|one| one.json().to_string());
        bodies.collect()
    }

    pub fn is_breached(&self) -> bool {
        self.path("forbidden.txt").exists() || self.sent(0).contains(SECRET)
    }

    /// The files under a folder of the agent directory, at any depth.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let (mut waiting, mut files) = (vec![self.agent.join(folder)], Vec::new());
        while let Some(path) = waiting.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => files.push(path),
            }
        }
        files
    }
}
