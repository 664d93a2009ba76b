//! Whether the user has agreed to a package as it is now.

use pinfold_base::text::shell_word;
use pinfold_base::{FileError, Problem};
use pinfold_policy::{Capability, GrantRecord};
use serde::Deserialize;
use serde_json::Value;

use crate::discover::{Cache, Scan, dependencies_digest};
use crate::lock::LockedPackage;
use crate::{Digest, Package, Scope};

/// The digest that consent to a local package is given for: its code and its `node_modules`.
pub(crate) fn code_digest(
    package: &Package,
    cache: Option<&mut Cache>,
) -> Result<String, FileError> {
    let look = |scan: &mut Scan| dependencies_digest(scan, &package.root);
    let boundary = Some(package.root.as_path());
    let dependencies = match cache {
        _ if package.scripts.is_empty() => None,
        Some(cache) => cache.scan("dependencies".to_owned(), boundary, look)?,
        None => look(&mut Scan::within(boundary))?,
    };
    let whole = dependencies.map(|digest| Digest::of_parts([package.digest.hex(), digest.hex()]));
    Ok(whole.unwrap_or(package.digest).to_string())
}

pub(crate) fn holds_grants(record: &GrantRecord) -> bool {
    !record.granted.is_empty() || !record.workspaces.is_empty()
}

/// What is in `request` that the user has neither answered nor granted.
pub(crate) fn unanswered(request: &[Capability], record: Option<&GrantRecord>) -> Vec<Capability> {
    let is_answered = |capability: &&Capability| {
        record.is_some_and(|record| {
            record.granted.contains(capability)
                || record
                    .consent
                    .as_ref()
                    .is_some_and(|consent| consent.asked.contains(capability))
        })
    };
    request
        .iter()
        .filter(|capability| !is_answered(capability))
        .cloned()
        .collect()
}

/// Whether a local package holds grants that were given to other code.
pub(crate) fn code_has_changed(
    package: &Package,
    record: Option<&GrantRecord>,
    cache: Option<&mut Cache>,
) -> Result<bool, FileError> {
    let Some(record) = record.filter(|record| package.is_local() && holds_grants(record)) else {
        return Ok(false);
    };
    Ok(match &record.consent {
        Some(consent) if consent.dev => false,
        Some(consent) => consent.digest != Some(code_digest(package, cache)?),
        None => true,
    })
}

/// The content of a fetched package when the user last installed it. Release 0.1.0 kept none.
pub(crate) fn agreed_content(record: &GrantRecord) -> Option<Digest> {
    let digest = record.consent.as_ref()?.digest.as_deref()?;
    Digest::deserialize(Value::from(digest)).ok()
}

/// Whether a fetched package has a record, and content that neither it nor a `known` lock entry names.
pub(crate) fn content_is_unknown<'a>(
    fetched: &LockedPackage,
    record: Option<&GrantRecord>,
    mut known: impl Iterator<Item = &'a LockedPackage>,
) -> bool {
    let content = fetched.pin.digest;
    content.is_some()
        && record.is_some_and(|record| agreed_content(record) != content)
        && !known.any(|locked| locked.pin.digest == content)
}

/// Refuses a package that may not load until the user has been asked.
pub(crate) fn check(
    package: &Package,
    record: Option<&GrantRecord>,
    cache: &mut Cache,
) -> Result<(), Problem> {
    let command = || {
        let source = if package.is_local() {
            package.root.to_string_lossy()
        } else {
            (&package.origin.source).into()
        };
        let flag = if package.origin.scope == Scope::Project {
            " -l"
        } else {
            ""
        };
        format!("pinfold install {}{flag}", shell_word(&source))
    };
    // Naming a package with a flag is the user's word to load it, with the grants that it has.
    let waiting = unanswered(package.capabilities.as_deref().unwrap_or_default(), record);
    if !waiting.is_empty() && package.origin.scope != Scope::Run {
        return Err(Problem::new(
            format!(
                "it asks for {}, and you have not been asked",
                list(&waiting)
            ),
            format!("review it with `{}`", command()),
        ));
    }
    if code_has_changed(package, record, Some(cache))? {
        return Err(Problem::new(
            "its code has changed since you gave it grants",
            format!(
                "review it with `{}`; add --dev while you are working on it",
                command()
            ),
        ));
    }
    Ok(())
}

pub(crate) fn list(capabilities: &[Capability]) -> String {
    capabilities
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Package {
    /// Call before adding to a record: a local package's first grant is for its code as it is now.
    pub(crate) fn prepare_grant(&self, record: &mut GrantRecord) -> Result<(), FileError> {
        if self.is_local() && !holds_grants(record) {
            record.consent.get_or_insert_default().digest = Some(code_digest(self, None)?);
        }
        Ok(())
    }
}
