//! `pinfold mcp add`

use pinfold_base::{Diagnostic, Dirs, Problem};
use pinfold_mcp::{Config, File, Servers};
use serde_json::{Map, Value, json};

use super::consent::Answers;
use crate::report;

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true).args(["url", "command"]))]
pub struct Add {
    /// Letters, digits, `_` and `-`
    name: String,
    /// The program and its arguments, or a component: a .wasm file or a package source
    #[arg(trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<String>,
    /// The address of a server that speaks streamable HTTP
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    answers: Answers,
    /// Add it to the project's mcp.json
    #[arg(short, long)]
    local: bool,
    /// How its tools reach the model [default: deferred]
    #[arg(long, value_parser = ["direct", "deferred", "hidden", "codemode"])]
    exposure: Option<String>,
    /// What it offers, in a sentence
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Set a variable for the command; the value may hold ${NAME} (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, conflicts_with = "url")]
    env: Vec<(String, String)>,
    /// The folder in which the command starts
    #[arg(long, value_name = "FOLDER", conflicts_with = "url")]
    cwd: Option<String>,
    /// Send this header; the value may hold ${NAME} (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, conflicts_with = "command")]
    header: Vec<(String, String)>,
    /// Send this variable as a bearer token
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    bearer_token_env_var: Option<String>,
    /// Sign in as this client, and register none
    #[arg(long, value_name = "ID", conflicts_with = "command")]
    oauth_client_id: Option<String>,
    /// That client's secret, best as ${NAME}
    #[arg(long, value_name = "SECRET", requires = "oauth_client_id")]
    oauth_client_secret: Option<String>,
    /// The port to which the browser comes back
    #[arg(long, value_name = "PORT", conflicts_with = "command")]
    oauth_callback_port: Option<u16>,
    /// The name to register under
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    oauth_client_name: Option<String>,
    /// auto or dcr, which both register a client
    #[arg(long, value_name = "MODE", conflicts_with = "command")]
    oauth_client_registration: Option<String>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        (text.split_once('=').filter(|(key, _)| !key.is_empty())).ok_or("write KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

/// The fields that have a value.
fn given(fields: Value) -> Map<String, Value> {
    let mut fields = fields.as_object().cloned().unwrap_or_default();
    fields.retain(|_, value| ![Value::Null, json!({}), json!([])].contains(value));
    fields
}

impl Add {
    fn entry(&self) -> Map<String, Value> {
        let map = |pairs: &[(String, String)]| {
            Map::from_iter(pairs.iter().map(|(key, value)| (key.clone(), json!(value))))
        };
        let mut headers = map(&self.header);
        if let Some(name) = &self.bearer_token_env_var {
            headers.insert("Authorization".into(), format!("Bearer ${{{name}}}").into());
        }
        let oauth = given(json!({
            "clientId": self.oauth_client_id,
            "clientSecret": self.oauth_client_secret,
            "callbackPort": self.oauth_callback_port,
            "clientName": self.oauth_client_name,
            "clientRegistration": self.oauth_client_registration,
        }));
        given(json!({
            "command": self.command.first(),
            "args": self.command.get(1..),
            "env": map(&self.env),
            "cwd": self.cwd,
            "url": self.url,
            "headers": headers,
            "oauth": oauth,
            "exposure": self.exposure.as_ref().map(|it| it.replace("codemode", "deferred")),
            "description": self.description,
        }))
    }

    pub async fn run(self, dirs: &Dirs, servers: &Servers) -> Result<(), Problem> {
        let (scope, entry) = (super::scope(self.local), self.entry());
        let file = File::of(dirs, scope)?;
        let server = servers.candidate(Config::new(&self.name, &entry, scope)?);
        file.check(&self.name)?;
        if self.exposure.as_deref() == Some("codemode") {
            report::note("Pinfold has no codemode, so the exposure is `deferred`.");
        }
        self.answers
            .settle(&server, Some(server.stated()), dirs)
            .await?;
        file.add(&self.name, entry)?;
        report::note(format_args!(
            "Added {} to {}",
            self.name,
            file.path().display()
        ));
        // Its lists are kept, so that no session has to start it for them.
        match server.connect().await {
            Ok(()) => server.status().lines().iter().for_each(report::note),
            Err(problem) => report::warning(&Diagnostic::from_error(problem)),
        }
        server.disconnect().await;
        Ok(())
    }
}
