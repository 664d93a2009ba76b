//! A package's config, flags, grants and registrations.

use std::path::PathBuf;

use pinfold_policy::Capability;
use serde_json::{Map, Value};

use super::Need;

requests! {
    /// The contents of `config/<package name>.json`, or null.
    "config.get" => fn config(ConfigGet {}) -> Value,
    needs: Need::Nothing;

    /// The value of one of the package's flags: a boolean, a string or null.
    "config.flag" => fn flag(ConfigFlag { name: String }) -> Value,
    needs: Need::Nothing;

    /// Those of the user's settings that packages may read, as `settings.json` has them.
    "config.settings" => fn settings(ConfigSettings {}) -> Map<String, Value>,
    needs: Need::Nothing;

    /// Whether the package holds a capability. Nothing is shown or recorded.
    "grants.has" => fn has_grant(GrantsHas {
        #[schemars(with = "String")]
        capability: Capability,
    }) -> bool,
    needs: Need::Nothing;

    /// The package's capabilities.
    "grants.list" => fn list_grants(GrantsList {}) -> Vec<String>,
    needs: Need::Nothing;

    /// Fails as any refusal does, unless the package holds a capability or the user now grants it.
    "grants.require" => fn require_grant(GrantsRequire {
        #[schemars(with = "String")]
        capability: Capability,
    }) -> (),
    needs: Need::Named(|request| &request.capability);

    /// Offers the user the grant that a refused act lacked, and says whether the act is now allowed.
    "grants.offer" => fn offer_grant(GrantsOffer {
        /// A path that it could not read.
        read: Option<PathBuf>,
        /// One that it could not write.
        write: Option<PathBuf>,
        /// An address that it could not reach.
        url: Option<String>,
    }) -> bool,
    waits: Always,
    needs: Need::Nothing;

    /// Sends an event to the other packages that listen on a channel. Each gets it only if one of the
    /// two holds `events:` for the other.
    "events.emit" => fn emit(EventsEmit {
        channel: String,
        #[serde(default)]
        data: Value,
    }) -> (),
    needs: Need::Nothing;

    /// Takes back something that a resident has registered.
    "registry.remove" => fn unregister(RegistryRemove {
        /// `tool`, `command`, `hook` or `provider`.
        kind: String,
        name: String,
    }) -> (),
    needs: Need::Nothing;
}
