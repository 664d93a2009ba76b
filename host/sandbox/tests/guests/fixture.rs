//! A package in a throwaway home, and services that a test scripts.

use std::path::PathBuf;
use std::sync::Arc;

use futures::{FutureExt as _, StreamExt as _};
use parking_lot::Mutex;
use pinfold_base::{Dirs, Hint as _};
use pinfold_policy::{Limit, LimitSettings, Limits, Policy, Principal};
use pinfold_sandbox::wit::{Call, Content, Reply, ToolCall};
use pinfold_sandbox::{
    Guest, GuestSpec, Outcome, Refusal, Registration, Request, Sandbox, Services, Source, Step,
};
use pinfold_test_support::{Home, guest};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub struct Fixture {
    pub home: Home,
    pub own: PathBuf,
    pub policy: Arc<Policy>,
    pub principal: Principal,
    pub limits: Limits,
    pub guest: Guest,
    source: Source,
}

impl Fixture {
    /// The package `tested`, made of a guest from `tests/guests`.
    pub fn new(name: &str) -> Self {
        Self::of_bytes(
            Home::with_shared_cache(),
            &std::fs::read(guest(name)).unwrap(),
        )
    }

    pub fn of_bytes(home: Home, component: &[u8]) -> Self {
        let own = home.root.join("tested");
        let source = Source::file(
            home.write(own.join("main.wasm"), component),
            Sha256::digest(component).into(),
        );
        let policy = Policy::load(&Dirs::new(&home.home, &home.agent, &home.workspace)).unwrap();
        policy.add_provider_keys([]);
        let principal = Principal::package("test:tested", "tested", &own);
        let limits = LimitSettings::default().for_package("tested");
        let guest = make_guest(&source, &principal, &policy, &limits);
        Self {
            home,
            own,
            policy,
            principal,
            limits,
            guest,
            source,
        }
    }

    pub fn grant(&self, capability: &str) -> &Self {
        self.policy
            .grant_for_run(&self.principal, capability.parse().unwrap());
        self
    }

    pub fn limit(mut self, limit: Limit, amount: f64) -> Self {
        self.limits = self.limits.with(limit, amount);
        self.reload()
    }

    /// Lets go of all that is loaded, as a new process would not have it.
    pub fn reload(self) -> Self {
        drop(self.guest);
        let guest = make_guest(&self.source, &self.principal, &self.policy, &self.limits);
        Self { guest, ..self }
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Seen {
        self.call_with(Host::new(), tool, arguments).await
    }

    pub async fn call_with(&self, host: Arc<Host>, tool: &str, arguments: Value) -> Seen {
        self.guest
            .call(tool_call(tool, &arguments), host, &CancellationToken::new())
            .await
            .into()
    }

    /// Calls the `files` guest.
    pub async fn file(&self, action: &str, path: &str, other: &str) -> Seen {
        self.call(
            "file",
            json!({"action": action, "path": path, "other": other}),
        )
        .await
    }
}

fn make_guest(
    source: &Source,
    principal: &Principal,
    policy: &Arc<Policy>,
    limits: &Limits,
) -> Guest {
    Sandbox::new(policy.dirs().cache()).guest(GuestSpec {
        source: source.clone(),
        principal: principal.clone(),
        policy: policy.clone(),
        limits: limits.clone(),
        arguments: Vec::new(),
    })
}

pub fn tool_call(name: &str, arguments: &Value) -> Call {
    Call::Tool(ToolCall {
        id: "1".into(),
        name: name.into(),
        arguments: arguments.to_string(),
    })
}

/// An outcome as text.
#[derive(Debug)]
pub struct Seen {
    pub result: Result<String, String>,
    /// Each with its hint.
    pub refusals: Vec<String>,
    pub output: String,
}

impl From<Outcome> for Seen {
    fn from(outcome: Outcome) -> Self {
        let result = outcome.result.map(|reply| match reply {
            Reply::Tool(output) => match &output.content[..] {
                [Content::Text(text)] => text.clone(),
                other => format!("{other:?}"),
            },
            Reply::Command(Some(text)) => text,
            other => format!("{other:?}"),
        });
        let with_hint =
            |refusal: &Refusal| format!("{refusal}; {}", refusal.hint().unwrap_or_default());
        Self {
            result: result.map_err(|failure| failure.to_string()),
            refusals: outcome.refusals.iter().map(with_hint).collect(),
            output: outcome.output,
        }
    }
}

impl Seen {
    #[track_caller]
    pub fn is(&self, text: &str) {
        assert!(
            self.result.as_deref() == Ok(text) && self.refusals.is_empty(),
            "expected {text:?}: {self:#?}"
        );
    }

    #[track_caller]
    pub fn fails(&self, text: &str) -> &Self {
        assert!(
            self.result
                .as_ref()
                .is_err_and(|error| error.contains(text)),
            "expected {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn is_refused(&self, text: &str) -> &Self {
        let is_told = self.refusals.iter().any(|refusal| refusal.contains(text));
        assert!(
            self.result.is_err() && is_told,
            "expected the refusal {text:?}: {self:#?}"
        );
        self
    }
}

type Serve = dyn Fn(&str, Value, mpsc::Receiver<Value>) -> Request + Send + Sync;

pub struct Host {
    serve: Box<Serve>,
    pub registrations: Mutex<Vec<Registration>>,
    pub updates: Mutex<Vec<String>>,
    pub notices: Mutex<Vec<String>>,
}

impl Host {
    /// Answers every request with null.
    pub fn new() -> Arc<Self> {
        Self::answering(Value::Null)
    }

    pub fn answering(answer: Value) -> Arc<Self> {
        Self::serving(move |_, _, _| Request::done(Ok(answer.clone())))
    }

    pub fn serving(
        serve: impl Fn(&str, Value, mpsc::Receiver<Value>) -> Request + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            serve: Box::new(serve),
            registrations: Mutex::default(),
            updates: Mutex::default(),
            notices: Mutex::default(),
        })
    }
}

pub fn later(pauses_clock: bool, answer: impl Future<Output = Value> + Send + 'static) -> Request {
    let steps = answer
        .map(|value| Step::Done(Ok(value)))
        .into_stream()
        .boxed();
    Request {
        steps,
        pauses_clock,
    }
}

pub async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(pinfold_test_support::PATIENCE, wait)
        .await
        .unwrap();
}

impl Services for Host {
    fn start(&self, method: &str, parameters: Value, input: mpsc::Receiver<Value>) -> Request {
        (self.serve)(method, parameters, input)
    }

    fn register(&self, registration: Registration) {
        self.registrations.lock().push(registration);
    }

    fn update(&self, json: String) {
        self.updates.lock().push(json);
    }

    fn refused(&self, refusal: Refusal) {
        self.notices.lock().push(refusal.to_string());
    }

    fn warn(&self, message: String) {
        self.notices.lock().push(message);
    }
}
