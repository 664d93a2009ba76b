//! Events that one package causes and others hear.

use std::sync::Arc;

use pinfold_interface::events::Event;
use pinfold_interface::events::session::PackageEvent;
use pinfold_packages::Scope;
use pinfold_policy::Capability;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::extension::Extension;
use crate::runner::Host;

/// Whether `holder` was granted events with `other`. A project cannot take the place of the user's package by its name.
fn is_joined_to(holder: &Extension, other: &Extension) -> bool {
    let is_projects = |one: &Extension| one.package.origin.scope == Scope::Project;
    (is_projects(holder) || !is_projects(other))
        && (holder.account).holds(&Capability::Events(other.package.name.clone()))
}

impl Host {
    /// Passes an event to those that `sender` is joined to, and tells the user once of each that is not.
    pub async fn pass_on(&self, sender: &Extension, channel: String, data: Value) {
        let (catalog, account) = (self.catalog(), &sender.account);
        let event = json!(PackageEvent {
            package: account.name(),
            channel: channel.clone(),
            data
        });
        for hook in catalog.listeners(PackageEvent::NAME, &channel) {
            let other = &**hook.extension;
            if Arc::ptr_eq(&other.account, account) {
                continue;
            }
            let is_joined = is_joined_to(sender, other) || is_joined_to(other, sender);
            if account
                .peers
                .lock()
                .insert((other.package.id.clone(), is_joined))
            {
                let (holder, named) = if is_joined_to(other, sender) {
                    (other, sender)
                } else {
                    (sender, other)
                };
                let name = &named.package.name;
                _ = (holder.account).require(
                    &Capability::Events(name.clone()),
                    &format!("exchange events with `{name}`"),
                );
            }
            if is_joined {
                hook.send::<IgnoredAny>(event.clone(), &CancellationToken::new())
                    .await;
            }
        }
    }

    /// Tells the packages of an event, after those that were announced before it. Nobody waits for that.
    pub fn announce<E: Event>(self: &Arc<Self>, event: E) {
        if !self.catalog().hooks.contains_key(E::NAME) {
            return;
        }
        let (host, payload, mut last) = (self.clone(), json!(event), self.announcement.lock());
        let earlier = last.take();
        *last = Some(tokio::spawn(async move {
            if let Some(earlier) = earlier {
                _ = earlier.await;
            }
            for hook in host.catalog().listeners(E::NAME, "") {
                hook.send::<IgnoredAny>(payload.clone(), &CancellationToken::new())
                    .await;
            }
        }));
    }
}
