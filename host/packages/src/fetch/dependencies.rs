//! What a fetched package's own files say of its dependencies.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

use pinfold_base::FileError;
use serde_json::Value;

use super::FetchError;
use super::npm::{self, LARGEST_LOCKFILE, Lockfile, Npm, Request, SHRINKWRAP, Tree};
use crate::discover::read_bounded;
use crate::lock::Pin;
use crate::source::Source;

/// How dependencies are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    Npm,
    /// By the manifests' ranges alone, which is how the locks of release 0.1.0 came about.
    RangesOnly,
}

pub(super) async fn resolve(
    npm: &Npm,
    source: &Source,
    root: &Path,
    locked: Option<&Pin>,
    rules: Rules,
) -> Result<Tree, FetchError> {
    // A manifest that does not parse needs nothing here, and is reported when the package is read.
    let text = read_bounded(&root.join("package.json")).unwrap_or_default();
    let mut manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    let is_git = matches!(source, Source::Git(_));
    // Bundling happens when a tarball is packed, and a repository never was.
    if let Some(fields) = manifest
        .as_object_mut()
        .filter(|_| is_git && rules == Rules::Npm)
    {
        fields.retain(|key, _| {
            !["bundleDependencies", "bundledDependencies"].contains(&key.as_str())
        });
    }
    let (needs, mut lockfile) = (npm::needs(&manifest), None);
    if rules == Rules::Npm && !needs.is_empty() {
        let mut names = [SHRINKWRAP]
            .into_iter()
            .chain(is_git.then_some("package-lock.json"));
        let name = names.find(|name| root.join(name).is_file());
        lockfile = name.map(|name| read_lockfile(root, name)).transpose()?;
    }
    let request = Request {
        root,
        needs,
        lockfile,
        with_shrinkwraps: rules == Rules::Npm,
        locked: locked.map(|pin| &pin.dependencies),
    };
    Tree::resolve(npm, &request).await
}

fn read_lockfile(root: &Path, name: &str) -> Result<Lockfile, FetchError> {
    let text = File::open(root.join(name))
        .and_then(|file| io::read_to_string(file.take(LARGEST_LOCKFILE)));
    let text = text.map_err(FileError::reading(Path::new(name)))?;
    Lockfile::parse(&format!("its {name}"), text.trim_start_matches('\u{feff}'))
}
