//! Completions that the host makes for a package, within its budget.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::StreamExt;
use pinfold_ai::{Context, Message, Model, Options, Provider, Request, StopReason, ToolSpec};
use pinfold_base::with_hint;
use pinfold_interface::requests::model::*;
use pinfold_interface::shapes;
use pinfold_policy::Limit;
use pinfold_sandbox::wit::Error;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Answer, Exchange, slot};
use crate::account::Account;
use crate::convert::model_for_guest;

const BYTES_PER_TOKEN: usize = 4;

/// A model by its name, or the session's. Guests give only names, so no key can be sent elsewhere.
pub(crate) fn find(account: &Account, name: Option<&str>) -> Answer<Arc<Model>> {
    let host = &account.host;
    let (models, selected) = (
        &host.options.models,
        host.session().and_then(|session| session.info().model),
    );
    let invalid = |error| Error::Invalid(with_hint(error));
    let model = match (name, &selected) {
        (Some(name), _) => models.resolve(name).map_err(invalid)?.0,
        (None, Some(selected)) => selected.clone(),
        (None, None) => models.default_model().map_err(invalid)?,
    };
    if models.is_unlisted(&model) && selected.as_ref() != Some(&model) {
        return Err(Error::Invalid(format!(
            "there is no model `{}`\n  hint: add it to models.json, then /reload",
            model.reference()
        )));
    }
    let is_selected = selected.is_some_and(|selected| selected.provider == model.provider);
    if !is_selected && let Some(owner) = models.provider_owner(&model.provider) {
        let provider = &model.provider;
        return Err(Error::Invalid(format!(
            "`{provider}` was added by `{owner}`, so only the user can select it"
        )));
    }
    models.check_auth(&model).map_err(invalid)?;
    Ok(model)
}

/// Tokens set aside for a request, so that requests made together cannot pass the budget.
struct Reservation<'a> {
    account: &'a Account,
    reserved: u64,
    /// What stays charged. A request that is dropped has still cost its prompt.
    used: u64,
}

impl<'a> Reservation<'a> {
    /// Reserves the prompt, and as much of `reply` as the budget has left.
    fn take(account: &'a Account, prompt: u64, reply: u64) -> Answer<Self> {
        let (limits, mut reserved) = (account.limits(), 0);
        let taken = account
            .tokens
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |spent| {
                reserved = limits
                    .get(Limit::ModelTokens)
                    .saturating_sub(spent)
                    .min(prompt.saturating_add(reply));
                (reserved > prompt).then_some(spent + reserved)
            });
        match taken {
            Ok(_) => Ok(Self {
                account,
                reserved,
                used: prompt,
            }),
            Err(_) => Err(account.exceeded(limits.exceeded(Limit::ModelTokens))),
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let settle = |spent: u64| {
            Some(
                spent
                    .saturating_sub(self.reserved)
                    .saturating_add(self.used),
            )
        };
        let _ = self
            .account
            .tokens
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, settle);
    }
}

impl Serve for Exchange {
    async fn complete(self, prompt: ModelComplete) -> Answer<Completion> {
        let account = &self.account;
        let _slot = slot(account)?;
        let model = find(account, prompt.model.as_deref())?;
        let mut messages = prompt.messages.unwrap_or_default();
        messages.extend(prompt.text.map(|text| Arc::new(Message::user(text))));
        if messages.is_empty() {
            return Err(Error::Invalid(
                "a completion needs `text` or `messages`".into(),
            ));
        }
        let tools = prompt.tools.into_iter().flatten();
        let context = Context {
            system_prompt: prompt.system.unwrap_or_default().into(),
            messages: messages.into(),
            tools: tools
                .map(|tool| Arc::new(ToolSpec::new(tool.name, tool.description, tool.parameters)))
                .collect(),
        };
        let estimate = |value: Value| (value.to_string().len() / BYTES_PER_TOKEN) as u64;
        let prompt_tokens = estimate(json!([
            context.system_prompt,
            *context.messages,
            context.tools
        ]));
        let wanted = prompt
            .max_tokens
            .map_or(model.max_tokens, |tokens| tokens.min(model.max_tokens))
            .max(1);
        let mut reservation = Reservation::take(account, prompt_tokens, wanted)?;
        let options = Options {
            max_tokens: Some(reservation.reserved - prompt_tokens),
            temperature: prompt.temperature,
            thinking: model.clamp_thinking(prompt.thinking.unwrap_or_default()),
            ..Options::default()
        };
        let cancel = CancellationToken::new();
        let _cancel_on_drop = cancel.clone().drop_guard();
        let request = Request {
            model: model.clone(),
            context,
            options,
        };
        let mut provider: Arc<dyn Provider> = account.host.options.models.clone();
        if let Some(session) = account.host.session() {
            provider = session.timed(provider, &account.name());
        }
        let mut events = provider.stream(request, cancel);
        let reply = loop {
            match events.next().await.ok_or(Error::Cancelled)?.into_message() {
                Ok(reply) => break reply,
                Err(step) if prompt.stream == Some(true) => self.update(step).await,
                Err(_) => {}
            }
        };
        // Some servers report no usage.
        reservation.used = match reply
            .usage
            .prompt_tokens()
            .saturating_add(reply.usage.output)
        {
            0 => prompt_tokens + estimate(json!(reply.content)),
            reported => reported,
        };
        account
            .host
            .record_usage(&account.name(), &model, &reply.usage);
        match reply.stop_reason {
            StopReason::Aborted => Err(Error::Cancelled),
            StopReason::Error => Err(Error::Failed(reply.error_message.unwrap_or_default())),
            _ => Ok(Completion {
                text: reply.text(),
                model: model.reference(),
                tokens: reservation.used,
                message: Message::Assistant(reply),
            }),
        }
    }

    async fn list(self, _: ModelList) -> Answer<Vec<shapes::Model>> {
        let account = self.account;
        Ok(account
            .host
            .options
            .models
            .available()
            .iter()
            .map(|model| model_for_guest(model))
            .collect())
    }
}
