//! Finds a file whose name looks like the one asked for, but is stored with other characters.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// `path` as it is stored, if at each step the name is there or just one other fits.
/// Only folders that `may_list` are looked into.
pub fn as_stored(path: &Path, may_list: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut stored = PathBuf::new();
    for name in path {
        if stored.join(name).symlink_metadata().is_ok() {
            stored.push(name);
            continue;
        }
        let wanted = looks(name.to_str()?);
        let entries = may_list(&stored).then(|| stored.read_dir().ok())??;
        let mut fitting = (entries.flatten().map(|entry| entry.file_name()))
            .filter(|name| name.to_str().is_some_and(|name| looks(name) == wanted));
        let only = fitting.next().filter(|_| fitting.next().is_none())?;
        stored.push(only);
    }
    Some(stored)
}

/// One spelling for all that look alike.
fn looks(name: &str) -> String {
    let plain = |character: char| match character {
        '\u{2018}' | '\u{2019}' | '\u{2bc}' => Some('\''),
        '\u{201c}' | '\u{201d}' => Some('"'),
        '\u{2010}'..='\u{2014}' | '\u{2212}' => Some('-'),
        // Marks of writing direction, which macOS puts in the names of screenshots.
        '\u{200b}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}' => None,
        _ if character.is_whitespace() => Some(' '),
        _ => Some(character),
    };
    name.nfd().filter_map(plain).collect()
}
