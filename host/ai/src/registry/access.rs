//! Where a provider's key comes from, and where it may go.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::entry::{Entry, origin};
use super::send::Link;
use super::value::Setting;
use super::{Files, Registry, RegistryError};
use crate::Model;
use crate::account::{Service, google, tokens};
use crate::api::BEDROCK;
use crate::catalog::vendors::{BEDROCK_PROVIDER, VERTEX_PROVIDER};

/// What errors call an account's token, and one from Google's credentials.
pub(super) const ACCOUNT_TOKEN: &str = "a token";
pub(super) const GOOGLE_TOKEN: &str = "a token from Google";

/// Any of these shows that the AWS credential chain has somewhere to look.
const AWS_SOURCES: [&str; 5] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];

/// Where a provider's key comes from, in order of precedence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeySource {
    /// `--api-key`.
    Runtime,
    /// `auth.json`, which holds a key or a sign-in.
    Stored,
    /// `models.json`, or the extension that added the provider.
    Described,
    /// The provider's usual variable, or the one that puts Google's credentials to use.
    Variable(String),
    /// The AWS credential chain.
    Aws,
    /// The provider was described without one.
    NotNeeded,
}

impl fmt::Display for KeySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Runtime => "--api-key",
            Self::Stored => "auth.json",
            Self::Described => "models.json",
            Self::Variable(name) => name,
            Self::Aws => "AWS credentials",
            Self::NotNeeded => "no key needed",
        })
    }
}

/// What a request carries to prove whose it is.
enum Secret {
    None,
    Key(Setting),
    Account,
    /// From the credentials in this file.
    Google(PathBuf),
}

/// All that is needed to reach one provider, as things stood when a request began.
pub(super) struct Access {
    pub entry: Arc<Entry>,
    pub source: KeySource,
    pub link: Arc<Link>,
    secret: Secret,
    files: Arc<Files>,
    folder: PathBuf,
    environment: Option<Arc<HashMap<String, String>>>,
}

impl Registry {
    /// Checks, without a request or a command, that `model`'s provider has a key or needs none.
    pub fn check_auth(&self, model: &Model) -> Result<KeySource, RegistryError> {
        Ok(self.access(model)?.source)
    }

    /// The key that requests to `model` carry, if they carry one.
    pub async fn api_key(&self, model: &Model) -> Result<Option<String>, RegistryError> {
        self.access(model)?.key().await
    }

    pub(super) fn access(&self, model: &Model) -> Result<Access, RegistryError> {
        let entry = self.entry(&model.provider)?;
        if !entry.serves(&model.base_url) {
            return Err(RegistryError::ForeignOrigin {
                provider: entry.id.clone(),
                url: model.base_url.clone(),
            });
        }
        let mut access = Access {
            entry,
            source: KeySource::NotNeeded,
            link: self.link.clone(),
            secret: Secret::None,
            files: self.files(),
            folder: self.folder.clone(),
            environment: self.environment.clone(),
        };
        (access.source, access.secret) = match self.runtime_keys.read().get(&model.provider) {
            Some(key) => (KeySource::Runtime, Secret::Key(Setting::literal(key))),
            None => access.find_key(model)?,
        };
        access.base_url(model)?;
        Ok(access)
    }
}

impl Access {
    fn find_key(&self, model: &Model) -> Result<(KeySource, Secret), RegistryError> {
        let entry = &self.entry;
        let stored =
            self.files
                .credentials
                .get(&entry.id)
                .filter(|credential| match &credential.origin {
                    Some(bound) => {
                        origin(bound).is_some_and(|bound| Some(bound) == origin(&model.base_url))
                    }
                    None => entry.owner.is_none(),
                });
        if entry.sign_in.is_some()
            && stored.is_some_and(|credential| credential.pinfold_version.is_some())
        {
            return Ok((KeySource::Stored, Secret::Account));
        }
        let stored = stored
            .and_then(|credential| credential.key.as_deref())
            .filter(|key| !key.trim().is_empty());
        let usual = entry.builtin.map_or(&[][..], |builtin| builtin.variables);
        let candidates = (stored
            .map(|key| (KeySource::Stored, Setting::parse(key)))
            .into_iter())
        .chain(entry.key.clone().map(|key| (KeySource::Described, key)))
        .chain(
            usual
                .iter()
                .map(|name| (KeySource::Variable((*name).into()), Setting::variable(name))),
        );
        let mut unset = None;
        for (source, key) in candidates {
            match key.missing(&|name| self.variable(name)) {
                None => return Ok((source, Secret::Key(key))),
                Some(name) => unset.get_or_insert(name),
            };
            // The vendor's own key must not stand in for one that was meant for a gateway.
            if !matches!(source, KeySource::Variable(_)) {
                break;
            }
        }
        if entry.is_builtin(VERTEX_PROVIDER)
            && entry.key.is_none()
            && let Some(file) = google::file(|name| self.variable(name))
            && let Some(project) = ["GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"]
                .into_iter()
                .find(|name| self.variable(name).is_some())
        {
            return Ok((KeySource::Variable(project.into()), Secret::Google(file)));
        }
        // An extension's server never gets a request signed with the user's AWS identity.
        let signs = model.api == BEDROCK
            && entry.owner.is_none()
            && (unset.is_none() || entry.id == BEDROCK_PROVIDER);
        match unset {
            _ if signs && self.has_aws_source() => Ok((KeySource::Aws, Secret::None)),
            None => Ok((KeySource::NotNeeded, Secret::None)),
            variable => Err(RegistryError::MissingKey {
                provider: entry.id.clone(),
                variable,
            }),
        }
    }

    fn has_aws_source(&self) -> bool {
        let file = |variable: &str, usual: &str| {
            let path = self
                .variable(variable)
                .or_else(|| Some(format!("{}/.aws/{usual}", self.variable("HOME")?)));
            path.is_some_and(|path| PathBuf::from(path).exists())
        };
        AWS_SOURCES
            .into_iter()
            .any(|name| self.variable(name).is_some())
            || self.variable("AWS_EC2_METADATA_DISABLED").as_deref() == Some("false")
            || file("AWS_SHARED_CREDENTIALS_FILE", "credentials")
            || file("AWS_CONFIG_FILE", "config")
    }

    /// Whether the AWS libraries, which read the process's environment, may be asked.
    pub fn is_ambient(&self) -> bool {
        self.environment.is_none()
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        let stored = self
            .files
            .credentials
            .get(&self.entry.id)
            .and_then(|credential| credential.env.get(name));
        let value = stored.cloned().or_else(|| match &self.environment {
            Some(variables) => variables.get(name).cloned(),
            None => std::env::var(name).ok(),
        });
        value
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    pub fn is_plain_key(&self) -> bool {
        matches!(self.secret, Secret::Key(_))
    }

    pub fn is_from_command(&self) -> bool {
        matches!(self.secret, Secret::Key(Setting::Command(_)))
    }

    /// Where the user is signed in, if that is what requests go by.
    pub fn account(&self) -> Option<&Service> {
        self.entry
            .sign_in
            .as_ref()
            .filter(|_| matches!(self.secret, Secret::Account))
    }

    pub async fn google_pass(&self) -> Result<Option<google::Pass>, RegistryError> {
        let Secret::Google(file) = &self.secret else {
            return Ok(None);
        };
        let pass = async { self.link.google.get(file, &self.link.client()?).await };
        pass.await.map(Some).map_err(self.unresolved(GOOGLE_TOKEN))
    }

    /// The key, or a token that is good now.
    pub async fn key(&self) -> Result<Option<String>, RegistryError> {
        if let Secret::Key(key) = &self.secret {
            return self.resolve(key, "the key").await.map(Some);
        }
        let Some(service) = self.account() else {
            return Ok(self.google_pass().await?.map(|pass| pass.token));
        };
        let (file, provider) = (self.folder.join(super::files::AUTH), self.entry.id.clone());
        let token = async {
            tokens::access_token(file, provider, service.clone(), self.link.client()?).await
        };
        token
            .await
            .map(Some)
            .map_err(self.unresolved(ACCOUNT_TOKEN))
    }

    pub async fn resolve(&self, setting: &Setting, what: &str) -> Result<String, RegistryError> {
        let resolved = self
            .files
            .resolver
            .resolve(setting, &|name| self.variable(name), &self.folder)
            .await;
        resolved.map_err(self.unresolved(what))
    }

    pub fn unresolved(&self, what: &str) -> impl FnOnce(String) -> RegistryError {
        move |cause| RegistryError::Unresolved {
            provider: self.entry.id.clone(),
            what: what.into(),
            cause,
        }
    }
}
