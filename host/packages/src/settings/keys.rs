//! What each known key holds, and who may set it.

use pinfold_base::text::meant_key;
use pinfold_base::{Diagnostic, Dirs};
use serde_json::{Map, Value};

use super::lookup;
use crate::{Scope, project};

/// These decide trust, or name a program or a server that is used outside any confinement.
const PERSONAL: [&str; 8] = [
    "defaultProjectTrust",
    "externalEditor",
    "httpProxy",
    "limits",
    "npmCommand",
    "selfUpdateCommand",
    "shellCommandPrefix",
    "shellPath",
];

type Shape = (&'static str, fn(&Value) -> bool, &'static [&'static str]);

const SHAPES: [Shape; 9] = [
    (
        "text",
        Value::is_string,
        &[
            "defaultModel",
            "defaultProvider",
            "externalEditor",
            "sessionDir",
            "shellCommandPrefix",
            "shellPath",
            "theme",
        ],
    ),
    (
        "true or false",
        Value::is_boolean,
        &[
            "compaction.enabled",
            "enableSkillCommands",
            "hideThinkingBlock",
            "images.autoResize",
            "images.blockImages",
            "retry.enabled",
        ],
    ),
    (
        "a whole number",
        Value::is_u64,
        &[
            "branchSummary.reserveTokens",
            "compaction.keepRecentTokens",
            "compaction.reserveTokens",
            "retry.baseDelayMs",
            "retry.maxAgentDelayMs",
            "retry.maxRetries",
        ],
    ),
    (
        "a list of texts",
        |value| {
            value
                .as_array()
                .is_some_and(|items| items.iter().all(Value::is_string))
        },
        &[
            "defaultTools",
            "enabledModels",
            "extensions",
            "prompts",
            "skills",
            "themes",
        ],
    ),
    ("a list", Value::is_array, &["packages"]),
    (
        "an object",
        Value::is_object,
        &["compaction", "images", "retry"],
    ),
    (
        "`all` or `one-at-a-time`",
        |value| value == "all" || value == "one-at-a-time",
        &["followUpMode", "steeringMode"],
    ),
    (
        "`off`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`",
        |value| {
            matches!(
                value.as_str(),
                Some("off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max")
            )
        },
        &["defaultThinkingLevel"],
    ),
    (
        "`ask`, `always` or `never`",
        |value| value == "ask" || value == "always" || value == "never",
        &["defaultProjectTrust"],
    ),
];

/// A warning for each known key whose value is of the wrong kind.
pub(super) fn mistyped(values: &Map<String, Value>) -> impl Iterator<Item = Diagnostic> {
    SHAPES.iter().flat_map(move |(shape, fits, keys)| {
        let wrong = keys
            .iter()
            .filter(move |key| lookup(values, key).is_some_and(|v| !fits(v)));
        wrong.map(move |key| Diagnostic::new(format!("`{key}` is ignored: it must be {shape}")))
    })
}

/// A warning for each key that is a slip for a known one, or has its dot where nesting belongs.
pub(super) fn misspelt(values: &Map<String, Value>) -> impl Iterator<Item = Diagnostic> {
    let known = || SHAPES.iter().flat_map(|(.., keys)| keys.iter().copied());
    values.keys().filter_map(move |key| {
        let fix = match key.split_once('.') {
            Some((outer, inner)) if known().any(|one| one == key) => {
                format!(r#""{outer}": {{ "{inner}": … }}"#)
            }
            _ => format!("`{}`", meant_key(key, known())?),
        };
        Some(Diagnostic::new(format!("`{key}` is ignored")).with_hint(format!("write {fix}")))
    })
}

/// Takes out of a project's settings what only the user may decide.
pub(super) fn remove_personal(values: &mut Map<String, Value>, dirs: &Dirs) -> Vec<Diagnostic> {
    let sessions = values
        .get("sessionDir")
        .and_then(Value::as_str)
        .map(|path| dirs.expand(path));
    let leads_out =
        sessions.is_some_and(|path| project::confine(dirs, Scope::Project, &path).is_err());
    let refused = PERSONAL
        .into_iter()
        .chain(leads_out.then_some("sessionDir"));
    refused
        .filter(|key| values.shift_remove(*key).is_some())
        .map(|key| {
            let reason = if key == "sessionDir" {
                "point it outside itself"
            } else {
                "set it"
            };
            Diagnostic::new(format!("`{key}` is ignored: a project may not {reason}")).with_hint(
                format!("set it in {}", dirs.agent.join("settings.json").display()),
            )
        })
        .collect()
}
