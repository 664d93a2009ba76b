//! The size of a package's private folder.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
use pinfold_policy::{Limit, LimitExceeded, Limits};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use crate::instance::State;

/// What a name is charged beside its content, so that empty files are not free.
const ENTRY_BYTES: u64 = 4096;

/// Counts growth as it happens, and measures the folder only at first and when it seems full.
pub(crate) struct Quota {
    folder: PathBuf,
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    bytes: Option<u64>,
    /// A deleted file takes up room for as long as it is open.
    open: Vec<Weak<File>>,
}

impl Quota {
    /// The one quota of a folder, however many guests and sessions use it.
    pub fn of(folder: &Path) -> Arc<Self> {
        static QUOTAS: LazyLock<Mutex<HashMap<PathBuf, Arc<Quota>>>> =
            LazyLock::new(Mutex::default);
        let make = |folder: &PathBuf| {
            Arc::new(Self {
                folder: folder.clone(),
                usage: Mutex::default(),
            })
        };
        QUOTAS
            .lock()
            .entry(folder.to_owned())
            .or_insert_with_key(make)
            .clone()
    }

    pub(super) fn watch(&self, file: &Arc<File>) {
        let open = &mut self.usage.lock().open;
        open.retain(|file| file.strong_count() > 0);
        open.push(Arc::downgrade(file));
    }

    /// Makes room for `growth` more bytes and adds them, all under one lock so that no measurement
    /// falls between the two.
    pub(super) fn spend<T>(
        &self,
        limits: &Limits,
        growth: u64,
        add: impl FnOnce() -> T,
    ) -> Result<T, LimitExceeded> {
        let mut usage = self.usage.lock();
        let fits = |bytes: &u64| bytes.saturating_add(growth) <= limits.get(Limit::PrivateFolder);
        let bytes = usage
            .bytes
            .filter(fits)
            .unwrap_or_else(|| self.measure(&usage.open));
        usage.bytes = Some(bytes);
        limits.check(Limit::PrivateFolder, bytes.saturating_add(growth))?;
        usage.bytes = Some(bytes + growth);
        Ok(add())
    }

    fn measure(&self, open: &[Weak<File>]) -> u64 {
        let mut seen = HashSet::new();
        let open = open
            .iter()
            .filter_map(|file| file.upgrade()?.metadata().ok());
        let deleted = open.filter(|file| file.nlink() == 0 && seen.insert(file.ino()));
        let mut bytes: u64 = deleted.map(|file| file.len()).sum();
        let mut folders = vec![self.folder.clone()];
        while let Some(folder) = folders.pop() {
            let entries = match fs::read_dir(&folder) {
                Ok(entries) => entries,
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                // Renames can bury files deeper than a path can name.
                Err(_) => return u64::MAX,
            };
            for entry in entries.flatten() {
                bytes += ENTRY_BYTES;
                match entry.metadata() {
                    Ok(found) if found.is_dir() => folders.push(entry.path()),
                    Ok(found) if seen.insert(found.ino()) => bytes += found.len(),
                    _ => {}
                }
            }
        }
        bytes
    }
}

impl State {
    /// Charges a new name to the quota, if it is in the private folder.
    pub(super) fn charge_entry(&self, path: &Path) -> FsResult<()> {
        if self.is_private(path)
            && let Err(exceeded) =
                self.package
                    .quota()
                    .spend(&self.package.limits, ENTRY_BYTES, || ())
        {
            self.calls.report(exceeded);
            Err(ErrorCode::Quota)?;
        }
        Ok(())
    }
}
