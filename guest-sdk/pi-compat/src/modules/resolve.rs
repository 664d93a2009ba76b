//! Node's resolution, on a file system that ends at the package and the libraries.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric};

use crate::launch::LAUNCH;

/// Anything else looks absent without being asked for, so a search for `node_modules` in the
/// folders above a package is neither answered nor recorded as a refusal.
struct OwnFiles;

fn own(path: &Path) -> io::Result<&Path> {
    LAUNCH
        .holds(path)
        .then_some(path)
        .ok_or_else(|| io::ErrorKind::NotFound.into())
}

impl FileSystem for OwnFiles {
    fn new() -> Self {
        Self
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(own(path)?)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        fs::read_to_string(own(path)?)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let metadata = fs::metadata(own(path)?)?;
        Ok(FileMetadata::new(
            metadata.is_file(),
            metadata.is_dir(),
            false,
        ))
    }

    // Links keep their own paths; the host decides whether what they lead to may be read.
    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Err(ResolveError::PathNotSupported(path.to_owned()))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}

fn options(condition: &str) -> ResolveOptions {
    let strings = |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect();
    ResolveOptions {
        condition_names: strings(&["node", condition]),
        extensions: strings(&[
            ".js", ".ts", ".mjs", ".mts", ".cjs", ".cts", ".tsx", ".json",
        ]),
        extension_alias: vec![
            (".js".to_owned(), strings(&[".js", ".ts", ".tsx"])),
            (".mjs".to_owned(), strings(&[".mjs", ".mts"])),
            (".cjs".to_owned(), strings(&[".cjs", ".cts"])),
        ],
        symlinks: false,
        node_path: false,
        ..ResolveOptions::default()
    }
}

static IMPORT: LazyLock<ResolverGeneric<OwnFiles>> =
    LazyLock::new(|| ResolverGeneric::new_with_file_system(OwnFiles, options("import")));
static REQUIRE: LazyLock<ResolverGeneric<OwnFiles>> =
    LazyLock::new(|| IMPORT.clone_with_options(options("require")));

/// The two resolvers share what they have seen.
pub fn forget() {
    IMPORT.clear_cache();
}

/// The file that `specifier` means in `folder`.
pub fn resolve(folder: &Path, specifier: &str, import: bool) -> Result<PathBuf, ResolveError> {
    let (first, second) = if import {
        (&IMPORT, &REQUIRE)
    } else {
        (&REQUIRE, &IMPORT)
    };
    // Either kind of module loads either way here, as under Pi's loader.
    let resolution = first
        .resolve(folder, specifier)
        .or_else(|error| match error {
            ResolveError::PackagePathNotExported { .. } => second.resolve(folder, specifier),
            error => Err(error),
        })?;
    Ok(resolution.into_path_buf())
}
