//! `/model`, `/scoped-models`, `/thinking`, `/login` and `/logout`.

use std::sync::Arc;

use pinfold_ai::{Model, Selection, ThinkingLevel};
use pinfold_base::Problem;
use serde_json::json;

use super::wording::tokens;
use super::{Choice, Commands, Field, Item, Outcome, Output, given_or_chosen};
use crate::{AgentSession, SessionError};

/// Models as choices.
pub(super) fn items(models: &[Arc<Model>]) -> Vec<Item> {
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
pub(super) async fn model(context: &Commands, pattern: &str) -> Outcome {
    let Commands { session, screen } = context;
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
            .choose(Choice::new("Model", items(&models), selected))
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
    screen.show(Output::ChosenForNow);
    Ok(())
}

pub(super) fn save_model(context: &Commands) -> Outcome {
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

/// Lets the user tick the models to cycle through, and saves them as `enabledModels`.
pub(super) async fn scope(context: &Commands) -> Outcome {
    let Commands { session, screen } = context;
    let (models, mut scope) = (session.models(), session.core.personal_scope());
    let names =
        |matches: &[Selection], model: &Arc<Model>| matches.iter().any(|(one, _)| one == model);
    let mut selected = 0;
    loop {
        let mut rows = items(&models);
        for (row, model) in rows.iter_mut().zip(&models) {
            let is_in = scope.iter().any(|(_, matches)| names(matches, model));
            row.label = format!("[{}] {}", if is_in { 'x' } else { ' ' }, row.label);
        }
        rows.insert(0, Item::new("Save", "With none ticked, all are used"));
        match screen
            .choose(Choice::new("Models to cycle through", rows, selected))
            .await
        {
            None => return Ok(()),
            Some(0) => break,
            Some(row) => selected = row,
        }
        let model = &models[selected - 1];
        // Only the patterns that name it change. The others may stand for models yet to come.
        let naming: Vec<_> = (scope.extract_if(.., |(_, matches)| names(matches, model))).collect();
        let added = match naming.is_empty() {
            true => vec![(model.clone(), None)],
            false => (naming.into_iter().flat_map(|(_, matches)| matches))
                .filter(|(one, _)| one != model)
                .collect(),
        };
        scope.extend(added.into_iter().map(|(model, level)| {
            let suffix = level.map(|level| format!(":{level}")).unwrap_or_default();
            (model.reference() + &suffix, vec![(model, level)])
        }));
    }
    let patterns = scope.into_iter().map(|(pattern, _)| pattern);
    let patterns = Some(Vec::from_iter(patterns)).filter(|all| !all.is_empty());
    session
        .change_setting("enabledModels", json!(patterns))
        .await?;
    screen.say(match patterns {
        Some(patterns) => format!("Saved enabledModels: {}", patterns.join(", ")),
        None => "Cleared enabledModels".into(),
    });
    Ok(())
}

pub(super) fn levels(session: &AgentSession) -> Vec<String> {
    let levels = session.thinking_levels();
    levels.iter().map(ToString::to_string).collect()
}

/// Sets the thinking level named or chosen.
pub(super) async fn thinking(context: &Commands, argument: &str) -> Outcome {
    let session = &context.session;
    let levels = levels(session);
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
    context.screen.show(Output::ChosenForNow);
    Ok(())
}

async fn provider(context: &Commands, argument: &str) -> Result<Option<String>, Problem> {
    context.session.reload_models()?;
    let mut providers = context.session.registry().providers();
    providers.extend(context.session.extensions().providers_with_sign_in());
    providers.sort();
    providers.dedup();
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

/// Signs in to a provider, or asks for its key and stores it. With no model yet, it goes on to choose one.
pub(super) async fn login(context: &Commands, argument: &str) -> Outcome {
    let Some(provider) = provider(context, argument).await? else {
        return Ok(());
    };
    if let Some(outcome) = context.session.extensions().sign_in(&provider).await {
        return outcome.map(|()| context.screen.say(format!("Signed in to {provider}")));
    }
    let is_stored = match context.session.registry().account_name(&provider) {
        Some(account) => {
            let ways = [&format!("Sign in with {account}"), "Use an API key"];
            match context
                .screen
                .choose(Choice::options(&provider, ways))
                .await
            {
                Some(0) => sign_in(context, &provider, &account).await?,
                Some(_) => store_key(context, &provider).await?,
                None => false,
            }
        }
        None => store_key(context, &provider).await?,
    };
    match context.session.model() {
        None if is_stored => model(context, "").await,
        _ => Ok(()),
    }
}

async fn store_key(
    Commands { session, screen }: &Commands,
    provider: &str,
) -> Result<bool, Problem> {
    let key = screen
        .read(Field::secret(format!("API key for {provider}")))
        .await;
    let Some(key) = key.filter(|key| !key.trim().is_empty()) else {
        return Ok(false);
    };
    session.registry().login(provider, &key, None)?;
    screen.say(format!("Saved the key for {provider} in auth.json"));
    Ok(true)
}

async fn sign_in(
    Commands { session, screen }: &Commands,
    provider: &str,
    account: &str,
) -> Result<bool, Problem> {
    let registry = session.registry();
    let sign_in = registry.begin_sign_in(provider).await?;
    screen.say(format!("Sign in at {}", sign_in.url()));
    // The address is longer than a line, and hard to select.
    screen.show(Output::Copy {
        text: sign_in.url().into(),
    });
    pinfold_base::browser::open(sign_in.url());
    let field = Field::secret(
        "Approve in your browser. If that is on another machine, paste the address at which it ends",
    );
    let address = tokio::select! {
        address = sign_in.redirect() => address?,
        pasted = screen.read(field) => pasted.unwrap_or_default(),
    };
    if address.trim().is_empty() {
        return Ok(false);
    }
    screen
        .busy("Signing in", registry.finish_sign_in(sign_in, &address))
        .await?;
    screen.say(format!("Signed in with {account}"));
    Ok(true)
}

/// Removes a provider's stored key.
pub(super) async fn logout(context: &Commands, argument: &str) -> Outcome {
    let Some(provider) = provider(context, argument).await? else {
        return Ok(());
    };
    if let Some(outcome) = context.session.extensions().sign_out(&provider).await {
        return outcome.map(|()| context.screen.say(format!("Signed out of {provider}")));
    }
    context
        .screen
        .say(match context.session.registry().logout(&provider)? {
            true => format!("Removed the key for {provider}"),
            false => format!("No key is stored for {provider}"),
        });
    Ok(())
}
