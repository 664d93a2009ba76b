//! What each known key holds, and who may set it.

use pinfold_base::text::meant_key;
use pinfold_base::{Diagnostic, Dirs};
use serde_json::{Map, Value};

use super::{assign, lookup};
use crate::project;

/// These decide trust or limits, or name a program or a server that is used outside any confinement.
const PERSONAL: [&str; 9] = [
    "defaultProjectTrust",
    "externalEditor",
    "httpProxy",
    "limits",
    "npmCommand",
    "selfUpdateCommand",
    "shellCommandPrefix",
    "shellPath",
    "totalMemoryMiB",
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

/// Takes out nulls and values of the wrong kind, which would otherwise hide the user's.
pub(super) fn remove_unusable(values: &mut Map<String, Value>) {
    for (_, fits, keys) in SHAPES {
        for key in keys {
            if lookup(values, key).is_some_and(|value| !fits(value)) {
                assign(values, key, Value::Null);
            }
        }
    }
    remove_nulls(values);
}

fn remove_nulls(values: &mut Map<String, Value>) {
    values.retain(|_, value| !value.is_null());
    values
        .values_mut()
        .filter_map(Value::as_object_mut)
        .for_each(remove_nulls);
}

/// Takes out of a project's settings what only the user may decide.
pub(super) fn remove_personal(values: &mut Map<String, Value>, dirs: &Dirs) -> Vec<Diagnostic> {
    let sessions = values.get("sessionDir").and_then(Value::as_str);
    let misplaced = sessions.and_then(|path| project::unfit_for_sessions(dirs, &dirs.expand(path)));
    let refused = PERSONAL
        .into_iter()
        .map(|key| (key, "set it"))
        .chain(misplaced.map(|reason| ("sessionDir", reason)));
    refused
        .filter(|(key, _)| values.shift_remove(*key).is_some())
        .map(|(key, reason)| {
            Diagnostic::new(format!("`{key}` is ignored: a project may not {reason}")).with_hint(
                format!("set it in {}", dirs.agent.join("settings.json").display()),
            )
        })
        .collect()
}
