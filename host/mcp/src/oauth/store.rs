//! `mcp-auth.json`: each server's tokens, and the client that they were issued to.

use std::collections::BTreeMap;
use std::path::PathBuf;

use async_trait::async_trait;
use pinfold_base::files::FileLock;
use pinfold_base::{FileError, json};
use rmcp::transport::auth::{
    AuthError, AuthorizationMetadata, CredentialRefreshGuard, CredentialStore, StoredCredentials,
};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Content {
    version: u32,
    servers: BTreeMap<String, Account>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Account {
    pub credentials: Option<StoredCredentials>,
    pub client: Option<Client>,
    /// The server's latest refusal, which may name scopes that the next sign-in must ask for.
    pub challenge: Option<String>,
}

/// It keeps the endpoints, so that a refresh token goes only to whoever issued it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Client {
    pub id: String,
    /// One that came with a registration. A configured one is never copied here.
    pub secret: Option<String>,
    pub redirect_uri: String,
    pub resource: String,
    pub metadata: AuthorizationMetadata,
}

/// One server's part of the file.
#[derive(Clone)]
pub(super) struct Store {
    pub path: PathBuf,
    pub key: String,
}

impl Store {
    pub fn read(&self) -> Result<Account, FileError> {
        let mut content: Content = json::read(&self.path)?.unwrap_or_default();
        json::check_version(&self.path, content.version, VERSION)?;
        Ok(content.servers.remove(&self.key).unwrap_or_default())
    }

    pub fn change(&self, change: impl FnOnce(&mut Account)) -> Result<(), FileError> {
        json::update(&self.path, |content: &mut Content| {
            json::check_version(&self.path, content.version, VERSION)?;
            content.version = VERSION;
            change(content.servers.entry(self.key.clone()).or_default());
            (content.servers).retain(|_, it| it.client.is_some() || it.challenge.is_some());
            Ok(())
        })
    }
}

fn failed(error: impl ToString) -> AuthError {
    AuthError::CredentialStoreError(error.to_string())
}

#[async_trait]
impl CredentialStore for Store {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().map_err(failed)?.credentials)
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        (self.change(|account| account.credentials = Some(credentials))).map_err(failed)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        (self.change(|account| account.credentials = None)).map_err(failed)
    }

    /// A refresh token that is used twice can end the whole sign-in, so processes take turns.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let path = self.path.with_file_name("mcp/refresh");
        let lock = tokio::task::spawn_blocking(move || FileLock::acquire(&path)).await;
        let lock = lock.map_err(failed)?.map_err(failed)?;
        Ok(Some(CredentialRefreshGuard::new(lock)))
    }
}
