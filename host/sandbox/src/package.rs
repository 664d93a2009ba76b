//! The package that a guest acts as, and what all its instances share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pinfold_policy::{Act, Denial, Limits, Policy, Principal};

use crate::files::Quota;
use crate::http::Clients;

pub(crate) struct Package {
    pub principal: Principal,
    pub policy: Arc<Policy>,
    pub limits: Limits,
    pub clients: Clients,
    private_folder: OnceLock<PathBuf>,
    quota: OnceLock<Arc<Quota>>,
}

impl Package {
    pub fn new(principal: Principal, policy: Arc<Policy>, limits: Limits) -> Self {
        Self {
            principal,
            policy,
            limits,
            clients: Clients::default(),
            private_folder: OnceLock::new(),
            quota: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.principal.name()
    }

    pub fn workspace(&self) -> &Path {
        &self.policy.dirs().workspace
    }

    pub fn own_files(&self) -> &Path {
        match &self.principal {
            Principal::Package(package) => &package.root,
            Principal::Agent => self.private_folder(),
        }
    }

    pub fn private_folder(&self) -> &Path {
        self.private_folder
            .get_or_init(|| self.principal.private_folder(self.policy.dirs()))
    }

    pub fn quota(&self) -> &Quota {
        self.quota.get_or_init(|| Quota::of(self.private_folder()))
    }

    /// Decides and records.
    pub fn check(&self, act: Act<'_>) -> Result<(), Denial> {
        self.policy.check(&self.principal, act)
    }

    /// Decides, and records only a refusal: for the small steps around an act that is recorded.
    pub fn check_quietly(&self, act: Act<'_>) -> Result<(), Denial> {
        if self.allows(act) {
            Ok(())
        } else {
            self.check(act)
        }
    }

    pub fn allows(&self, act: Act<'_>) -> bool {
        self.policy.allows(&self.principal, act)
    }
}
