//! `models.json` and `auth.json`.

use std::collections::BTreeMap;
use std::path::Path;

use pinfold_base::files::read_optional_text;
use pinfold_base::{FileError, json};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::entry::{Description, origin};
use super::{Registry, RegistryError};
use crate::Extra;

pub(super) const MODELS: &str = "models.json";
pub(super) const AUTH: &str = "auth.json";

#[derive(Default, Deserialize)]
pub(super) struct ModelsFile {
    #[serde(default)]
    pub providers: BTreeMap<String, Description>,
    #[serde(flatten)]
    pub others: Extra,
}

/// A stored credential. Only API keys are used; an account sign-in has no `key`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Credential {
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
            .and_then(|entry| entry.models.first());
        let server = server.or(added.map(|model| model.base_url.as_str()));
        let bound = server
            .map(|url| {
                origin(url).ok_or_else(|| invalid(format!("`{url}` is no http or https URL")))
            })
            .transpose()?;
        if entry.is_none() && bound.is_none() {
            return Err(RegistryError::UnknownProvider(provider.into()));
        }
        json::update(&self.folder.join(AUTH), |stored: &mut Extra| {
            let mut credential = json!({"type": "api_key", "key": key.trim()});
            if let Some(variables) = stored.get(provider).and_then(|old| old.get("env")) {
                credential["env"] = variables.clone();
            }
            if let Some(bound) = bound {
                credential["origin"] = bound.into();
            }
            stored.insert(provider.into(), credential);
            Ok::<_, FileError>(())
        })?;
        self.reload()
    }

    /// Removes a provider's stored key, and says whether there was one.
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
