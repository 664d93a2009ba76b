//! Remembers scans between runs, so that a start reads, parses and hashes only what has changed.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use pinfold_base::files::write_atomic;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::scan::{Scan, hash_state};

/// The format, and the release: another one may read the same files differently.
const VERSION: &str = concat!("1/", env!("CARGO_PKG_VERSION"));

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: String,
    scans: HashMap<String, Remembered>,
}

#[derive(Serialize, Deserialize)]
struct Remembered {
    watched: Vec<PathBuf>,
    state: u64,
    result: Box<RawValue>,
}

/// The scans of earlier runs, read when first needed. A damaged file only costs time.
pub(crate) struct Cache {
    path: PathBuf,
    stored: Option<Stored>,
    has_changed: bool,
}

impl Cache {
    pub fn new(dirs: &Dirs) -> Self {
        Self {
            path: dirs.cache().join("resources.json"),
            stored: None,
            has_changed: false,
        }
    }

    /// The result of `look`, which runs only if a file that it saw last time has changed.
    pub fn scan<T: Serialize + DeserializeOwned, E>(
        &mut self,
        key: String,
        boundary: Option<&Path>,
        look: impl FnOnce(&mut Scan) -> Result<T, E>,
    ) -> Result<T, E> {
        let key = match boundary {
            Some(boundary) => format!("{key}\n{}", boundary.display()),
            None => key,
        };
        let scans = &mut self.stored.get_or_insert_with(|| read(&self.path)).scans;
        let current = scans.get(&key).filter(|remembered| remembered.is_current());
        if let Some(Ok(result)) = current.map(|scan| serde_json::from_str(scan.result.get())) {
            return Ok(result);
        }
        let mut scan = Scan::within(boundary);
        let result = look(&mut scan)?;
        if let (false, Ok(raw), Ok(_)) = (
            scan.is_unsettled,
            to_raw_value(&result),
            to_raw_value(&scan.watched),
        ) {
            let state = scan.state.finish();
            scans.insert(
                key,
                Remembered {
                    watched: scan.watched,
                    state,
                    result: raw,
                },
            );
            self.has_changed = true;
        }
        Ok(result)
    }

    /// Writes what is new, and forgets folders that are gone.
    pub fn save(self) {
        let Some(mut stored) = self.stored.filter(|_| self.has_changed) else {
            return;
        };
        stored
            .scans
            .retain(|_, scan| scan.watched.first().is_some_and(|start| start.exists()));
        if let Ok(bytes) = serde_json::to_vec(&stored) {
            // With a full disk or a read-only home, the next start scans again.
            let _ = write_atomic(&self.path, &bytes);
        }
    }
}

fn read(path: &Path) -> Stored {
    let stored = fs::read_to_string(path)
        .ok()
        .and_then(|text| serde_json::from_str(&text).ok());
    stored
        .filter(|stored: &Stored| stored.version == VERSION)
        .unwrap_or_else(|| Stored {
            version: VERSION.to_owned(),
            ..Stored::default()
        })
}

impl Remembered {
    fn is_current(&self) -> bool {
        let mut state = DefaultHasher::new();
        for path in &self.watched {
            hash_state(fs::metadata(path).ok().as_ref(), &mut state);
        }
        state.finish() == self.state
    }
}
