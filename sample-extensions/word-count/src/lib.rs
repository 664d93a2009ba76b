//! Counts the words in a file, for the model and for the user.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use pinfold_sdk::{Registry, Result};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The file to count, relative to the workspace or absolute.
    path: PathBuf,
}

fn activate(host: &mut Registry) {
    host.tool("word_count", "Count the words in a file", |args: Args| {
        Ok(count_file(&args.path)?.to_string())
    });
    host.command(
        "word-count",
        "Count the words in a file",
        |path| match path.trim() {
            "" => Err("name a file: /word-count <path>".into()),
            path => Ok(format!("{} words in {path}", count_file(path.as_ref())?)),
        },
    );
}

pinfold_sdk::extension!(activate);

fn count_file(path: &Path) -> Result<usize> {
    let counted = File::open(path).and_then(|file| count(BufReader::with_capacity(1 << 16, file)));
    Ok(counted.map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

/// Line by line, so that a file may be larger than the guest's memory.
fn count(reader: impl BufRead) -> io::Result<usize> {
    let words = |line: Vec<u8>| {
        String::from_utf8_lossy(&line)
            .trim_start_matches('\u{feff}')
            .split_whitespace()
            .count()
    };
    reader.split(b'\n').map(|line| line.map(words)).sum()
}

#[cfg(test)]
mod tests {
    use pinfold_sdk::json;

    use super::*;

    #[test]
    fn a_mark_and_windows_line_ends_are_not_words() {
        assert_eq!(
            count("\u{feff} one two\r\n\r\nthree\u{3000}four\r\n".as_bytes()).unwrap(),
            4
        );
    }

    #[test]
    fn a_missing_file_is_named() {
        let registry = Registry::activate(activate).unwrap();
        let error = registry
            .run_tool("word_count", json!({"path": "missing.txt"}))
            .unwrap_err();
        assert!(
            error.to_string().starts_with("cannot read missing.txt"),
            "{error}"
        );
    }
}
