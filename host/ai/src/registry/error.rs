//! What can go wrong in finding a model or its key.

use pinfold_base::text::shell_word;
use pinfold_base::{FileError, Hint};

use super::access::{ACCOUNT_TOKEN, GOOGLE_TOKEN};
use super::address::ADDRESS;
use crate::catalog::vendors::{BEDROCK_PROVIDER, VERTEX_PROVIDER};

/// Why a model cannot be found or used.
#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    /// `models.json` or `auth.json` cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// No provider has this id.
    #[error("there is no provider `{0}`")]
    UnknownProvider(String),
    /// Nothing matches this pattern.
    #[error("no model matches `{0}`")]
    UnknownModel(String),
    /// Several providers have a model of this id.
    #[error("`{pattern}` could be {}", candidates.join(" or "))]
    Ambiguous {
        pattern: String,
        candidates: Vec<String>,
    },
    /// No provider is ready, so there is no default model.
    #[error("no model is set up")]
    NoModel,
    /// The provider has no key. `variable` is the one that would give it one.
    #[error("no API key for `{provider}`")]
    MissingKey {
        provider: String,
        variable: Option<String>,
    },
    /// A key or a header could not be had from its variable or command.
    #[error("cannot get {what} for `{provider}`: {cause}")]
    Unresolved {
        provider: String,
        what: String,
        cause: String,
    },
    /// A provider's description is wrong.
    #[error("the provider `{provider}` is not usable: {cause}")]
    Invalid { provider: String, cause: String },
    /// An extension tried to add a provider under an id that is in use.
    #[error("the provider `{0}` exists already, and an extension can only add a new one")]
    Taken(String),
    /// A model points at a server that its provider does not name.
    #[error("`{provider}` is not served from {url}, so nothing was sent there")]
    ForeignOrigin { provider: String, url: String },
}

impl Hint for RegistryError {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::File(error) => return error.hint(),
            Self::UnknownProvider(_) => "describe it in models.json, or see those that are built in with `pinfold auth list`".into(),
            Self::UnknownModel(_) => "name it as `provider/id`, or see what is set up with `pinfold --list-models`".into(),
            Self::Ambiguous { .. } => "name it as `provider/id`".into(),
            Self::NoModel => {
                "set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, run `pinfold auth login <provider>`, \
                 or bring Pi's set-up over with `pinfold import`".into()
            }
            Self::MissingKey { provider, variable } => {
                let login = format!("run `pinfold auth login {}`", shell_word(provider));
                match variable {
                    Some(variable) if provider == BEDROCK_PROVIDER => {
                        format!("set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or {variable}, or {login}")
                    }
                    Some(variable) if provider == VERTEX_PROVIDER => format!(
                        "run `gcloud auth application-default login` and set GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION, \
                         or set {variable}, or {login}"
                    ),
                    Some(variable) => format!("set {variable}, or {login}"),
                    None => login,
                }
            }
            Self::Unresolved { provider, what, .. } => match what.as_str() {
                ACCOUNT_TOKEN => format!("sign in again with `pinfold auth login {} --account`", shell_word(provider)),
                GOOGLE_TOKEN => "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS".into(),
                ADDRESS => "set it in your shell, or under the provider's `env` in auth.json".into(),
                _ => "correct it in models.json or auth.json".into(),
            },
            Self::Invalid { .. } => "a provider needs an `api`, an http(s) `baseUrl`, and an `id` for each model".into(),
            Self::Taken(_) | Self::ForeignOrigin { .. } => return None,
        })
    }
}
