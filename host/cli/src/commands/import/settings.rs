//! Pi's settings, made fit for another folder and for a host that asks before it loads code.

use std::path::Path;

use pinfold_ai::Extra;
use pinfold_base::Dirs;
use pinfold_base::text::shell_word;
use serde_json::Value;

use super::plan::Summary;

const LEFT_OUT: [(&str, &str); 2] = [
    (
        "sessionDir",
        "the two programs would write the same files; `--fork <file>` copies a session from there",
    ),
    ("defaultProjectTrust", "trust is given to Pinfold afresh"),
];

/// `providers` are those that Pinfold will know.
pub fn adapt(
    mut settings: Extra,
    dirs: &Dirs,
    from: &Path,
    providers: &[String],
    summary: &mut Summary,
) -> Extra {
    // Pi's relative paths start at its own folder.
    let pi = Dirs {
        workspace: from.to_owned(),
        ..dirs.clone()
    };
    let absolute = |path: &str| {
        pi.expand(path.trim_start_matches("./"))
            .display()
            .to_string()
    };

    let declared = ["packages", "extensions"]
        .into_iter()
        .filter_map(|key| settings.shift_remove(key))
        .collect::<Vec<_>>();
    let sources = declared
        .iter()
        .filter_map(Value::as_array)
        .flatten()
        .filter_map(|entry| entry.as_str().or(entry["source"].as_str()));
    let sources = sources
        .filter(|source| !source.starts_with(['!', '-']) && !source.contains('*'))
        .map(|source| source.trim_start_matches('+'));
    let mut sources: Vec<_> = sources
        .map(|source| {
            if source.contains(':') {
                source.to_owned()
            } else {
                absolute(source)
            }
        })
        .collect();
    let loose = from
        .join("extensions")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut loose: Vec<_> = loose
        .filter(|path| {
            path.is_dir()
                || path
                    .extension()
                    .is_some_and(|kind| kind == "ts" || kind == "js")
        })
        .collect();
    loose.sort();
    sources.extend(loose.iter().map(|path| path.display().to_string()));
    summary.install = sources
        .iter()
        .map(|source| format!("pinfold install {}", shell_word(source)))
        .collect();

    for (key, reason) in LEFT_OUT {
        summary.skipped.extend(
            settings
                .shift_remove(key)
                .map(|_| format!("the setting `{key}`: {reason}")),
        );
    }
    // They are copied all the same, since a later release or a package may read them.
    summary.no_effect = pinfold_packages::settings::unused(&settings);
    let default = settings
        .get("defaultProvider")
        .and_then(Value::as_str)
        .map(str::to_owned);
    if let Some(provider) = default.filter(|provider| !providers.contains(provider)) {
        settings.retain(|key, _| key != "defaultProvider" && key != "defaultModel");
        summary.skipped.push(format!(
            "the default model: Pinfold has no provider `{provider}`"
        ));
    }
    for key in ["skills", "prompts", "themes"] {
        for entry in settings
            .get_mut(key)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            // A pattern of names to leave out means the same anywhere.
            if let Some(text) = entry.as_str().filter(|text| !text.starts_with(['!', '*'])) {
                let (sign, path) = text.split_at(usize::from(text.starts_with(['+', '-'])));
                *entry = format!("{sign}{}", absolute(path)).into();
            }
        }
    }
    settings
}
