//! `/settings` and `/theme`.

use pinfold_base::Problem;
use pinfold_packages::Settings;
use pinfold_packages::settings::Key;
use serde_json::Value;

use super::{Choice, Commands, Field, Item, Outcome, Output, given_or_chosen};

/// Changes the setting named, to the value that follows or one that is asked for. With none named,
/// it lists them until the user leaves.
pub(super) async fn settings(context: &Commands, argument: &str) -> Outcome {
    let keys: Vec<_> = Settings::changeable().collect();
    if !argument.is_empty() {
        let (name, text) = argument.split_once(' ').unwrap_or((argument, ""));
        let key = keys.iter().find(|key| key.name == name).ok_or_else(|| {
            Problem::new(
                format!("`/settings` has no `{name}`"),
                "type /settings for the list; the others are changed in settings.json",
            )
        })?;
        return match text.trim() {
            "" => ask(context, key).await,
            text if key.name == "theme" => theme(context, text).await,
            text => save(context, key, typed(key, text)?).await,
        };
    }
    let mut selected = 0;
    loop {
        let choice = Choice::new("Settings", items(context), selected);
        let Some(chosen) = context.screen.choose(choice).await else {
            return Ok(());
        };
        selected = chosen;
        (ask(context, keys[chosen]).await).unwrap_or_else(|problem| context.screen.fail(problem));
    }
}

/// The settings that can be changed here, each with its value.
pub(super) fn items(context: &Commands) -> Vec<Item> {
    let settings = &context.session.resources().settings;
    let item = |key: &Key| Item::new(key.name, written(&settings.value(key)));
    Settings::changeable().map(item).collect()
}

async fn ask(context: &Commands, key: &Key) -> Outcome {
    if key.name == "theme" {
        return theme(context, "").await;
    }
    let current = context.session.resources().settings.value(key);
    let value = match key.choices() {
        Some(values) => {
            let items = values.iter().map(|value| Item::new(written(value), ""));
            let selected = values.iter().position(|value| *value == current);
            let choice = Choice::new(key.name, items.collect(), selected.unwrap_or(0));
            let chosen = context.screen.choose(choice.explained(key.meaning())).await;
            chosen.map(|index| values[index].clone())
        }
        None => {
            let title = format!("{}: {}", key.name, key.meaning());
            let field = Field::text(title, &written(&current), "leave empty for the default");
            let text = context.screen.read(field).await;
            text.map(|text| typed(key, text.trim())).transpose()?
        }
    };
    match value {
        Some(value) => save(context, key, value).await,
        None => Ok(()),
    }
}

async fn save(context: &Commands, key: &Key, value: Value) -> Outcome {
    let session = &context.session;
    session.change_setting(key.name, value).await?;
    let settings = &session.resources().settings;
    let now = written(&settings.value(key));
    context.screen.say(match settings.is_set_by_project(key) {
        true => format!("Saved {}, but here the project's {now} holds", key.name),
        false if now.is_empty() => format!("Cleared {}", key.name),
        false => format!("Saved {}: {now}", key.name),
    });
    Ok(())
}

/// Text needs no quotes, and none at all means the default.
fn typed(key: &Key, text: &str) -> Result<Value, Problem> {
    if text.is_empty() {
        return Ok(Value::Null);
    }
    let readings = serde_json::from_str(text).into_iter().chain([text.into()]);
    (readings.into_iter().find(|value| key.fits(value)))
        .ok_or_else(|| Problem::plain(format!("`{}` must be {}", key.name, key.shape())))
}

fn written(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        value => value.to_string(),
    }
}

pub(super) fn theme_names(context: &Commands) -> Vec<String> {
    let resources = context.session.resources();
    let files = resources.themes.iter().map(|theme| theme.path.clone());
    context.screen.themes(files.collect())
}

pub(super) async fn theme(context: &Commands, argument: &str) -> Outcome {
    let names = theme_names(context);
    if names.is_empty() {
        return Err(Problem::plain("this front end has no themes"));
    }
    let current = context.session.resources().settings.theme.clone();
    let Some(name) = given_or_chosen(context, argument, "Theme", &names, Some(&current)).await
    else {
        return Ok(());
    };
    if !(name.split('/')).all(|part| names.iter().any(|known| known == part)) {
        return Err(Problem::new(
            format!("there is no theme `{name}`"),
            format!("choose one of {}", names.join(", ")),
        ));
    }
    context
        .session
        .change_setting("theme", name.as_str().into())
        .await?;
    context.screen.show(Output::Theme { name });
    Ok(())
}
