//! A package's stored values: in the session's branch, or in one file of the agent directory.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use pinfold_base::{FileError, Problem, json};
use pinfold_interface::requests::state::*;
use pinfold_policy::Limit;
use pinfold_sandbox::wit::Error;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Answer, Exchange};
use crate::account::Account;

const VERSION: u32 = 1;
/// The `customType` of the session entries that hold state.
pub(super) const ENTRY_TYPE: &str = "pinfold.state";
/// What an entry costs beside its key and value.
const ENTRY_BYTES: usize = 128;

/// Values as JSON text, so that their size is known and their nesting is not the file's.
type Values = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    user: Values,
    workspaces: BTreeMap<String, Values>,
}

/// One change to session state.
#[derive(Serialize, Deserialize)]
struct Change {
    version: u32,
    package: String,
    key: String,
    value: Value,
}

/// A package's share of the session.
#[derive(Default)]
pub(crate) struct SessionState {
    /// Folded from the branch when first needed.
    values: Mutex<Option<Values>>,
    /// A session only grows, so every write counts, not just the values that stand.
    appended: AtomicU64,
}

impl SessionState {
    /// The branch has changed.
    pub fn forget(&self) {
        *self.values.lock() = None;
    }

    /// The session has changed.
    pub fn close(&self) {
        self.forget();
        self.appended.store(0, Ordering::Relaxed);
    }

    /// Counts an entry of this size against the package's limit.
    pub(super) fn charge(&self, account: &Account, bytes: usize) -> Answer<()> {
        let bytes = (bytes + ENTRY_BYTES) as u64;
        let total = self.appended.fetch_add(bytes, Ordering::Relaxed) + bytes;
        account.within(Limit::State, total).inspect_err(|_| {
            self.appended.fetch_sub(bytes, Ordering::Relaxed);
        })
    }
}

fn file(account: &Account) -> PathBuf {
    let name = format!("{}.json", account.principal().storage_key());
    account
        .host
        .options
        .policy
        .dirs()
        .agent
        .join("state")
        .join(name)
}

fn part<'a>(stored: &'a mut Stored, scope: Scope, account: &Account) -> &'a mut Values {
    if scope == Scope::User {
        return &mut stored.user;
    }
    let workspace = account
        .host
        .options
        .policy
        .dirs()
        .workspace
        .to_string_lossy();
    stored.workspaces.entry(workspace.into_owned()).or_default()
}

fn put(values: &mut Values, key: String, value: &Value) {
    match value {
        Value::Null => values.remove(&key),
        value => values.insert(key, value.to_string()),
    };
}

fn failed(account: &Account, error: FileError) -> Error {
    let problem = Problem::from(error);
    account.complain(problem.clone());
    Error::Failed(problem.message)
}

fn with_values<R>(
    exchange: &Exchange,
    scope: Scope,
    act: impl FnOnce(&mut Values) -> Answer<R>,
) -> Answer<R> {
    let account = &exchange.account;
    if scope != Scope::Session {
        let path = file(account);
        let stored = json::read(&path)
            .map(Option::unwrap_or_default)
            .and_then(|stored: Stored| {
                json::check_version(&path, stored.version, VERSION).map(|()| stored)
            });
        return act(part(
            &mut stored.map_err(|error| failed(account, error))?,
            scope,
            account,
        ));
    }
    let fold = || {
        let (principal, mut values) = (account.principal(), Values::new());
        let entries = account
            .host
            .session()
            .map(|session| session.custom_data(ENTRY_TYPE));
        let changes = entries
            .into_iter()
            .flatten()
            .filter_map(|data| serde_json::from_value::<Change>(data).ok());
        for change in
            changes.filter(|change| change.version == VERSION && change.package == principal.id())
        {
            put(&mut values, change.key, &change.value);
        }
        values
    };
    act(account.state.values.lock().get_or_insert_with(fold))
}

fn store(account: &Account, place: StateSet) -> Answer<()> {
    enum Stop {
        File(FileError),
        Limit(Error),
    }
    impl From<FileError> for Stop {
        fn from(error: FileError) -> Self {
            Self::File(error)
        }
    }
    let path = file(account);
    let written = json::update(&path, |stored: &mut Stored| {
        json::check_version(&path, stored.version, VERSION)?;
        stored.version = VERSION;
        put(part(stored, place.scope, account), place.key, &place.value);
        stored.workspaces.retain(|_, values| !values.is_empty());
        // Removing must work even when the user has since lowered the limit.
        if place.value.is_null() {
            return Ok(());
        }
        let all = stored.workspaces.values().flatten().chain(&stored.user);
        let size: usize = all
            .map(|(key, value)| key.len() + value.len() + ENTRY_BYTES)
            .sum();
        account
            .within(Limit::State, size as u64)
            .map_err(Stop::Limit)
    });
    written.map_err(|stop| match stop {
        Stop::File(error) => failed(account, error),
        Stop::Limit(error) => error,
    })
}

impl Serve for Exchange {
    async fn get(self, place: StateGet) -> Answer<Value> {
        with_values(&self, place.scope, |values| {
            let text = values.get(&place.key).map_or("null", String::as_str);
            serde_json::from_str(text)
                .map_err(|error| Error::Failed(format!("the stored value is damaged: {error}")))
        })
    }

    async fn keys(self, place: StateKeys) -> Answer<Vec<String>> {
        with_values(&self, place.scope, |values| {
            Ok(values.keys().cloned().collect())
        })
    }

    async fn set(self, place: StateSet) -> Answer<()> {
        if place.scope != Scope::Session {
            let write = tokio::task::spawn_blocking(move || store(&self.account, place));
            return write.await.map_err(|_| Error::Cancelled)?;
        }
        let (account, StateSet { key, value, .. }) = (&self.account, place);
        with_values(&self, Scope::Session, |values| {
            let text = value.to_string();
            if values.get(&key).map_or("null", String::as_str) == text {
                return Ok(());
            }
            account.state.charge(account, key.len() + text.len())?;
            let package = account.principal().id().to_owned();
            let change = Change {
                version: VERSION,
                package,
                key,
                value,
            };
            // With no session, as under `mcp serve`, the values last as long as the process.
            if let Some(session) = account.host.session() {
                session
                    .append_custom(&change.package, ENTRY_TYPE, json!(change))
                    .map_err(Error::Failed)?;
            }
            put(values, change.key, &change.value);
            Ok(())
        })
    }
}
