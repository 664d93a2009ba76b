//! `pinfold auth`

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal;
use pinfold_ai::{KeySource, Model, Registry, RegistryError};
use pinfold_base::text::one_line;
use pinfold_base::{Dirs, Problem};
use serde_json::json;

use crate::{Outcome, report};

#[derive(Debug, clap::Subcommand)]
pub enum Auth {
    /// Store a provider's API key, typed unseen or piped in, or sign in to an account
    Login {
        provider: String,
        /// Send the key to this server alone; needed for a provider that an extension adds
        #[arg(long, value_name = "URL")]
        origin: Option<String>,
        /// Sign in with a browser: to ChatGPT for `openai`, or to OpenRouter
        #[arg(long, conflicts_with_all = ["origin", "api_key"])]
        account: bool,
        /// Ask for a key, and offer no sign-in
        #[arg(long)]
        api_key: bool,
    },
    /// Remove a provider's stored key or sign-in
    Logout { provider: String },
    /// Show each provider, and where its key comes from
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print `ready`, `not_ready` or `invalid`, and exit with 0, 1 or 2
    Check {
        #[command(flatten)]
        target: Target,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the key that would be sent
    PrintApiKey(Target),
}

#[derive(Debug, clap::Args)]
#[group(required = true)]
pub struct Target {
    /// The provider to look at
    #[arg(long)]
    provider: Option<String>,
    /// A model whose provider to look at
    #[arg(long, value_name = "PATTERN")]
    model: Option<String>,
}

impl Auth {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        let registry = Registry::load(&dirs.agent);
        match self {
            Self::Check { target, json } => return Ok(check(registry, &target, json).await),
            Self::Login {
                provider,
                account: true,
                ..
            } => sign_in(&registry?, &provider).await?,
            Self::Login {
                provider,
                origin,
                api_key,
                ..
            } => login(&registry?, &provider, origin.as_deref(), api_key).await?,
            Self::Logout { provider } => report::note(match registry?.logout(&provider)? {
                true => format!("Removed the stored key for {provider}."),
                false => format!("No key is stored for {provider}."),
            }),
            Self::List { json } => list(&registry?, json),
            Self::PrintApiKey(target) => {
                let registry = registry?;
                let model = target.model(&registry)?;
                let key = registry.api_key(&model).await?;
                report::data(key.ok_or_else(|| {
                    Problem::plain(format!(
                        "`{}` is reached without an API key",
                        model.provider
                    ))
                })?);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Target {
    fn model(&self, registry: &Registry) -> Result<Arc<Model>, RegistryError> {
        let pattern = self.model.as_deref().unwrap_or_default();
        match &self.provider {
            Some(provider) if self.model.is_none() => registry.model_of(provider),
            Some(provider) => Ok(registry.resolve_at(provider, pattern)?.0),
            None => Ok(registry.resolve(pattern)?.0),
        }
    }
}

async fn sign_in(registry: &Registry, provider: &str) -> Result<(), Problem> {
    let sign_in = registry.begin_sign_in(provider).await?;
    report::note(format_args!(
        "Sign in at\n\n{}\n\nIf your browser is on another machine, it ends at a page that does not load. \
         Paste that page's address here.",
        sign_in.url()
    ));
    pinfold_base::browser::open(sign_in.url());
    let (paste, pasted) = tokio::sync::oneshot::channel();
    // Not tokio's standard input, whose read would keep the process from ending.
    std::thread::spawn(move || {
        let mut lines = io::stdin().lines().map_while(Result::ok);
        lines
            .find(|line| !line.trim().is_empty())
            .map(|line| paste.send(line))
    });
    let address = tokio::select! {
        address = sign_in.redirect() => address?,
        Ok(address) = pasted => address,
    };
    registry.finish_sign_in(sign_in, &address).await?;
    report::note(format_args!("Signed in to {provider}."));
    Ok(())
}

async fn login(
    registry: &Registry,
    provider: &str,
    origin: Option<&str>,
    is_key_only: bool,
) -> Result<(), Problem> {
    if origin.is_none() {
        registry.model_of(provider)?;
    }
    let is_typed = io::stdin().is_terminal();
    let account =
        (registry.account_name(provider)).filter(|_| is_typed && !is_key_only && origin.is_none());
    let key = if is_typed {
        if let Some(account) = &account {
            report::note(format_args!(
                "Press Enter to sign in with {account}, or give a key."
            ));
        }
        read_unseen(provider)
    } else {
        io::read_to_string(io::stdin())
    };
    let key = key.map_err(|error| Problem::plain(format!("cannot read the key: {error}")))?;
    let key = key.trim_start_matches('\u{feff}').trim();
    if key.is_empty() && account.is_some() {
        return sign_in(registry, provider).await;
    }
    if key.is_empty() || key.contains('\n') {
        return Err(Problem::new(
            "the key must be one line, and nothing was stored",
            "type it at the prompt, or pipe it in",
        ));
    }
    registry.login(provider, key, origin)?;
    report::note(format_args!("Stored the key for {provider}."));
    Ok(())
}

/// Raw mode makes Ctrl+C a key, so the terminal is always restored.
fn read_unseen(provider: &str) -> io::Result<String> {
    terminal::enable_raw_mode()?;
    let mut typed = String::new();
    let mut read = || {
        write!(io::stderr(), "API key for {}: ", one_line(provider))?;
        loop {
            let Event::Key(key) = event::read()? else {
                continue;
            };
            match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
                (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => return Ok(()),
                (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd'), true) => {
                    return Err(io::Error::other("cancelled"));
                }
                (KeyCode::Char('u'), true) => typed.clear(),
                (KeyCode::Backspace, _) => drop(typed.pop()),
                (KeyCode::Char(character), false) => typed.push(character),
                _ => {}
            }
        }
    };
    let outcome = read();
    terminal::disable_raw_mode()?;
    report::note("");
    outcome.map(|()| typed)
}

fn list(registry: &Registry, as_json: bool) {
    registry.diagnostics().iter().for_each(report::warning);
    let rows = registry.providers().into_iter().map(|provider| {
        let source = registry
            .model_of(&provider)
            .and_then(|model| registry.check_auth(&model));
        let variable = match &source {
            Err(RegistryError::MissingKey { variable, .. }) => variable.clone(),
            _ => None,
        };
        (
            provider,
            source.ok().map(|source| source.to_string()),
            variable,
        )
    });
    if as_json {
        let row = |(provider, source, variable)| json!({"provider": provider, "source": source, "variable": variable});
        return report::json(&rows.map(row).collect::<Vec<_>>());
    }
    let rows = rows.map(|(provider, source, variable)| match source {
        Some(source) => [provider, "ready".into(), source],
        None => [
            provider,
            "no key".into(),
            variable
                .map(|name| format!("set {name}"))
                .unwrap_or_default(),
        ],
    });
    report::table(&rows.collect::<Vec<_>>());
}

async fn check(
    registry: Result<Registry, RegistryError>,
    target: &Target,
    as_json: bool,
) -> ExitCode {
    let mut provider = target.provider.clone();
    let found: Result<KeySource, RegistryError> = async {
        let registry = registry?;
        let model = target.model(&registry)?;
        provider = Some(model.provider.clone());
        registry.api_key(&model).await?;
        registry.check_auth(&model)
    }
    .await;
    let (status, code) = match found {
        Ok(_) => ("ready", 0),
        Err(
            RegistryError::MissingKey { .. }
            | RegistryError::Unresolved { .. }
            | RegistryError::UnknownProvider(_),
        ) => ("not_ready", 1),
        Err(_) => ("invalid", 2),
    };
    let source = found.map_err(|error| report::error(&error.into())).ok();
    if as_json {
        report::json(
            &json!({"status": status, "provider": provider, "source": source.map(|source| source.to_string())}),
        );
    } else {
        report::data(status);
    }
    code.into()
}
