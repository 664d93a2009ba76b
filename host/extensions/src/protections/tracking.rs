//! Follows a loaded package's protections, and notices when what they rest on is lost.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use pinfold_base::text::shell_word;
use pinfold_base::{Problem, json, with_hint};
use pinfold_packages::{Package, Scope};
use pinfold_policy::Grants;
use serde::de::IgnoredAny;

use super::absence::recall;
use super::hook::is_power;
use super::{Cause, Lapse, Protection, Record};
use crate::Level;
use crate::account::Account;
use crate::extension::Extension;
use crate::offers::Offers;

impl Account {
    pub fn config_path(&self) -> PathBuf {
        let folder = self.host.options.policy.dirs().agent.join("config");
        folder.join(format!("{}.json", self.name()))
    }

    /// A file that does not parse is there all the same, and the guest is told why.
    fn has_config(&self) -> bool {
        !matches!(json::read::<IgnoredAny>(&self.config_path()), Ok(None))
    }

    /// Takes up the record of an earlier session, unless this one has its own.
    pub fn recall(&self, package: &Package) {
        let (mut record, dirs) = (self.record.lock(), self.host.options.policy.dirs());
        if record.is_none() {
            *record = recall(dirs, &package.into());
        }
    }

    /// Fails if the package's protections had a config file, and would now run without it.
    pub fn check_config(&self) -> Result<(), Problem> {
        let has_config = self.has_config();
        let mut record = self.record.lock();
        let Some(record) = &mut *record else {
            return Ok(());
        };
        record.configured |= has_config;
        if has_config || !record.configured {
            return Ok(());
        }
        let held = self.host.options.policy.capabilities(&self.principal());
        if record.protections().all(|hook| hook.under(&held).is_none()) {
            return Ok(());
        }
        Err(Problem::new(
            format!("{} is gone or empty", self.config_path().display()),
            "restore it, or write {} to it to use the package's defaults",
        ))
    }

    /// Brings the record up to date with what the package's components offer now, and gives the
    /// lapse if their grants are lost. `revoke` leaves the package's entry in place, so is no loss.
    pub fn track(&self, extensions: &[Arc<Extension>], grants: &Grants) -> Option<Lapse> {
        let (package, policy) = (&extensions.first()?.package, &self.host.options.policy);
        let (principal, mut kept) = (self.principal(), self.record.lock());
        let mut record = self.registered(package, extensions, kept.as_ref());
        let has_entry = grants.get(&package.id).is_some();
        if has_entry {
            record.granted = self.stored(grants).into_iter().filter(is_power).collect();
        }
        let is_protective = record.protections().next().is_some();
        // What was recalled may be the record of a check, so the first load always looks.
        let is_first = !self.is_tracked.swap(true, Ordering::Relaxed);
        if (is_first || kept.as_ref() != Some(&record))
            && !record.is_saved(policy.dirs(), &principal)
            && let Err(error) = record.save(policy.dirs(), &principal)
            && is_protective
        {
            self.report(&with_hint(error), Level::Warning);
        }
        let record = kept.insert(record);
        if has_entry {
            return None;
        }
        let held = policy.capabilities(&principal);
        let expected: Vec<_> = held.iter().chain(&record.granted).cloned().collect();
        let lost: Vec<_> = record
            .protections()
            .filter_map(|hook| {
                hook.under(&expected)
                    .filter(|all| hook.under(&held).as_ref() != Some(all))
            })
            .collect();
        (!lost.is_empty()).then(|| Lapse {
            id: package.id.clone(),
            name: package.name.clone(),
            cause: Cause::GrantsLost,
            protections: lost,
            problem: self.lost_grants(package),
        })
    }

    fn registered(
        &self,
        package: &Package,
        extensions: &[Arc<Extension>],
        old: Option<&Record>,
    ) -> Record {
        let offers: Vec<_> = extensions.iter().map(|one| one.offers()).collect();
        let mut hooks: BTreeSet<_> = offers.iter().flat_map(protections).collect();
        let mut record = Record::new(package, None);
        if let Some(old) = old {
            if !extensions.iter().any(|one| one.may_register_later()) {
                self.report_dropped(old, &hooks);
            } else if old.digest == record.digest {
                hooks.extend(old.protections().cloned());
            }
            (record.granted, record.configured) = (old.granted.clone(), old.configured);
        }
        record.configured = !hooks.is_empty() && (record.configured || self.has_config());
        record.hooks = Some(hooks);
        record
    }

    fn report_dropped(&self, old: &Record, hooks: &BTreeSet<Protection>) {
        for dropped in old.protections() {
            if hooks.iter().all(|hook| hook.event != dropped.event) {
                let message = format!("`{}` no longer has a `{}` hook", self.name(), dropped.event);
                self.report(&message, Level::Warning);
            }
        }
    }

    fn lost_grants(&self, package: &Package) -> Problem {
        let dirs = self.host.options.policy.dirs();
        let source = match package.is_local() {
            true => package.root.to_string_lossy(),
            false => (&package.origin.source).into(),
        };
        let flag = if package.origin.scope == Scope::Project {
            " -l"
        } else {
            ""
        };
        Grants::load(dirs).err().map_or_else(
            || {
                Problem::new(
                    format!("{} has lost its grants", Grants::path(dirs).display()),
                    format!(
                        "restore the file, or consent again with `pinfold install {}{flag}`",
                        shell_word(&source)
                    ),
                )
            },
            Problem::from,
        )
    }
}

pub(crate) fn protections(offers: &Offers) -> impl Iterator<Item = Protection> {
    offers
        .0
        .iter()
        .filter_map(|(_, offer)| Protection::of(offer))
}
