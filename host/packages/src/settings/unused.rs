//! The keys of a settings file that have no effect here.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Settings;
use super::checks::is_group;

/// Notes that programs keep for themselves, which nobody would look for an effect of.
const BOOKKEEPING: [&str; 6] = [
    "$schema",
    "deviceId",
    "extensionChangelogVersions",
    "lastChangelogVersion",
    "radiusIntroShown",
    "trackingId",
];

/// Pi's settings that Pinfold does not have, each with the reason. A group stands for all its keys.
pub const PI_ONLY: [(&[&str], &str); 11] = [
    (
        &[
            "tuiMode",
            "fullscreenExitOutput",
            "fullscreenScrollbar",
            "editorPaddingX",
            "outputPad",
            "showHardwareCursor",
            "terminal.clearOnShrink",
            "markdown",
        ],
        "the terminal has one layout",
    ),
    (
        &[
            "terminal.showImages",
            "terminal.imageWidthCells",
            "terminal.images",
            "terminal.hyperlinks",
        ],
        "the terminal draws no images or links",
    ),
    (
        &["transport", "websockets", "websocketConnectTimeoutMs"],
        "models are reached over HTTP only",
    ),
    (
        &["retry.provider", "retry.maxDelayMs"],
        "only the agent retries; see `retry.maxRetries` and `httpIdleTimeoutMs`",
    ),
    (
        &[
            "cacheWarming",
            "notices",
            "showCacheMissNotices",
            "warnings",
        ],
        "Pinfold warms no cache, and gives no notices of cost",
    ),
    (
        &["branchSummary.reserveTokens"],
        "a long branch is summarised in parts",
    ),
    (&["codemode"], "there is no code mode"),
    (
        &["npmCommand"],
        "Pinfold fetches packages itself, with the registries in `.npmrc`",
    ),
    (
        &["selfUpdateCommand", "collapseChangelog"],
        "Pinfold does not update itself",
    ),
    (
        &["enableAnalytics", "sessionShareDestination"],
        "Pinfold uploads nothing",
    ),
    (&["queueMode"], "it is now `steeringMode`"),
];

/// A key that has no effect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Unused {
    pub key: String,
    pub reason: String,
}

/// Those in one settings file: Pi's that Pinfold lacks, and any that neither knows.
pub fn unused(values: &Map<String, Value>) -> Vec<Unused> {
    let mut found = Vec::new();
    collect("", values, &mut found);
    found
}

fn collect(prefix: &str, values: &Map<String, Value>, found: &mut Vec<Unused>) {
    for (name, value) in values {
        let key = format!("{prefix}{name}");
        let is_known = Settings::keys().any(|known| known.name == key);
        let reason = if is_known && name.contains('.') {
            "its dot stands for nesting".into()
        } else if is_known || BOOKKEEPING.contains(&key.as_str()) {
            continue;
        } else if is_group(&key) {
            if let Some(inner) = value.as_object() {
                collect(&format!("{key}."), inner, found);
            }
            continue;
        } else if let Some((_, reason)) = PI_ONLY.iter().find(|(keys, _)| keys.contains(&&*key)) {
            (*reason).into()
        } else if let Some(meant) = nearest(&key) {
            format!("there is no such setting; did you mean `{meant}`?")
        } else {
            "there is no such setting".into()
        };
        found.push(Unused { key, reason });
    }
}

/// The key or group that is a slip or two away.
fn nearest(key: &str) -> Option<&'static str> {
    let names = Settings::keys().map(|known| known.name);
    let groups = (names.clone()).filter_map(|name| Some(name.split_once('.')?.0));
    let distance = |name: &str| strsim::osa_distance(&name.to_lowercase(), &key.to_lowercase());
    (names.chain(groups))
        .min_by_key(|name| distance(name))
        .filter(|name| distance(name) <= 2.min(key.len() / 3))
}
