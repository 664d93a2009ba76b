//! Reading the session, adding to it, and moving to another.

use pinfold_ai::Model;
use pinfold_interface::requests::session::*;
use pinfold_interface::shapes;
use pinfold_policy::Capability;
use pinfold_sandbox::wit::Error;
use serde_json::json;

use super::agent::{act, count_move};
use super::{Answer, Exchange, read, state};
use crate::Action;
use crate::account::denied;
use crate::convert::{check_content, line, model_for_guest};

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

    async fn write(
        self,
        SessionWrite { entry, parent_id }: SessionWrite,
    ) -> Answer<Option<String>> {
        let (account, entry) = (&self.account, entry.map(|entry| entry.0));
        for content in ["/content", "/message/content", "/replacement/content"] {
            let parts = entry
                .as_ref()
                .and_then(|entry| entry.pointer(content)?.as_array());
            let images = parts
                .into_iter()
                .flatten()
                .filter(|part| part["type"] == "image");
            let images: Vec<_> = images.cloned().map(read).collect::<Answer<_>>()?;
            check_content(&images).map_err(Error::Invalid)?;
        }
        account
            .state
            .charge(account, json!(entry).to_string().len())?;
        (self
            .session()?
            .write_entry(&account.name(), parent_id.as_deref(), entry))
        .map_err(Error::Failed)
    }

    async fn add_usage(self, spent: SessionAddUsage) -> Answer<()> {
        let model = Model {
            provider: line(&spent.provider),
            id: line(&spent.model),
            ..Model::default()
        };
        let account = &self.account;
        if json!(spent.usage).to_string().contains(":-") {
            return Err(Error::Invalid("usage cannot be less than none".into()));
        }
        account
            .state
            .charge(account, json!(spent).to_string().len())?;
        account
            .host
            .record_usage(&account.name(), &model, &spent.usage);
        Ok(())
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
