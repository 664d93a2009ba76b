//! Reading the session, adding to it, and moving to another.

use pinfold_interface::requests::session::*;
use pinfold_interface::shapes;
use pinfold_policy::Capability;
use pinfold_sandbox::wit::Error;

use super::agent::{act, count_move};
use super::{Answer, Exchange, state};
use crate::Action;
use crate::account::denied;
use crate::convert::{line, model_for_guest};

async fn change(exchange: Exchange, action: Action) -> Answer<Move> {
    count_move(&exchange.account)?;
    Ok(Move {
        cancelled: !act(&exchange, action).await?,
    })
}

impl Serve for Exchange {
    async fn info(self, _: SessionInfo) -> Answer<SessionState> {
        let info = self.session()?.info();
        let usage = info.model.as_ref().map(|model| {
            let percent = info
                .context_tokens
                .map(|tokens| tokens as f64 * 100.0 / model.context_window.max(1) as f64);
            ContextUsage {
                tokens: info.context_tokens,
                context_window: model.context_window,
                percent,
            }
        });
        Ok(SessionState {
            id: info.id,
            file: info.file.map(|file| file.to_string_lossy().into_owned()),
            name: info.name,
            leaf_id: info.leaf_id,
            model: info.model.as_deref().map(model_for_guest),
            thinking_level: info.thinking,
            idle: info.idle,
            pending_messages: info.pending_messages,
            project_trusted: info.project_trusted,
            context_usage: usage,
        })
    }

    async fn entries(self, listing: SessionEntries) -> Answer<Vec<shapes::Entry>> {
        let account = &self.account;
        let sees_all = account.holds(&Capability::Conversation);
        if sees_all {
            account
                .require(&Capability::Conversation, "read the session")
                .map_err(denied)?;
        }
        let (principal, catalog) = (account.principal(), account.host.catalog());
        let mut entries = self.session()?.entries(listing.branch.unwrap_or_default());
        entries.retain(|entry| {
            let message = &entry["message"];
            let tool = message["toolName"]
                .as_str()
                .filter(|_| message["role"] == "toolResult");
            let is_own = entry["owner"] == principal.id()
                || tool.is_some_and(|tool| catalog.is_tool_of(tool, account));
            (sees_all || is_own) && entry["customType"] != state::ENTRY_TYPE
        });
        Ok(entries.into_iter().map(shapes::Entry).collect())
    }

    async fn append(self, entry: SessionAppend) -> Answer<()> {
        if entry.custom_type.starts_with("pinfold.") {
            return Err(Error::Invalid(
                "types that start with `pinfold.` are the host's".into(),
            ));
        }
        let account = &self.account;
        account.state.charge(
            account,
            entry.custom_type.len() + entry.data.to_string().len(),
        )?;
        let appended =
            self.session()?
                .append_custom(account.principal().id(), &entry.custom_type, entry.data);
        appended.map_err(Error::Failed)
    }

    async fn set_name(self, SessionSetName { name }: SessionSetName) -> Answer<()> {
        self.account.state.charge(&self.account, name.len())?;
        act(&self, Action::SetName(line(&name))).await.map(drop)
    }

    async fn set_label(self, SessionSetLabel { entry_id, label }: SessionSetLabel) -> Answer<()> {
        let label = label.as_deref().map(line);
        self.account
            .state
            .charge(&self.account, label.as_ref().map_or(0, String::len))?;
        act(&self, Action::SetLabel { entry_id, label })
            .await
            .map(drop)
    }

    async fn start_new(self, new: SessionNew) -> Answer<Move> {
        change(self, Action::NewSession(new.parent_session)).await
    }

    async fn fork(self, fork: SessionFork) -> Answer<Move> {
        change(self, Action::Fork(fork.entry_id)).await
    }

    async fn navigate(self, navigation: SessionNavigate) -> Answer<Move> {
        let action = Action::Navigate {
            target_id: navigation.target_id,
            summarize: navigation.summarize.unwrap_or_default(),
            instructions: navigation.custom_instructions,
        };
        change(self, action).await
    }

    async fn switch(self, SessionSwitch { path }: SessionSwitch) -> Answer<Move> {
        change(self, Action::Switch(path)).await
    }
}
