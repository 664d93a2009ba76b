use std::fs;
use std::os::unix::fs::PermissionsExt;

use pinfold_test_support::assert_has;
use serde_json::json;

use crate::fixture::Agent;

#[tokio::test]
async fn every_other_byte_stays_and_so_does_the_mode() {
    let agent = Agent::new();
    let path = agent
        .home
        .write("a", b"\xef\xbb\xbfone\r\ntwo\r\n\xff\xfe\r\n");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o751)).unwrap();
    let edits = json!([{"oldText": "one\ntwo", "newText": "1\n2\n3"}]);
    agent.ok("edit", json!({"path": "a", "edits": edits})).await;
    assert_eq!(
        fs::read(&path).unwrap(),
        b"\xef\xbb\xbf1\r\n2\r\n3\r\n\xff\xfe\r\n"
    );
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o751);
}

#[tokio::test]
async fn other_spellings_of_edits_are_coerced_and_calls_apply_in_order() {
    let agent = Agent::new();
    let edit = |old: &str, new: &str| json!({"oldText": old, "newText": new});
    tokio::join!(
        biased;
        agent.ok("write", json!({"path": "new/folder/a", "content": "first"})),
        agent.ok("edit", json!({"path": "new/folder/a", "edits": json!([edit("first", "second")]).to_string()})),
        agent.ok("edit", json!({"path": "new/folder/a", "edits": edit("second", "third")})),
        agent.ok("edit", json!({"path": "new/folder/a", "oldText": "third", "newText": "end"})),
    );
    assert_eq!(agent.home.read("new/folder/a"), "end");
}

#[tokio::test]
async fn one_bad_edit_changes_nothing() {
    let agent = Agent::new();
    agent.home.write("a", "one two");
    let edits = json!([{"oldText": "one", "newText": "1"}, {"oldText": "three", "newText": "3"}]);
    assert_has(
        &agent
            .error("edit", json!({"path": "a", "edits": edits}))
            .await,
        "edits[1].oldText is not in",
    );
    assert_eq!(agent.home.read("a"), "one two");
}

#[tokio::test]
async fn details_hold_a_numbered_diff_and_a_patch() {
    let agent = Agent::new();
    agent.home.write("a", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\n");
    let result = agent
        .call("edit", json!({"path": "a", "oldText": "f", "newText": "F"}))
        .await;
    assert_eq!(
        result.details.unwrap(),
        json!({
            "diff": "    ...\n  2 b\n  3 c\n  4 d\n  5 e\n- 6 f\n+ 6 F\n  7 g\n  8 h\n  9 i\n 10 j\n    ...",
            "patch": "--- a\n+++ a\n@@ -2,9 +2,9 @@\n b\n c\n d\n e\n-f\n+F\n g\n h\n i\n j\n",
            "firstChangedLine": 6,
        })
    );
}
