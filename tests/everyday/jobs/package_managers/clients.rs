//! Runtimes whose own HTTP clients take no notice of `HTTP_PROXY`.

use super::managers::{TOOLS, toolchains};
use crate::harness::{NAMED_HOST, World};

const PAGE: &str = "hello from the site\n";

fn world() -> World {
    World::new(&format!(
        "{}; behind_proxy; cp \"$FIXTURES\"/clients/* .",
        toolchains()
    ))
}

#[test]
#[ignore = "slow, and installs its tools"]
fn java_reaches_a_granted_host() {
    let world = world();
    world.as_user(&format!("pinfold grant agent net:{NAMED_HOST}"));
    // With this variable, Java prints a line of its own.
    world.as_user("echo unset JAVA_TOOL_OPTIONS >> ~/.profile");
    let answer = world.confined(&format!("java Fetch.java http://{NAMED_HOST}/hello"));
    assert_eq!(answer.text, PAGE.repeat(2));
}

#[test]
#[ignore = "slow, and installs its tools"]
fn nodes_fetch_reaches_a_granted_host() {
    let world = world();
    let fetch = format!("node fetch.mjs http://{NAMED_HOST}/hello");
    world.paste_hints(&world.confined(&fetch).text, NAMED_HOST);
    assert_eq!(world.confined(&fetch).text, PAGE);
    for version in [18, 22] {
        let older = format!("{}/node-{version}/bin/{fetch}", *TOOLS);
        assert_eq!(world.confined(&older).text, PAGE);
    }
}
