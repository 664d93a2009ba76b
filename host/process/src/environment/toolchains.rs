//! Has the user's tools use the agent's caches, and their settings without the credentials.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};

use pinfold_base::files::{create_private_folder, real_path};
use pinfold_policy::setup::tools::{Cache, TOOLS, locate};
use pinfold_policy::{Act, Capability, Policy, Principal, object_id};
use rustix::fs::OFlags;

use super::{Furnishing, Site};
use crate::exact;
use crate::launch::Environment;

/// These are found from `XDG_CACHE_HOME`, which is moved.
const DOWNLOADS: [&str; 2] = ["PLAYWRIGHT_BROWSERS_PATH", "CYPRESS_CACHE_FOLDER"];

pub(super) fn adapt(policy: &Policy, site: Site<'_>, variables: &mut Environment) -> Furnishing {
    let home = &policy.dirs().home;
    let mut furnishing = Furnishing::default();
    // With a read-only home there is still somewhere to cache, for this session.
    let mut caches = Principal::Agent.private_folder(policy.dirs());
    if create_private_folder(&caches).is_err() {
        caches = site.temporary.join("caches");
    }
    for name in DOWNLOADS {
        let usual = locate(&format!("${name}"), home)
            .into_iter()
            .find(|path| path.exists());
        variables.extend(usual.map(|path| (name.into(), path.into())));
    }
    for cache in TOOLS.iter().flat_map(|tool| tool.caches) {
        let (Cache::Moved(name, folder) | Cache::Covered(name, folder, _)) = cache;
        let mut place = caches.join(folder);
        if let Cache::Covered(_, _, usual) = cache
            && let Some(usual) = locate(usual, home)
                .pop()
                .filter(|at| site.has_mounts && at.is_dir())
            && exact::parent(&place.join("entry"), |_| true).is_ok()
        {
            furnishing.caches.insert(real_path(&usual), place);
            place = usual;
        }
        // npm takes its settings in either case.
        variables.remove(OsStr::new(&name.to_uppercase()));
        variables.insert(name.into(), place.into());
    }
    if let Some(store) = variables.get(OsStr::new("pnpm_config_store_dir")).cloned() {
        variables.insert("npm_config_store_dir".into(), store);
    }
    variables.extend(cargo_home(policy, &caches).map(|home| ("CARGO_HOME".into(), home)));
    if !site.has_mounts {
        redirect_settings(policy, site.temporary, variables);
        // Java alone takes no notice of TMPDIR.
        let java = variables.entry("JAVA_TOOL_OPTIONS".into()).or_default();
        java.push(format!(" -Djava.io.tmpdir='{}'", site.temporary.display()));
    }
    furnishing
}

/// Without mounts, a tool must be sent to the copy of its settings.
fn redirect_settings(policy: &Policy, temporary: &Path, variables: &mut Environment) {
    for (original, copy) in &policy.setup().settings.filtered {
        let is_granted = policy.allows(&Principal::Agent, Act::Read(original));
        if let Some(name) = copy.redirect.filter(|_| !is_granted) {
            variables.insert(name.into(), save(temporary, &copy.text).into());
        }
    }
}

fn save(temporary: &Path, text: &str) -> PathBuf {
    let path = temporary.join(format!(
        "settings-{}",
        object_id("blob", text.as_bytes(), "")
    ));
    // It is there already from the second command on.
    if let Ok(mut file) = exact::open(&path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL) {
        let _ = file.write_all(text.as_bytes());
    }
    path
}

/// Cargo builds from the user's registry, read-only, until it may fetch: another home means other
/// source paths, and so a rebuild each time the user and the agent take turns.
fn cargo_home(policy: &Policy, caches: &Path) -> Option<OsString> {
    let usual = env::var_os("CARGO_HOME").map_or(policy.dirs().home.join(".cargo"), Into::into);
    let settings = usual.join("config.toml");
    let may_fetch = policy.capabilities(&Principal::Agent).iter().any(|capability| {
        matches!(capability, Capability::Net(hosts) if hosts.matches("index.crates.io", 443)
            || std::fs::read_to_string(&settings).is_ok_and(|text| text.contains(&format!("://{hosts}"))))
    });
    if !may_fetch {
        return None;
    }
    let own = caches.join("cargo");
    let link = own.join("config.toml");
    let (folder, name) = exact::parent(&link, |_| true).ok()?;
    if settings.exists() {
        let _ = rustix::fs::symlinkat(settings, folder, name);
    }
    Some(own.into())
}
