//! Finds the files of each kind of resource below a folder, by Pi's conventions.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Kind;
use super::patterns::Pattern;
use super::scan::{Entry, Scan};

const IGNORE_FILES: [&str; 3] = [".gitignore", ".ignore", ".fdignore"];
const INDEX_FILES: [&str; 3] = ["index.ts", "index.js", "index.wasm"];

/// Whether a file's name makes it an extension.
pub(crate) fn is_extension(name: &str) -> bool {
    [".wasm", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"]
        .iter()
        .any(|ending| name.ends_with(ending))
        && !name.ends_with(".d.ts")
}

/// The file that stands for a folder of sources.
pub(crate) fn index_file(entries: &[Entry]) -> Option<&Entry> {
    INDEX_FILES
        .iter()
        .find_map(|index| entries.iter().find(|entry| entry.name() == *index))
}

/// The files of one kind at `start`, which is such a file or a folder of them.
pub(crate) fn find(scan: &mut Scan, kind: Kind, start: Entry, recursive: bool) -> Vec<Entry> {
    if !start.is_folder {
        return vec![start];
    }
    let mut walk = Walk::new(scan);
    match kind {
        Kind::Extensions => walk.extensions(&start, true),
        Kind::Skills => walk.skills(&start, true),
        Kind::Prompts => walk.files(&start, ".md", recursive),
        Kind::Themes => walk.files(&start, ".json", recursive),
    }
    walk.found
}

/// What a folder holds, less what is hidden or ignored.
pub(crate) fn children(scan: &mut Scan, folder: &Entry) -> Vec<Entry> {
    Walk::new(scan).enter(folder)
}

/// The files and folders below `root` that match a glob.
pub(crate) fn glob(scan: &mut Scan, root: &Entry, glob: &str) -> Vec<Entry> {
    let glob = glob.trim_start_matches("./");
    let parts: Vec<&str> = glob.split('/').filter(|part| !part.is_empty()).collect();
    let fixed = parts
        .iter()
        .take_while(|part| !part.contains(['*', '?', '[', '{']))
        .count();
    let depth = if glob.contains("**") {
        usize::MAX
    } else {
        parts.len() - fixed
    };
    let start = scan.resolve(&root.path.join(parts[..fixed].join("/")));
    let (pattern, mut matches) = (Pattern::new(glob), Vec::new());
    let mut pending: Vec<(Entry, usize)> = start.into_iter().map(|start| (start, depth)).collect();
    let mut seen = HashSet::new();
    while let Some((entry, depth)) = pending.pop() {
        if entry.is_folder && depth > 0 && seen.insert(entry.real.clone()) {
            let visible = scan.list(&entry, is_visible).into_iter();
            pending.extend(visible.rev().map(|child| (child, depth - 1)));
        }
        if entry
            .path
            .strip_prefix(&root.path)
            .is_ok_and(|path| pattern.matches(path))
        {
            matches.push(entry);
        }
    }
    matches
}

fn is_visible(name: &str) -> bool {
    !name.starts_with('.') && name != "node_modules"
}

struct Walk<'a> {
    scan: &'a mut Scan,
    /// Each folder is entered once, however many links lead to it.
    entered: HashSet<PathBuf>,
    rules: Vec<Gitignore>,
    found: Vec<Entry>,
}

impl<'a> Walk<'a> {
    fn new(scan: &'a mut Scan) -> Self {
        Self {
            scan,
            entered: HashSet::new(),
            rules: Vec::new(),
            found: Vec::new(),
        }
    }

    fn enter(&mut self, folder: &Entry) -> Vec<Entry> {
        if !self.entered.insert(folder.real.clone()) {
            return Vec::new();
        }
        let mut entries = self.scan.list(folder, |name| {
            is_visible(name) || IGNORE_FILES.contains(&name)
        });
        for file in entries
            .iter()
            .filter(|entry| IGNORE_FILES.contains(&entry.name()))
        {
            let mut builder = GitignoreBuilder::new(&folder.path);
            for line in self.scan.read(file).unwrap_or_default().lines() {
                // Like git, pass over a line that is not a pattern.
                let _ = builder.add_line(None, line);
            }
            self.rules.extend(builder.build());
        }
        entries.retain(|entry| {
            is_visible(entry.name()) && !self.is_ignored(&entry.path, entry.is_folder)
        });
        entries
    }

    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let nearest_first = self
            .rules
            .iter()
            .rev()
            .filter(|rules| path.starts_with(rules.path()));
        let mut verdicts = nearest_first.map(|rules| rules.matched(path, is_folder));
        verdicts
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }

    fn files(&mut self, folder: &Entry, ending: &str, recursive: bool) {
        for entry in self.enter(folder) {
            if entry.is_folder && recursive {
                self.files(&entry, ending, recursive);
            } else if !entry.is_folder && entry.name().ends_with(ending) {
                self.found.push(entry);
            }
        }
    }

    fn skills(&mut self, folder: &Entry, is_top: bool) {
        // Asking for the one file spares listing, and watching, everything beside it.
        let skill = self.scan.resolve(&folder.path.join("SKILL.md"));
        if let Some(skill) = skill.filter(|skill| !self.is_ignored(&skill.path, false)) {
            if self.entered.insert(folder.real.clone()) {
                self.found.push(skill);
            }
            return;
        }
        for entry in self.enter(folder) {
            if entry.is_folder {
                self.skills(&entry, false);
            } else if is_top && entry.name().ends_with(".md") {
                self.found.push(entry);
            }
        }
    }

    /// A folder with an index or a manifest is one extension; any other holds several.
    fn extensions(&mut self, folder: &Entry, is_top: bool) {
        let entries = self.enter(folder);
        let manifest = entries.iter().find(|entry| entry.name() == "package.json");
        let listed = manifest
            .map(|file| self.listed_extensions(folder, file))
            .unwrap_or_default();
        let index = index_file(&entries).cloned();
        if !listed.is_empty() || index.is_some() || !is_top {
            return self.found.extend(if listed.is_empty() {
                Vec::from_iter(index)
            } else {
                listed
            });
        }
        for entry in entries {
            if entry.is_folder {
                self.extensions(&entry, false);
            } else if is_extension(entry.name()) {
                self.found.push(entry);
            }
        }
    }

    fn listed_extensions(&mut self, folder: &Entry, manifest: &Entry) -> Vec<Entry> {
        let text = self.scan.read(manifest).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        let paths = manifest["pi"]["extensions"]
            .as_array()
            .into_iter()
            .flatten();
        let found = paths.filter_map(|path| self.scan.resolve(&folder.path.join(path.as_str()?)));
        found.filter(|entry| !entry.is_folder).collect()
    }
}
