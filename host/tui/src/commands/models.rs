//! `/model`, `/thinking`, `/login` and `/logout`.

use std::sync::Arc;

use pinfold_ai::{Model, ThinkingLevel};
use pinfold_base::Problem;
use pinfold_session::{Direction, SessionError};
use serde_json::json;

use super::{Context, Outcome, given_or_chosen};
use crate::dialog::Question;
use crate::footer::tokens;
use crate::list::Item;

/// Models as choices.
pub fn items(models: &[Arc<Model>]) -> Vec<Item> {
    let item = |model: &Arc<Model>| {
        let thinks = if model.reasoning { " · thinks" } else { "" };
        Item::new(
            model.reference(),
            format!("{} context{thinks}", tokens(model.context_window)),
        )
    };
    models.iter().map(item).collect()
}

/// Reads `models.json` again, and switches to the model named or chosen.
pub async fn model(context: &Context, pattern: &str) -> Outcome {
    let Context { session, screen } = context;
    session.reload_models()?;
    let registry = session.registry();
    registry
        .diagnostics()
        .into_iter()
        .for_each(|diagnostic| screen.warn(diagnostic));
    let (model, level) = if pattern.is_empty() {
        let (models, current) = (
            session.models(),
            session.model().map(|model| model.reference()),
        );
        if models.is_empty() {
            return Err(Problem::new(
                "no model has a key",
                "type /login, or add a server to models.json",
            ));
        }
        let selected = models
            .iter()
            .position(|model| Some(model.reference()) == current)
            .unwrap_or(0);
        let Some(chosen) = screen
            .choose(Question::choice("Model", items(&models), selected))
            .await
        else {
            return Ok(());
        };
        (models[chosen].clone(), None)
    } else {
        registry.resolve(pattern)?
    };
    session.set_model(model).await?;
    if let Some(level) = level {
        session.set_thinking(level).await;
    }
    screen.post(|app| app.offer_to_save());
    Ok(())
}

/// Makes the model and thinking level in use the ones that new sessions start with.
pub async fn save_model(context: Context) -> Outcome {
    let (session, state) = (&context.session, context.session.state());
    let model = state.model.ok_or(SessionError::NoModel)?;
    session.save_setting("defaultProvider", json!(model.provider))?;
    session.save_setting("defaultModel", json!(model.id))?;
    if model.reasoning {
        session.save_setting("defaultThinkingLevel", json!(state.thinking_level))?;
    }
    context.screen.say(format!(
        "New sessions will start with {}",
        model.reference()
    ));
    Ok(())
}

/// Switches to the next or the previous model, for this session.
pub async fn cycle_model(context: Context, direction: Direction) -> Outcome {
    if context.session.cycle_model(direction).await.is_none() {
        context.screen.say("There is no other model to switch to");
    }
    Ok(())
}

/// Sets the thinking level named or chosen.
pub async fn thinking(context: &Context, argument: &str) -> Outcome {
    let session = &context.session;
    let levels: Vec<_> = session
        .thinking_levels()
        .iter()
        .map(ToString::to_string)
        .collect();
    let current = session.state().thinking_level.as_str();
    let Some(name) = given_or_chosen(context, argument, "Thinking", &levels, Some(current)).await
    else {
        return Ok(());
    };
    let level = name
        .parse::<ThinkingLevel>()
        .ok()
        .filter(|_| levels.contains(&name))
        .ok_or_else(|| {
            Problem::new(
                format!("this model has no thinking level `{name}`"),
                format!("it has {}", levels.join(", ")),
            )
        })?;
    session.set_thinking(level).await;
    context.screen.post(|app| app.offer_to_save());
    Ok(())
}

/// Goes on to the next thinking level.
pub async fn cycle_thinking(context: Context) -> Outcome {
    if context.session.cycle_thinking().await.is_none() {
        context.screen.say("This model has no thinking levels");
    }
    Ok(())
}

async fn provider(context: &Context, argument: &str) -> Result<Option<String>, Problem> {
    context.session.reload_models()?;
    let providers = context.session.registry().providers();
    match given_or_chosen(context, argument, "Provider", &providers, None).await {
        Some(name) if !providers.contains(&name) => Err(Problem::new(
            format!("there is no provider `{name}`"),
            format!(
                "choose one of {}, or add it to models.json",
                providers.join(", ")
            ),
        )),
        chosen => Ok(chosen),
    }
}

/// Asks for a provider's key and stores it. With no model yet, it goes on to choose one.
pub async fn login(context: &Context, argument: &str) -> Outcome {
    let Some(provider) = provider(context, argument).await? else {
        return Ok(());
    };
    let key = context
        .screen
        .read(Question::secret(format!("API key for {provider}")))
        .await;
    let Some(key) = key.filter(|key| !key.trim().is_empty()) else {
        return Ok(());
    };
    context.session.registry().login(&provider, &key, None)?;
    context
        .screen
        .say(format!("Saved the key for {provider} in auth.json"));
    match context.session.model() {
        Some(_) => Ok(()),
        None => model(context, "").await,
    }
}

/// Removes a provider's stored key.
pub async fn logout(context: &Context, argument: &str) -> Outcome {
    let Some(provider) = provider(context, argument).await? else {
        return Ok(());
    };
    context
        .screen
        .say(match context.session.registry().logout(&provider)? {
            true => format!("Removed the key for {provider}"),
            false => format!("No key is stored for {provider}"),
        });
    Ok(())
}
