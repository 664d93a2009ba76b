//! A gigabyte passes through the tools without being held.

use std::fs::{self, File};
use std::process::Stdio;
use std::sync::mpsc;

use pinfold_test_support::{Home, ModelServer, Reply, assert_has, last_tool_results, wait_for};
use serde_json::json;

use crate::{Call, bash};

const GIGABYTE: u64 = 1 << 30;
const LIMIT_KB: u64 = 100_000;

/// Gives the call's result, having checked the most memory that the binary ever held.
fn within_the_limit(home: &Home, (name, arguments): Call) -> String {
    let (release, released) = mpsc::channel::<()>();
    let last = Reply::After(released, Box::new(Reply::text("done")));
    let model = ModelServer::script([Reply::call(name, arguments), last]);
    home.use_model(&model);
    let mut command = home.command(["-p", "go"]);
    let mut agent = command
        .env("TMPDIR", &home.root)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let request = wait_for("the tool's result", || model.requests().into_iter().nth(1));
    let result = last_tool_results(&request).remove(0);
    let status = fs::read_to_string(format!("/proc/{}/status", agent.id())).unwrap();
    drop(release);
    assert!(agent.wait().unwrap().success());

    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    let peak: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!("{name}: {peak} kB at the peak");
    assert!(peak < LIMIT_KB, "{name} took {peak} kB");
    result
}

#[test]
fn a_command_that_prints_a_gigabyte() {
    let home = Home::new();
    let result = within_the_limit(&home, bash(format!("yes 1234567 | head -c {GIGABYTE}")));
    assert_has(&result, &format!("of {}", GIGABYTE / 8));
    let path = result.rsplit(' ').next().unwrap().trim_end_matches(']');
    assert_eq!(fs::metadata(path).unwrap().len(), GIGABYTE);
}

#[test]
fn reading_a_file_of_a_gigabyte() {
    let home = Home::new();
    let file = File::options()
        .append(true)
        .open(home.write("huge", "first\n"))
        .unwrap();
    file.set_len(GIGABYTE).unwrap();
    let result = within_the_limit(&home, ("read", json!({"path": "huge", "offset": 2})));
    assert_has(&result, "Line 2 is longer than 50 KB");
}
