//! Pi's filters: globs, `!glob`, `+path` and `-path`.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

/// A list of filter entries. `-path` beats `+path`, which beats `!glob`, which beats a glob.
#[derive(Default)]
pub(crate) struct Patterns {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    force_include: Vec<String>,
    force_exclude: Vec<String>,
}

/// Most entries are plain paths, and compiling a glob is slow enough to show at start-up.
pub(crate) enum Pattern {
    Plain(String),
    Glob(GlobMatcher),
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let text = plain(text);
        text.contains(['*', '?', '[', '{'])
            .then(|| GlobBuilder::new(&text).literal_separator(true).build().ok())
            .flatten()
            .map_or(Self::Plain(text), |glob| Self::Glob(glob.compile_matcher()))
    }

    pub fn matches(&self, path: &Path) -> bool {
        match self {
            Self::Plain(text) => path == Path::new(text),
            Self::Glob(glob) => glob.is_match(path),
        }
    }
}

fn plain(text: &str) -> String {
    text.trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned()
}

/// Whether an entry changes what other entries found, and names nothing itself.
pub(crate) fn is_override(entry: &str) -> bool {
    entry.starts_with(['!', '+', '-'])
}

pub(crate) fn is_glob(entry: &str) -> bool {
    entry.contains(['*', '?'])
}

impl Patterns {
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a String>) -> Self {
        let mut patterns = Self::default();
        for entry in entries {
            match entry.split_at_checked(1) {
                Some(("!", glob)) => patterns.exclude.push(Pattern::new(glob)),
                Some(("+", path)) => patterns.force_include.push(plain(path)),
                Some(("-", path)) => patterns.force_exclude.push(plain(path)),
                _ => patterns.include.push(Pattern::new(entry)),
            }
        }
        patterns
    }

    /// Only the entries that override, for lists whose other entries say where to look.
    pub fn overrides(entries: &[String]) -> Self {
        Self::new(entries.iter().filter(|entry| is_override(entry)))
    }

    /// Whether the file passes. With no plain glob, everything not excluded does.
    pub fn allows(&self, file: &Path, base: &Path) -> bool {
        self.decide(file, base).unwrap_or(self.include.is_empty())
    }

    /// What the entries say of the file, if any names it.
    pub fn decide(&self, file: &Path, base: &Path) -> Option<bool> {
        // A skill also goes by its folder.
        let folder = file.parent().filter(|_| file.ends_with("SKILL.md"));
        let paths = || {
            let full = [Some(file), folder].into_iter().flatten();
            full.flat_map(|path| [path, path.strip_prefix(base).unwrap_or(path)])
        };
        let named = |exact: &[String]| {
            exact
                .iter()
                .any(|entry| paths().any(|path| path == Path::new(entry)))
        };
        let matched = |patterns: &[Pattern]| {
            patterns.iter().any(|pattern| {
                let names = paths().filter_map(Path::file_name).map(Path::new);
                paths().chain(names).any(|path| pattern.matches(path))
            })
        };
        if named(&self.force_exclude) {
            Some(false)
        } else if named(&self.force_include) {
            Some(true)
        } else if matched(&self.exclude) {
            Some(false)
        } else {
            matched(&self.include).then_some(true)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(entries: &[&str], file: &str) -> bool {
        let entries: Vec<String> = entries.iter().map(|entry| entry.to_string()).collect();
        Patterns::new(&entries).allows(&Path::new("/p").join(file), Path::new("/p"))
    }

    #[test]
    fn exact_paths_beat_exclusions_which_beat_globs() {
        let entries = [
            "extensions/*.ts",
            "!old*.ts",
            "+./extensions/old2.ts",
            "-extensions/b.ts",
        ];
        assert!(allows(&entries, "extensions/a.ts"));
        assert!(allows(&entries, "extensions/old2.ts"));
        assert!(!allows(&entries, "extensions/old1.ts"));
        assert!(!allows(&entries, "extensions/b.ts"));
        assert!(!allows(&entries, "extensions/deep/a.ts"));
    }

    #[test]
    fn a_skill_goes_by_its_folder() {
        assert!(!allows(&["!pdf"], "skills/pdf/SKILL.md"));
        assert!(!allows(&["-skills/pdf/"], "skills/pdf/SKILL.md"));
        assert!(allows(&["!pdf"], "skills/csv/SKILL.md"));
    }
}
