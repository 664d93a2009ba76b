//! The user's credentials, which the agent's commands and MCP servers use and never see.
//!
//! Over HTTP a command sends a placeholder, and the proxy puts the value in. For SSH, git hands the
//! host an *errand*, and the host runs the user's own program with words that it has checked.

mod authority;
mod errands;
mod git_login;
mod requests;
mod signing;
mod ssh;
mod user;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use pinfold_base::FileError;
use pinfold_policy::{Act, Approver, Capability, Denial, HostPattern, Policy, Principal};

use self::authority::Authority;
use self::errands::Tickets;
use crate::environment::without_provider_keys;
use crate::network::{Origin, Refusals};

/// The agent's `bash` knows a failure that takes an unconfined run by these words.
const UNCONFINED: &str = "pinfold: only an unconfined run";

#[derive(Debug, thiserror::Error)]
pub(crate) enum CredentialError {
    #[error("{0}")]
    Denied(#[from] Denial),
    #[error("{UNCONFINED} can use your credentials for more than git's fetch, push and signing")]
    Unsupported,
    #[error("{UNCONFINED} can use your credentials here, since commands could change {}", .0.display())]
    SettingsInReach(PathBuf),
    #[error("{UNCONFINED} can use your credentials here, since the repository sets {0}")]
    RepositorySets(String),
    #[error(
        "pinfold: git has no login stored for {0}; store one, or grant a variable with secret:<NAME>@{0}"
    )]
    NoLogin(String),
    #[error("pinfold: cannot find {0} outside the folders that commands write")]
    NoProgram(&'static str),
    #[error("pinfold: {0}")]
    Grants(#[from] FileError),
    #[error("pinfold: {0}")]
    System(#[from] io::Error),
}

pub(crate) struct Credentials {
    policy: Arc<Policy>,
    principal: Principal,
    approver: Arc<dyn Approver>,
    refusals: Refusals,
    /// These two cannot be guessed, since without namespaces any local user can reach our ports.
    placeholder_key: String,
    pub(crate) errand_key: String,
    tickets: Tickets,
    authority: OnceLock<Result<Authority, String>>,
}

fn random_word() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

impl Credentials {
    pub(crate) fn new(
        policy: Arc<Policy>,
        principal: Principal,
        approver: Arc<dyn Approver>,
        refusals: Refusals,
    ) -> Arc<Self> {
        Arc::new(Self {
            policy,
            principal,
            approver,
            refusals,
            placeholder_key: random_word(),
            errand_key: random_word(),
            tickets: Tickets::default(),
            authority: OnceLock::new(),
        })
    }

    /// What a command holds in place of a secret.
    pub(crate) fn placeholder(&self, name: &str) -> String {
        format!("pinfold-secret-{name}-{}", self.placeholder_key)
    }

    /// The granted secrets that travel over HTTP, with their hosts.
    pub(crate) fn granted(&self) -> Vec<(String, HostPattern)> {
        let granted = self.policy.capabilities(&self.principal).into_iter();
        let secrets = granted.filter_map(|capability| match capability {
            Capability::Secret { name, host } if name != Capability::SSH_LOGIN => {
                Some((name, host))
            }
            _ => None,
        });
        secrets.collect()
    }

    pub(crate) fn are_for(&self, host: &str, port: u16) -> bool {
        (self.granted().iter()).any(|(_, pattern)| pattern.matches(host, port))
    }

    /// The granted variables that the user has, and their values.
    pub(crate) fn variables(&self) -> BTreeMap<String, String> {
        let granted = self.granted();
        if granted.is_empty() {
            return BTreeMap::new();
        }
        let all = without_provider_keys(&self.policy);
        let values = granted.into_iter().filter_map(|(name, _)| {
            let value = all.get(OsStr::new(&name))?.to_str()?.trim().to_owned();
            (name != Capability::GIT_LOGIN && !value.is_empty()).then_some((name, value))
        });
        values.collect()
    }

    pub(crate) fn authority(&self) -> io::Result<&Authority> {
        let made = (self.authority)
            .get_or_init(|| Authority::new(&self.policy).map_err(|error| error.to_string()));
        made.as_ref()
            .map_err(|cause| io::Error::other(cause.clone()))
    }

    fn check(&self, act: Act<'_>) -> Result<(), Denial> {
        (self.policy.check(&self.principal, act)).inspect_err(|denial| self.refusals.note(denial))
    }

    /// Asks the user about one push, unless pushing there is granted.
    async fn check_push(
        &self,
        host: &str,
        port: u16,
        repository: &str,
    ) -> Result<(), CredentialError> {
        let act = Act::Push {
            host,
            port,
            repository,
        };
        let _permit = match self.policy.foresee(&self.principal, act) {
            Ok(()) => None,
            Err(denial) => self.policy.ask(&denial, &*self.approver).await?,
        };
        Ok(self.check(act)?)
    }
}

fn sending<'a>(name: &'a str, origin: &'a Origin) -> Act<'a> {
    Act::Secret {
        name,
        host: &origin.host,
        port: origin.port,
        https: origin.https,
    }
}
