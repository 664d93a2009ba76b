//! A toolbox in a throwaway home, with a user whose answers are scripted.

use std::collections::VecDeque;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use pinfold_agent::{CallContext, ToolResult};
use pinfold_base::Dirs;
use pinfold_policy::{Approval, ApprovalRequest, Approver, Policy, Principal};
use pinfold_process::{Confinement, Mechanisms, Options};
use pinfold_test_support::{Home, finish};
use pinfold_tools::{ToolOptions, Toolbox};
use serde_json::{Value, json};

#[derive(Default)]
pub struct User {
    pub answers: Mutex<VecDeque<Approval>>,
    pub questions: Mutex<Vec<ApprovalRequest>>,
    pub notices: Mutex<Vec<String>>,
}

#[async_trait]
impl Approver for User {
    async fn approve(&self, request: ApprovalRequest) -> Approval {
        self.questions.lock().push(request);
        self.answers.lock().pop_front().unwrap_or(Approval::No)
    }
}

pub struct Agent {
    pub toolbox: Toolbox,
    pub confinement: Arc<Confinement>,
    pub user: Arc<User>,
    pub home: Home,
}

impl Agent {
    pub fn new() -> Self {
        Self::with(Home::new(), Mechanisms::detect().clone(), true)
    }

    pub fn with(home: Home, mechanisms: Mechanisms, confine: bool) -> Self {
        let policy = Policy::load(&Dirs::new(&home.home, &home.agent, &home.workspace)).unwrap();
        let user = Arc::new(User::default());
        let listener = user.clone();
        let options = Options {
            confine,
            approver: user.clone(),
            notify: Arc::new(move |notice| listener.notices.lock().push(notice)),
            ..Options::default()
        };
        let confinement = Confinement::limited_to(mechanisms, policy, options);
        let options = ToolOptions {
            // Commands inherit this process's variables, and must not go to the real home.
            command_prefix: Some(format!("export HOME='{}' LC_ALL=C", home.home.display())),
            ..ToolOptions::default()
        };
        home.write(
            "~/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        let toolbox = Toolbox::new(confinement.clone(), options);
        Self {
            toolbox,
            confinement,
            user,
            home,
        }
    }

    /// Like `new`, in a repository with one commit.
    pub fn in_repository() -> Self {
        let agent = Self::new();
        agent.as_user("git init -q && git commit -q --allow-empty -m first");
        agent
    }

    pub fn as_user(&self, script: &str) -> String {
        finish(self.home.program("sh").args(["-c", script]), None)
            .success()
            .stdout
    }

    /// The user was told of nothing, but for what their machine lacks.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub fn assert_no_news(&self) {
        let mut notices = self.user.notices.lock().clone();
        notices.retain(|notice| !notice.contains("partly confined"));
        assert_eq!(notices, [""; 0]);
    }

    pub fn grant(&self, capability: &str) {
        let policy = self.confinement.policy();
        policy.grant_for_run(&Principal::Agent, capability.parse().unwrap());
    }

    pub fn will_answer(&self, answer: Approval) {
        self.user.answers.lock().push_back(answer);
    }

    pub async fn call_in(&self, name: &str, arguments: Value, context: CallContext) -> ToolResult {
        let tool = self.toolbox.tool(name).unwrap();
        tool.execute(tool.prepare_arguments(arguments), context)
            .await
    }

    pub async fn call(&self, name: &str, arguments: Value) -> ToolResult {
        self.call_in(name, arguments, CallContext::default()).await
    }

    /// The text of a call that must succeed.
    pub async fn ok(&self, name: &str, arguments: Value) -> String {
        let result = self.call(name, arguments.clone()).await;
        assert!(!result.is_error, "{arguments} failed: {}", result.to_text());
        result.to_text()
    }

    /// The text of a call that must fail.
    pub async fn error(&self, name: &str, arguments: Value) -> String {
        let result = self.call(name, arguments.clone()).await;
        assert!(
            result.is_error,
            "{arguments} succeeded: {}",
            result.to_text()
        );
        result.to_text()
    }

    pub async fn runs(&self, command: &str) -> String {
        self.ok("bash", json!({"command": command})).await
    }

    /// The text of a command that was refused something, whatever its exit code.
    #[cfg(target_os = "linux")]
    pub async fn is_refused(&self, command: &str) -> String {
        let text = self.error("bash", json!({"command": command})).await;
        pinfold_test_support::assert_has(&text, "pinfold grant agent");
        text
    }

    pub async fn fails(&self, command: &str) -> String {
        let text = self.error("bash", json!({"command": command})).await;
        assert!(
            text.contains("exit code"),
            "`{command}` did not run: {text}"
        );
        text
    }
}
