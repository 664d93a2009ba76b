//! The packages that the binary carries.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use pinfold_base::{FileError, Problem};

use crate::Digest;
use crate::store::Store;

pub(crate) struct Builtin {
    name: &'static str,
    /// Changes with the files, so that a new binary unpacks its own copy.
    build: u64,
    files: &'static [(&'static str, &'static [u8])],
}

const BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// The names that `builtin:` takes.
pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|builtin| builtin.name)
}

impl Builtin {
    pub fn named(name: &str) -> Result<&'static Self, Problem> {
        BUILTINS
            .iter()
            .find(|builtin| builtin.name == name)
            .ok_or_else(|| {
                let names: Vec<String> = builtin_names()
                    .map(|name| format!("builtin:{name}"))
                    .collect();
                Problem::new(
                    format!("there is no built-in package `{name}`"),
                    format!("use one of {}", names.join(", ")),
                )
            })
    }

    /// Where it is in the store, once unpacked.
    pub fn entry(&self, store: &Store) -> PathBuf {
        store.entry(
            &format!("builtin:{}", self.name),
            Digest::of(self.build.to_le_bytes()),
        )
    }

    /// Puts it in the store unless it is there.
    pub fn unpack(&self, store: &Store) -> Result<PathBuf, FileError> {
        let entry = self.entry(store);
        if !entry.exists() {
            let scratch = store.scratch()?;
            let root = scratch.path().join("package");
            for (name, content) in self.files {
                let path = root.join(name);
                let mode = if content.starts_with(b"#!") {
                    0o555
                } else {
                    0o444
                };
                fs::create_dir_all(path.parent().unwrap_or(&root))
                    .and_then(|()| fs::write(&path, content))
                    .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(mode)))
                    .map_err(FileError::writing(&path))?;
            }
            store.admit(&root, &entry)?;
        }
        Ok(entry)
    }
}
