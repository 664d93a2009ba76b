//! `/mcp`, in any front end.

use std::sync::Arc;

use futures::FutureExt;
use pinfold_base::Problem;
use pinfold_extensions::{HOST_NAME, Level, Ui, UiMode};
use pinfold_packages::Scope;
use serde_json::Value;

use crate::{File, Server, ServerState, Servers};

/// Its name and what it does. A package that has a command of this name replaces the whole client.
pub const COMMAND: (&str, &str) = (
    "mcp",
    "See the MCP servers, sign in to them, and change their exposure",
);

/// The word for each, and what it is called in the list.
const ACTIONS: [(&str, &str); 10] = [
    ("status", "Show its tools and grants"),
    ("approve", "Review it"),
    ("reconnect", "Reconnect"),
    ("login", "Sign in"),
    ("logout", "Sign out"),
    ("direct", "Declare its tools to the model"),
    ("deferred", "Let the model search for its tools"),
    ("hidden", "Hide its tools"),
    ("enable", "Enable"),
    ("disable", "Disable"),
];

impl Servers {
    fn ui(&self) -> &dyn Ui {
        &*self.host.options.ui
    }

    /// Gives what to tell the user.
    pub async fn command(&self, arguments: &str) -> Result<Option<String>, Problem> {
        match arguments.split_whitespace().collect::<Vec<_>>()[..] {
            [] if self.ui().mode() == UiMode::Tui && !self.all().is_empty() => self.choose().await,
            [] | ["status" | "list"] => Ok(Some(self.overview())),
            [action, name] if ACTIONS.iter().any(|known| known.0 == action) => {
                self.act(action, &self.find(name)?).await.map(Some)
            }
            _ => Err(Problem::new(
                "/mcp takes nothing, or an action and a server's name",
                format!("the actions are {}", ACTIONS.map(|it| it.0).join(", ")),
            )),
        }
    }

    fn overview(&self) -> String {
        let lines: Vec<_> = self.statuses().iter().flat_map(|it| it.lines()).collect();
        match lines.is_empty() {
            true => "There are no MCP servers. Add one with `pinfold mcp add`.".into(),
            false => lines.join("\n"),
        }
    }

    async fn pick(&self, title: &str, options: &[String]) -> Option<usize> {
        let chosen = self.ui().select(HOST_NAME, title, options).await?;
        options.iter().position(|option| *option == chosen)
    }

    async fn choose(&self) -> Result<Option<String>, Problem> {
        let statuses = self.statuses();
        let rows = statuses
            .iter()
            .map(|it| format!("{}, {} tools", it.lines()[0], it.tools.len()));
        let Some(chosen) = self.pick("MCP servers", &Vec::from_iter(rows)).await else {
            return Ok(None);
        };
        let (status, server) = (&statuses[chosen], self.find(&statuses[chosen].name)?);
        let applies = |action: &str| match action {
            "status" => true,
            "enable" => status.state == ServerState::Disabled,
            _ if status.state == ServerState::Disabled => false,
            "approve" => server.needs_consent() || server.changes().is_some(),
            "login" | "logout" => server.config.remote().is_some_and(|it| it.uses_oauth()),
            _ => action != status.exposure.to_string(),
        };
        let actions: Vec<_> = ACTIONS.iter().filter(|it| applies(it.0)).collect();
        let labels: Vec<_> = actions.iter().map(|it| it.1.to_owned()).collect();
        match self.pick(status.principal.name(), &labels).await {
            Some(chosen) => self.act(actions[chosen].0, &server).await.map(Some),
            None => Ok(None),
        }
    }

    async fn act(&self, action: &str, server: &Arc<Server>) -> Result<String, Problem> {
        server.forget_declining();
        let name = &server.config.name;
        match action {
            "status" => {}
            "approve" | "reconnect" => {
                server.disconnect().await;
                server.connect().await?;
                server.offer_changes().await?;
            }
            "login" => self.sign_in(server).boxed().await?,
            "logout" => {
                return server
                    .sign_out()
                    .await
                    .map(|_| format!("Signed out of {name}"));
            }
            "enable" | "disable" => {
                self.save(server, "enabled", (action == "enable").into())
                    .await?
            }
            exposure => self.save(server, "exposure", exposure.into()).await?,
        }
        Ok(self.find(name)?.status().lines().join("\n"))
    }

    async fn sign_in(&self, server: &Arc<Server>) -> Result<(), Problem> {
        let ui = self.ui();
        if !ui.mode().has_user() {
            let hint = format!("run `pinfold mcp login {}`", server.config.name);
            return Err(Problem::new("nobody is here to sign in", hint));
        }
        let sign_in = server.begin_sign_in().await?;
        ui.notify(
            HOST_NAME,
            &format!("Sign in at {}", sign_in.address),
            Level::Info,
        );
        if ui.mode() == UiMode::Tui {
            pinfold_base::browser::open(sign_in.address.as_str());
        }
        let title = "If the browser is on another machine, paste the address that it ends at";
        sign_in.finish(ui.input(HOST_NAME, title, "")).await?;
        server.connect().await
    }

    /// Saves to the project's file if that has a say in this server, and else to the user's.
    async fn save(&self, server: &Server, key: &str, value: Value) -> Result<(), Problem> {
        let config = &server.config;
        let is_users_alone = key == "enabled" && config.is_off_for_user;
        let scope = if config.is_adjusted() && !is_users_alone {
            Scope::Project
        } else {
            config.scope
        };
        File::of(server.dirs(), scope)?.set(&config.name, key, value)?;
        self.reload()
            .await
            .into_iter()
            .for_each(|diagnostic| server.warn(diagnostic));
        Ok(())
    }
}
