//! Reading the session, adding to it, and moving to another.

use std::path::PathBuf;

use pinfold_policy::Capability;
use pinfold_sandbox::wit::Error;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::agent::{act, count_move};
use super::{Answer, Exchange, state};
use crate::Action;
use crate::account::denied;
use crate::convert::{line, model_for_guest};

pub(super) async fn info(exchange: Exchange, _: IgnoredAny) -> Answer<Value> {
    let info = exchange.session()?.info();
    let usage = info.model.as_ref().map(|model| {
        let percent = info.context_tokens.map(|tokens| tokens as f64 * 100.0 / model.context_window.max(1) as f64);
        json!({"tokens": info.context_tokens, "contextWindow": model.context_window, "percent": percent})
    });
    Ok(json!({
        "id": info.id,
        "file": info.file.as_ref().map(|file| file.to_string_lossy()),
        "name": info.name,
        "leafId": info.leaf_id,
        "model": info.model.as_deref().map(model_for_guest),
        "thinkingLevel": info.thinking,
        "idle": info.idle,
        "pendingMessages": info.pending_messages,
        "projectTrusted": info.project_trusted,
        "contextUsage": usage,
    }))
}

#[derive(Deserialize)]
pub(super) struct Listing {
    branch: Option<bool>,
}

pub(super) async fn entries(exchange: Exchange, listing: Listing) -> Answer<Vec<Value>> {
    let account = &exchange.account;
    let sees_all = account.holds(&Capability::Conversation);
    if sees_all {
        account
            .require(&Capability::Conversation, "read the session")
            .map_err(denied)?;
    }
    let (principal, catalog) = (account.principal(), account.host.catalog());
    let mut entries = exchange
        .session()?
        .entries(listing.branch.unwrap_or_default());
    entries.retain(|entry| {
        let message = &entry["message"];
        let tool = message["toolName"]
            .as_str()
            .filter(|_| message["role"] == "toolResult");
        let is_own = entry["owner"] == principal.id()
            || tool.is_some_and(|tool| catalog.is_tool_of(tool, account));
        (sees_all || is_own) && entry["customType"] != state::ENTRY_TYPE
    });
    Ok(entries)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    custom_type: String,
    #[serde(default)]
    data: Value,
}

pub(super) async fn append(exchange: Exchange, entry: Entry) -> Answer<()> {
    if entry.custom_type.starts_with("pinfold.") {
        return Err(Error::Invalid(
            "types that start with `pinfold.` are the host's".into(),
        ));
    }
    let account = &exchange.account;
    account.state.charge(
        account,
        entry.custom_type.len() + entry.data.to_string().len(),
    )?;
    let appended =
        exchange
            .session()?
            .append_custom(account.principal().id(), &entry.custom_type, entry.data);
    appended.map_err(Error::Failed)
}

#[derive(Deserialize)]
pub(super) struct Name {
    name: String,
}

pub(super) async fn set_name(exchange: Exchange, Name { name }: Name) -> Answer<()> {
    exchange
        .account
        .state
        .charge(&exchange.account, name.len())?;
    act(&exchange, Action::SetName(line(&name))).await.map(drop)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Label {
    entry_id: String,
    label: Option<String>,
}

pub(super) async fn set_label(exchange: Exchange, Label { entry_id, label }: Label) -> Answer<()> {
    let label = label.as_deref().map(line);
    exchange
        .account
        .state
        .charge(&exchange.account, label.as_ref().map_or(0, String::len))?;
    act(&exchange, Action::SetLabel { entry_id, label })
        .await
        .map(drop)
}

async fn change(exchange: Exchange, action: Action) -> Answer<Value> {
    count_move(&exchange.account)?;
    Ok(json!({"cancelled": !act(&exchange, action).await?}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct New {
    parent_session: Option<String>,
}

pub(super) async fn new(exchange: Exchange, new: New) -> Answer<Value> {
    change(exchange, Action::NewSession(new.parent_session)).await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fork {
    entry_id: String,
}

pub(super) async fn fork(exchange: Exchange, fork: Fork) -> Answer<Value> {
    change(exchange, Action::Fork(fork.entry_id)).await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Navigation {
    target_id: String,
    summarize: Option<bool>,
    custom_instructions: Option<String>,
}

pub(super) async fn navigate(exchange: Exchange, navigation: Navigation) -> Answer<Value> {
    let action = Action::Navigate {
        target_id: navigation.target_id,
        summarize: navigation.summarize.unwrap_or_default(),
        instructions: navigation.custom_instructions,
    };
    change(exchange, action).await
}

#[derive(Deserialize)]
pub(super) struct Switch {
    path: PathBuf,
}

pub(super) async fn switch(exchange: Exchange, Switch { path }: Switch) -> Answer<Value> {
    change(exchange, Action::Switch(path)).await
}
