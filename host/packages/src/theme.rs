//! Theme files. Their colours are the terminal front end's to read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Origin;
use crate::discover::{Entry, Scan};

/// A theme in Pi's format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Theme {
    /// Its `name`, or else its file's.
    pub name: String,
    /// The real path of its file.
    pub path: PathBuf,
    /// Where it was found.
    #[serde(skip)]
    pub origin: Origin,
}

impl Theme {
    pub(crate) fn read(scan: &mut Scan, file: &Entry) -> Option<Self> {
        let theme: Value = serde_json::from_str(&scan.read(file)?)
            .map_err(|error| scan.warn(&file.path, format!("skipped: not valid JSON: {error}")))
            .ok()?;
        let name = theme["name"]
            .as_str()
            .or(file.path.file_stem()?.to_str())?
            .to_owned();
        Some(Self {
            name,
            path: file.real.clone(),
            origin: Origin::default(),
        })
    }
}
