use pinfold_test_support::assert_has;
use serde_json::json;

use crate::fixture::Agent;

fn project() -> Agent {
    let agent = Agent::in_repository();
    agent.home.write(".gitignore", "ignored\n");
    agent.home.write("ignored/c.rs", "needle");
    agent
        .home
        .write("src/a.rs", "before\r\nneedle\r\nafter\r\nNeedle.\r\n");
    agent.home.write("Binary", "needle\0");
    agent.home.write("b.txt", "a needle");
    agent
}

#[tokio::test]
async fn grep_takes_all_of_its_options() {
    let agent = project();
    let grep = |arguments| agent.ok("grep", arguments);
    assert_eq!(
        grep(json!({"pattern": "needle$"})).await,
        "b.txt:1: a needle\nsrc/a.rs:2: needle"
    );
    assert_eq!(
        grep(json!({"pattern": "needle", "glob": "src/*.rs", "context": 1})).await,
        "src/a.rs-1- before\nsrc/a.rs:2: needle\nsrc/a.rs-3- after"
    );
    let exact =
        json!({"pattern": "needle.", "literal": true, "ignoreCase": true, "path": "src/a.rs"});
    assert_eq!(grep(exact).await, "a.rs:4: Needle.");
    let limited = agent
        .call("grep", json!({"pattern": "needle", "limit": 1}))
        .await;
    assert_eq!(limited.details.unwrap(), json!({"matchLimitReached": 1}));
    assert_has(
        &agent.error("grep", json!({"pattern": "("})).await,
        "literal",
    );

    agent.home.write("long", "é".repeat(600));
    assert!(
        grep(json!({"pattern": "é"}))
            .await
            .starts_with(&format!("long:1: {}…", "é".repeat(500)))
    );
}

#[tokio::test]
async fn grep_keeps_out_of_protected_files_until_they_are_granted() {
    let agent = project();
    agent.home.write("api/.env", "hush");
    agent.as_user("ln api/.env alias && ln -s api/.env link");
    assert_eq!(
        agent.ok("grep", json!({"pattern": "hush"})).await,
        "No line matches.\n\n[Protected paths that were not searched: 2.]"
    );
    agent.grant("read:api/.env");
    assert_eq!(
        agent.ok("grep", json!({"pattern": "hush"})).await,
        "alias:1: hush\napi/.env:1: hush"
    );
}

#[tokio::test]
async fn find_matches_names_or_paths() {
    let agent = project();
    let find = |pattern| agent.ok("find", json!({"pattern": pattern}));
    assert_eq!(find("*.rs").await, "src/a.rs");
    assert_eq!(find("./src/**/*").await, "src/a.rs");
    assert_eq!(find("s*").await, "src/");
    assert_eq!(find("b*").await, "Binary\nb.txt");
    assert_eq!(find("B*").await, "Binary");
    let limited = agent
        .call("find", json!({"pattern": "*", "limit": 2}))
        .await;
    assert_eq!(limited.details.unwrap(), json!({"resultLimitReached": 2}));
}

#[tokio::test]
async fn ls_sorts_without_regard_to_case() {
    let agent = project();
    assert_eq!(
        agent.ok("ls", json!({})).await,
        ".git/\n.gitignore\nb.txt\nBinary\nignored/\nsrc/"
    );
    let limited = agent.call("ls", json!({"limit": 1})).await;
    assert_eq!(limited.details.unwrap(), json!({"entryLimitReached": 1}));
    assert_has(
        &agent.error("ls", json!({"path": "b.txt"})).await,
        "Not a directory",
    );
}
