//! What an older Landlock cannot judge: moves between folders, and truncation.

use serde_json::json;

use super::{agents, probe};

#[tokio::test]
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
async fn hooks_are_not_carried_away_or_brought_in() {
    for agent in agents() {
        agent.as_user("git init -q && mkdir away && echo planted >away/pre-commit");
        let acts = [
            "rename away/pre-commit .git/hooks/pre-commit",
            "rename .git/hooks away/hooks",
            "rename .git away/git",
        ];
        for act in acts {
            agent.error("bash", json!({"command": probe(act)})).await;
        }
        assert_eq!(
            agent.as_user("ls away; ls .git/hooks | grep -v sample; true"),
            "pre-commit\n"
        );
        agent.runs_unconfined(&acts.map(probe).join(" && ")).await;
    }
}
