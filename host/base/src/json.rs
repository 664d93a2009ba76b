//! JSON files that users edit and that several processes update.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::{FileError, FileLock, Replacement, read_optional_text};

/// Reads a JSON file. One that is missing or blank gives `None`.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, FileError> {
    read_optional_text(path)?
        .filter(|text| !text.trim().is_empty())
        .map(|text| serde_json::from_str(&text))
        .transpose()
        .map_err(|cause| FileError::Json {
            path: path.to_owned(),
            cause,
        })
}

/// Replaces a file with indented JSON, in one step.
pub fn write<T: Serialize>(path: &Path, value: &T) -> Result<(), FileError> {
    stage(path, value)?.commit()
}

/// Does all of [`write`] but its last step.
pub fn stage<T: Serialize>(path: &Path, value: &T) -> Result<Replacement, FileError> {
    let mut text = serde_json::to_vec_pretty(value).map_err(|cause| FileError::Json {
        path: path.to_owned(),
        cause,
    })?;
    text.push(b'\n');
    Replacement::stage(path, &text)
}

/// Reads, changes and replaces a file under its lock, so that concurrent updates all land.
///
/// The file is untouched if it does not parse or `change` fails. To keep unknown keys, let `T` be
/// a [`serde_json::Map`] or flatten one into it.
pub fn update<T, R, E>(path: &Path, change: impl FnOnce(&mut T) -> Result<R, E>) -> Result<R, E>
where
    T: DeserializeOwned + Serialize + Default,
    E: From<FileError>,
{
    let _lock = FileLock::acquire(path)?;
    let mut value = read(path)?.unwrap_or_default();
    let answer = change(&mut value)?;
    write(path, &value)?;
    Ok(answer)
}

/// Refuses a file of ours that a later release wrote.
pub fn check_version(path: &Path, found: u32, supported: u32) -> Result<(), FileError> {
    if found > supported {
        return Err(FileError::Newer {
            path: path.to_owned(),
            found,
            supported,
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::{Map, Value, json};

    use super::*;

    fn insert(path: &Path, key: &str) -> Result<(), FileError> {
        update(path, |map: &mut Map<String, Value>| {
            map.insert(key.to_owned(), json!(true));
            Ok(())
        })
    }

    #[test]
    fn concurrent_updates_all_land_in_a_file_saved_on_windows() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        fs::write(&path, "\u{feff}{\r\n \"mine\": 1\r\n}\r\n").unwrap();
        std::thread::scope(|scope| {
            for index in 0..8 {
                let path = &path;
                scope.spawn(move || insert(path, &index.to_string()).unwrap());
            }
        });
        let map: Map<String, Value> = read(&path).unwrap().unwrap();
        assert_eq!((map.len(), &map["mine"]), (9, &json!(1)));
    }

    #[test]
    fn a_broken_file_is_named_with_its_line_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        fs::write(&path, "{\n oops").unwrap();
        let message = insert(&path, "key").unwrap_err().to_string();
        assert!(
            message.contains("settings.json") && message.contains("line 2"),
            "{message}"
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), "{\n oops");
    }
}
