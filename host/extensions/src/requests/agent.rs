//! Acting on the session's agent.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};

use pinfold_ai::{CustomMessage, Extra, ThinkingLevel, ToolCall, UserContent, now_millis};
use pinfold_policy::Capability;
use pinfold_sandbox::wit::Error;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::methods::needs;
use super::{Answer, Exchange, Gate, model, slot};
use crate::account::Account;
use crate::caller::Caller;
use crate::convert::{check_content, line};
use crate::greeting::REQUESTER;
use crate::{Action, Delivery, Level};

/// Keeps a package from running the agent, at the user's cost, for ever.
const MOST_MOVES: u32 = 50;

/// Counts a message or another step that can keep the agent going by itself.
pub(super) fn count_move(account: &Account) -> Answer<()> {
    let counted = account
        .messages
        .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| {
            (count < MOST_MOVES).then_some(count + 1)
        });
    counted.map(drop).map_err(|_| {
        let name = account.name();
        let message = format!("`{name}` has steered the agent {MOST_MOVES} times in a row, and must wait for your next message");
        account.report(&message, Level::Warning);
        Error::Limit(message)
    })
}

/// Has the session act. It does so on a task of its own: half a reload or switch must not be
/// dropped with the guest that asked for it.
pub(super) async fn act(exchange: &Exchange, action: Action) -> Answer<bool> {
    let (session, package) = (exchange.session()?, exchange.account.name());
    let acting = tokio::spawn(async move { session.act(&package, action).await });
    acting
        .await
        .map_err(|_| Error::Cancelled)?
        .map_err(Error::Failed)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct UserMessage {
    content: UserContent,
    deliver_as: Option<Delivery>,
}

pub(super) async fn send_message(exchange: Exchange, message: UserMessage) -> Answer<()> {
    check_content(&message.content.blocks()).map_err(Error::Invalid)?;
    count_move(&exchange.account)?;
    let delivery = message.deliver_as.unwrap_or_default();
    act(
        &exchange,
        Action::SendMessage {
            content: message.content,
            delivery,
        },
    )
    .await
    .map(drop)
}

/// A custom message as a guest gives it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Draft {
    custom_type: String,
    content: UserContent,
    display: Option<bool>,
    details: Option<Value>,
    deliver_as: Option<Delivery>,
    trigger_turn: Option<bool>,
}

impl Draft {
    /// The message, marked with the package that it came from.
    pub fn into_message(self, account: &Account) -> Result<CustomMessage, String> {
        check_content(&self.content.blocks())?;
        Ok(CustomMessage {
            custom_type: line(&self.custom_type),
            content: self.content,
            display: self.display.unwrap_or_default(),
            details: self.details,
            timestamp: now_millis(),
            extra: Extra::from_iter([("package".to_owned(), account.name().into())]),
        })
    }
}

pub(super) async fn send_custom(exchange: Exchange, draft: Draft) -> Answer<()> {
    let (delivery, trigger_turn) = (
        draft.deliver_as.unwrap_or_default(),
        draft.trigger_turn.unwrap_or_default(),
    );
    let message = draft
        .into_message(&exchange.account)
        .map_err(Error::Invalid)?;
    count_move(&exchange.account)?;
    act(
        &exchange,
        Action::SendCustom {
            message,
            delivery,
            trigger_turn,
        },
    )
    .await
    .map(drop)
}

pub(super) fn call_gate(caller: &Caller, tool: &str) -> Gate {
    if caller
        .account
        .host
        .catalog()
        .is_tool_of(tool, &caller.account)
    {
        return Gate::Open;
    }
    needs(
        Capability::Tool(tool.to_owned()),
        &format!("call the tool `{tool}`"),
    )
}

#[derive(Deserialize)]
pub(super) struct Invocation {
    name: String,
    arguments: Value,
}

pub(super) async fn call_tool(exchange: Exchange, invocation: Invocation) -> Answer<Value> {
    static CALLS: AtomicU64 = AtomicU64::new(1);
    let _slot = slot(&exchange.account)?;
    let id = format!("nested_{}", CALLS.fetch_add(1, Ordering::Relaxed));
    let (session, call) = (
        exchange.session()?,
        ToolCall::new(id, invocation.name, invocation.arguments),
    );
    let cancel = CancellationToken::new();
    let _cancel_on_drop = cancel.clone().drop_guard();
    // A task of its own keeps a chain of nested calls off one stack, and lets the tool tidy up.
    let calling = async move { session.call_tool(call, cancel).await };
    let result = tokio::spawn(REQUESTER.scope(exchange.account.clone(), calling)).await;
    let result = result.map_err(|_| Error::Cancelled)?;
    Ok(json!({"content": result.content, "details": result.details, "isError": result.is_error}))
}

pub(super) async fn tools(exchange: Exchange, _: IgnoredAny) -> Answer<Vec<Value>> {
    let tools = exchange.session()?.tools().into_iter().map(|(spec, active)| {
        json!({"name": spec.name, "description": spec.description, "parameters": spec.parameters, "active": active})
    });
    Ok(tools.collect())
}

#[derive(Deserialize)]
pub(super) struct Names {
    names: Vec<String>,
}

/// A package may turn its own tools on and off.
pub(super) fn set_tools_gate(caller: &Caller, parameters: &Value) -> Gate {
    let host = &caller.account.host;
    let wanted: HashSet<_> = parameters["names"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let (catalog, tools) = (
        host.catalog(),
        host.session()
            .map(|session| session.tools())
            .unwrap_or_default(),
    );
    let mut changed = tools
        .iter()
        .filter(|(spec, active)| wanted.contains(&*spec.name) != *active);
    if changed.all(|(spec, _)| catalog.is_tool_of(&spec.name, &caller.account)) {
        return Gate::Open;
    }
    needs(Capability::Steer, "change which tools the model has")
}

pub(super) async fn set_tools(exchange: Exchange, Names { names }: Names) -> Answer<()> {
    let (account, available) = (&exchange.account, exchange.session()?.tools());
    let (host, catalog) = (&account.host, account.host.catalog());
    for name in &names {
        let exists = host.options.reserved.tools.contains(name) || catalog.tool(name).is_some();
        if exists && available.iter().all(|(spec, _)| spec.name != *name) {
            let message = format!(
                "`{name}` stays off: `defaultTools` or a flag such as `--tools` leaves it out"
            );
            account.report(&message, Level::Warning);
        }
    }
    act(&exchange, Action::SetTools(names)).await.map(drop)
}

pub(super) async fn commands(exchange: Exchange, _: IgnoredAny) -> Answer<Vec<Value>> {
    Ok(exchange.session()?.commands())
}

pub(super) async fn system_prompt(exchange: Exchange, _: IgnoredAny) -> Answer<String> {
    Ok(exchange.session()?.system_prompt())
}

#[derive(Deserialize)]
pub(super) struct Choice {
    model: String,
}

pub(super) async fn set_model(exchange: Exchange, choice: Choice) -> Answer<bool> {
    let model = model::find(&exchange, Some(&choice.model))?;
    act(&exchange, Action::SetModel(model)).await
}

#[derive(Deserialize)]
pub(super) struct Thinking {
    level: ThinkingLevel,
}

pub(super) async fn set_thinking(exchange: Exchange, Thinking { level }: Thinking) -> Answer<()> {
    act(&exchange, Action::SetThinking(level)).await.map(drop)
}

pub(super) async fn abort(exchange: Exchange, _: IgnoredAny) -> Answer<()> {
    act(&exchange, Action::Abort).await.map(drop)
}

pub(super) async fn shutdown(exchange: Exchange, _: IgnoredAny) -> Answer<()> {
    act(&exchange, Action::Shutdown).await.map(drop)
}

pub(super) async fn reload(exchange: Exchange, _: IgnoredAny) -> Answer<()> {
    count_move(&exchange.account)?;
    act(&exchange, Action::Reload).await.map(drop)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Compaction {
    custom_instructions: Option<String>,
}

pub(super) async fn compact(exchange: Exchange, compaction: Compaction) -> Answer<()> {
    count_move(&exchange.account)?;
    act(&exchange, Action::Compact(compaction.custom_instructions))
        .await
        .map(drop)
}

pub(super) async fn wait_idle(exchange: Exchange, _: IgnoredAny) -> Answer<()> {
    let (session, package) = (exchange.session()?, exchange.account.name());
    session
        .act(&package, Action::WaitIdle)
        .await
        .map(drop)
        .map_err(Error::Failed)
}
