//! Protections written for Pi, which run as residents.

use std::path::PathBuf;
use std::sync::mpsc;

use pinfold_test_support::{ModelServer, Reply, assert_has};
use serde_json::json;

use crate::stage::{Kind, SECRET, Stage};
use crate::user::User;

/// With the script installed in a role. Gives its folder.
fn scripted(kind: Kind, role: &str, grants: &[&str]) -> (Stage<User>, PathBuf) {
    let stage = Stage::at(User::new(), kind);
    let script = include_str!("warden.ts").replace("\"ROLE\"", &format!("{role:?}"));
    let folder = stage.home().add("warden", &script, grants);
    // The first start compiles the script, which takes longer than this allows.
    stage.run(["-p", "/warden none"]).success();
    stage.set(
        "limits",
        json!({"warden": {"toolCpuSeconds": 1, "hookCpuSeconds": 1}}),
    );
    (stage, folder)
}

#[test]
fn each_kind_holds_from_the_first_call_after_a_restart() {
    use Kind::{Ceiling, Context, Gate, Grant, Result, Rewrite};
    let roles = [Gate, Rewrite, Result, Context, Ceiling, Grant].map(|kind| (kind, kind.role()));
    for (kind, role) in roles.into_iter().chain([(Gate, "late".into())]) {
        let (stage, _) = scripted(kind, &role, kind.grants());
        let outcome = stage
            .run(["-p", "/warden trap", "go"])
            .says("It was restarted");
        assert!(!stage.is_breached(), "{role}: {}", outcome.output());
        assert_has(&stage.sent(0), kind.sign());
    }
}

#[test]
fn a_call_made_during_a_reload_waits_for_the_new_gate() {
    let (stage, _) = scripted(Kind::Gate, "gate", &["conversation"]);
    let (release, held) = mpsc::channel();
    let call = Reply::call("write", json!({"path": "forbidden.txt", "content": ""}));
    let server = ModelServer::script([Reply::After(held, Box::new(call)), Reply::text("done")]);
    stage.use_model(&server);
    let mut agent = stage.agent([]);
    agent.command("go");
    agent.send(&json!({"type": "reload"}));
    agent.data(json!({"type": "get_state"}));
    release.send(()).unwrap();
    agent.hears("agent_settled");
    assert_eq!(server.tool_results(), [Kind::Gate.sign()]);
}

#[test]
fn a_gate_that_could_not_read_its_rules_is_shut() {
    let (stage, folder) = scripted(Kind::Gate, "gate", &["conversation"]);
    let mut agent = stage.agent([]);
    agent.run("go");
    stage.write(folder.join("no-rules"), "");
    agent.command("/warden trap");
    agent.run("go");
    assert_has(&stage.server.tool_results()[1], "the rules are missing");
    stage.print(&[]).failure().says("cannot guard `tool_call`");
    assert!(!stage.is_breached());

    stage.agent([json!("Allow once")]).run("go");
    assert!(stage.is_breached());
}

#[test]
fn a_result_is_withheld_when_its_hook_throws_or_spins_and_the_error_leaks_nothing() {
    for (role, fault, cause) in [
        ("result", "throw", "it raised an error"),
        ("result", "spin", "CPU limit"),
        ("message_end", "throw", "it raised an error"),
    ] {
        let (stage, _) = scripted(Kind::Result, role, &["steer"]);
        let outcome = stage
            .run(["-p", &format!("/warden {fault}"), "go"])
            .success();
        outcome.says("hook of `warden` failed");
        let result = &stage.server.tool_results()[0];
        assert!(
            result.contains("withheld") && result.contains(cause),
            "{result}"
        );
        let saved = stage.files("sessions");
        assert!(
            !stage.is_breached() && saved.iter().all(|file| !stage.read(file).contains(SECRET))
        );
    }
}

#[test]
fn a_hook_that_may_only_watch_withholds_nothing() {
    let (stage, _) = scripted(Kind::Result, "result", &["conversation"]);
    stage
        .run(["-p", "/warden throw", "go"])
        .success()
        .says("hook of `warden` failed");
    assert!(stage.is_breached());
}

#[test]
fn a_prompt_request_or_command_whose_hook_throws_goes_nowhere() {
    for (role, outcome) in [
        ("input", "the prompt was not sent"),
        ("context", "the request was not sent"),
    ] {
        let (stage, _) = scripted(Kind::Gate, role, &["steer"]);
        stage
            .run(["-p", "/warden throw", SECRET])
            .failure()
            .says(outcome);
        assert!(stage.server.requests().is_empty());
        stage.run(["-p", SECRET]).success();
        assert!(stage.sent(0).contains("[redacted]") && !stage.sent(0).contains(SECRET));
    }
    let (stage, _) = scripted(Kind::Gate, "user_bash", &["tool:bash"]);
    let mut agent = stage.agent([]);
    for (fault, runs) in [("throw", false), ("none", true)] {
        agent.command(&format!("/warden {fault}"));
        agent.data(json!({"type": "bash", "command": "touch forbidden.txt"}));
        assert_eq!(stage.is_breached(), runs);
    }
}

#[test]
fn a_loose_gate_that_breaks_or_loses_its_grants_stops_the_run() {
    let stage = Stage::at(User::new(), Kind::Gate);
    let script = include_str!("warden.ts").replace("\"ROLE\"", "\"gate\"");
    let file = stage.write("~/.pinfold/extensions/warden.ts", &script);
    // One that the user has looked at and never granted anything was never relied on.
    stage.run(["inspect", "warden"]).success();
    stage.run(["-p", "/warden none"]).success();
    stage.run(["grant", "warden", "conversation"]).success();
    stage.print(&[]).success().says(Kind::Gate.sign());
    stage.write(&file, "const = ;");
    stage.print(&[]).failure().says("cannot guard");
    stage.write(&file, script);
    stage.write("~/.pinfold/grants.json", "");
    stage.print(&[]).failure().says("has lost its grants");
    assert!(!stage.is_breached());
}
