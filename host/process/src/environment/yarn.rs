//! Before each script, Yarn 1 looks for a folder of global programs that it can write, and warns if
//! there is none. So it is told the one that it would have found.

use pinfold_base::files::real_path;
use rustix::fs::{Access, access};

use super::Outfit;
use super::outfit::read_start;

const PREFIX_VARIABLES: [&str; 4] = [
    "PREFIX",
    "YARN_PREFIX",
    "npm_config_prefix",
    "NPM_CONFIG_PREFIX",
];

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    if outfit.program("yarn").is_none()
        || PREFIX_VARIABLES
            .iter()
            .any(|name| outfit.get(name).is_some())
    {
        return;
    }
    let dirs = outfit.policy.dirs();
    let file = dirs.home.join(".yarnrc");
    let (own, npms) = (
        outfit.settings(&file),
        outfit.settings(&dirs.home.join(".npmrc")),
    );
    let mut lines = own.iter().chain(&npms).flat_map(|text| text.lines());
    if lines.any(|line| line.starts_with("prefix")) {
        return;
    }
    let prefix = match access("/usr/local/bin", Access::WRITE_OK) {
        Ok(()) => "/usr/local".into(),
        Err(_) => dirs.home.join(".yarn"),
    };
    if let Some(text) = own.filter(|_| outfit.site.has_stand_ins) {
        let text = format!("{text}\nprefix \"{}\"\n", prefix.display());
        outfit.furnishing.files.insert(real_path(&file), text);
    } else if is_for_version_1(outfit) {
        outfit.set("YARN_PREFIX", prefix);
    }
}

/// Later versions stop at a variable that they do not know.
fn is_for_version_1(outfit: &Outfit<'_>) -> bool {
    let workspace = &outfit.policy.dirs().workspace;
    !workspace.join(".yarnrc.yml").exists()
        && read_start(&workspace.join("yarn.lock"), 256)
            .is_some_and(|text| text.contains("# yarn lockfile v1"))
}
