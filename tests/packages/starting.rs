//! What an agent gets from its packages when it starts, and while it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::SystemTime;

use pinfold_test_support::{Home, ModelServer, Reply, system_prompt, tool_names, wait_for};
use serde_json::json;

use crate::fixtures::*;

fn files(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| match fs::metadata(&path).unwrap() {
        file if file.is_dir() => files(&path),
        file => BTreeMap::from([(path, file.modified().unwrap())]),
    };
    entries.flat_map(below).collect()
}

#[test]
#[ignore = "needs the wasm target"]
fn a_start_makes_no_request_and_compiles_nothing() {
    let home = Home::new();
    let model = ModelServer::script([
        Reply::call("echo", json!({"text": "it runs"})),
        Reply::text("Done"),
    ]);
    home.use_model(&model);
    let registry = Registry::of(&home);
    registry.publish(component_package("kit", "1.0.0", &[]));
    home.run(["install", "npm:kit"]).success();
    // Whatever is compiled is kept in the cache; only the record of scanned files may change there.
    let compiled = || {
        let mut cache = files(&home.agent.join("cache"));
        cache.retain(|path, _| !path.ends_with("resources.json"));
        cache
    };
    let before = (compiled(), registry.paths());

    home.run(["-p", "Go"]).success().says("Done");

    assert_eq!(model.tool_results(), ["it runs"]);
    assert!(system_prompt(&model.requests()[0]).contains("From 1.0.0"));
    assert_eq!((compiled(), registry.paths()), before);
}

#[test]
#[ignore = "needs the wasm target"]
fn an_npm_source_is_tried_for_one_run_without_being_declared() {
    let (home, model) = (
        Home::with_shared_cache(),
        ModelServer::from_fn(|_| Reply::text("Done")),
    );
    home.use_model(&model);
    let registry = Registry::of(&home);
    registry.publish(component_package("kit", "1.0.0", &[]));
    home.run(["-e", "npm:kit", "-p", "Go"]).success();
    home.run(["-p", "Go"]).success();
    let offered: Vec<bool> = model
        .requests()
        .iter()
        .map(|request| tool_names(request).contains(&"echo".into()))
        .collect();
    assert_eq!(offered, [true, false]);
    assert!(listed(&home).is_empty());
}

#[test]
fn a_running_agent_keeps_its_files_through_an_update() {
    let home = Home::new();
    let registry = Registry::of(&home);
    registry.publish(skill_package("kit", "1.0.0", &[]));
    home.run(["install", "npm:kit"]).success();
    let skill = stored(&home)[0].join("skills/kit/SKILL.md");
    let (go_on, held) = mpsc::channel();
    let read = Reply::After(held, Box::new(Reply::call("read", json!({"path": skill}))));
    let model = ModelServer::script([read, Reply::text("Done")]);
    home.use_model(&model);
    let mut agent = home
        .command(["-p", "Go"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_for("the first request", || {
        assert!(agent.try_wait().unwrap().is_none(), "the agent ended");
        model.requests().pop()
    });

    registry.publish(skill_package("kit", "2.0.0", &[]));
    home.run(["update"]).success();
    go_on.send(()).unwrap();
    assert!(agent.wait().unwrap().success());
    assert!(
        model.tool_results()[0].contains("From 1.0.0"),
        "{:?}",
        model.tool_results()
    );

    home.run(["update"]).success();
    assert!(!skill.exists());
}
