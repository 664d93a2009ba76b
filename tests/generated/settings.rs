//! The schema of `settings.json`, and the manual's tables.

use pinfold_packages::Settings;
use pinfold_packages::settings::PI_ONLY;
use serde_json::{Value, json};

/// Other keys are allowed, since a file may be shared with Pi or hold a package's own.
pub fn schema() -> Value {
    let mut whole = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Pinfold's settings.json",
        "type": "object",
    });
    for key in Settings::keys() {
        let mut place = &mut whole;
        for step in key.name.split('.') {
            place["type"] = "object".into();
            place = &mut place["properties"][step];
        }
        *place = key.schema();
        let whose = if key.is_for_projects {
            ""
        } else {
            " A project may not set it."
        };
        place["description"] = format!("{}.{whose}", key.meaning()).into();
        if !key.default_value().is_null() {
            place["default"] = key.default_value();
        }
    }
    whole
}

pub fn tables() -> String {
    let mut text = "| Key | Default | Meaning | Open to |\n|---|---|---|---|\n".to_owned();
    for key in Settings::keys() {
        let default = match key.default_value() {
            Value::String(word) => format!("`{word}`"),
            value @ (Value::Bool(_) | Value::Number(_)) => format!("`{value}`"),
            _ => String::new(),
        };
        let has_words = key
            .choices()
            .is_some_and(|all| all.iter().all(Value::is_string));
        let words = has_words.then(|| format!(": {}", key.shape()));
        let others = [
            (key.is_for_projects, "projects"),
            (key.is_for_packages, "packages"),
        ];
        let others = Vec::from_iter(others.into_iter().filter(|one| one.0).map(|one| one.1));
        let (name, meaning) = (
            key.name,
            key.meaning().to_owned() + &words.unwrap_or_default(),
        );
        text += &format!(
            "| `{name}` | {default} | {meaning} | {} |\n",
            others.join(", ")
        );
    }
    text += "\nThese are Pi's, and have no effect:\n\n| Keys | Because |\n|---|---|\n";
    for (keys, reason) in PI_ONLY {
        text += &format!("| `{}` | {reason} |\n", keys.join("`, `"));
    }
    text
}
