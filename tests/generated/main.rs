//! Makes the schemas, the reference pages and the SDKs' types, and fails if those in the tree differ.
//! `scripts/generate` has it write them instead.
#![expect(clippy::unwrap_used, reason = "tests")]

mod interface;
mod python;
mod reference;
mod rust;
mod settings;
mod typescript;

use std::path::Path;
use std::{env, fs};

use interface::Interface;

const NOTE: &str = "Made by `scripts/generate` from `host/interface`. Do not edit.";

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap_or_default()
}

#[track_caller]
fn keep_current(path: &str, text: &str) {
    let text = format!("{}\n", text.trim_end());
    if read(path) == text {
        return;
    }
    assert!(
        env::var_os("PINFOLD_GENERATE").is_some(),
        "{path} is stale; run scripts/generate"
    );
    fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join(path), text).unwrap();
}

/// The words of `text` in lines of at most `width`, each after `prefix`.
fn wrapped(prefix: &str, text: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < width => *line += &format!(" {word}"),
            _ => lines.push(format!("{prefix}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

#[test]
fn the_interfaces_schema_and_reference() {
    let interface = Interface::read();
    keep_current(
        "schemas/extension-interface.json",
        &format!("{:#}", interface.schema),
    );
    keep_current(
        "docs/extension-requests.md",
        &reference::requests(&interface),
    );
    keep_current("docs/extension-events.md", &reference::events(&interface));
}

#[test]
fn the_types_of_the_sdks_and_of_the_pi_runtime() {
    let interface = Interface::read();
    keep_current("guest-sdk/rust/src/interface.rs", &rust::types(&interface));
    let types = typescript::types(&interface);
    keep_current("guest-sdk/javascript/src/interface.d.ts", &types);
    keep_current("guest-sdk/pi-compat/runtime/interface.d.ts", &types);
    keep_current(
        "guest-sdk/python/src/pinfold/interface.py",
        &python::types(&interface),
    );
    keep_current(
        "guest-sdk/python/src/pinfold/requests.py",
        &python::requests(&interface),
    );
}

#[test]
fn the_settings_schema_and_tables() {
    keep_current(
        "schemas/settings.json",
        &format!("{:#}", settings::schema()),
    );
    let page = read("docs/settings.md");
    let (start, end) = ("<!-- made by scripts/generate -->\n", "<!-- end -->");
    let (before, after) = (
        page.split_once(start).unwrap().0,
        page.split_once(end).unwrap().1,
    );
    let tables = settings::tables();
    keep_current(
        "docs/settings.md",
        &format!("{before}{start}\n{tables}\n{end}{after}"),
    );
}
