//! A user with `probe` guests installed, which do whatever their config and arguments say.

use std::ops::Deref;

use pinfold_test_support::{Home, ModelServer, Outcome, Reply, Rpc};
use serde_json::{Value, json};

pub struct User(Home);

impl Deref for User {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.0
    }
}

/// The arguments for a probe's tool or command.
pub fn step(act: &str, with: Value) -> Value {
    json!({"steps": [[act, with]]})
}

impl User {
    pub fn new() -> Self {
        Self(Home::with_shared_cache())
    }

    /// A user with one probe, called `probe`.
    pub fn with_probe(config: Value, grants: &[&str]) -> Self {
        let user = Self::new();
        user.add("probe", config, grants);
        user
    }

    pub fn configure(&self, name: &str, config: Value) {
        self.write(format!("~/.pinfold/config/{name}.json"), config.to_string());
    }

    /// Installs a guest that asks for, and gets, these grants.
    pub fn install(&self, name: &str, guest: &str, grants: &[&str]) -> Outcome {
        let mut command = vec![
            "install".to_owned(),
            self.package(name, guest, grants),
            "--yes".into(),
        ];
        command.extend(grants.iter().map(|grant| format!("--allow={grant}")));
        self.run(command)
    }

    pub fn add(&self, name: &str, config: Value, grants: &[&str]) {
        self.configure(name, config);
        self.install(name, "probe", grants).success();
    }

    pub fn grant(&self, name: &str, capability: &str) {
        self.run(["grant", name, capability]).success();
    }

    pub fn revoke(&self, name: &str, capability: &str) {
        self.run(["revoke", name, capability]).success();
    }

    pub fn call(&self, tool: &str, arguments: &Value) -> Outcome {
        self.run(["call", tool, &arguments.to_string()])
    }

    /// Has `probe` take one step, with no model.
    pub fn does(&self, act: &str, with: Value) -> Outcome {
        self.call("probe", &step(act, with))
    }

    /// Makes a scripted model the default.
    pub fn model(&self, replies: impl IntoIterator<Item = Reply>) -> ModelServer {
        let server = ModelServer::script(replies);
        self.use_model(&server);
        server
    }

    /// Has a model make one call, and gives the result that it read and how the run ended.
    pub fn model_calls(&self, tool: &str, arguments: Value) -> (String, Outcome) {
        let server = self.model([Reply::call(tool, arguments), Reply::text("done")]);
        let outcome = self.run(["-p", "go"]).success();
        (server.tool_results().join("\n"), outcome)
    }

    /// A running agent, whose dialogs get these answers.
    pub fn agent(&self, answers: impl IntoIterator<Item = Value>) -> Rpc {
        Rpc::start(self.command::<&str>([]), answers)
    }

    /// How many records of the audit log have this outcome and capability.
    pub fn audited(&self, outcome: &str, capability: &str) -> usize {
        let records = self.run(["audit", "--json"]).success().json();
        let records = records.as_array().unwrap().iter();
        records
            .filter(|record| record["outcome"] == outcome && record["capability"] == capability)
            .count()
    }
}
