//! Process groups, signals, terminals and shared memory.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use pinfold_test_support::wait_for;
use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};

use super::{agents, probe};

#[tokio::test]
#[ignore = "needs Python"]
async fn groups_terminals_and_shared_memory_work() {
    for agent in agents() {
        for (act, outcome) in [
            ("group", "-15"),
            ("terminal", "typed"),
            ("memory", "shared"),
        ] {
            assert_eq!(agent.runs(&probe(act)).await, outcome);
        }
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_users_processes_terminals_and_shared_memory_are_out_of_reach() {
    for agent in agents() {
        let terminal =
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        unlockpt(&terminal).unwrap();
        let memory = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
        let mut users = Command::new("cat");
        let mut users = users
            .stdin(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap();
        let host = users.id();
        for attempt in [
            format!("kill -0 {host}"),
            format!("kill -0 -- -{host}"),
            probe(format!("signal_thread {host}")),
            format!("prlimit --pid {host} --core"),
            format!(
                "echo x >{}",
                ptsname(&terminal, Vec::new()).unwrap().to_str().unwrap()
            ),
            format!("test -e {0} && echo x >{0}", memory.path().display()),
            format!("rm {}", memory.path().display()),
        ] {
            agent.fails(&attempt).await;
            agent.runs_unconfined(&attempt).await;
        }
        users.wait().unwrap();
    }
}

#[tokio::test]
async fn a_command_can_end_what_an_earlier_one_left_running() {
    for agent in agents() {
        let server = agent.runs("sleep 600 >/dev/null 2>&1 & echo -n $!").await;
        let end =
            format!("kill {server} && while kill -0 {server} 2>/dev/null; do sleep 0.01; done");
        agent.runs(&end).await;
    }
}

#[tokio::test]
async fn what_has_left_its_group_still_ends_with_the_session() {
    for agent in agents() {
        let leave = "setsid -f flock held sh -c 'touch left; sleep 600' >/dev/null 2>&1";
        agent
            .runs(&format!("{leave}; until [ -e left ]; do sleep 0.01; done"))
            .await;
        let held = std::fs::File::open(agent.home.path("held")).unwrap();
        assert!(held.try_lock().is_err());
        agent.confinement.close();
        wait_for("the lock", || held.try_lock().ok());
    }
}
