//! The built-in providers, and what is known of their models.
//!
//! The catalogue is a header and then a line of JSON for each model. Only the lines asked for are parsed, so its size
//! does not slow the start. It holds no address, key or header: those are in `vendors` and `switches`.

mod row;
mod source;
pub(crate) mod switches;
mod unlisted;
pub(crate) mod vendors;

use std::borrow::Cow;
use std::path::Path;

use pinfold_base::files::read_optional_text;
use pinfold_base::{Diagnostic, FileError, json};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub(crate) use row::Row;
pub use source::{CATALOG_SOURCE, CatalogUpdate, update_catalog};
pub(crate) use unlisted::likely_api;

/// The refreshed copy, in the agent directory.
const FILE: &str = "model-catalog.jsonl";
const VERSION: u32 = 1;
const BUILT_IN: &str = include_str!("../../catalog/models.jsonl");
/// Rows that are newer than the data from which the built-in catalogue was made, and come before its own.
const AMENDMENTS: &str = include_str!("../../catalog/amendments.jsonl");

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    /// The day of the latest change in the data.
    #[serde(default)]
    updated: String,
    #[serde(default)]
    credit: String,
}

impl Header {
    fn of(text: &str, path: &Path) -> Result<Self, FileError> {
        let header: Self =
            serde_json::from_str(text.lines().next().unwrap_or_default()).map_err(|cause| {
                FileError::Json {
                    path: path.to_owned(),
                    cause,
                }
            })?;
        json::check_version(path, header.version, VERSION)?;
        Ok(header)
    }
}

pub(crate) struct Catalog {
    /// Where two have a row for one model, the earlier counts.
    texts: [Cow<'static, str>; 2],
    /// Why the refreshed copy is not used.
    pub problem: Option<Diagnostic>,
}

impl Catalog {
    /// The refreshed copy in `folder`, unless the built-in one is newer.
    pub fn load(folder: &Path) -> Self {
        let path = folder.join(FILE);
        let refreshed = read_optional_text(&path).and_then(|text| {
            let Some(text) = text else { return Ok(None) };
            let is_current =
                Header::of(&text, &path)?.updated >= Header::of(BUILT_IN, &path)?.updated;
            Ok(is_current.then_some(text))
        });
        let problem = refreshed.as_ref().err().map(|error| Diagnostic {
            message: format!("{error}; the built-in list of models is used"),
            path: None,
            hint: Some("delete the file, or run `pinfold update --models`".into()),
        });
        let texts = match refreshed {
            Ok(Some(text)) => [text.into(), AMENDMENTS.into()],
            _ => [AMENDMENTS.into(), BUILT_IN.into()],
        };
        Self { texts, problem }
    }

    /// A provider's models, newest first. An amended one comes twice.
    pub fn rows(&self, provider: &str) -> impl Iterator<Item = Row> {
        self.starting_with(format!(r#"{{"provider":{},"#, json!(provider)))
    }

    pub fn row(&self, provider: &str, id: &str) -> Option<Row> {
        let start = format!(r#"{{"provider":{},"id":{},"#, json!(provider), json!(id));
        self.starting_with(start).next()
    }

    fn starting_with(&self, start: String) -> impl Iterator<Item = Row> {
        (self.texts.iter().flat_map(|text| text.lines()))
            .filter(move |line| line.starts_with(&start))
            .filter_map(|line| serde_json::from_str(line).ok())
    }
}
