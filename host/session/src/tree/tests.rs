use std::path::Path;

use pinfold_ai::{AssistantMessage, Content, Message, Usage};
use serde_json::{Value, json};

use super::*;

const HEADER: &str =
    r#"{"type":"session","version":3,"id":"s","timestamp":"2026-01-01T00:00:00.000Z","cwd":"/w"}"#;

fn user_line(id: &str, parent: Option<&str>, text: &str) -> String {
    let message = json!({"role": "user", "content": text, "timestamp": 1});
    json!({"type": "message", "id": id, "parentId": parent, "message": message}).to_string()
}

fn file(content: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), content).unwrap();
    file
}

fn memory() -> SessionTree {
    SessionTree::new(Header::new(Path::new("/w")), None)
}

fn say(tree: &mut SessionTree, text: &str) -> String {
    tree.append(Arc::new(Message::user(text)).into())
        .id()
        .to_owned()
}

fn answer(tree: &mut SessionTree, text: &str, tokens: u64) -> String {
    let usage = Usage {
        input: tokens,
        ..Usage::default()
    };
    let reply = AssistantMessage {
        content: vec![Content::text(text)],
        usage,
        ..Default::default()
    };
    tree.append(Arc::new(Message::Assistant(reply)).into())
        .id()
        .to_owned()
}

fn compact(tree: &mut SessionTree, summary: &str, first_kept: &str) {
    tree.append(Body::Compaction {
        first_kept_entry_id: Some(first_kept.into()),
        tokens_before: 9,
        summary: Box::new(Summary {
            summary: summary.into(),
            ..Summary::default()
        }),
        system_message: None,
    });
}

fn texts(tree: &SessionTree) -> Vec<String> {
    let text = |message: &Arc<Message>| match &**message {
        Message::User(user) => user.content.text(),
        Message::Custom(custom) => custom.content.text(),
        Message::Assistant(reply) => reply.text(),
        Message::CompactionSummary(compaction) => compaction.summary.clone(),
        other => format!("{other:?}"),
    };
    tree.conversation().messages().iter().map(text).collect()
}

#[test]
fn the_file_appears_with_the_first_message() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/s.jsonl");
    let mut tree = SessionTree::new(Header::new(Path::new("/w")), Some(path.clone()));
    tree.append(Body::SessionInfo {
        name: Some("named".into()),
    });
    assert!(!path.exists());
    say(&mut tree, "hello");
    let read = SessionTree::read(&path).unwrap();
    assert_eq!(
        (read.name(), texts(&read)),
        (Some("named"), vec!["hello".into()])
    );
}

#[test]
fn a_failed_write_is_made_up_for_by_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let obstacle = folder.path().join("sessions");
    std::fs::write(&obstacle, "").unwrap();
    let mut tree = SessionTree::new(Header::new(Path::new("/w")), Some(obstacle.join("s.jsonl")));
    say(&mut tree, "one");
    assert!(matches!(tree.write_error(), Some(TreeError::Write { .. })));
    std::fs::remove_file(&obstacle).unwrap();
    say(&mut tree, "two");
    assert!(tree.write_error().is_none());
    assert_eq!(
        texts(&SessionTree::read(&obstacle.join("s.jsonl")).unwrap()),
        ["one", "two"]
    );
}

#[test]
fn a_mark_carriage_returns_and_blank_lines_change_nothing() {
    let lines = [
        HEADER.into(),
        user_line("a", None, "one"),
        " ".into(),
        user_line("b", Some("a"), "two"),
    ];
    let tree = SessionTree::read(file(format!("\u{feff}{}", lines.join(" \r\n"))).path()).unwrap();
    assert_eq!(texts(&tree), ["one", "two"]);
    assert_eq!(tree.warnings(), [""; 0]);
}

#[test]
fn version_1_is_upgraded_with_its_compaction() {
    let user = |text| json!({"type": "message", "message": {"role": "user", "content": text}});
    let hook = json!({"type": "message", "message": {"role": "hookMessage", "content": "hooked"}});
    let compaction = json!({"type": "compaction", "summary": "earlier", "firstKeptEntryIndex": 2, "tokensBefore": 5});
    let lines = [
        json!({"type": "session", "id": "old", "cwd": "/w"}),
        user("one"),
        user("two"),
        compaction,
        hook,
    ];
    let old = file(lines.map(|line| format!("{line}\n")).concat());
    let mut tree = SessionTree::open(old.path()).unwrap();
    assert!(matches!(
        SessionTree::open(old.path()),
        Err(TreeError::InUse { .. })
    ));
    say(&mut tree, "three");
    assert_eq!(read_header(old.path()).unwrap().version, 3);
    assert_eq!(
        texts(&SessionTree::read(old.path()).unwrap()),
        ["earlier", "two", "hooked", "three"]
    );
}

#[test]
fn a_bad_figure_or_a_null_loses_no_message() {
    let usage = json!({"input": 1.5, "cost": {"total": null}});
    let reply = json!({"role": "assistant", "content": [{"type": "text", "text": "kept"}], "model": null, "usage": usage});
    let lines = [
        json!({"type": "message", "id": "a", "message": reply}),
        json!({"type": "compaction", "id": "b", "parentId": "a", "summary": "notes", "firstKeptEntryId": "a", "tokensBefore": null}),
    ];
    let content = format!("{HEADER}\n{}\n{}", lines[0], lines[1]);
    assert_eq!(
        texts(&SessionTree::read(file(content).path()).unwrap()),
        ["notes", "kept"]
    );
}

#[test]
fn an_endless_file_is_refused_by_its_first_line() {
    assert!(matches!(
        SessionTree::read(Path::new("/dev/zero")),
        Err(TreeError::NotASession { .. })
    ));
}

#[test]
fn a_newer_version_is_refused() {
    let newer = file(HEADER.replace(":3,", ":4,"));
    assert!(matches!(
        SessionTree::open(newer.path()),
        Err(TreeError::TooNew { version: 4, .. })
    ));
}

#[test]
fn entries_that_name_each_other_make_no_cycle() {
    let lines = [
        HEADER.into(),
        user_line("a", Some("b"), "one"),
        user_line("b", Some("a"), "two"),
    ];
    assert_eq!(
        texts(&SessionTree::read(file(lines.join("\n")).path()).unwrap()),
        ["one", "two"]
    );
}

#[test]
fn only_the_latest_compaction_counts() {
    let mut tree = memory();
    say(&mut tree, "one");
    let two = say(&mut tree, "two");
    compact(&mut tree, "first", &two);
    say(&mut tree, "three");
    compact(&mut tree, "second", &two);
    say(&mut tree, "four");
    assert_eq!(texts(&tree), ["second", "two", "three", "four"]);
}

#[test]
fn an_edit_holds_on_its_own_branch() {
    let mut tree = memory();
    let one = say(&mut tree, "one");
    let two = answer(&mut tree, "two", 0);
    let replacement = Some(Replacement {
        content: "edited".into(),
    });
    tree.append(Body::ContextEdit {
        target_id: one,
        replacement,
    });
    tree.append(Body::ContextEdit {
        target_id: two.clone(),
        replacement: None,
    });
    assert_eq!(texts(&tree), ["edited"]);
    tree.move_to(Some(&two)).unwrap();
    assert_eq!(texts(&tree), ["one", "two"]);
}

#[test]
fn the_count_of_tokens_is_the_same_kept_or_rebuilt() {
    let mut tree = memory();
    tree.conversation();
    say(&mut tree, "question");
    let reply = answer(&mut tree, "answer", 1000);
    let last = say(&mut tree, "12345678");
    assert_eq!(tree.conversation().tokens(), 1002);
    tree.move_to(Some(&last)).unwrap();
    assert_eq!(tree.conversation().tokens(), 1002);
    compact(&mut tree, "1234", &reply);
    assert_eq!(
        (
            tree.conversation().tokens(),
            tree.conversation().is_uncounted()
        ),
        (5, true)
    );
    assert_eq!(tree.totals().usage.input, 1000);
}

#[test]
fn a_copied_branch_keeps_labels_set_elsewhere() {
    let mut tree = memory();
    let one = say(&mut tree, "one");
    say(&mut tree, "left");
    tree.append(Body::Label {
        target_id: one.clone(),
        label: Some("start".into()),
    });
    tree.move_to(Some(&one)).unwrap();
    let right = say(&mut tree, "right");
    let copy = tree
        .copy_branch(Some(&right), Header::new(Path::new("/w")), None)
        .unwrap();
    assert_eq!(texts(&copy), ["one", "right"]);
    assert_eq!(copy.label(&one), Some("start"));

    let roots: Value = serde_json::from_str(&tree.nested_json()).unwrap();
    assert_eq!(roots[0]["label"], "start");
    assert_eq!(roots[0]["children"][1]["entry"]["id"], right);
}

#[test]
fn a_long_session_nests_without_recursion() {
    let mut tree = memory();
    for _ in 0..20_000 {
        tree.append(Body::SessionInfo { name: None });
    }
    serde_json::from_str::<serde::de::IgnoredAny>(&tree.nested_json()).unwrap();
}

#[test]
fn a_file_damaged_anywhere_is_read_or_refused() {
    let lines = [
        HEADER.into(),
        user_line("a", None, "é\u{1}😀"),
        user_line("b", Some("a"), "two"),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut read = 0;
    for _ in 0..500 {
        let mut bytes = lines.join("\n").into_bytes();
        let at = random.usize(..bytes.len());
        bytes[at] = random.choice(*b"\"\\{}[]\n\xff9,").unwrap();
        if let Ok(mut tree) = SessionTree::read(file(bytes).path()) {
            assert!(tree.totals().messages <= 2 && tree.conversation().messages().len() <= 2);
            serde_json::from_str::<Value>(&tree.nested_json()).unwrap();
            read += 1;
        }
    }
    assert!(read > 250);
}

#[test]
fn fuzz_sessions() {
    let reply = json!({"role": "assistant", "provider": "p", "model": "m", "api": "a", "stopReason": "toolUse",
        "usage": {"input": 1, "cost": {"total": null}}, "timestamp": 1, "content": [{"type": "text", "text": "[*a*](b) <c>"},
        {"type": "thinking", "thinking": "so"}, {"type": "toolCall", "id": "1", "name": "read", "arguments": {}}]});
    let result = json!({"role": "toolResult", "toolCallId": "1", "toolName": "read", "isError": false,
        "content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}], "timestamp": 1});
    let entries = [
        json!({"type": "message", "id": "b", "parentId": "a", "message": reply}),
        json!({"type": "message", "id": "c", "parentId": "b", "message": result}),
        json!({"type": "compaction", "id": "d", "parentId": "c", "summary": "s", "firstKeptEntryId": "b"}),
        json!({"type": "label", "id": "e", "parentId": "d", "targetId": "a", "label": "l"}),
        json!({"type": "context_edit", "id": "f", "parentId": "e", "targetId": "c", "replacement": {"content": "x"}}),
        json!({"type": "branch_summary", "id": "g", "parentId": "a", "fromId": "f", "summary": "s"}),
    ];
    let (first, entries) = (
        user_line("a", None, "é"),
        entries.map(|entry| entry.to_string()),
    );
    let seeds = [
        format!("{HEADER}\n{first}\n{}", entries.join("\n")),
        format!(
            "{HEADER}\r\n{}\r\n{}",
            first.replace('é', r"\ud83d"),
            entries[..5].join("\r\n")
        ),
        format!(
            "{}\n{first}\n{}",
            HEADER.replace(":3", ":1"),
            r#"{"type":"compaction","summary":"s","firstKeptEntryIndex":1}"#
        ),
    ];
    pinfold_test_support::fuzz(&seeds, |input| {
        let Ok((mut tree, _)) = SessionTree::parse(Path::new("s"), input.to_vec().into()) else {
            return;
        };
        let messages = tree.conversation().messages().to_vec();
        // A fork holds the same conversation, and so does the session once more is said in it.
        let fork = tree
            .copy_branch(tree.leaf_id(), tree.header().clone(), None)
            .unwrap();
        assert_eq!(fork.conversation().messages(), messages);
        say(&mut tree, "more");
        assert_eq!(
            tree.conversation().messages().split_last().unwrap().1,
            messages
        );
        assert!(tree.nested_json().ends_with("]}]"));
        assert!(!crate::export::html(&mut tree).contains("<c>"));
    });
}
