//! One file in the private folder with a package's bytecode and resolved paths.
//!
//! It holds the index's length, the index, and then the modules in the order of their first use,
//! so that a start is a few large reads and touches nothing that is loaded later.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use flate2::Crc;
use serde::{Deserialize, Serialize};

use crate::bindings::pinfold::extension::host;
use crate::launch::LAUNCH;

const VERSION: u32 = 1;
const READ_SIZE: usize = 256 * 1024;

/// A source file's size and time of change.
pub type Stamp = (u64, Duration);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Entry {
    stamp: Stamp,
    offset: u64,
    length: usize,
    checksum: u32,
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// The format and the folders that it was made for.
    fingerprint: String,
    resolutions: HashMap<String, String>,
    modules: HashMap<String, Entry>,
}

/// The cache as it is on disk, and what has been added since.
#[derive(Default)]
pub struct Cache {
    index: Index,
    /// The open file, and where its modules start. Another process may replace the path meanwhile.
    stored: Option<(BufReader<File>, u64)>,
    added: Vec<(String, Stamp, Vec<u8>)>,
    changed: bool,
}

fn path() -> PathBuf {
    PathBuf::from(host::private_folder()).join(".modules")
}

fn fingerprint() -> String {
    format!(
        "{VERSION} {:?}",
        [&LAUNCH.runtime, &LAUNCH.libraries, &LAUNCH.package]
    )
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum()
}

impl Cache {
    /// The stored cache, or an empty one if that is missing, damaged or made for other files.
    pub fn open() -> Self {
        Self::read().unwrap_or_default()
    }

    fn read() -> Option<Self> {
        let mut file = BufReader::with_capacity(READ_SIZE, File::open(path()).ok()?);
        let mut header = [[0; 4]; 2];
        file.read_exact(header.as_flattened_mut()).ok()?;
        let [length, expected] = header.map(u32::from_le_bytes);
        let mut bytes = Vec::new();
        (&mut file)
            .take(length.into())
            .read_to_end(&mut bytes)
            .ok()?;
        let index: Index = postcard::from_bytes(&bytes).ok()?;
        (checksum(&bytes) == expected && index.fingerprint == fingerprint()).then(|| Self {
            index,
            stored: Some((file, 8 + u64::from(length))),
            ..Self::default()
        })
    }

    /// A path resolved earlier.
    pub fn resolution(&self, key: &str) -> Option<String> {
        self.index.resolutions.get(key).cloned()
    }

    pub fn into_resolutions(self) -> HashMap<String, String> {
        self.index.resolutions
    }

    /// Remembers a resolved path.
    pub fn add_resolution(&mut self, key: String, path: String) {
        self.index.resolutions.insert(key, path);
        self.changed = true;
    }

    /// The stored bytecode of `path`, if it is whole and its source has not changed.
    pub fn code(&mut self, path: &str, stamp: Stamp) -> Option<Vec<u8>> {
        let entry = *self
            .index
            .modules
            .get(path)
            .filter(|entry| entry.stamp == stamp)?;
        let (file, start) = self.stored.as_mut()?;
        let distance = (*start + entry.offset).checked_signed_diff(file.stream_position().ok()?)?;
        file.seek_relative(distance).ok()?;
        let mut code = vec![0; entry.length];
        file.read_exact(&mut code).ok()?;
        (checksum(&code) == entry.checksum).then_some(code)
    }

    /// Remembers fresh bytecode.
    pub fn add_code(&mut self, path: String, stamp: Stamp, code: Vec<u8>) {
        self.index.modules.remove(&path);
        self.added.push((path, stamp, code));
        self.changed = true;
    }

    /// Replaces the file, if anything was added.
    pub fn save(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.changed) {
            return Ok(());
        }
        let mut kept: Vec<_> = self.index.modules.clone().into_iter().collect();
        kept.sort_by_key(|(_, entry)| entry.offset);
        let mut modules: Vec<_> = kept
            .into_iter()
            .filter_map(|(path, entry)| {
                self.code(&path, entry.stamp)
                    .map(|code| (path, entry.stamp, code))
            })
            .collect();
        modules.append(&mut self.added);

        let mut index = Index {
            fingerprint: fingerprint(),
            resolutions: self.index.resolutions.clone(),
            modules: HashMap::new(),
        };
        let mut body = Vec::new();
        for (path, stamp, code) in modules {
            let entry = Entry {
                stamp,
                offset: body.len() as u64,
                length: code.len(),
                checksum: checksum(&code),
            };
            index.modules.insert(path, entry);
            body.extend(code);
        }
        let head = postcard::to_allocvec(&index).map_err(io::Error::other)?;
        let mut file = replace(&head, &body)?;
        file.seek(SeekFrom::Start(0))?;
        self.stored = Some((
            BufReader::with_capacity(READ_SIZE, file),
            8 + head.len() as u64,
        ));
        self.index = index;
        Ok(())
    }
}

fn replace(head: &[u8], body: &[u8]) -> io::Result<File> {
    let temporary = path().with_extension(wasip2::random::random::get_random_u64().to_string());
    let written = File::create_new(&temporary).and_then(|mut file| {
        let header = [head.len() as u32, checksum(head)].map(u32::to_le_bytes);
        file.write_all(&[header.as_flattened(), head].concat())?;
        file.write_all(body)?;
        fs::rename(&temporary, path())?;
        Ok(file)
    });
    if written.is_err() {
        let _ = fs::remove_file(&temporary);
    }
    written
}
