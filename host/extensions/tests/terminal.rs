//! What only a terminal asks of a package, on a real guest and a front end that keeps a record.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use pinfold_ai::Registry;
use pinfold_base::Dirs;
use pinfold_extensions::{
    Component, ComponentInput, Extensions, Level, Options, Reserved, Ui, UiMode, Widget,
};
use pinfold_packages::{ResourceOptions, Resources};
use pinfold_policy::Policy;
use pinfold_process::Confinement;
use pinfold_test_support::Home;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
struct Screen(Mutex<Vec<String>>);

#[async_trait]
impl Ui for Screen {
    fn mode(&self) -> UiMode {
        UiMode::Tui
    }

    fn notify(&self, package: &str, message: &str, _level: Level) {
        self.0.lock().push(format!("{package}: {message}"));
    }

    fn widget(&self, package: &str, key: &str, widget: Option<Widget>) {
        self.0.lock().push(format!(
            "{package}: {key} {:?}",
            widget.map(|widget| widget.lines)
        ));
    }

    /// Types a key, and dismisses the component once it has drawn.
    async fn custom(&self, package: &str, mut component: Component) {
        component
            .input
            .send(ComponentInput::Key { data: "q".into() })
            .unwrap();
        let frame = component
            .lines
            .wait_for(|lines| !lines.is_empty())
            .await
            .unwrap()
            .join("/");
        self.notify(package, &frame, Level::Info);
    }
}

struct Loaded {
    _home: Home,
    extensions: Extensions,
    resources: Resources,
    screen: Arc<Screen>,
}

async fn load(config: Value, grants: &[&str]) -> Loaded {
    let home = Home::with_shared_cache();
    home.write("~/.pinfold/config/probe.json", config.to_string());
    let dirs = Dirs::new(&home.home, &home.agent, &home.workspace);
    let choices = ResourceOptions {
        extensions: vec![home.package("probe", "probe", &[])],
        ..ResourceOptions::default()
    };
    let (resources, policy) = (
        Resources::load(&dirs, &choices).unwrap(),
        Policy::load(&dirs).unwrap(),
    );
    for grant in grants {
        policy.grant_for_run(&resources.packages[0].principal(), grant.parse().unwrap());
    }
    let screen = Arc::new(Screen::default());
    let extensions = Extensions::new(Options {
        confinement: Confinement::new(policy.clone(), pinfold_process::Options::default()),
        policy,
        models: Arc::new(Registry::load(&dirs.agent).unwrap()),
        ui: screen.clone(),
        reserved: Reserved::default(),
        limit_text: Arc::new(|text, _, _| text),
        offline: true,
    });
    extensions.load(&resources).await;
    Loaded {
        _home: home,
        extensions,
        resources,
        screen,
    }
}

impl Loaded {
    async fn run(&self, steps: Value) -> Result<Option<String>, String> {
        let (arguments, cancel) = (
            json!({"steps": steps}).to_string(),
            CancellationToken::new(),
        );
        self.extensions
            .run_command("probe", &arguments, &cancel)
            .await
            .unwrap()
    }

    fn shown(&self) -> Vec<String> {
        self.screen.0.lock().clone()
    }
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_command_completes_its_arguments() {
    let loaded = load(json!({}), &[]).await;
    assert_eq!(
        loaded.extensions.complete_command("probe", "half").await[0].value,
        "half-completed"
    );
    assert!(
        loaded
            .extensions
            .complete_command("unknown", "half")
            .await
            .is_empty()
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_component_draws_and_is_told_its_size() {
    let loaded = load(json!({}), &[]).await;
    let custom =
        json!({"method": "ui.custom", "parameters": {}, "send": [{"lines": ["top", "bottom"]}]});
    let updates = loaded
        .run(json!([["stream", custom]]))
        .await
        .unwrap()
        .unwrap();
    let updates: Value = serde_json::from_str(&updates).unwrap();
    assert_eq!(
        updates[0][0],
        json!({"type": "resize", "width": 80, "height": 24})
    );
    assert_eq!(loaded.shown(), ["probe: top/bottom"]);
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn widgets_are_bounded_and_go_with_a_reload() {
    let loaded = load(json!({}), &[]).await;
    let widgets = (0..33).map(|key| json!(["ui.widget", {"key": key.to_string(), "lines": ["x"]}]));
    assert!(
        loaded
            .run(widgets.collect())
            .await
            .unwrap_err()
            .contains("at most 32 keys")
    );
    loaded.extensions.load(&loaded.resources).await;
    assert_eq!(
        loaded
            .shown()
            .iter()
            .filter(|line| line.ends_with("None"))
            .count(),
        32
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_package_draws_its_own_tool_and_no_other() {
    let loaded = load(
        json!({"events": {"render_tool_call": {"answer": ["drawn"]}}}),
        &["conversation"],
    )
    .await;
    let own = loaded
        .extensions
        .render_tool_call("probe", &json!({}), 80, false)
        .await
        .unwrap();
    assert_eq!(
        (own.package.as_str(), own.lines),
        ("probe", vec!["drawn".to_owned()])
    );
    assert_eq!(
        loaded
            .extensions
            .render_tool_call("bash", &json!({}), 80, false)
            .await,
        None
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn keys_reach_a_package_only_with_terminal() {
    let config = json!({"events": {"terminal_input": {"answer": {"consume": true}}}});
    let refused = load(config.clone(), &[]).await;
    assert_eq!(
        refused.extensions.terminal_input("a").await.as_deref(),
        Some("a")
    );
    assert!(refused.shown().is_empty());
    assert_eq!(
        load(config, &["terminal"])
            .await
            .extensions
            .terminal_input("a")
            .await,
        None
    );
}
