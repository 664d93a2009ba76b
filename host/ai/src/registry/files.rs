//! `models.json` and `auth.json`.

use std::collections::BTreeMap;
use std::path::Path;

use pinfold_base::files::read_optional_text;
use pinfold_base::{FileError, Problem, json};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::entry::{Description, origin};
use super::{Registry, RegistryError};
use crate::{Extra, SignIn};

pub(super) const MODELS: &str = "models.json";
pub(super) const AUTH: &str = "auth.json";

#[derive(Default, Deserialize)]
pub(super) struct ModelsFile {
    #[serde(default)]
    pub providers: BTreeMap<String, Description>,
    #[serde(flatten)]
    pub others: Extra,
}

/// A stored credential: a key, or a sign-in, whose tokens are read afresh for each request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Credential {
    /// Marks a sign-in that Pinfold made.
    pub pinfold_version: Option<serde::de::IgnoredAny>,
    pub key: Option<String>,
    /// Variables that take the place of the process's own, for this provider.
    pub env: BTreeMap<String, String>,
    /// The one server that may get the key. A provider that an extension added gets no key without it.
    pub origin: Option<String>,
}

/// Reads a file like `models.json`, in which comments and trailing commas are allowed.
pub fn read_commented_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, FileError> {
    match json::read(path) {
        Err(FileError::Json { cause, .. }) if cause.is_syntax() => {
            let text = read_optional_text(path)?.unwrap_or_default();
            let plain = blank_out(&blank_out(&text, r"//[^\n]*|(?s:/\*.*?\*/)"), r",\s*[\]}]");
            serde_json::from_str(&plain).map_err(|cause| FileError::Json {
                path: path.to_owned(),
                cause,
            })
        }
        other => other,
    }
}

/// Turns matches outside strings into spaces, keeping lines where they were for error messages.
fn blank_out(text: &str, pattern: &str) -> String {
    let regex = regex::Regex::new(&format!(r#""(?:[^"\\]|\\.)*"|{pattern}"#))
        .expect("the patterns are constants");
    let replace = |found: &regex::Captures| match found[0].as_bytes()[0] {
        b'"' => found[0].to_owned(),
        b',' => found[0].replacen(',', " ", 1),
        _ => found[0].replace(|character| character != '\n', " "),
    };
    regex.replace_all(text, replace).into_owned()
}

impl Registry {
    /// Stores a provider's key in `auth.json`. With `server`, the key goes to that URL's origin alone;
    /// a provider that is not known yet, as an extension's is, needs it.
    pub fn login(
        &self,
        provider: &str,
        key: &str,
        server: Option<&str>,
    ) -> Result<(), RegistryError> {
        let invalid = |cause: String| RegistryError::Invalid {
            provider: provider.into(),
            cause,
        };
        let entry = self.entry(provider).ok();
        let added = entry
            .as_ref()
            .filter(|entry| entry.owner.is_some())
            .and_then(|entry| entry.declared.first());
        let server = server.or(added.map(|model| model.base_url.as_str()));
        let bound = server
            .map(|url| {
                origin(url).ok_or_else(|| invalid(format!("`{url}` is no http or https URL")))
            })
            .transpose()?;
        if entry.is_none() && bound.is_none() {
            return Err(RegistryError::UnknownProvider(provider.into()));
        }
        let mut credential = json!({"type": "api_key", "key": key.trim()});
        if let Some(bound) = bound {
            credential["origin"] = bound.into();
        }
        self.store(provider, credential)
    }

    /// What the account is called with which a user can sign in to a provider, if there is one.
    pub fn account_name(&self, provider: &str) -> Option<String> {
        Some(self.entry(provider).ok()?.sign_in.as_ref()?.name.clone())
    }

    /// Starts to sign in to a provider's account. Nothing is sent until [`Self::finish_sign_in`].
    pub async fn begin_sign_in(&self, provider: &str) -> Result<SignIn, Problem> {
        let service = self.entry(provider)?.sign_in.clone().ok_or_else(|| {
            Problem::new(
                format!("`{provider}` has no sign-in that is open to Pinfold"),
                "use an API key, or register a client with the vendor and give it as `signIn` in models.json",
            )
        })?;
        SignIn::begin(provider, service, &self.folder).await
    }

    /// Stores the sign-in that ended with the browser at `address`, in place of any key.
    pub async fn finish_sign_in(&self, sign_in: SignIn, address: &str) -> Result<(), Problem> {
        let client = self.link.client().map_err(Problem::plain)?;
        let tokens = sign_in.redeem(address, &client).await?;
        Ok(self.store(&sign_in.provider, json!(tokens))?)
    }

    fn store(&self, provider: &str, mut credential: Value) -> Result<(), RegistryError> {
        json::update(&self.folder.join(AUTH), |stored: &mut Extra| {
            if let Some(variables) = stored.get(provider).and_then(|old| old.get("env")) {
                credential["env"] = variables.clone();
            }
            stored.insert(provider.into(), credential);
            Ok::<_, FileError>(())
        })?;
        self.reload()
    }

    /// Removes a provider's stored key or sign-in, and says whether there was one.
    pub fn logout(&self, provider: &str) -> Result<bool, RegistryError> {
        if !self.files().credentials.contains_key(provider) {
            return Ok(false);
        }
        json::update(&self.folder.join(AUTH), |stored: &mut Extra| {
            Ok::<_, FileError>(stored.shift_remove(provider))
        })?;
        self.reload().map(|()| true)
    }
}
