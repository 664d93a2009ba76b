//! Grants that the user makes by hand, whichever front end they use.

use pinfold_base::files::real_path;
use pinfold_base::{Dirs, Problem};
use pinfold_policy::{Capability, Expanded, PathScope, Policy, Principal};

use crate::install::Transaction;
use crate::{Catalogue, Package, Scope};

/// Reads a capability that the user typed. Grants are compared with real paths, so links in a path
/// outside the workspace are resolved now, while the user is the one choosing it.
pub fn typed_capability(text: &str, dirs: &Dirs) -> Result<Capability, Problem> {
    Ok(resolved(text.parse()?, dirs))
}

/// Reads each word as [`typed_capability`] does, and a set such as `net:@npm` as its hosts.
pub fn typed_capabilities(texts: &[String], dirs: &Dirs) -> Result<Vec<Capability>, Problem> {
    let words: Result<Vec<Expanded>, _> = texts.iter().map(|text| text.parse()).collect();
    let capabilities = words?.into_iter().flatten();
    Ok(capabilities.map(|one| resolved(one, dirs)).collect())
}

fn resolved(capability: Capability, dirs: &Dirs) -> Capability {
    let resolve = |scope: PathScope| match (&scope, scope.root(dirs)) {
        (PathScope::Home(_) | PathScope::Absolute(_), Some(root)) if real_path(&root) != root => {
            PathScope::Absolute(real_path(&root))
        }
        _ => scope,
    };
    match capability {
        Capability::Read(scope) => Capability::Read(resolve(scope)),
        Capability::Write(scope) => Capability::Write(resolve(scope)),
        other => other,
    }
}

/// Refuses a capability that names what no grant opens.
pub fn check_grantable(policy: &Policy, capabilities: &[Capability]) -> Result<(), Problem> {
    if let Some(closed) = capabilities.iter().find(|one| policy.never_opens(one)) {
        return Err(Problem::new(
            format!(
                "{closed} cannot be granted: provider keys, grants and the compile cache never open"
            ),
            "a package uses your models through the capability `model`",
        ));
    }
    Ok(())
}

/// Stores grants for a package, or with none for the agent. `local` keeps them to this workspace.
pub fn grant(
    policy: &Policy,
    package: Option<&Package>,
    capabilities: &[Capability],
    local: bool,
) -> Result<(), Problem> {
    check_grantable(policy, capabilities)?;
    let (dirs, principal) = (
        policy.dirs(),
        package.map_or(Principal::Agent, Package::principal),
    );
    let mut transaction = Transaction::begin(dirs)?;
    let record = transaction.grants.entry(principal.id(), principal.name());
    if let Some(package) = package {
        check_installed(dirs, package)?;
        package.prepare_grant(record)?;
    }
    for capability in capabilities {
        record.grant(capability.clone(), local.then_some(&dirs.workspace));
    }
    transaction.commit_grants()
}

/// A grant to a package that was removed would lie in wait for the next one of its name.
fn check_installed(dirs: &Dirs, package: &Package) -> Result<(), Problem> {
    let scope = package.origin.scope;
    if scope == Scope::Run {
        return Ok(());
    }
    let listings = Catalogue::read(dirs, Some(scope == Scope::Project))?.packages;
    let mut ids = listings.iter().filter_map(|listing| listing.id.as_ref());
    if ids.any(|id| *id == package.id) {
        return Ok(());
    }
    Err(Problem::new(
        format!("`{}` is no longer installed", package.name),
        "install it again, and then grant this",
    ))
}
