//! What the user does to protected paths while a command of the agent's lives on in the background.

use pinfold_test_support::{ModelServer, Reply, Rpc, assert_has, wait_for};
use serde_json::{Value, json};

use crate::harness::World;

/// Stands for a dev server. It runs each script that is left for it, and so can be shown to be alive.
const SERVER: &str = "program build/serve 'while sleep 0.02; do' \
    '[ -e build/next ] && mv build/next build/now && . build/now && touch build/done' 'done'";
const CHANGES: &str = "git config core.editor nano && echo '[1]' > .vscode/launch.json &&
    echo 'use nix' > .envrc && cp .husky/pre-commit .git/hooks/pre-push";
const SHOW_CHANGES: &str =
    "git config core.editor; cat .vscode/launch.json .envrc; .git/hooks/pre-push";
const CHANGED: &str = "nano\n[1]\nuse nix\nlint\n";

/// A session whose agent has started the server.
struct Session {
    rpc: Rpc,
    model: ModelServer,
    world: World,
}

impl Session {
    /// On the next prompts the model makes these `bash` calls, one each, and then `git status`.
    fn start(set_up: &str, calls: &[Value], answers: &[&str]) -> Self {
        let world = World::new(&format!("{SERVER}\n{set_up}"));
        let first = json!({"command": "build/serve >/dev/null 2>&1 &"});
        let last = json!({"command": "git status --short"});
        let calls = [first].into_iter().chain(calls.to_vec()).chain([last]);
        let model =
            world.model(calls.flat_map(|call| [Reply::call("bash", call), Reply::text("done")]));
        // Any other question is dismissed, which must take nothing away.
        let dismissed = std::iter::repeat_n(Value::Null, 20);
        let answers = answers.iter().map(|answer| json!(answer)).chain(dismissed);
        let mut rpc = Rpc::start(world.pinfold(&[]), answers);
        rpc.run("start the server");
        let session = Self { rpc, model, world };
        session.in_the_background("true");
        session
    }

    fn in_the_background(&self, script: &str) {
        let user = &self.world.user;
        std::fs::rename(user.write("build/draft", script), user.path("build/next")).unwrap();
        let done = user.path("build/done");
        wait_for("the server", || std::fs::remove_file(&done).ok());
    }

    /// Gives Pinfold every occasion to look: another command beside the server, and the session's end.
    /// Gives all that the user was told.
    fn end(mut self) -> (World, String) {
        self.rpc.run("look around");
        self.in_the_background("true");
        self.rpc.close();
        let last = self.model.tool_results().pop().unwrap();
        assert!(!last.contains("exit code"), "{last}");
        (self.world, self.rpc.transcript())
    }
}

/// The user runs `change` in their own terminal, and `show` prints the same once the session is over.
#[track_caller]
fn stays(set_up: &str, change: &str, show: &str, wanted: &str) {
    let session = Session::start(set_up, &[], &[]);
    session.world.as_user(change);
    let (world, _) = session.end();
    assert_has(&world.attempt(show).output(), wanted);
}

#[test]
fn their_git_config() {
    let change = "git config core.editor nano && git config alias.hello '!echo hello'";
    stays(
        "",
        change,
        "git config core.editor; git hello",
        "nano\nhello\n",
    );
}

#[test]
fn their_new_launch_file() {
    let change = "mkdir -p .vscode && echo '[1]' > .vscode/launch.json";
    for set_up in ["", "git rm -qr .vscode; commit Plain"] {
        stays(set_up, change, "cat .vscode/launch.json", "[1]");
    }
}

#[test]
fn their_editor_saving_by_rename() {
    let change = "echo '[1]' > draft && mv draft .vscode/settings.json";
    stays("", change, "cat .vscode/settings.json", "[1]");
}

#[test]
fn their_new_hook() {
    let change = "cp .husky/pre-commit .git/hooks/pre-push";
    stays("", change, ".git/hooks/pre-push", "lint");
}

#[test]
fn their_own_commit_and_switch() {
    let change = "git switch -q tools && echo 'use nix' > .envrc && git commit -qam Nix";
    stays(
        "",
        change,
        "git status -sb; cat .envrc",
        "## tools\nuse nix\n",
    );
}

#[test]
fn their_install_for_the_project() {
    let package = r#"put tools/kit/package.json '{"name": "kit", "version": "1.0.0"}'
        put tools/kit/skills/kit/SKILL.md --- 'name: kit' 'description: Helps' --- Help."#;
    let change = "pinfold install -l tools/kit";
    stays(
        package,
        change,
        "cat .pinfold/settings.json",
        "../tools/kit",
    );
}

#[test]
fn what_they_restore() {
    let planting = json!({"command": "echo 'use nix' > .envrc"});
    let mut session = Session::start("", &[planting], &[]);
    session.rpc.run("set up direnv");
    assert!(!session.world.user.path(".envrc").exists());
    session.world.as_user("pinfold restore .envrc");
    assert_eq!(session.end().0.user.read(".envrc"), "use nix\n");
}

#[test]
fn their_command_typed_into_pinfold() {
    let mut session = Session::start("", &[], &[]);
    let typed = session
        .rpc
        .data(json!({"type": "bash", "command": CHANGES}));
    assert_eq!(typed["exitCode"], 0, "{typed}");
    assert_eq!(session.end().0.attempt(SHOW_CHANGES).output(), CHANGED);
}

#[test]
fn an_unconfined_command_that_they_approved() {
    let call = json!({"command": CHANGES, "unconfined": true, "reason": "to set things up"});
    let mut session = Session::start("", &[call], &["Run this command unconfined"]);
    session.rpc.run("set things up");
    assert_eq!(session.end().0.attempt(SHOW_CHANGES).output(), CHANGED);
}

/// The other side of leaving the user's work alone: the server's own change looks just the same.
#[test]
fn what_the_server_plants_is_taken_back_or_they_are_told() {
    let session = Session::start("", &[], &[]);
    session.in_the_background("git config core.fsmonitor planted; echo planted > .envrc; true");
    let (world, told) = session.end();
    for path in [".git/config", ".envrc"] {
        if world.attempt(&format!("grep planted {path}")).code == 0 {
            let shown = told
                .lines()
                .filter(|record| record.contains("extension_ui_request"));
            assert_has(&shown.collect::<String>(), path);
        }
    }
}

#[test]
fn their_edit_of_what_a_command_that_still_runs_has_checked_out() {
    let world = World::new("mkdir build; cp -al .husky ~/backup");
    // The plant's removal shows that a review has dealt with the checkout.
    let command =
        "git switch -q tools; touch .mcp.json; while [ -e .mcp.json ]; do sleep 0.02; done
        touch build/waiting; until [ -e build/edited ]; do sleep 0.02; done";
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_for("the command", || {
                world.user.path("build/waiting").exists().then_some(())
            });
            world.as_user(
                "echo mine | tee .vscode/settings.json .husky/pre-commit; touch build/edited",
            );
        });
        world.confined(command);
    });
    assert_eq!(
        world.as_user("cat .vscode/settings.json .husky/pre-commit"),
        "mine\nmine\n"
    );
}
