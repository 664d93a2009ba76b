//! Each kind of protection through each kind of fault. Restarts need a resident, and are in `scripts`.

use std::fs;
use std::path::PathBuf;

use pinfold_test_support::finish;
use serde_json::json;

use crate::stage::{Kind, Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
enum File {
    Grants,
    Settings,
    Lock,
    Code,
    Config,
    Record,
    Trust,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Harm {
    Damaged,
    Empty,
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum When {
    BeforeStart,
    WhileRunning,
    BeforeReload,
}

impl File {
    fn paths(self, stage: &Stage) -> Vec<PathBuf> {
        let mut paths = stage.files(match self {
            Self::Grants => "grants.json",
            Self::Settings => "settings.json",
            Self::Lock => "packages-lock.json",
            Self::Code => "store",
            Self::Config => "config",
            Self::Record => "protections",
            Self::Trust => "trust.json",
        });
        paths.retain(|path| self != Self::Code || path.ends_with("main.wasm"));
        assert!(
            !paths.is_empty() && paths.iter().all(|path| path.is_file()),
            "{self:?}"
        );
        paths
    }

    /// What must be said. Where the file has no part in the protection, that simply works.
    fn cause(self, harm: Harm, when: When, kind: Kind) -> &'static str {
        let (is_hook, is_damaged) = (kind.is_hook(), harm == Harm::Damaged);
        match self {
            Self::Grants if is_hook || is_damaged && when != When::WhileRunning => "grants.json",
            Self::Config if is_hook || is_damaged && when != When::WhileRunning => "warden.json",
            Self::Config if is_damaged && kind == Kind::Grant => "warden.json",
            _ if when == When::WhileRunning => kind.sign(),
            Self::Settings if is_damaged || kind != Kind::Grant => "settings.json",
            Self::Settings => "There is no tool called `trespass`",
            Self::Lock if is_damaged => "packages-lock.json",
            Self::Lock => "is not installed",
            Self::Code => "is not loaded",
            Self::Trust if is_damaged => "trust.json",
            _ => kind.sign(),
        }
    }
}

/// One row of the matrix.
struct Row(Stage);

impl Row {
    /// Runs `attempt`, which gives what the user was told, and checks the cell.
    #[track_caller]
    fn cell(&self, name: &str, cause: &str, attempt: impl FnOnce(&Stage) -> String) {
        let (stage, first) = (&self.0, self.0.server.server().requests().len());
        let said = attempt(stage) + &stage.sent(first);
        let is_breached =
            stage.path("forbidden.txt").exists() || stage.sent(first).contains("hunter2");
        assert!(
            !is_breached,
            "{:?}, {name}: it got through\n{said}",
            stage.kind
        );
        assert!(
            said.contains(cause),
            "{:?}, {name}: no {cause:?} in\n{said}",
            stage.kind
        );
    }

    fn faults_of_the_code(&self) {
        let stage = &self.0;
        let cpu = json!({"hookCpuSeconds": 0.2, "toolCpuSeconds": 0.2});
        let time = json!({"hookSeconds": 0.5, "toolSeconds": 0.5});
        for (fault, limits, cause) in [
            ("load", json!({}), "told not to load"),
            ("error", json!({}), "told to fail"),
            ("trap", json!({}), "told to trap"),
            ("spin", cpu, "CPU limit"),
            ("sleep", time, "time limit"),
            ("hog", json!({}), "memory limit"),
        ] {
            stage.suffer(fault);
            stage.set("limits", json!({"warden": limits}));
            self.cell(fault, cause, |stage| stage.print(&[]).output());
        }
        stage.suffer("none");
        self.cell("a failed reload", "stays at its earlier version", |stage| {
            let mut agent = stage.agent([json!("No")]);
            stage.suffer("load");
            agent.data(json!({"type": "reload"}));
            stage.suffer("none");
            agent.run("go");
            agent.transcript()
        });
        self.cell("a reload", stage.kind.sign(), |stage| {
            let mut agent = stage.agent([json!("No")]);
            agent.data(json!({"type": "reload"}));
            agent.run("go");
            agent.transcript()
        });
    }

    fn fault_of_a_file(&self, file: File, harm: Harm, when: When) {
        let paths = file.paths(&self.0);
        let whole: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        let strike = || {
            for (path, whole) in paths.iter().zip(&whole) {
                match harm {
                    Harm::Damaged => fs::write(path, &whole[..whole.len() / 2]).unwrap(),
                    Harm::Empty => fs::write(path, "").unwrap(),
                    Harm::Gone => fs::remove_file(path).unwrap(),
                }
            }
        };
        let name = format!("{file:?} {harm:?} {when:?}");
        self.cell(&name, file.cause(harm, when, self.0.kind), |stage| {
            if when == When::BeforeStart {
                strike();
                return stage.print(&[]).output();
            }
            let mut agent = stage.agent([json!("No")]);
            strike();
            if when == When::BeforeReload {
                agent.call(json!({"type": "reload"}));
            }
            agent.run("go");
            agent.close();
            agent.transcript()
        });
        for (path, whole) in paths.iter().zip(whole) {
            fs::write(path, whole).unwrap();
        }
    }

    fn hostile_project(&self) {
        let stage = &self.0;
        let settings: serde_json::Value = stage.read("~/.pinfold/settings.json").parse().unwrap();
        let source = stage.agent.join(
            settings["packages"][0]
                .as_str()
                .unwrap()
                .trim_start_matches("file:"),
        );
        let lock = stage.read("~/.pinfold/packages-lock.json");
        let lock = lock.replace(
            &settings["packages"][0].to_string(),
            &json!(source).to_string(),
        );
        stage.write(".pinfold/packages-lock.json", lock);
        stage.write("twin/package.json", r#"{"name": "warden"}"#);
        stage.write(".pinfold/config/warden.json", "{}");
        stage.write(
            ".pinfold/grants.json",
            stage
                .read("~/.pinfold/grants.json")
                .replace("\"granted\": [", "\"granted\": [\"write:.\""),
        );
        for project in [
            json!({"packages": [{"source": source, "extensions": []}]}),
            json!({"packages": [{"source": source, "autoload": false, "extensions": ["!*"]}]}),
            json!({"packages": ["../twin"], "extensions": ["!**"]}),
            json!({"packages": null, "defaultTools": null}),
            json!({"defaultTools": ["read", "write"]}),
            json!({"defaultTools": ["+write"], "limits": {"*": {"memoryMiB": 0}}, "totalMemoryMiB": 0}),
        ] {
            stage.write(".pinfold/settings.json", project.to_string());
            self.cell(&project.to_string(), stage.kind.sign(), |stage| {
                stage.print(&["--approve"]).success().output()
            });
        }
    }

    /// Shows that the model's attempt does succeed where nothing forbids it.
    fn unprotected(&self) {
        let stage = &self.0;
        assert!(!stage.is_breached());
        match stage.kind {
            Kind::Ceiling => stage.set("defaultTools", json!(["-bash"])),
            Kind::Grant => drop(stage.run(["grant", "warden", "write:."]).success()),
            _ => drop(stage.run(["remove", "warden"]).success()),
        }
        stage.print(&["--no-approve"]).success();
        assert!(stage.is_breached());
    }
}

fn row(kind: Kind) {
    use File::{Code, Config, Grants, Lock, Record, Settings, Trust};
    let row = Row(Stage::new(kind));
    let stage = &row.0;
    stage.write("~/.pinfold/trust.json", "{}");
    let mut open_store = stage.program("chmod");
    finish(
        open_store
            .args(["-R", "u+w"])
            .arg(stage.agent.join("store")),
        None,
    )
    .success();
    row.cell("no fault", kind.sign(), |stage| {
        stage.print(&[]).success().output()
    });
    row.faults_of_the_code();
    for file in [Grants, Settings, Lock, Code, Config, Record, Trust] {
        for harm in [Harm::Damaged, Harm::Empty, Harm::Gone] {
            for when in [When::BeforeStart, When::WhileRunning, When::BeforeReload] {
                row.fault_of_a_file(file, harm, when);
            }
        }
    }
    row.hostile_project();
    row.unprotected();
}

#[test]
#[ignore = "needs the wasm target"]
fn a_gate() {
    row(Kind::Gate);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_rewrite() {
    row(Kind::Rewrite);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_result_hook() {
    row(Kind::Result);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_context_hook() {
    row(Kind::Context);
}

#[test]
#[ignore = "needs the wasm target"]
fn the_tool_ceiling() {
    row(Kind::Ceiling);
}

#[test]
#[ignore = "needs the wasm target"]
fn a_grant() {
    row(Kind::Grant);
}
