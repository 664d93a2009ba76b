//! Digests of a package's code, which consent and the compile cache go by.

use std::collections::HashSet;
use std::path::Path;

use pinfold_base::FileError;

use super::scan::{Entry, Scan};
use crate::Digest;

/// What the name of a TypeScript or JavaScript module ends in.
pub const SCRIPT_ENDINGS: [&str; 8] = ["ts", "js", "mts", "mjs", "cts", "cjs", "tsx", "jsx"];
/// What else a script can import.
const DATA_ENDINGS: [&str; 2] = ["json", "wasm"];

/// Covers every file below `folder` that a script could import, but for those in its own `skipped` folders.
pub(super) fn sources_digest(
    scan: &mut Scan,
    folder: Entry,
    skipped: &[&str],
) -> Result<Digest, FileError> {
    let escapes = scan.escapes.len();
    let (root, mut parts) = (folder.path.clone(), Vec::new());
    let (mut pending, mut entered) = (vec![folder], HashSet::new());
    while let Some(entry) = pending.pop() {
        let ending = entry.name().rsplit('.').next().unwrap_or_default();
        if entry.is_folder && entered.insert(entry.real.clone()) {
            let is_skipped =
                |name: &str| name == ".git" || entry.path == root && skipped.contains(&name);
            pending.extend(scan.list(&entry, |name| !is_skipped(name)));
        } else if !entry.is_folder
            && (SCRIPT_ENDINGS.contains(&ending) || DATA_ENDINGS.contains(&ending))
        {
            let name = entry.path.strip_prefix(&root).unwrap_or(&entry.path);
            parts.push(format!("{} {}", scan.digest(&entry)?, name.display()));
        }
    }
    // No import follows a link that leads out, so such a link holds no code of this package.
    scan.escapes.truncate(escapes);
    Ok(Digest::of_parts(parts))
}

/// Covers the `node_modules` of a local package, which only its author fills.
pub(crate) fn dependencies_digest(
    scan: &mut Scan,
    root: &Path,
) -> Result<Option<Digest>, FileError> {
    scan.resolve(root);
    let folder = scan.resolve(&root.join("node_modules"));
    folder
        .map(|folder| sources_digest(scan, folder, &[".cache"]))
        .transpose()
}

#[cfg(test)]
mod tests {
    use pinfold_test_support::Home;

    use super::*;
    use crate::discover::Contents;

    #[test]
    fn a_dependency_beside_one_extension_is_part_of_the_code() {
        let home = Home::new();
        home.write("extensions/one/index.js", "");
        let digests = ["old", "new"].map(|code| {
            home.write("extensions/one/node_modules/part/index.js", code);
            Contents::read(&mut Scan::default(), &home.workspace)
                .unwrap()
                .code
        });
        assert_ne!(digests[0], digests[1]);
    }
}
