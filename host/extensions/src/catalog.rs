//! What the packages offer together, under the grants in force.

use std::collections::HashMap;
use std::sync::Arc;

use pinfold_base::{Diagnostic, with_hint};
use pinfold_interface::events::prompt::UserBash;
use pinfold_interface::events::{Event, Hook, Rule};
use pinfold_packages::Scope;
use pinfold_policy::{Act, Capability, Denial, Grants};

use crate::account::Account;
use crate::extension::Extension;
use crate::hooks::needs;
use crate::offers::{Kind, Offer};
use crate::protections::{Cause, Lapse, Protection};
use crate::runner::Host;
use crate::{Level, provider};

/// An offer and who made it.
#[derive(Clone)]
pub(crate) struct Offered {
    pub extension: Arc<Extension>,
    pub offer: Arc<Offer>,
}

/// A snapshot. A call keeps the one it began with, and with it the versions in it.
#[derive(Default)]
pub(crate) struct Catalog {
    pub revision: u64,
    pub extensions: Vec<Arc<Extension>>,
    pub tools: Vec<Offered>,
    pub commands: Vec<Offered>,
    pub flags: Vec<Offered>,
    pub hooks: HashMap<String, Vec<Offered>>,
    /// The hooks that are protections, each as far as its grants reach.
    pub protections: Vec<(Arc<Offer>, Protection)>,
    pub lapses: Vec<Lapse>,
    providers: Vec<Offered>,
    grants: Option<Arc<Grants>>,
    /// What was left out and why, with the package's name.
    omissions: Vec<(String, Diagnostic)>,
}

impl Catalog {
    pub fn tool(&self, name: &str) -> Option<&Offered> {
        find(&self.tools, name)
    }

    pub fn protection(&self, offer: &Arc<Offer>) -> Option<&Protection> {
        let mut all = self.protections.iter();
        all.find_map(|(one, protection)| Arc::ptr_eq(one, offer).then_some(protection))
    }

    pub fn is_tool_of(&self, name: &str, account: &Arc<Account>) -> bool {
        self.tool(name)
            .is_some_and(|tool| Arc::ptr_eq(&tool.extension.account, account))
    }
}

pub(crate) fn find<'a>(offers: &'a [Offered], name: &str) -> Option<&'a Offered> {
    offers.iter().find(|offered| offered.offer.name == name)
}

impl Host {
    /// The catalog now, built anew if the user has granted or revoked anything.
    pub fn catalog(&self) -> Arc<Catalog> {
        let mut catalog = self.catalog.lock().clone();
        // One that was built while the file changed would rest on a mix of two versions.
        while let Some(grants) = &catalog.grants
            && !Arc::ptr_eq(grants, &self.options.policy.grants())
        {
            catalog = self.refresh();
        }
        catalog
    }

    /// Builds the catalog anew, and tells the user of anything newly left out.
    pub fn refresh(&self) -> Arc<Catalog> {
        let (old, new) = self.rebuild(None);
        for (package, omission) in new
            .omissions
            .iter()
            .filter(|omission| !old.omissions.contains(omission))
        {
            let extension = new
                .extensions
                .iter()
                .find(|extension| extension.package.name == *package);
            if let Some(extension) = extension {
                extension
                    .account
                    .report(&with_hint(omission.clone()), Level::Warning);
            }
        }
        new
    }

    /// Swaps in other extensions, and gives those that are gone and what was left out.
    pub fn replace(
        &self,
        extensions: Vec<Arc<Extension>>,
        lapses: Vec<Lapse>,
    ) -> (Vec<Arc<Extension>>, Vec<Diagnostic>) {
        let (old, new) = self.rebuild(Some((extensions, lapses)));
        let is_gone =
            |old: &&Arc<Extension>| !new.extensions.iter().any(|new| Arc::ptr_eq(old, new));
        let omissions = new.omissions.iter().map(|(_, omission)| omission.clone());
        (
            old.extensions.iter().filter(is_gone).cloned().collect(),
            omissions.collect(),
        )
    }

    fn rebuild(
        &self,
        loaded: Option<(Vec<Arc<Extension>>, Vec<Lapse>)>,
    ) -> (Arc<Catalog>, Arc<Catalog>) {
        let mut current = self.catalog.lock();
        let (extensions, lapses) = loaded.unwrap_or_else(|| {
            let unloaded = current
                .lapses
                .iter()
                .filter(|one| one.cause == Cause::NotLoaded);
            (current.extensions.clone(), unloaded.cloned().collect())
        });
        let mut offers = Vec::new();
        for extension in &extensions {
            let offered = |(place, offer)| {
                (
                    place,
                    Offered {
                        extension: extension.clone(),
                        offer,
                    },
                )
            };
            offers.extend(extension.offers().0.into_iter().map(offered));
        }
        let mut catalog = Catalog {
            revision: current.revision + 1,
            grants: (!extensions.is_empty()).then(|| self.options.policy.grants()),
            extensions,
            lapses,
            ..Catalog::default()
        };
        if let Some(grants) = &catalog.grants {
            let by_package = catalog
                .extensions
                .chunk_by(|one, next| one.package.id == next.package.id);
            catalog
                .lapses
                .extend(by_package.filter_map(|own| own[0].account.track(own, grants)));
            for extension in &catalog.extensions {
                extension.follow_grants(grants);
                if !extension.account.holds(&Capability::Subagent) {
                    extension.account.children.abort_all();
                }
            }
        }
        let mut builder = Builder {
            host: self,
            previous: &current,
            catalog,
        };
        // Hooks run in load order. A name goes to whoever had it first, but never from the user to a project.
        offers.sort_by_key(|(place, offered)| {
            if offered.offer.kind.word() == "hook" {
                (true, u64::MAX)
            } else {
                (
                    offered.extension.package.origin.scope == Scope::Project,
                    *place,
                )
            }
        });
        offers
            .into_iter()
            .for_each(|(_, offered)| builder.add(offered));
        let catalog = Arc::new(builder.finish());
        (std::mem::replace(&mut current, catalog.clone()), catalog)
    }
}

struct Builder<'a> {
    host: &'a Host,
    previous: &'a Catalog,
    catalog: Catalog,
}

impl Builder<'_> {
    fn add(&mut self, offered: Offered) {
        let reserved = &self.host.options.reserved;
        let is_taken = match &offered.offer.kind {
            Kind::Tool(..) => return self.add_tool(offered),
            Kind::Hook { calling, filter } => return self.add_hook(&offered, *calling, filter),
            Kind::Provider(_) => return self.add_provider(offered),
            Kind::Command { .. } => claim(&mut self.catalog.commands, &reserved.commands, &offered),
            Kind::Flag { .. } => claim(&mut self.catalog.flags, &reserved.flags, &offered),
        };
        if let Err(holder) = is_taken {
            let (package, offer) = (&offered.extension.package.name, &offered.offer);
            let message = format!(
                "the {} `{}` of `{package}` was left out: {holder} has one of that name",
                offer.kind.word(),
                offer.name
            );
            self.catalog
                .omissions
                .push((package.clone(), Diagnostic::new(message)));
        }
    }

    fn add_tool(&mut self, offered: Offered) {
        let name = &offered.offer.name;
        let capability = Capability::Tool(name.clone());
        let earlier = self
            .catalog
            .tools
            .iter()
            .position(|tool| tool.offer.name == *name);
        let is_built_in = self.host.options.reserved.tools.contains(name);
        if earlier.is_none() && !is_built_in {
            return self.catalog.tools.push(offered);
        }
        // The replacement was loaded before the tool that it replaces.
        let is_replaced = earlier.is_some_and(|index| {
            self.catalog.tools[index]
                .extension
                .account
                .holds(&capability)
        });
        if is_replaced && !is_built_in && !offered.extension.account.holds(&capability) {
            return;
        }
        if self.permits(&offered, &capability, &format!("replace the tool `{name}`")) {
            match earlier {
                Some(index) => self.catalog.tools[index] = offered,
                None => self.catalog.tools.push(offered),
            }
        }
    }

    fn add_hook(&mut self, offered: &Offered, calling: Option<Hook>, filter: &[String]) {
        let (event, account) = (&offered.offer.name, &offered.extension.account);
        let mut omit = |why: &str| {
            let package = account.name();
            let message = format!("the `{event}` hook of `{package}` will not be called: {why}");
            self.catalog
                .omissions
                .push((package, Diagnostic::new(message)));
        };
        let Some(Hook { rule, .. }) = calling else {
            return omit("Pinfold sends no such event");
        };
        let mut tools: Vec<_> = filter.iter().map(String::as_str).collect();
        match (event.as_str(), rule) {
            (UserBash::NAME, _) => tools = vec!["bash"],
            (_, Rule::Tool) if tools.is_empty() => {
                let granted = self.host.options.policy.capabilities(&account.principal());
                if !granted
                    .iter()
                    .any(|capability| matches!(capability, Capability::Tool(_)))
                {
                    return omit("it needs `tool:<name>` for each tool that it changes");
                }
            }
            (_, Rule::Tool) => tools.retain(|tool| !self.catalog.is_tool_of(tool, account)),
            _ => {
                let is_own = |tool: &&str| {
                    rule.is_free_for_own_tools() && self.catalog.is_tool_of(tool, account)
                };
                let is_only_own = !tools.is_empty() && tools.iter().all(is_own);
                tools = if is_only_own { Vec::new() } else { vec![""] };
            }
        }
        let mut is_usable = tools.is_empty() || rule.is_free_for_own_tools();
        for tool in tools {
            let needed = needs(rule, account, tool);
            is_usable |= needed
                .is_none_or(|needed| self.permits(offered, &needed, &format!("hook `{event}`")));
        }
        if is_usable {
            let granted = || self.host.options.policy.capabilities(&account.principal());
            let protection = Protection::of(&offered.offer).and_then(|all| all.under(&granted()));
            self.catalog
                .protections
                .extend(protection.map(|one| (offered.offer.clone(), one)));
            self.catalog
                .hooks
                .entry(event.clone())
                .or_default()
                .push(offered.clone());
        }
    }

    fn add_provider(&mut self, offered: Offered) {
        if !self.permits(
            &offered,
            &Capability::Provider,
            &format!("add the provider `{}`", offered.offer.name),
        ) {
            return;
        }
        let is_registered = self
            .previous
            .providers
            .iter()
            .any(|old| Arc::ptr_eq(&old.offer, &offered.offer));
        match if is_registered {
            Ok(())
        } else {
            provider::register(&offered)
        } {
            Ok(()) => self.catalog.providers.push(offered),
            Err(problem) => {
                let package = offered.extension.package.name.clone();
                let message = format!(
                    "the provider `{}` of `{package}` was left out: {problem}",
                    offered.offer.name
                );
                self.catalog.omissions.push((
                    package,
                    Diagnostic {
                        message,
                        path: None,
                        hint: problem.hint,
                    },
                ));
            }
        }
    }

    /// Whether the offer's package holds a grant. If not, that is noted, and recorded once.
    fn permits(&mut self, offered: &Offered, capability: &Capability, purpose: &str) -> bool {
        let (policy, principal) = (
            &self.host.options.policy,
            offered.extension.account.principal(),
        );
        let act = Act::Use(capability, purpose);
        let Err::<(), Denial>(denial) = policy.foresee(&principal, act) else {
            return true;
        };
        let omission = (principal.name().to_owned(), Diagnostic::from_error(denial));
        if !self.previous.omissions.contains(&omission) {
            let _ = policy.check(&principal, act);
        }
        self.catalog.omissions.push(omission);
        false
    }

    fn finish(self) -> Catalog {
        for old in &self.previous.providers {
            let (package, name) = (&old.extension.package.name, &old.offer.name);
            if find(&self.catalog.providers, name)
                .is_none_or(|new| new.extension.package.name != *package)
            {
                self.host
                    .options
                    .models
                    .unregister_provider(package, Some(name));
            }
        }
        self.catalog
    }
}

/// Takes a name, or says who has it.
fn claim(taken: &mut Vec<Offered>, reserved: &[String], offered: &Offered) -> Result<(), String> {
    if reserved.contains(&offered.offer.name) {
        return Err("Pinfold".into());
    }
    if let Some(holder) = find(taken, &offered.offer.name) {
        return Err(format!("`{}`", holder.extension.package.name));
    }
    taken.push(offered.clone());
    Ok(())
}
