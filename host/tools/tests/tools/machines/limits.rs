//! The limits on a principal's programs. Each command here is small; only the limits are smaller.

use pinfold_test_support::assert_has;
use serde_json::json;

use super::{agents, probe};

#[tokio::test]
#[ignore = "needs Python"]
async fn a_command_past_a_limit_is_ended_and_the_setting_is_named() {
    let many = "for n in $(seq 30); do setsid sleep 600 >/dev/null 2>&1 & done";
    let cases = [
        ("processes", 20, format!("{many}; WAIT")),
        (
            "programMemoryMiB",
            30,
            format!("{} && WAIT", probe("hoard 60")),
        ),
        ("fileMiB", 1, "exec head -c 2000000 /dev/zero >large".into()),
    ];
    for (setting, amount, command) in cases {
        // One machine with namespaces and one without, which find the processes differently.
        for agent in agents().step_by(2).take(2) {
            let limits = json!({"limits": {"agent": {setting: amount}}});
            agent
                .home
                .write("~/.pinfold/settings.json", limits.to_string());
            assert_has(
                &agent.fails(&command.replace("WAIT", "sleep 600")).await,
                setting,
            );
            assert_eq!(agent.runs("echo still").await, "still\n");
        }
        let agent = agents().next().unwrap();
        agent.runs(&command.replace("WAIT", "true")).await;
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn memory_that_forked_workers_share_counts_once() {
    let agent = agents().next().unwrap();
    let limits = json!({"limits": {"agent": {"programMemoryMiB": 150}}});
    (agent.home).write("~/.pinfold/settings.json", limits.to_string());
    agent.runs(&probe("fork_workers 40")).await;
}
