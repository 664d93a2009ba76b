//! The checksums that npm publishes, in Subresource Integrity form.

use std::path::Path;
use std::{fmt, io};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha1::Sha1;
use sha2::{Sha256, Sha384, Sha512};

use crate::digest::hash_file;

/// A checksum such as `sha512-<base64>`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Integrity {
    algorithm: Algorithm,
    hash: Vec<u8>,
}

/// From weakest to strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Algorithm {
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

const NAMES: [(Algorithm, &str); 4] = [
    (Algorithm::Sha1, "sha1"),
    (Algorithm::Sha256, "sha256"),
    (Algorithm::Sha384, "sha384"),
    (Algorithm::Sha512, "sha512"),
];

impl Integrity {
    /// The strongest checksum in a list separated by spaces.
    pub fn parse(list: &str) -> Option<Self> {
        let parse_one = |text: &str| {
            let (name, hash) = text.split('?').next()?.split_once('-')?;
            let (algorithm, _) = NAMES.into_iter().find(|(_, known)| *known == name)?;
            Some(Self {
                algorithm,
                hash: BASE64_STANDARD.decode(hash).ok()?,
            })
        };
        list.split_whitespace()
            .filter_map(parse_one)
            .max_by_key(|one| one.algorithm)
    }

    /// Old packages have only a SHA-1 in hexadecimal.
    pub fn from_shasum(digits: &str) -> Option<Self> {
        Some(Self {
            algorithm: Algorithm::Sha1,
            hash: hex::decode(digits).ok()?,
        })
    }

    /// A file's checksum, by the algorithm of `like`, or else the strongest.
    pub fn of_file(path: &Path, like: Option<&Self>) -> io::Result<Self> {
        let algorithm = like.map_or(Algorithm::Sha512, |like| like.algorithm);
        let hash = match algorithm {
            Algorithm::Sha1 => hash_file::<Sha1>(path)?.to_vec(),
            Algorithm::Sha256 => hash_file::<Sha256>(path)?.to_vec(),
            Algorithm::Sha384 => hash_file::<Sha384>(path)?.to_vec(),
            Algorithm::Sha512 => hash_file::<Sha512>(path)?.to_vec(),
        };
        Ok(Self { algorithm, hash })
    }
}

impl fmt::Display for Integrity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name) = NAMES[self.algorithm as usize];
        write!(formatter, "{name}-{}", BASE64_STANDARD.encode(&self.hash))
    }
}
