//! Files as people really have them.

use pinfold_test_support::{Home, ModelServer, Reply, assert_has, finish, system_prompt};
use serde_json::{Value, json};

/// What the model is told of each call.
pub fn results(home: &Home, calls: &[(&str, Value)]) -> Vec<String> {
    let calls = calls
        .iter()
        .map(|(name, arguments)| Reply::call(name, arguments.clone()));
    let server = ModelServer::script(calls.chain([Reply::text("done")]));
    home.use_model(&server);
    home.run(["-p", "Go"]).success();
    server.tool_results()
}

fn read(path: &str) -> (&'static str, Value) {
    ("read", json!({"path": path}))
}

fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    (
        "edit",
        json!({"path": path, "edits": [{"oldText": old, "newText": new}]}),
    )
}

fn first_request(home: &Home, words: &[&str]) -> Value {
    let server = ModelServer::script([Reply::text("done")]);
    home.use_model(&server);
    home.run(["-p"].iter().chain(words)).success();
    server.requests().remove(0)
}

#[test]
fn a_name_that_looks_the_same_is_found_if_one_file_fits() {
    let home = Home::new();
    let names = [
        ("cafe\u{301}.txt", "caf\u{e9}.txt"),
        ("na\u{ef}ve.txt", "nai\u{308}ve.txt"),
        ("it\u{2019}s.txt", "it's.txt"),
        ("Bob\u{2019}s.txt", "@Bob's.txt"),
        (
            "Screenshot 2026-01-02 at 1.02.03\u{202f}AM.txt",
            "Screenshot 2026-01-02 at 1.02.03 AM.txt",
        ),
        (
            "d\u{2019}e\u{301}cran/a\u{a0}\u{2013} b.txt",
            "d'\u{e9}cran/a - b.txt",
        ),
    ];
    names
        .iter()
        .for_each(|(stored, _)| drop(home.write(stored, stored)));
    assert_eq!(
        results(&home, &names.map(|(_, typed)| read(typed))),
        names.map(|(stored, _)| stored)
    );
    assert_has(
        &first_request(&home, &["@it's.txt", "Look"]).to_string(),
        "it\u{2019}s.txt\\n</file>",
    );

    home.write("x\u{2018}y", "one");
    home.write("x\u{2019}y", "other");
    let write = ("write", json!({"path": "it's.txt", "content": "new"}));
    let told = results(
        &home,
        &[
            read("x'y"),
            read("cafe.txt"),
            edit("it's.txt", ".txt", "!"),
            write,
            read("it's.txt"),
        ],
    );
    assert!(
        told[..2].iter().all(|told| told.contains("No such file")),
        "{told:?}"
    );
    assert_eq!(
        (home.read("it\u{2019}s.txt").as_str(), told[4].as_str()),
        ("it\u{2019}s!", "new")
    );
}

#[test]
fn a_name_that_looks_the_same_opens_nothing_that_is_closed() {
    let home = Home::new();
    let key = home.write("~/.ssh/bob\u{2019}s key", "the secret");
    std::os::unix::fs::symlink(key, home.path("it\u{2019}s")).unwrap();
    let told = results(&home, &[read("~/.ssh/bob's key"), read("it's")]);
    assert!(
        told.iter()
            .all(|told| told.contains("denied") && !told.contains("the secret")),
        "{told:?}"
    );
    assert!(!told[0].contains('\u{2019}'), "{told:?}");
}

#[test]
fn utf16_is_read_and_edited_in_its_own_encoding() {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let stored =
            |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(bytes));
        let home = Home::new();
        home.write("a.ps1", stored("$a = 'é'\r\n$b = '🦀'\r\n"));
        let damaged = [stored("text"), bytes(0xd800).into()].concat();
        home.write("damaged", &damaged);
        let calls = [
            ("read", json!({"path": "a.ps1", "offset": 2})),
            edit("a.ps1", "'é'\n$b", "'ü'\n$c"),
            edit("damaged", "text", "new"),
        ];
        let told = results(&home, &calls);
        assert_eq!(told[0].trim_end(), "$b = '🦀'");
        assert_eq!(
            std::fs::read(home.path("a.ps1")).unwrap(),
            stored("$a = 'ü'\r\n$c = '🦀'\r\n")
        );
        assert_has(&told[2], "damaged");
        assert_eq!(std::fs::read(home.path("damaged")).unwrap(), damaged);
        assert_has(
            &first_request(&home, &["@a.ps1", "Look"]).to_string(),
            "\\n$a = 'ü'",
        );
    }
}

#[test]
fn a_worktree_inside_its_repository_has_its_own_instructions() {
    let mut home = Home::new();
    let script = "git init -q repo && cd repo && mkdir sub && echo OLD RULE >AGENTS.md && echo DEEP RULE >sub/AGENTS.md && git add . \
        && git -c user.name=a -c user.email=a@example.com commit -qm first && git worktree add -q .trees/one && git init -q inner";
    finish(home.program("sh").args(["-c", script]), None).success();
    home.write("AGENTS.md", "OUTER RULE");
    home.write("repo/.trees/one/AGENTS.md", "NEW RULE");
    home.write("repo/inner/AGENTS.md", "INNER RULE");
    let top = home.path("repo");
    for (folder, rules) in [
        (".trees/one", "OUTER NEW"),
        (".trees/one/sub", "OUTER NEW DEEP"),
        ("inner", "OUTER OLD INNER"),
    ] {
        home.workspace = top.join(folder);
        let prompt = system_prompt(&first_request(&home, &["Hi"]));
        let sent = prompt.lines().filter_map(|line| line.strip_suffix(" RULE"));
        assert_eq!(Vec::from_iter(sent).join(" "), rules, "{prompt}");
    }
}
