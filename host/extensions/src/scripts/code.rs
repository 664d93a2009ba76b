//! A package's own source text, and searching it.
//!
//! Patterns, not a parser: the host never parses a package's code, and a wrong guess costs only a
//! grant that is asked for later.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use pinfold_packages::SCRIPT_ENDINGS;
use regex::Regex;

/// Of all files together.
const MOST_BYTES: u64 = 32 * 1024 * 1024;

/// One source file, without its comments.
pub(super) struct Code(String);

/// The entry points and all that they reach by relative imports, inside `root`.
pub(super) fn read(root: &Path, entries: &[PathBuf]) -> Vec<Code> {
    let relative_import = pattern(r#"(?:from|import|require)\s*\(?\s*["'](\.\.?(?:/[^"']*)?)["']"#);
    let (mut waiting, mut seen) = (entries.to_vec(), HashSet::new());
    let (mut files, mut room) = (Vec::new(), MOST_BYTES);
    while let Some(path) = waiting.pop() {
        let size = fs::metadata(&path).map_or(u64::MAX, |file| file.len());
        if size > room || !seen.insert(path.clone()) {
            continue;
        }
        room -= size;
        let code = Code::new(&String::from_utf8_lossy(
            &fs::read(&path).unwrap_or_default(),
        ));
        let imported = code
            .captures(&relative_import)
            .filter_map(|name| locate(&path.with_file_name(name)));
        waiting.extend(imported.filter(|file| file.starts_with(root)));
        files.push(code);
    }
    files
}

/// The real path of the source file that an import means.
fn locate(named: &Path) -> Option<PathBuf> {
    let candidates = SCRIPT_ENDINGS.iter().flat_map(|ending| {
        [
            named.with_added_extension(ending),
            named.with_extension(ending),
            named.join("index").with_extension(ending),
        ]
    });
    candidates
        .filter(|path| path.is_file())
        .find_map(|path| path.canonicalize().ok())
}

/// Compiles one of our own patterns.
pub(super) fn pattern(text: &str) -> Regex {
    #[expect(
        clippy::unwrap_used,
        reason = "the patterns are constants, and the tests run each"
    )]
    Regex::new(text).unwrap()
}

impl Code {
    /// Drops the lines that are comments, whose examples would count as uses.
    pub fn new(text: &str) -> Self {
        let is_comment = |line: &&str| {
            ["//", "/*", "* ", "*/"]
                .iter()
                .any(|mark| line.trim_start().starts_with(mark))
        };
        Self(
            text.lines()
                .filter(|line| !is_comment(line))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    pub fn has(&self, pattern: &Regex) -> bool {
        pattern.is_match(&self.0)
    }

    /// The first group of each match.
    pub fn captures<'a>(&'a self, pattern: &'a Regex) -> impl Iterator<Item = &'a str> {
        pattern
            .captures_iter(&self.0)
            .filter_map(|found| Some(found.get(1)?.as_str()))
    }
}

/// Matches the import of one of Node's modules, whose name is the first group.
pub(super) fn import_of(modules: &str) -> Regex {
    pattern(&format!(
        r#"(?:from|import\(|require\()\s*["'](?:node:)?({modules})["']"#
    ))
}

/// Matches `pi.on` for one of these events, whose name is the first group.
pub(super) fn handler_of(events: &str) -> Regex {
    pattern(&format!(r#"\.on\(\s*["']({events})["']"#))
}
