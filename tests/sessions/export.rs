//! `--export`.

use pinfold_test_support::{Home, finish};
use serde_json::json;

use crate::print::PIXEL;
use crate::{assistant, entry, header, session_files, user};

/// A session in which every text that reaches the page tries to be markup.
fn hostile_page(home: &Home) -> String {
    let markup = "\"'></pre></title></style><script>document.title='RAN'</script><img src=x onerror=\"document.title='RAN'\">";
    let links =
        "\n\n[link](javascript:alert(1)) ![picture](https://example.invalid/leak.png) **bold**";
    let reply = assistant(json!([
        {"type": "thinking", "thinking": markup},
        {"type": "text", "text": format!("{markup}{links}")},
        {"type": "toolCall", "id": "call", "name": markup, "arguments": {markup: markup}},
    ]));
    let content = json!([{"type": "text", "text": markup}, {"type": "image", "data": PIXEL, "mimeType": "image/png"}, {"type": "image", "data": markup, "mimeType": markup}]);
    let result = json!({"role": "toolResult", "toolCallId": "call", "toolName": markup, "content": content, "details": {"diff": markup}});
    let lines = [
        header(home),
        entry(markup, None, user(markup)),
        entry("b", Some(markup), reply),
        entry("c", Some("b"), result),
        json!({"type": "label", "id": "d", "parentId": "c", "targetId": "b", "label": markup})
            .to_string(),
        json!({"type": "session_info", "id": "e", "parentId": "d", "name": markup}).to_string(),
    ];
    home.write("s.jsonl", lines.join("\n"));
    home.run(["--export", "s.jsonl", "page.html"])
        .success()
        .says("page.html");
    home.read("page.html")
}

#[test]
#[ignore = "needs the wasm target"]
fn the_page_holds_every_branch_and_summary() {
    let (home, _server) = crate::pi::our_session();
    let session = session_files(&home.agent).remove(0);
    let page = home.read(
        home.run(["--export", session.to_str().unwrap()])
            .success()
            .stdout
            .trim(),
    );
    let marks = [
        "FORGOTTEN</div>",
        "COMPACTION-SUMMARY",
        "Another branch",
        "BRANCH-SUMMARY",
        "FILE-CONTENT",
    ];
    assert!(
        marks.map(|mark| page.find(mark).unwrap()).is_sorted(),
        "{page}"
    );
}

#[test]
fn text_in_a_session_stays_text() {
    let page = hostile_page(&Home::new());
    assert!(page.contains("<strong>bold</strong>") && page.contains("&lt;script&gt;"));
    for markup in ["<script", "<img src=x", "javascript:", "src=\"http"] {
        assert!(!page.contains(markup), "{markup} is in the page");
    }
}

#[test]
fn a_session_is_never_replaced_by_its_page() {
    let home = Home::new();
    home.write("s.jsonl", header(&home));
    home.run(["--export", "s.jsonl", "./s.jsonl"])
        .failure()
        .says("would replace");
    home.run(["--export", "none.jsonl"])
        .failure()
        .says("none.jsonl");
    assert_eq!(home.read("s.jsonl"), header(&home));
}

#[test]
fn the_page_is_not_written_through_a_link() {
    let home = Home::new();
    home.write("s.jsonl", header(&home));
    let (link, target) = (
        home.path("pinfold-session-made-by-hand.html"),
        home.write("~/.profile", "mine"),
    );
    std::os::unix::fs::symlink(&target, &link).unwrap();
    home.run(["--export", "s.jsonl"])
        .failure()
        .says("is a link");
    assert_eq!(home.read(target), "mine");
    std::fs::remove_file(&link).unwrap();
    home.run(["--export", "s.jsonl"]).success();
    assert!(home.read(link).starts_with("<!doctype html>"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_the_page_and_runs_nothing() {
    let home = Home::new();
    hostile_page(&home);
    let mut browser = home.program("chromium");
    browser.args([
        "--headless",
        "--no-sandbox",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--dump-dom",
    ]);
    let document = finish(browser.arg(home.path("page.html")), None)
        .success()
        .stdout;
    assert!(document.contains("<strong>bold</strong>") && document.contains(PIXEL));
    assert!(!document.contains("<title>RAN") && !document.contains("<script"));
}

#[test]
fn only_a_page_is_replaced() {
    let home = Home::new();
    home.write("s.jsonl", header(&home));
    for name in ["notes.md", "page.html"] {
        home.write(name, "mine");
    }
    home.run(["--export", "s.jsonl", "notes.md"]).failure();
    home.run(["--export", "s.jsonl", "page.html"]).success();
    assert_eq!(home.read("notes.md"), "mine");
    assert!(home.read("page.html").contains("<html"));
}
