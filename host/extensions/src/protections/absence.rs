//! What a package that is not running would have guarded.

use std::path::PathBuf;

use pinfold_base::{Dirs, Problem, json};
use pinfold_packages::{Package, Scope, Unloaded};
use pinfold_policy::{Capability, Grants, Principal};
use serde::de::IgnoredAny;

use super::{Cause, Lapse, Protection, Record, hook};
use crate::runner::Host;

/// What is known of a package without running it.
pub(crate) struct Subject<'a> {
    id: &'a str,
    name: &'a str,
    scope: Scope,
    asks: &'a [Capability],
    may_have_code: bool,
    /// False for a loose extension.
    is_installed: bool,
}

impl Subject<'_> {
    fn principal(&self) -> Principal {
        Principal::package(self.id, self.name, PathBuf::new())
    }
}

impl<'a> From<&'a Package> for Subject<'a> {
    fn from(package: &'a Package) -> Self {
        Self {
            id: &package.id,
            name: &package.name,
            scope: package.origin.scope,
            asks: package.capabilities.as_deref().unwrap_or_default(),
            may_have_code: true,
            is_installed: package.origin.package.is_some(),
        }
    }
}

impl<'a> From<&'a Unloaded> for Subject<'a> {
    fn from(unloaded: &'a Unloaded) -> Self {
        Self {
            id: &unloaded.id,
            name: &unloaded.name,
            scope: unloaded.scope,
            asks: &unloaded.asks,
            may_have_code: unloaded.may_have_code,
            is_installed: true,
        }
    }
}

/// A package's record, as far as it still tells what the user relies on.
pub(super) fn recall(dirs: &Dirs, package: &Subject<'_>) -> Option<Record> {
    let mut record = Record::read(dirs, &package.principal(), package.is_installed)?;
    // A project or a flag can name a package that the user has removed, along with its grants.
    if package.scope != Scope::User
        && matches!(json::read::<IgnoredAny>(&Grants::path(dirs)), Ok(Some(_)))
    {
        record.granted.clear();
    }
    Some(record)
}

impl Host {
    /// What the absence of a package leaves unguarded, if anything.
    pub fn lapse_of(&self, absent: &Subject<'_>, problem: &Problem) -> Option<Lapse> {
        let policy = &self.options.policy;
        let principal = absent.principal();
        let account = self.accounts.lock().get(absent.id).cloned();
        let record = account
            .and_then(|account| account.record.lock().clone())
            .or_else(|| recall(policy.dirs(), absent));
        let mut relied_on = policy.capabilities(&principal);
        let mut problem = problem.clone();
        if policy.grants().get(absent.id).is_none() {
            if let Some(record) = record.as_ref().filter(|record| !record.granted.is_empty()) {
                relied_on.extend(record.granted.iter().cloned());
                let file = Grants::path(policy.dirs());
                problem.message += &format!(" ({} has no entry for it)", file.display());
            }
            if absent.scope == Scope::User {
                relied_on.extend_from_slice(absent.asks);
            }
        }
        // Whoever names a package with `-e` wants its hooks, and may have counted on `--yes` to read them.
        let is_named = absent.scope == Scope::Run;
        let protections: Vec<_> = match record.and_then(|record| record.hooks) {
            Some(hooks) if is_named => hooks.into_iter().collect(),
            Some(hooks) => hooks
                .iter()
                .filter_map(|one| one.under(&relied_on))
                .collect(),
            None if absent.may_have_code && (is_named || relied_on.iter().any(hook::is_power)) => {
                vec![Protection::unknown()]
            }
            None => Vec::new(),
        };
        (!protections.is_empty()).then(|| Lapse {
            id: absent.id.to_owned(),
            name: absent.name.to_owned(),
            cause: Cause::NotLoaded,
            protections,
            problem,
        })
    }
}
