//! Which of the APIs that pi-compat lacks a package uses. The runtime reads the same list.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::code::{Code, handler_of, import_of, pattern};

const LIST: &str = include_str!("../../../../guest-sdk/pi-compat/runtime/lacking.json");

#[derive(Default, Deserialize)]
struct Lacking {
    modules: Vec<String>,
    members: BTreeMap<String, Vec<String>>,
    api: Vec<String>,
    events: Vec<String>,
}

/// Their names, sorted.
pub(super) fn find(files: &[Code]) -> Vec<String> {
    let lacking: Lacking = serde_json::from_str(LIST).unwrap_or_default();
    let call_of = |names: &[String]| pattern(&format!(r"(?-u:\b)({})\s*\(", names.join("|")));
    let mut found = BTreeSet::new();
    let mut note =
        |wanted: regex::Regex, within: Option<regex::Regex>, describe: &dyn Fn(&str) -> String| {
            let files = files
                .iter()
                .filter(|code| within.as_ref().is_none_or(|import| code.has(import)));
            found.extend(files.flat_map(|code| code.captures(&wanted)).map(describe));
        };
    note(import_of(&lacking.modules.join("|")), None, &|name| {
        format!("node:{name}")
    });
    note(call_of(&lacking.api), None, &str::to_owned);
    note(handler_of(&lacking.events.join("|")), None, &|name| {
        format!("the event {name}")
    });
    for (module, members) in &lacking.members {
        note(call_of(members), Some(import_of(module)), &|name| {
            format!("{module}.{name}")
        });
    }
    found.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_modules_members_calls_and_events() {
        let code = Code::new(
            r#"import v8 from "node:v8"; import { createServer } from "https";
               // import "node:dgram"
               createServer(serve); models.classify(it); pi.on("project_trust", decide); sign(form);"#,
        );
        assert_eq!(
            find(&[code]),
            [
                "classify",
                "https.createServer",
                "node:v8",
                "the event project_trust"
            ]
        );
    }
}
