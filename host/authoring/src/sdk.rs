//! The SDKs and templates, embedded.

use std::fs;
use std::path::Path;

use include_dir::{Dir, File, include_dir};
use pinfold_base::FileError;

use crate::Language;

/// Where a package keeps its copy, laid out as in Pinfold's repository.
pub(crate) const FOLDER: &str = ".pinfold-sdk";

static INTERFACE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../wit");
static WORLDS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/wit");
static RUST_MANIFEST: &str = include_str!("../../../guest-sdk/rust/Cargo.toml");

struct Kit {
    name: &'static str,
    source: Dir<'static>,
    template: Dir<'static>,
}

static RUST: Kit = Kit {
    name: "rust",
    source: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/rust/src"),
    template: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/rust/template"),
};
static JAVASCRIPT: Kit = Kit {
    name: "javascript",
    source: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/javascript/src"),
    template: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/javascript/template"),
};
static PYTHON: Kit = Kit {
    name: "python",
    source: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/python/src"),
    template: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/python/template"),
};
static C: Kit = Kit {
    name: "c",
    source: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/c/src"),
    template: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/c/template"),
};
static GO: Kit = Kit {
    name: "go",
    source: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/go/src"),
    template: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/go/template"),
};
static ANY: Kit = Kit {
    name: "any",
    source: Dir::new("", &[]),
    template: include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/any/template"),
};

fn kit(language: Language) -> &'static Kit {
    match language {
        Language::Rust => &RUST,
        Language::TypeScript => &JAVASCRIPT,
        Language::Python => &PYTHON,
        Language::C => &C,
        Language::Go => &GO,
        Language::Wit => &ANY,
    }
}

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    folder
        .files()
        .chain(folder.dirs().flat_map(files))
        .collect()
}

/// The files that a new package starts with.
pub(crate) fn template(language: Language) -> Vec<&'static File<'static>> {
    files(&kit(language).template)
}

/// Brings a package's copy of the SDK up to date.
pub(crate) fn unpack(package: &Path, language: Language) -> Result<(), FileError> {
    let (root, kit) = (package.join(FOLDER), kit(language));
    let source = format!("guest-sdk/{}/src", kit.name);
    for (place, folder) in [
        ("wit", &INTERFACE),
        ("guest-sdk/wit", &WORLDS),
        (&source, &kit.source),
    ] {
        for file in files(folder) {
            write_if_different(&root.join(place).join(file.path()), file.contents())?;
        }
    }
    if language == Language::Rust {
        write_if_different(
            &root.join("guest-sdk/rust/Cargo.toml"),
            RUST_MANIFEST.as_bytes(),
        )?;
    }
    Ok(())
}

/// Puts the interface under `wit/deps`, and what it needs beside it: tools look no deeper.
pub(crate) fn lay_out_interface(package: &Path) -> Result<(), FileError> {
    for file in files(&INTERFACE) {
        let own = || Path::new("extension").join(file.path());
        let place = (file.path().strip_prefix("deps")).map_or_else(|_| own(), Path::to_owned);
        write_if_different(&package.join("wit/deps").join(place), file.contents())?;
    }
    Ok(())
}

/// An untouched file keeps its time, so that build tools do not start over.
pub(crate) fn write_if_different(path: &Path, content: &[u8]) -> Result<(), FileError> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(path, content))
        .map_err(FileError::writing(path))
}
