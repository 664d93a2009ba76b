//! Deletes what nothing needs: packages that no lock file names, and what killed processes left.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use pinfold_base::files::{real_path, sweep_drafts, sweep_own_folder};
use pinfold_base::{Dirs, Problem};
use pinfold_policy::Grants;

use super::{records, transaction};
use crate::builtin::Builtin;
use crate::lock::{Lock, LockedPackage};
use crate::source::{Source, key_of_id};
use crate::store::Store;
use crate::{Scope, consent, fetch};

/// Where temporary files are made in the agent directory. Each is short, since every start lists it.
const WORK_FOLDERS: [&str; 12] = [
    "",
    "cache",
    "cache/components-v1",
    "cache/protections",
    "manual/extending-pinfold",
    "mcp",
    "protections",
    "runtime",
    "set-aside",
    "state",
    "store",
    "store/scratch",
];

/// Completes a change of packages that a kill cut short, and deletes abandoned temporary files.
pub fn recover(dirs: &Dirs) {
    let _reading = transaction::reading(dirs);
    // One of the drafts tells whether a pending change counts.
    if transaction::is_pending(dirs) {
        return;
    }
    for folder in WORK_FOLDERS {
        sweep_own_folder(&dirs.agent.join(folder));
    }
    sweep_own_folder(&fetch::partial_downloads(dirs));
    if !dirs.project().is_symlink() {
        sweep_drafts(&dirs.project());
    }
    // A file that is a link is drafted where it really lies.
    for entry in fs::read_dir(&dirs.agent).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink())
            && entry.path().is_file()
            && let Some(folder) = real_path(&entry.path()).parent()
        {
            sweep_drafts(folder);
        }
    }
}

/// Deletes what no lock file names. Whatever stops this, the next install or removal tries again.
pub(super) fn clean(dirs: &Dirs) {
    let Ok(_exclusive) = transaction::exclusive(dirs) else {
        return;
    };
    let store = Store::new(dirs);
    let _ = store.clean(|| {
        fetch::clean_cache(dirs);
        let grants = Grants::load(dirs)?;
        let mut used = used_by(dirs, Scope::User, &store, &grants)?;
        for workspace in store.projects()? {
            let project = Dirs {
                workspace,
                ..dirs.clone()
            };
            used.extend(used_by(&project, Scope::Project, &store, &grants)?);
        }
        Ok(used)
    });
}

fn used_by(
    dirs: &Dirs,
    scope: Scope,
    store: &Store,
    grants: &Grants,
) -> Result<HashSet<PathBuf>, Problem> {
    let lock = Lock::read(dirs, scope)?;
    // If its lock entry is lost, a package keeps its files for when the lock file is put back.
    let unlocked: HashSet<String> = records::declared(dirs, scope)
        .unwrap_or_default()
        .iter()
        .filter(|source| !lock.packages.contains_key(*source))
        .map(|source| records::key(source, dirs, scope))
        .collect();
    let agreed = grants
        .iter()
        .filter(|(id, _)| unlocked.contains(key_of_id(id)))
        .filter_map(|(id, record)| Some(store.entry(id, consent::agreed_content(record)?)));
    let entry = |(source, locked): (String, LockedPackage)| match source.parse().ok()? {
        Source::Builtin(name) => Some(Builtin::named(&name).ok()?.entry(store)),
        source => Some(store.entry(
            &source.id(dirs, scope, locked.pin.registry.as_deref()),
            locked.pin.digest?,
        )),
    };
    let locked = lock.packages.into_iter().filter_map(entry);
    Ok(locked.chain(agreed).collect())
}
