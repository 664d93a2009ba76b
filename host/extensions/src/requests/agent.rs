//! Acting on the session's agent.

use std::sync::atomic::{AtomicU64, Ordering};

use pinfold_ai::{CustomMessage, Extra, ToolCall, now_millis};
use pinfold_interface::requests::agent::*;
use pinfold_sandbox::wit::Error;
use tokio_util::sync::CancellationToken;

use super::{Answer, Exchange, model, read, slot};
use crate::account::Account;
use crate::convert::{check_content, line};
use crate::greeting::REQUESTER;
use crate::{Action, Level};

/// Keeps a package from running the agent, at the user's cost, for ever.
const MOST_MOVES: u32 = 50;

/// Counts a message or another step that can keep the agent going by itself.
pub(crate) fn count_move(account: &Account) -> Answer<()> {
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

/// A guest's custom message, marked with the package that it came from.
pub(crate) fn custom_message(
    draft: AgentSendCustom,
    account: &Account,
) -> Result<CustomMessage, String> {
    check_content(&draft.content.blocks())?;
    Ok(CustomMessage {
        custom_type: line(&draft.custom_type),
        content: draft.content,
        display: draft.display.unwrap_or_default(),
        details: draft.details,
        timestamp: now_millis(),
        extra: Extra::from_iter([("package".to_owned(), account.name().into())]),
    })
}

impl Serve for Exchange {
    async fn send_message(self, message: AgentSendMessage) -> Answer<()> {
        check_content(&message.content.blocks()).map_err(Error::Invalid)?;
        count_move(&self.account)?;
        let delivery = message.deliver_as.unwrap_or_default();
        act(
            &self,
            Action::SendMessage {
                content: message.content,
                delivery,
            },
        )
        .await
        .map(drop)
    }

    async fn send_custom(self, draft: AgentSendCustom) -> Answer<()> {
        let (delivery, trigger_turn) = (
            draft.deliver_as.unwrap_or_default(),
            draft.trigger_turn.unwrap_or_default(),
        );
        let message = custom_message(draft, &self.account).map_err(Error::Invalid)?;
        count_move(&self.account)?;
        act(
            &self,
            Action::SendCustom {
                message,
                delivery,
                trigger_turn,
            },
        )
        .await
        .map(drop)
    }

    async fn call_tool(self, invocation: AgentCallTool) -> Answer<ToolOutput> {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        let _slot = slot(&self.account)?;
        let id = format!("nested_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let (session, call) = (
            self.session()?,
            ToolCall::new(id, invocation.name, invocation.arguments),
        );
        let cancel = CancellationToken::new();
        let _cancel_on_drop = cancel.clone().drop_guard();
        // A task of its own keeps a chain of nested calls off one stack, and lets the tool tidy up.
        let calling = async move { session.call_tool(call, cancel).await };
        let result = tokio::spawn(REQUESTER.scope(self.account.clone(), calling)).await;
        let result = result.map_err(|_| Error::Cancelled)?;
        Ok(ToolOutput {
            content: result.content,
            details: result.details,
            is_error: result.is_error,
        })
    }

    async fn tools(self, _: AgentTools) -> Answer<Vec<Tool>> {
        let tools = self
            .session()?
            .tools()
            .into_iter()
            .map(|(spec, active)| Tool {
                name: spec.name.clone(),
                description: spec.description.clone(),
                parameters: spec.parameters.clone(),
                active,
            });
        Ok(tools.collect())
    }

    async fn set_tools(self, AgentSetTools { names }: AgentSetTools) -> Answer<()> {
        let (account, available) = (&self.account, self.session()?.tools());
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
        act(&self, Action::SetTools(names)).await.map(drop)
    }

    async fn commands(self, _: AgentCommands) -> Answer<Vec<Command>> {
        self.session()?.commands().into_iter().map(read).collect()
    }

    async fn system_prompt(self, _: AgentSystemPrompt) -> Answer<String> {
        Ok(self.session()?.system_prompt())
    }

    async fn set_model(self, choice: AgentSetModel) -> Answer<bool> {
        let model = model::find(&self.account, Some(&choice.model))?;
        act(&self, Action::SetModel(model)).await
    }

    async fn set_thinking(self, AgentSetThinking { level }: AgentSetThinking) -> Answer<()> {
        act(&self, Action::SetThinking(level)).await.map(drop)
    }

    async fn abort(self, _: AgentAbort) -> Answer<()> {
        act(&self, Action::Abort).await.map(drop)
    }

    async fn shutdown(self, _: AgentShutdown) -> Answer<()> {
        act(&self, Action::Shutdown).await.map(drop)
    }

    async fn reload(self, _: AgentReload) -> Answer<()> {
        count_move(&self.account)?;
        act(&self, Action::Reload).await.map(drop)
    }

    async fn compact(self, compaction: AgentCompact) -> Answer<()> {
        count_move(&self.account)?;
        act(&self, Action::Compact(compaction.custom_instructions))
            .await
            .map(drop)
    }

    async fn wait_idle(self, _: AgentWaitIdle) -> Answer<()> {
        let (session, package) = (self.session()?, self.account.name());
        session
            .act(&package, Action::WaitIdle)
            .await
            .map(drop)
            .map_err(Error::Failed)
    }
}
