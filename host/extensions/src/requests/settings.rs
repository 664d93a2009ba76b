//! A package's config, flags, grants and registrations.

use pinfold_base::{json, with_hint};
use pinfold_policy::Capability;
use pinfold_sandbox::wit::Error;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Answer, Exchange};

pub(super) async fn config(
    Exchange { account, .. }: Exchange,
    _: IgnoredAny,
) -> Answer<Option<Value>> {
    json::read(&account.config_path()).map_err(|error| Error::Failed(with_hint(error)))
}

#[derive(Deserialize)]
pub(super) struct Flag {
    name: String,
}

pub(super) async fn flag(
    Exchange {
        account, caller, ..
    }: Exchange,
    Flag { name }: Flag,
) -> Answer<Option<Value>> {
    let given = account.flags.lock().get(&name).cloned();
    Ok(given.or_else(|| caller.extension.upgrade()?.flag_default(&name)))
}

#[derive(Deserialize)]
pub(super) struct Grant {
    capability: Capability,
}

pub(super) async fn has_grant(Exchange { account, .. }: Exchange, grant: Grant) -> Answer<bool> {
    Ok(account.holds(&grant.capability))
}

pub(super) async fn list_grants(
    Exchange { account, .. }: Exchange,
    _: IgnoredAny,
) -> Answer<Vec<Capability>> {
    Ok(account
        .host
        .options
        .policy
        .capabilities(&account.principal()))
}

/// The gate is all there is to it.
pub(super) async fn require_grant(_: Exchange, _: Grant) -> Answer<()> {
    Ok(())
}

#[derive(Deserialize)]
pub(super) struct Registered {
    kind: String,
    name: String,
}

pub(super) async fn unregister(
    exchange: Exchange,
    Registered { kind, name }: Registered,
) -> Answer<()> {
    let resident = exchange
        .caller
        .extension
        .upgrade()
        .filter(|extension| extension.is_resident());
    let resident =
        resident.ok_or_else(|| Error::Unavailable("only a resident can unregister".into()))?;
    resident.unregister(&kind, &name);
    Ok(())
}
