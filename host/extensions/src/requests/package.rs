//! A package's config, flags, grants and registrations.

use std::path::PathBuf;

use pinfold_base::{json, with_hint};
use pinfold_interface::requests::package::*;
use pinfold_policy::Access;
use pinfold_sandbox::wit::Error;
use serde_json::{Map, Value};

use super::{Answer, Exchange, Gate, slot};

impl Serve for Exchange {
    async fn config(self, _: ConfigGet) -> Answer<Value> {
        let config = json::read(&self.account.config_path());
        (config.map(Option::unwrap_or_default)).map_err(|error| Error::Failed(with_hint(error)))
    }

    async fn flag(self, ConfigFlag { name }: ConfigFlag) -> Answer<Value> {
        let given = self.account.flags.lock().get(&name).cloned();
        let value = given.or_else(|| self.caller.extension.upgrade()?.flag_default(&name));
        Ok(value.unwrap_or_default())
    }

    async fn settings(self, _: ConfigSettings) -> Answer<Map<String, Value>> {
        let session = self.account.host.session();
        Ok(session
            .map(|session| session.settings())
            .unwrap_or_default())
    }

    async fn has_grant(self, GrantsHas { capability }: GrantsHas) -> Answer<bool> {
        Ok(self.account.holds(&capability))
    }

    async fn list_grants(self, _: GrantsList) -> Answer<Vec<String>> {
        let policy = &self.account.host.options.policy;
        let held = policy.capabilities(&self.account.principal());
        Ok(held.iter().map(ToString::to_string).collect())
    }

    /// The gate is all there is to it.
    async fn require_grant(self, _: GrantsRequire) -> Answer<()> {
        Ok(())
    }

    async fn offer_grant(self, GrantsOffer { read, write, url }: GrantsOffer) -> Answer<bool> {
        let real = |path: PathBuf| self.account.real_path(&path);
        let place = |url: url::Url| {
            Some(Gate::Host(
                url.host_str()?.into(),
                url.port_or_known_default()?,
            ))
        };
        // Packages look in many places for what is in none, and at the kernel's files for what they can do without.
        let gate = (read
            .map(real)
            .filter(|path| path.exists() && !path.starts_with("/proc") && !path.starts_with("/sys"))
            .map(|path| Gate::File(Access::Read, path, false)))
        .or(write.map(|path| Gate::File(Access::Write, real(path), false)))
        .or(url.and_then(|url| place(url.parse().ok()?)));
        Ok(match gate {
            Some(gate) => gate.offer(&self.caller).await,
            None => false,
        })
    }

    async fn emit(self, EventsEmit { channel, data }: EventsEmit) -> Answer<()> {
        if let Some(sender) = self
            .caller
            .extension
            .upgrade()
            .filter(|_| !channel.is_empty())
        {
            let _slot = slot(&self.account)?;
            self.account.host.pass_on(&sender, channel, data).await;
        }
        Ok(())
    }

    async fn unregister(self, RegistryRemove { kind, name }: RegistryRemove) -> Answer<()> {
        let resident = (self.caller.extension.upgrade())
            .filter(|extension| extension.is_resident())
            .ok_or_else(|| Error::Unavailable("only a resident can unregister".into()))?;
        resident.unregister(&kind, &name);
        Ok(())
    }
}
