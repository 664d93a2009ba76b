//! The private cache of compiled code and descriptions.
//!
//! Loading compiled code runs it natively, so it is taken only from here, only from a file that
//! nobody else can write, and only if its checksum holds.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::io::{self, BufRead as _, BufReader, Read as _};
use std::os::unix::fs::{FileExt as _, MetadataExt as _};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pinfold_base::files::write_atomic;
use pinfold_base::{FileError, json};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasmtime::Engine;
use wasmtime::component::Component;

use super::Source;

/// The folder's name carries the version of the layout and of the checksum.
const FOLDER: &str = "components-v1";
const CHECKSUM_BYTES: u64 = 4;
const KEPT_UNUSED: Duration = Duration::from_secs(60 * 24 * 60 * 60);

pub(crate) struct Cache {
    folder: PathBuf,
}

/// The place of one component's code for one engine configuration: the code, then its CRC-32.
pub(super) struct Compiled<'a> {
    cache: &'a Cache,
    engine: &'a Engine,
    path: PathBuf,
}

/// Fails unless only this user can have written a file of this folder.
pub(crate) fn check_private(file: &fs::Metadata, folder: &Path) -> io::Result<()> {
    for entry in [file, &fs::metadata(folder)?] {
        if entry.uid() != rustix::process::geteuid().as_raw() || entry.mode() & 0o022 != 0 {
            return Err(io::Error::other("another user could have written it"));
        }
    }
    Ok(())
}

impl Cache {
    pub fn new(root: PathBuf) -> Self {
        Self {
            folder: root.join(FOLDER),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A missing or damaged entry is simply made again.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        json::read(&self.folder.join(name)).ok()?
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<(), FileError> {
        json::write(&self.folder.join(name), value)
    }

    pub(super) fn compiled<'a>(&'a self, engine: &'a Engine, source: &Source) -> Compiled<'a> {
        let mut compatibility = DefaultHasher::new();
        engine
            .precompile_compatibility_hash()
            .hash(&mut compatibility);
        let name = format!("{}-{:016x}.cwasm", source.digest(), compatibility.finish());
        Compiled {
            cache: self,
            engine,
            path: self.folder.join(name),
        }
    }

    /// Removes what old versions of packages and of Pinfold left. At worst it is compiled again.
    fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let used = entry
                .metadata()
                .and_then(|file| Ok(file.accessed()?.max(file.modified()?)));
            if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
                _ = fs::remove_file(entry.path());
            }
        }
    }
}

#[expect(
    unsafe_code,
    reason = "deserialising trusts its input to be wasmtime's own output"
)]
impl Compiled<'_> {
    /// Loads the code if it is there. The inner error is the engine's refusal of sound code.
    pub fn load(&self) -> Result<Option<wasmtime::Result<Component>>, String> {
        match self.verify() {
            // SAFETY: only this user could have written the file, it is as we saved it, and it is
            // only ever replaced by rename.
            Ok(()) => Ok(Some(unsafe {
                Component::deserialize_file(self.engine, &self.path)
            })),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            Err(error) => {
                _ = fs::remove_file(&self.path);
                Err(format!(
                    "cannot use the cached {}: {error}",
                    self.path.display()
                ))
            }
        }
    }

    /// Saves and loads what the engine has just compiled. It loads even if it cannot be saved.
    pub fn save(&self, mut code: Vec<u8>) -> (wasmtime::Result<Component>, Result<(), FileError>) {
        self.cache.prune();
        code.extend(crc32fast::hash(&code).to_le_bytes());
        let saved = write_atomic(&self.path, &code);
        // SAFETY: the bytes come straight from `Engine::precompile_component`.
        (unsafe { Component::deserialize(self.engine, &code) }, saved)
    }

    fn verify(&self) -> io::Result<()> {
        let file = File::open(&self.path)?;
        let metadata = file.metadata()?;
        check_private(&metadata, &self.cache.folder)?;
        let damaged = || io::Error::other("it is damaged");
        let length = metadata
            .len()
            .checked_sub(CHECKSUM_BYTES)
            .filter(|length| *length > 0)
            .ok_or_else(damaged)?;
        let mut expected = [0; CHECKSUM_BYTES as usize];
        file.read_exact_at(&mut expected, length)?;
        let mut reader = BufReader::with_capacity(64 << 10, file.take(length));
        let mut checksum = crc32fast::Hasher::new();
        while let chunk @ [_, ..] = reader.fill_buf()? {
            checksum.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        if checksum.finalize().to_le_bytes() == expected {
            Ok(())
        } else {
            Err(damaged())
        }
    }
}
