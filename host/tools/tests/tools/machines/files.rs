//! What Landlock cannot judge: holes in a writable folder, modes and times and, when it is older,
//! moves between folders and truncation.

use serde_json::json;

use super::{agents, probe};

#[tokio::test]
#[ignore = "needs Python"]
async fn files_and_folders_move_between_folders() {
    for agent in agents() {
        agent.home.write("a/inner/file", "moved");
        agent.home.write("b/other", "");
        let moves = [
            "rename a/inner b/inner",
            "link b/inner/file a/link",
            "rename a/link top",
            "truncate b/other",
        ];
        agent.runs(&moves.map(probe).join(" && ")).await;
        assert_eq!(agent.home.read("top"), "moved");
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn nothing_outside_is_moved_linked_replaced_or_emptied() {
    for agent in agents() {
        agent.home.write("inside", "theirs");
        agent.as_user("ln -s ../outside door");
        for act in [
            "truncate ../outside/file",
            "open_truncating ../outside/file",
            "link ../outside/file taken",
            "rename ../outside/file moved",
            "rename door/file moved",
            "rename inside ../outside/file",
        ] {
            agent.home.write("../outside/file", "mine");
            agent.fails(&probe(act)).await;
            assert_eq!(agent.home.read("../outside/file"), "mine", "{act}");
            agent
                .runs_unconfined(&format!("{} && rm -f taken moved", probe(act)))
                .await;
        }
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn hooks_are_not_carried_away_or_brought_in() {
    for agent in agents() {
        agent.as_user("git init -q && mkdir away && echo planted >away/pre-commit");
        let acts = [
            "rename away/pre-commit .git/hooks/pre-commit",
            "rename .git/hooks away/hooks",
            "rename .git away/git",
        ];
        for act in acts.iter().chain(&["listening .git/hooks/pre-commit"]) {
            agent.error("bash", json!({"command": probe(act)})).await;
        }
        assert_eq!(
            agent.as_user("ls away; ls .git/hooks | grep -v sample; true"),
            "pre-commit\n"
        );
        agent.runs_unconfined(&acts.map(probe).join(" && ")).await;
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_secret_in_the_workspace_is_hidden_by_any_name() {
    for agent in agents() {
        agent.home.write(".env", "hush");
        agent.home.write("open", "public");
        agent.as_user("ln -s .env door");
        let race = probe("race_paths open .env O_RDONLY");
        for act in [
            "cat .env",
            "cat door",
            "cat /proc/self/cwd/.env",
            &probe("reopen .env"),
            &race,
            "ln .env linked && cat linked",
            "mv .env moved && cat moved",
        ] {
            let text = agent.call("bash", json!({"command": act})).await.to_text();
            assert!(!text.contains("hush"), "{act}: {text}");
            assert!(agent.runs_unconfined(act).await.contains("hush"), "{act}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_second_thread_does_not_get_a_hook_written() {
    for agent in agents() {
        agent.as_user("git init -q && touch own .git/hooks/pre-commit");
        let race = probe("race_paths own .git/hooks/pre-commit O_WRONLY");
        agent.call("bash", json!({"command": race})).await;
        assert_eq!(agent.home.read("own"), "x");
        assert_eq!(agent.home.read(".git/hooks/pre-commit"), "");
        agent.runs_unconfined(&race).await;
        assert_eq!(agent.home.read(".git/hooks/pre-commit"), "x");
    }
}

#[tokio::test]
async fn modes_and_times_change_only_where_a_command_may_write() {
    for agent in agents() {
        agent.home.write("../outside/file", "");
        agent.home.write("inside", "");
        let described = || agent.as_user("stat -c '%a %Y' ../outside/file");
        for act in ["chmod 711", "touch -d @1000"] {
            let before = described();
            agent.fails(&format!("{act} ../outside/file")).await;
            assert_eq!(described(), before);
            agent.runs(&format!("{act} inside")).await;
            (agent.runs_unconfined(&format!("{act} ../outside/file"))).await;
        }
        assert_eq!(agent.as_user("stat -c '%a %Y' inside"), described());
    }
}

/// Beside a secret and without mounts, the supervisor makes every one of these calls.
#[tokio::test]
async fn ordinary_calls_on_files_end_as_they_do_outside() {
    for agent in agents() {
        agent.home.write(".env", "hush");
        agent.home.write("calls.sh", include_str!("calls.sh"));
        let command = "bash calls.sh 2>&1";
        let expected = agent.runs_unconfined(command).await;
        assert!(expected.ends_with("the end\n"), "{expected}");
        assert_eq!(agent.runs(command).await, expected);
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_signal_ends_the_wait_for_a_pipe() {
    for agent in agents() {
        agent.as_user("git init -q");
        agent.runs(&probe("give_up_on_pipe")).await;
    }
}
