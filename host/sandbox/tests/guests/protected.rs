//! Protected paths stay closed inside a granted folder, by whatever route.

use std::fs;
use std::os::unix::fs::symlink;

use crate::fixture::Fixture;

fn project() -> Fixture {
    let fixture = Fixture::new("files");
    fixture.home.write("app/.env", "KEY=1");
    fixture.home.write("app/main.rs", "code");
    fixture.home.write("vendor/.git/config", "settings");
    fixture.grant("write:.");
    fixture
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_protected_file_is_listed_but_opens_only_to_a_grant_of_its_own() {
    let fixture = project();
    symlink("app/.env", fixture.home.path("soft")).unwrap();
    fs::hard_link(fixture.home.path("app/.env"), fixture.home.path("hard")).unwrap();
    let routes = [
        ("read", "app/.env", ""),
        ("read", "soft", ""),
        ("read", "hard", ""),
        ("read_beneath", "app", ".env"),
        ("read_beneath", "vendor", "../app/.env"),
    ];
    fixture.file("list", "app", "").await.is(".env main.rs");
    for (action, path, other) in routes {
        fixture
            .file(action, path, other)
            .await
            .is_refused("protected")
            .is_refused("grant tested read:");
    }
    for path in ["app/.env", "soft", "hard"] {
        fixture
            .file("write", path, "")
            .await
            .is_refused("protected");
    }

    fixture.grant("read:app/.env");
    for (action, path, other) in routes {
        fixture.file(action, path, other).await.is("KEY=1");
    }
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_protected_path_cannot_be_moved_linked_or_removed_even_with_its_ancestor() {
    let fixture = project();
    for (action, path, other) in [
        ("rename", "app/.env", "plain"),
        ("hard_link", "app/.env", "plain"),
        ("symlink", "app/.env", "plain"),
        ("rename", "app", "moved"),
        ("rename", "app", "$PRIVATE/app"),
        ("rename", "vendor", "moved"),
        ("rename", "vendor/.git", "vendor/git"),
        ("remove", "app/.env", ""),
        ("remove_all", "vendor", ""),
    ] {
        fixture
            .file(action, path, other)
            .await
            .is_refused("protected");
    }
    assert_eq!(
        fixture.home.read("app/.env") + &fixture.home.read("vendor/.git/config"),
        "KEY=1settings"
    );
    fixture.grant("write:app/.env").grant("write:moved/.env");
    fixture.file("rename", "app", "moved").await.is("done");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn nothing_that_is_trusted_later_can_be_planted() {
    let fixture = project();
    fixture
        .file("read", "vendor/.git/config", "")
        .await
        .is("settings");
    fixture
        .file("make_folders", "staged/hooks", "")
        .await
        .is("done");
    for (action, path, other) in [
        ("write", "vendor/.git/config", ""),
        ("write", "app/AGENTS.md", ""),
        ("make_folders", ".git/hooks", ""),
        ("rename", "staged", ".git"),
        ("symlink", "staged", ".git"),
        ("hard_link", "app/main.rs", ".envrc"),
    ] {
        fixture
            .file(action, path, other)
            .await
            .is_refused("protected");
    }
    fixture
        .file("make_folders", "$PRIVATE/staged/.git", "")
        .await
        .is("done");
    fixture
        .file("rename", "$PRIVATE/staged", "planted")
        .await
        .is_refused("protected");
    fixture
        .file("make_folders", "$PRIVATE/empty", "")
        .await
        .is("done");
    fixture
        .file("symlink", "$PRIVATE/empty", "planted")
        .await
        .fails("cross-device");
    fixture.file("list", ".", "").await.is("app staged vendor");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_grant_of_the_test_root_opens_neither_credentials_nor_the_agent_directory() {
    let fixture = Fixture::new("files");
    fixture.home.write("~/.ssh/id", "key");
    fixture.home.write("~/.pinfold/auth.json", "{}");
    fixture.home.write("~/notes", "notes");
    fixture.grant(&format!("write:{}", fixture.home.root.display()));
    fixture.file("read", "../home/notes", "").await.is("notes");
    fixture
        .file("read", "../home/.ssh/id", "")
        .await
        .is_refused("protected");
    fixture
        .file("read", "../home/.pinfold/auth.json", "")
        .await
        .is_refused("no grant opens");
    fixture
        .file("write", "../home/.pinfold/grants.json", "")
        .await
        .is_refused("no grant opens");
    fixture
        .file("rename", "../home", "../elsewhere")
        .await
        .is_refused("move or link");
}
