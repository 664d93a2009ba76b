//! What confinement adds to a command: `true` through the `bash` tool, with and without it.

use pinfold_test_support::{Home, node};
use serde_json::json;

use crate::call::{session, timed};
use crate::figures::medians;

const ROUNDS: usize = 300;

async fn compare(work: &str, home: &Home) {
    let (confined, open) = (session(home, true).await, session(home, false).await);
    let (command, mut rounds) = (json!({"command": "true"}), Vec::new());
    for _ in 0..ROUNDS {
        rounds.push([
            timed(&confined, "bash", &command).await / 1e3,
            timed(&open, "bash", &command).await / 1e3,
        ]);
    }
    let ([with, without], first) = (medians(&rounds), rounds[0][0]);
    println!(
        "{work:<56} {with:>9.1} ms   {:.1} ms more than unconfined; the first took {first:.0} ms",
        with - without
    );
    confined.close().await;
    open.close().await;
}

/// Two hundred packages of a hundred folders of ten files, all committed, in a home with settings.
fn large_repository() -> Home {
    let home = Home::new();
    home.write(
        "~/.gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n",
    );
    home.write("~/.npmrc", "//registry.example/:_authToken=secret\n");
    for program in 0..40 {
        home.write(format!("~/.config/program-{program}/settings"), "a = 1\n");
    }
    for path in [".vscode/settings.json", ".husky/pre-commit", ".env.test"] {
        home.write(path, "tracked\n");
    }
    for file in 0..200_000 {
        let (package, folder) = (file / 1000, file / 10 % 100);
        home.write(format!("packages/{package}/{folder}/{file}.ts"), "");
    }
    let commit = "git init -q && git add -A && git -c gc.auto=0 commit -qm all";
    assert!(
        home.program("sh")
            .args(["-c", commit])
            .status()
            .unwrap()
            .success()
    );
    home.write(".env", "");
    home
}

#[tokio::main]
pub async fn measure() {
    let home = Home::new();
    home.program("git").args(["init", "-q"]).status().unwrap();
    for path in [".env", "src/main.rs", "~/.ssh/id", "~/.bashrc"] {
        home.write(path, "");
    }
    compare("a confined `true`", &home).await;
    // The cost grows with the number of folders.
    let mut copy = home.program("cp");
    copy.arg("-r")
        .arg(node::install(node::PI))
        .arg("node_modules");
    assert!(copy.status().unwrap().success());
    compare("  with Pi's `node_modules` in the workspace", &home).await;
    compare("  in a repository of 200,000 files", &large_repository()).await;
}
