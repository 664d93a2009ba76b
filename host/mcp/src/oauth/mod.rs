//! Signing in to a remote server with OAuth. `rmcp` does discovery, registration, PKCE and refresh.

mod requests;
mod store;

use std::sync::Arc;

use pinfold_base::http::describe;
use pinfold_base::{FileError, Problem};
use pinfold_policy::Act;
use rmcp::transport::auth::{
    AuthError, AuthorizationCallback, AuthorizationManager, AuthorizationMetadata, CredentialStore,
    InMemoryCredentialStore, OAuthClientConfig,
};
use tokio::net::TcpListener;
use url::Url;

use self::requests::Requests;
use self::store::{Account, Client, Store};
use crate::config::{Remote, is_secure, place, value};
use crate::tools::content::shown;
use crate::{Server, ServerState};

const DEFAULT_CALLBACK: &str = "http://127.0.0.1/callback";
const OFFLINE: &str = "offline_access";

/// A sign-in that waits for the user's browser.
pub struct SignIn {
    /// The page for the user to open.
    pub address: Url,
    server: Arc<Server>,
    listener: TcpListener,
    callback: Url,
    manager: AuthorizationManager,
    /// The new tokens wait here, so that a sign-in that fails leaves the old one whole.
    received: InMemoryCredentialStore,
    client: Client,
}

fn failed(error: AuthError) -> Problem {
    Problem::plain(format!("the sign-in failed: {}", shown(&describe(&error))))
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    let found = url.query_pairs().find(|(key, _)| key == name);
    found.map(|(_, value)| value.into())
}

impl Server {
    /// A project's server has its own, whatever its name and address.
    fn store(&self, remote: &Remote) -> Store {
        let place = place(&self.config.name, self.config.scope, self.dirs());
        Store {
            path: self.dirs().agent.join("mcp-auth.json"),
            key: format!("{place} {}", remote.url),
        }
    }

    fn requests(&self, remote: &Remote) -> Arc<Requests> {
        Arc::new(Requests {
            policy: self.policy().clone(),
            principal: self.principal.clone(),
            server: remote.url.clone(),
        })
    }

    async fn manager(&self, remote: &Remote) -> Result<AuthorizationManager, Problem> {
        let (url, requests) = (remote.url.clone(), self.requests(remote));
        (AuthorizationManager::new_with_oauth_http_client(url, requests).await).map_err(failed)
    }

    async fn configure(
        &self,
        remote: &Remote,
        manager: &mut AuthorizationManager,
        client: &Client,
    ) -> Result<(), Problem> {
        let mut config = OAuthClientConfig::new(&client.id, &client.redirect_uri);
        config.client_secret.clone_from(&client.secret);
        if let Some(secret) = &remote.oauth.client_secret {
            let variable = |name: &str| {
                self.policy().check(&self.principal, Act::Env(name))?;
                value::of_variable(name)
            };
            config.client_secret =
                Some(value::resolve(secret, &self.dirs().agent, variable).await?);
        }
        manager.set_metadata(client.metadata.clone());
        manager.configure_client(config).map_err(failed)
    }

    /// What supplies and refreshes the token, if the user has signed in.
    pub(crate) async fn signed_in(
        &self,
        remote: &Remote,
    ) -> Result<Option<AuthorizationManager>, Problem> {
        let store = self.store(remote);
        let Some(client) = store.read()?.client.filter(|_| remote.uses_oauth()) else {
            return Ok(None);
        };
        let mut manager = self.manager(remote).await?;
        if client.resource != remote.url.as_str() {
            // Only discovery tells the manager which resource a refresh is for.
            _ = manager.resolve_metadata().await;
        }
        self.configure(remote, &mut manager, &client).await?;
        manager.set_credential_store(store);
        Ok(Some(manager))
    }

    pub(crate) fn note_challenge(&self, challenge: String) -> Result<(), FileError> {
        let remote = self.config.remote().filter(|remote| remote.uses_oauth());
        remote.map_or(Ok(()), |remote| {
            (self.store(remote)).change(|account| account.challenge = Some(challenge))
        })
    }

    fn with_oauth(&self) -> Result<&Remote, Problem> {
        let remote = self.config.remote().filter(|remote| remote.uses_oauth());
        remote.ok_or_else(|| {
            Problem::new(
                format!("`{}` has no sign-in", self.principal.name()),
                "OAuth is for a server with a `url`, and with no `auth` or Authorization header",
            )
        })
    }

    async fn metadata(
        &self,
        remote: &Remote,
        manager: &AuthorizationManager,
        challenge: Option<&str>,
    ) -> Result<AuthorizationMetadata, Problem> {
        let found = manager.resolve_metadata_from_challenge(challenge).await;
        let Some(url) = &remote.oauth.auth_server_metadata_url else {
            let found = found.map_err(failed)?;
            if !found.source.is_discovered() && self.state() == ServerState::Connected {
                let name = self.principal.name();
                return Err(Problem::plain(format!("`{name}` asks for no sign-in")));
            }
            return Ok(found.metadata);
        };
        let unusable =
            |cause: String| Problem::plain(format!("cannot use {url}: {}", shown(&cause)));
        let request = http::Request::get(url.as_str()).body(Vec::new());
        let (request, requests) = (request.map_err(Problem::plain)?, self.requests(remote));
        let answer = requests
            .send(request)
            .await
            .map_err(|it| unusable(describe(&*it)))?;
        serde_json::from_slice(answer.body()).map_err(|error| unusable(error.to_string()))
    }

    /// Finds the authorisation server, registers with it if need be, and listens for the browser.
    pub async fn begin_sign_in(self: &Arc<Self>) -> Result<SignIn, Problem> {
        let remote = self.with_oauth()?;
        // Being refused is how its challenge is learnt.
        if let Err(problem) = self.connect().await
            && self.state() != ServerState::NeedsSignIn
        {
            return Err(problem);
        }
        let (account, mut manager) = (self.store(remote).read()?, self.manager(remote).await?);
        let metadata = self
            .metadata(remote, &manager, account.challenge.as_deref())
            .await?;
        let scopes = scopes(remote, &account, &manager, &metadata).await;
        let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
        let (listener, callback) = listen(remote).await?;
        let mut client = Client {
            id: remote.oauth.client_id.clone().unwrap_or_default(),
            secret: None,
            redirect_uri: callback.to_string(),
            resource: String::new(),
            metadata,
        };
        if client.id.is_empty() {
            manager.set_metadata(client.metadata.clone());
            let name = remote.oauth.client_name.as_deref().unwrap_or("pinfold");
            let registered = manager
                .register_client(name, &client.redirect_uri, &scopes)
                .await;
            let registered = registered.map_err(|error| Problem {
                hint: Some(
                    "if the server has given you a client, name it in `oauth.clientId`".into(),
                ),
                ..failed(error)
            })?;
            (client.id, client.secret) = (registered.client_id, registered.client_secret);
        }
        self.configure(remote, &mut manager, &client).await?;
        let received = InMemoryCredentialStore::new();
        manager.set_credential_store(received.clone());
        let address = manager
            .get_authorization_url(&scopes)
            .await
            .map_err(failed)?;
        // The browser would hand any other scheme to some program of the user's.
        let address = Url::parse(&address).ok().filter(is_secure);
        let address =
            address.ok_or_else(|| Problem::plain("its sign-in page does not use HTTPS"))?;
        client.resource = parameter(&address, "resource").unwrap_or_default();
        Ok(SignIn {
            address,
            server: self.clone(),
            listener,
            callback,
            manager,
            received,
            client,
        })
    }

    /// Deletes its tokens. False if it had none.
    pub async fn sign_out(&self) -> Result<bool, Problem> {
        let store = self.store(self.with_oauth()?);
        self.disconnect().await;
        let was_signed_in = store.read()?.credentials.is_some();
        store.change(|account| *account = Account::default())?;
        Ok(was_signed_in)
    }
}

/// Those configured or else advertised, with what the server has granted and asked for since.
async fn scopes(
    remote: &Remote,
    account: &Account,
    manager: &AuthorizationManager,
    metadata: &AuthorizationMetadata,
) -> Vec<String> {
    let mut scopes = manager.select_initial_scopes(&[]).await;
    if let Some(configured) = &remote.oauth.scope {
        let is_asked = |it: &String| it.contains("insufficient_scope");
        scopes.retain(|_| account.challenge.as_ref().is_some_and(is_asked));
        scopes.extend(configured.split_whitespace().map(str::to_owned));
    }
    let held = account
        .credentials
        .iter()
        .filter(|it| it.issuer == metadata.issuer);
    scopes.extend(held.flat_map(|it| it.granted_scopes.clone()));
    if !scopes.is_empty()
        && metadata
            .scopes_supported
            .iter()
            .flatten()
            .any(|it| it == OFFLINE)
    {
        scopes.push(OFFLINE.into());
    }
    scopes.sort();
    scopes.dedup();
    scopes
}

async fn listen(remote: &Remote) -> Result<(TcpListener, Url), Problem> {
    let configured = remote.oauth.callback_url.as_ref().map(Url::as_str);
    let mut url = Url::parse(configured.unwrap_or(DEFAULT_CALLBACK)).map_err(Problem::plain)?;
    let port = url
        .port()
        .or(remote.oauth.callback_port)
        .unwrap_or_default();
    let host = url.host_str().filter(|host| *host == "[::1]");
    let taken = |error| {
        Problem::new(
            format!("cannot listen on port {port} for the sign-in: {error}"),
            "end the other sign-in that is under way",
        )
    };
    let listener = TcpListener::bind((host.map_or("127.0.0.1", |_| "::1"), port)).await;
    let listener = listener.map_err(taken)?;
    _ = url.set_port(Some(listener.local_addr().map_err(taken)?.port()));
    Ok((listener, url))
}

impl SignIn {
    /// Waits for the browser to come back, or for the address that the user pastes from it.
    pub async fn finish(self, pasted: impl Future<Output = Option<String>>) -> Result<(), Problem> {
        let state = parameter(&self.address, "state").unwrap_or_default();
        let is_awaited = |url: &Url| parameter(url, "state").as_ref() == Some(&state);
        let redirect = tokio::select! {
            redirect = pinfold_ai::wait_for_redirect(&self.listener, &self.callback, is_awaited) => redirect,
            pasted = pasted => {
                let pasted = pasted.ok_or_else(|| Problem::plain("the sign-in was cancelled"))?;
                let url = Url::parse(pasted.trim()).ok();
                url.filter(is_awaited).ok_or_else(|| {
                    Problem::new(
                        "that is not the address that this sign-in led to",
                        "start again, and paste the whole address from the browser",
                    )
                })?
            }
        };
        if let Some(error) = parameter(&redirect, "error") {
            let cause = parameter(&redirect, "error_description").unwrap_or(error);
            return Err(Problem::plain(format!(
                "the sign-in was refused: {}",
                shown(&cause)
            )));
        }
        let answer = AuthorizationCallback::from_redirect_url(redirect.as_str()).map_err(failed)?;
        (self.manager)
            .exchange_code_for_token_with_issuer(&answer.code, &state, answer.issuer.as_deref())
            .await
            .map_err(failed)?;
        let account = Account {
            credentials: self.received.load().await.map_err(failed)?,
            client: Some(self.client),
            challenge: None,
        };
        (self.server.store(self.server.with_oauth()?)).change(|stored| *stored = account)?;
        self.server.disconnect().await;
        Ok(())
    }
}
