//! pnpm records its store's path in `node_modules`, and refuses to go on with another. So the
//! agent's store is mounted where the user's is.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;

use super::Outfit;
use super::outfit::read;

const VARIABLE: &str = "pnpm_config_store_dir";
/// Up to version 10, pnpm has npm's variables and a file in npm's format.
const OLD_VARIABLE: &str = "npm_config_store_dir";
const OLD_SETTINGS: &str = "$XDG_CONFIG_HOME/pnpm/rc";
const SETTINGS: [&str; 3] = [
    "$XDG_CONFIG_HOME/pnpm/config.yaml",
    "~/.npmrc",
    OLD_SETTINGS,
];

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    let workspace = &outfit.policy.dirs().workspace;
    let names_store =
        |name| read(&workspace.join(name)).is_some_and(|all| store_in(&all).is_some());
    let is_used = outfit.program("pnpm").is_some() || workspace.join("pnpm-lock.yaml").exists();
    if !is_used || names_store(".npmrc") || names_store("pnpm-workspace.yaml") {
        return;
    }
    let may_make = workspace.join("package.json").exists();
    let usual = users_store(outfit).filter(|usual| outfit.cover(usual, "pnpm", may_make));
    let store = usual.unwrap_or_else(|| outfit.own.join("pnpm"));
    // Left to itself, pnpm would find that no hard link crosses the mount, and put a store in the project.
    outfit.set(VARIABLE, &store);
    // npm warns of a variable that it does not know, so a file is better.
    if outfit.get(OLD_VARIABLE).is_some() || add_to_old_settings(outfit, &store).is_none() {
        outfit.set(OLD_VARIABLE, store);
    }
}

fn add_to_old_settings(outfit: &mut Outfit<'_>, store: &Path) -> Option<()> {
    let path = (outfit.locate(OLD_SETTINGS)).filter(|_| outfit.site.has_mounts)?;
    let real = real_path(&path);
    let text = (outfit.settings(&path)).or_else(|| outfit.can_stand_in(&real).then(String::new))?;
    let text = format!("{text}\nstore-dir={}\n", store.to_str()?);
    outfit.furnishing.files.insert(real, text);
    Some(())
}

fn users_store(outfit: &Outfit<'_>) -> Option<PathBuf> {
    let dirs = outfit.policy.dirs();
    let in_file = |place: &&str| {
        let text = outfit.settings(&outfit.locate(place)?)?;
        store_in(&text).map(str::to_owned)
    };
    let in_variable = outfit.get(VARIABLE).or(outfit.get(OLD_VARIABLE));
    let named = (in_variable.map(str::to_owned)).or_else(|| SETTINGS.iter().find_map(in_file));
    if let Some(named) = named {
        let in_home = named.strip_prefix("~/").map(|rest| dirs.home.join(rest));
        return Some(in_home.unwrap_or_else(|| dirs.workspace.join(named)));
    }
    // A disk other than the home's has a store of its own, as near its top as the user may write.
    let disk = |path: &Path| path.metadata().ok().map(|found| found.dev());
    let here = disk(&dirs.workspace).filter(|here| Some(*here) != disk(&dirs.home));
    let above = (dirs.workspace.ancestors()).take_while(|up| here.is_some() && disk(up) == here);
    let stores = above.map(|folder| folder.join(".pnpm-store"));
    let found = stores.filter(|store| store.is_dir()).last();
    found.or_else(|| outfit.locate("$PNPM_HOME/store"))
}

fn store_in(settings: &str) -> Option<&str> {
    settings.lines().rev().find_map(|line| {
        let (key, value) = line.split_once(['=', ':'])?;
        let is_store = ["store-dir", "storeDir"].contains(&key.trim());
        is_store.then(|| value.trim().trim_matches(['"', '\'']))
    })
}
