//! A disk that is full or read-only. Both are real mounts.

use pinfold_test_support::{Home, ModelServer, Mounts, Reply, Rpc};
use serde_json::json;

use crate::fixtures::{Registry, skill_package, tarball, with, write_folder};

const FILL: &str = "! cat /dev/zero >~/filler 2>/dev/null";
const FREE: &str = "rm ~/filler";
const SESSIONS: &str = "cat ~/.pinfold/sessions/*/*.jsonl";

/// Moves the home folder to a disk of its own, with `word_count` installed.
fn small_disk(home: &Home) -> Mounts<'_> {
    home.write("notes.txt", "three short words");
    let disk = Mounts::new(home);
    disk.run(
        "mkdir -p ~/.pinfold; cp -a ~ ../saved; mount -t tmpfs -o size=8m disk ~; cp -a ../saved/. ~
        pinfold install builtin:word-count --yes",
    )
    .success();
    disk
}

#[test]
fn a_full_disk_leaves_settings_and_grants_as_they_were() {
    let home = Home::new();
    let disk = small_disk(&home);
    let stored = || disk.run("cat ~/.pinfold/*.json").success().stdout;
    let before = stored();
    let changes = [
        "pinfold install builtin:todo --yes",
        "pinfold grant word-count net:example.com",
        "pinfold remove word-count",
    ];
    disk.run(FILL).success();
    for change in changes {
        let refused = disk.run(change).failure();
        refused.says("No space left").says("free some disk space");
        assert_eq!(stored(), before, "{change}");
    }
    disk.run(FREE).success();
    for change in changes {
        disk.run(change).success();
    }
}

#[test]
fn a_disk_that_fills_while_a_package_unpacks_is_named() {
    let home = Home::new();
    let registry = Registry::of(&home);
    let holding = |content: Vec<u8>| {
        let mut files = skill_package("large", "1.0.0", &[]);
        files.push(("data".into(), content));
        files
    };
    let large = holding(vec![0; 12 << 20]);
    let mut noise = vec![0; 12 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    home.write("large.tgz", tarball("package", &large));
    write_folder(&home, "unpacks-large", &large);
    write_folder(&home, "downloads-large", &holding(noise));
    registry.publish(large);
    let needs = json!({"large": "1"});
    registry.publish(with(
        skill_package("kit", "1.0.0", &[]),
        "dependencies",
        needs,
    ));
    let disk = small_disk(&home);
    disk.run(
        "for folder in *-large; do git -C $folder init -q; git -C $folder add -A
        git -C $folder -c user.name=Test -c user.email=test@example.com commit -qm All; done",
    )
    .success();

    let sources = [
        "./large.tgz",
        "npm:large",
        "npm:kit",
        "git:file://$PWD/unpacks-large",
        "git:file://$PWD/downloads-large",
    ];
    for source in sources {
        let refused = disk.run(&format!("pinfold install {source}")).failure();
        let refused = refused.says("No space left").says("free some disk space");
        refused.says("/.pinfold/store/").never_says("author");
    }
    disk.run("mount -o remount,size=64m ~").success();
    for source in sources {
        let script = format!("pinfold install {source}; pinfold remove {source}");
        disk.run(&script).success();
    }
}

#[test]
fn settings_that_cannot_be_replaced_leave_the_lock_and_the_grants_as_they_were() {
    let home = Home::new();
    let disk = small_disk(&home);
    let stored = || disk.run("cat ~/.pinfold/*.json").success().stdout;
    let before = stored();
    disk.run("cd ~/.pinfold; mount --bind settings.json settings.json")
        .success();
    let remove = || disk.run("pinfold remove word-count");
    remove().failure().says("settings.json");
    assert_eq!(stored(), before);
    disk.run("umount ~/.pinfold/settings.json").success();
    remove().success();
}

#[test]
fn a_conversation_outlasts_a_full_disk() {
    let long = "a long answer ".repeat(1000);
    let replies = ["first answer", &long, "third answer"].map(Reply::text);
    let (home, server) = (Home::new(), ModelServer::script(replies));
    home.use_model(&server);
    let disk = small_disk(&home);
    let mut agent = Rpc::start(disk.command(r#"pinfold "$@""#), []);
    agent.run("one");
    disk.run(FILL).success();
    agent.run("two");
    agent.hears("No space left");
    disk.run(FREE).success();
    // Nothing more is said, so it is the end of the session that must save what was waiting.
    agent.close();

    disk.run("pinfold -c -p three")
        .success()
        .never_says("warning");
    assert!(server.requests()[2].to_string().contains(&long));
}

#[test]
fn an_answer_that_could_not_be_saved_is_printed_and_reported() {
    let (home, server) = (
        Home::new(),
        ModelServer::script([Reply::text("the answer")]),
    );
    home.use_model(&server);
    let disk = small_disk(&home);
    disk.run(FILL).success();
    let outcome = disk.run("pinfold -p go").success();
    assert_eq!(outcome.stdout, "the answer\n");
    outcome.says("No space left").says("was not saved");
}

#[test]
fn a_file_is_never_half_written_on_a_full_disk() {
    let home = Home::new();
    let disk = small_disk(&home);
    let write = json!({"path": "kept.txt", "content": "new ".repeat(5000)});
    let write = format!("cd ~/project; pinfold call write '{write}'");
    disk.run("mkdir ~/project; echo old >~/project/kept.txt")
        .success();
    disk.run(FILL).success();
    disk.run(&write).failure().says("No space left");
    assert_eq!(disk.run("cat ~/project/*").stdout, "old\n");
    disk.run(FREE).success();
    disk.run(&write).success();
}

#[test]
fn with_a_read_only_home_the_agent_still_works_and_says_what_it_cannot_keep() {
    let calls = vec![
        ("word_count".into(), json!({"path": "notes.txt"})),
        ("bash".into(), json!({"command": "wc -c <notes.txt"})),
    ];
    let replies = [
        Reply::text("earlier"),
        Reply::Calls(calls),
        Reply::text("done"),
    ];
    let (home, server) = (Home::new(), ModelServer::script(replies));
    home.use_model(&server);
    let disk = small_disk(&home);
    disk.run("pinfold -p first; mount -o remount,ro,bind ~")
        .success();
    let before = disk.run(SESSIONS).stdout;

    let outcome = disk.run("pinfold -p second").success();
    assert_eq!(outcome.stdout, "done\n");
    outcome.says("Read-only file system").says("was not saved");
    let results = server.tool_results();
    assert!(
        results[0].contains('3') && results[1].contains("17"),
        "{results:?}"
    );

    for change in [
        "install builtin:todo --yes",
        "revoke word-count read:.",
        "-c -p third",
    ] {
        let refused = disk.run(&format!("pinfold {change}")).failure();
        refused.says("Read-only file system").says("hint:");
    }
    disk.run("pinfold list").success().says("word-count");
    assert_eq!(disk.run(SESSIONS).stdout, before);
}
