//! Whether the agent has a say in SSH's settings, which can name programs.

use std::path::{Path, PathBuf};

use pinfold_base::git::read_plain_file;

use super::{LARGEST_FILE, Search, Setup};

/// OpenSSH's own limit.
const MOST_DEPTH: usize = 16;

impl Setup {
    /// One of the user's files of SSH settings, or a folder of them, that the agent could change.
    pub fn ssh_in_reach(&self) -> Option<PathBuf> {
        Search::new(&self.ground).ssh_settings(&self.ground.home.join(".ssh/config"), 0)
    }
}

impl Search<'_> {
    fn ssh_settings(&self, path: &Path, depth: usize) -> Option<PathBuf> {
        if self.is_in_reach(path) || depth > MOST_DEPTH {
            return Some(path.to_owned());
        }
        let bytes = read_plain_file(&path.canonicalize().ok()?, LARGEST_FILE)?;
        let text = String::from_utf8_lossy(&bytes);
        let first = self.ground.home.join(".ssh/config");
        let mut patterns = text.lines().flat_map(included);
        patterns.find_map(|pattern| self.ssh_pattern(&self.expand(pattern, &first), depth + 1))
    }

    fn ssh_pattern(&self, pattern: &Path, depth: usize) -> Option<PathBuf> {
        let names: Vec<_> = pattern.iter().map(|name| name.to_string_lossy()).collect();
        // What a variable or a token stands for is not known here.
        if names.iter().any(|name| name.contains(['$', '%'])) {
            return Some(pattern.to_owned());
        }
        let Some(wild) = names.iter().position(|name| name.contains(['*', '?', '['])) else {
            return self.ssh_settings(pattern, depth);
        };
        let folder: PathBuf = pattern.iter().take(wild).collect();
        if self.is_in_reach(&folder) {
            return Some(folder);
        }
        let start = names[wild].split(['*', '?', '[']).next()?;
        let entries = folder.read_dir().ok()?.flatten();
        let mut entries =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(start));
        entries.find_map(|entry| {
            let mut path = entry.path();
            path.extend(pattern.iter().skip(wild + 1));
            self.ssh_pattern(&path, depth)
        })
    }
}

fn included(line: &str) -> Vec<&str> {
    let is_gap = |letter: char| letter.is_whitespace() || letter == '=';
    let setting = line
        .trim_start_matches('\u{feff}')
        .trim()
        .split_once(is_gap);
    let Some((_, value)) = setting.filter(|(key, _)| key.eq_ignore_ascii_case("include")) else {
        return Vec::new();
    };
    let parts = value
        .trim_start_matches(is_gap)
        .split(['"', '\''])
        .enumerate();
    let words = parts.flat_map(|(index, part)| match index % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part],
    });
    words.collect()
}
