use std::io::Cursor;

use base64::prelude::*;
use image::{ImageFormat, RgbImage};
use pinfold_ai::Content;
use pinfold_test_support::assert_has;
use serde_json::json;

use crate::fixture::Agent;

#[tokio::test]
async fn ranges_say_where_to_go_on() {
    let agent = Agent::new();
    agent.home.write("a", "\u{feff}one\ntwo\nthree\n");
    assert_eq!(
        agent.ok("read", json!({"path": "@a"})).await,
        "one\ntwo\nthree\n"
    );
    assert_eq!(
        agent
            .ok("read", json!({"path": "a", "offset": 2.0, "limit": 1}))
            .await,
        "two\n\n[Lines 2-2 of 3. Go on with offset=3.]"
    );
    assert_has(
        &agent.error("read", json!({"path": "a", "offset": 4})).await,
        "past the end",
    );
    agent.home.write("empty", "");
    assert_eq!(agent.ok("read", json!({"path": "empty"})).await, "");
}

#[tokio::test]
async fn long_files_and_lines_are_cut() {
    let agent = Agent::new();
    agent.home.write("lines", "x\n".repeat(100_000));
    let result = agent
        .call("read", json!({"path": "lines", "offset": 50_001}))
        .await;
    assert!(
        result
            .to_text()
            .ends_with("x\n\n[Lines 50001-52000 of 100000. Go on with offset=52001.]")
    );
    assert_eq!(
        result.details.unwrap()["truncation"]["truncatedBy"],
        "lines"
    );

    agent.home.write("line", "€".repeat(100_000) + "\nnext");
    let text = agent.ok("read", json!({"path": "line"})).await;
    assert!(text.starts_with(&("€".repeat(50 * 1024 / 3) + "\n\n[Line 1 is longer")));
    assert!(text.ends_with("offset=2.]"));
}

#[tokio::test]
async fn what_is_no_file_is_named_and_never_waited_for() {
    let agent = Agent::new();
    agent.as_user("mkfifo pipe");
    assert_has(
        &agent.error("read", json!({"path": "pipe"})).await,
        "a pipe",
    );
    assert_has(&agent.error("read", json!({"path": "."})).await, "a folder");
    assert_has(
        &agent.error("read", json!({"path": "gone"})).await,
        "No such file",
    );
}

#[tokio::test]
async fn images_are_passed_on_scaled_or_converted() {
    let agent = Agent::new();
    for (format, width, expected) in [
        (ImageFormat::Jpeg, 40, ("image/jpeg", 40)),
        (ImageFormat::Bmp, 40, ("image/png", 40)),
        (ImageFormat::Png, 4000, ("image/png", 2000)),
    ] {
        let mut bytes = Vec::new();
        RgbImage::new(width, 4)
            .write_to(&mut Cursor::new(&mut bytes), format)
            .unwrap();
        agent.home.write("picture", bytes);
        let result = agent.call("read", json!({"path": "picture"})).await;
        let Content::Image(sent) = &result.content[1] else {
            panic!("{result:?}")
        };
        let decoded = image::load_from_memory(&BASE64_STANDARD.decode(&sent.data).unwrap());
        assert_eq!(
            (sent.mime_type.as_str(), decoded.unwrap().width()),
            expected
        );
    }
    agent.home.write("cars", "BMW is no bitmap");
    assert_eq!(
        agent.ok("read", json!({"path": "cars"})).await,
        "BMW is no bitmap"
    );
}

#[tokio::test]
async fn any_text_can_be_cut_with_the_rest_in_a_readable_file() {
    let agent = Agent::new();
    assert_eq!(agent.toolbox.limit_text("a\nb".into(), 2, 100), "a\nb");
    let cut = agent.toolbox.limit_text("a\nb\nc".into(), 2, 100);
    assert!(cut.starts_with("a\nb\n\n[Cut"), "{cut}");
    let path = cut.rsplit(' ').next().unwrap().trim_end_matches(']');
    assert_eq!(agent.ok("read", json!({"path": path})).await, "a\nb\nc");
    std::fs::remove_file(path).unwrap();
}
