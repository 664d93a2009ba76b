//! Packages for Pi and Pinfold in the registry's search.

use std::fs;

use pinfold_base::{Dirs, FileError, Problem};
use serde::Serialize;
use serde_json::Value;

use super::Npm;
use crate::fetch::FetchError;
use crate::source::is_npm_name;

const KEYWORDS: [&str; 2] = ["pinfold-package", "pi-package"];
const LARGEST_ANSWER: u64 = 16 << 20;

/// A package that a search found. Its publisher wrote every text in it.
#[derive(Debug, Serialize)]
pub struct Match {
    /// What `install` takes.
    pub source: String,
    /// Its newest.
    pub version: String,
    /// What it says of itself.
    pub description: String,
    /// `pinfold` or `pi`, by its keywords.
    pub host: &'static str,
}

/// The packages that match, in the registry's order.
pub async fn search(dirs: &Dirs, words: &str) -> Result<Vec<Match>, Problem> {
    let npm = Npm::new(dirs, false, false)?;
    // Registries other than npm's take the qualifier for a word, so they are also asked without it.
    let narrow = format!("keywords:{} {words}", KEYWORDS.join(","));
    let (first, second) = futures::try_join!(ask(&npm, narrow.trim()), ask(&npm, words))?;
    let mut matches: Vec<Match> = Vec::new();
    for found in first.into_iter().chain(second) {
        if !matches.iter().any(|known| known.source == found.source) {
            matches.push(found);
        }
    }
    Ok(matches)
}

async fn ask(npm: &Npm, text: &str) -> Result<Vec<Match>, FetchError> {
    let mut url = npm.config.registry("")?;
    url.set_path(&format!("{}-/v1/search", url.path()));
    (url.query_pairs_mut().append_pair("text", text)).append_pair("size", "100");
    let file = npm
        .download("", &url, "application/json", LARGEST_ANSWER)
        .await?;
    let bytes = fs::read(file.path()).map_err(FileError::reading(file.path()))?;
    let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let objects = answer["objects"]
        .as_array()
        .ok_or_else(|| FetchError::BadMetadata {
            name: text.to_owned(),
            cause: "it is no list of packages".into(),
        })?;
    Ok(objects
        .iter()
        .filter_map(|object| read(&object["package"]))
        .collect())
}

fn read(package: &Value) -> Option<Match> {
    let text = |key: &str| package[key].as_str().unwrap_or_default().to_owned();
    let keywords = package["keywords"].as_array()?;
    let keyword = (KEYWORDS.into_iter()).find(|ours| keywords.iter().any(|one| one == ours))?;
    is_npm_name(&text("name")).then(|| Match {
        source: format!("npm:{}", text("name")),
        version: text("version"),
        description: text("description"),
        host: keyword.trim_end_matches("-package"),
    })
}
