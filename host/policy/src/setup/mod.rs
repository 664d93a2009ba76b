//! What the user's own set-up needs of the hidden folders: programs on `PATH`, and each tool's
//! settings less their credentials.
//!
//! Only what the agent cannot write may lead to more. A file or a link that it can write opens nothing.

mod git;
mod links;
mod programs;
pub mod secrets;
mod ssh;
pub mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use pinfold_base::files::{Stamp, stamp};
use pinfold_base::git::read_plain_file;

pub use self::git::read_git_settings;
use self::tools::{CERTIFICATES, TOOLS, locate};

const LARGEST_FILE: u64 = 1 << 20;
const MOST_LINKS: usize = 40;

/// A file of settings that commands get a copy of, since it holds credentials too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Filtered {
    /// The copy's text.
    pub text: String,
    /// The variable that sends its tool to the copy, where the copy cannot be mounted in its place.
    pub redirect: Option<&'static str>,
}

/// What a search starts from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Ground {
    pub(crate) home: PathBuf,
    pub(crate) workspace: PathBuf,
    /// The real paths that the agent may write.
    pub(crate) writable: Vec<PathBuf>,
    /// Credential stores, which nothing leads into.
    pub(crate) stores: Vec<PathBuf>,
}

/// What one search found, by real paths.
#[derive(Debug, Default)]
pub struct Found {
    /// Files and folders that may be read.
    pub open: BTreeSet<PathBuf>,
    /// The links on the way to them.
    pub links: BTreeSet<PathBuf>,
    /// Files that are closed, and their copies.
    pub filtered: BTreeMap<PathBuf, Filtered>,
    /// What a tool will look for but may not have. It must fail there, not find nothing.
    pub withheld: BTreeSet<PathBuf>,
    /// Settings and hooks that the user's tools obey, and that lie where the agent writes.
    pub obeyed: BTreeSet<PathBuf>,
    /// Folders of hooks, from the top of whichever checkout git runs in.
    pub hooks_of_each: BTreeSet<PathBuf>,
    /// Files that an `.env` is a link to.
    pub linked_secrets: BTreeSet<PathBuf>,
    /// The folders that git fills new repositories from.
    pub templates: BTreeSet<PathBuf>,
    /// Files of certificates that the user has their tools trust.
    pub authorities: BTreeSet<PathBuf>,
    /// One of the user's own files of git settings that the agent could change.
    pub git_in_reach: Option<PathBuf>,
    /// Everything that was looked at, as it then was.
    inputs: BTreeMap<PathBuf, Option<Stamp>>,
}

impl Found {
    /// Whether one of the user's tools obeys what is at this very path.
    pub fn is_obeyed(&self, path: &Path) -> bool {
        let is_hooks = |hooks: &PathBuf| {
            let top = path.ancestors().nth(hooks.iter().count());
            path.ends_with(hooks) && top.is_some_and(|top| top.join(".git").exists())
        };
        self.obeyed.contains(path) || self.hooks_of_each.iter().any(is_hooks)
    }

    /// Everything that the settings lead to and that exists.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let existing = self.inputs.iter().filter(|(_, stamp)| stamp.is_some());
        existing.map(|(path, _)| path.as_path())
    }
}

/// The user's set-up at one moment.
#[derive(Debug)]
pub struct Setup {
    pub(crate) ground: Ground,
    /// Each tool's settings.
    pub settings: Found,
    programs: OnceLock<Found>,
}

impl Setup {
    pub(crate) fn find(ground: Ground) -> Self {
        let mut search = Search::new(&ground);
        search.git();
        search.protected_links();
        for tool in &TOOLS {
            let places = tool.settings.iter();
            for path in places.flat_map(|place| locate(place, &ground.home)) {
                search.settings(&path, tool.redirect);
            }
        }
        for place in CERTIFICATES {
            (locate(place, &ground.home).iter()).for_each(|path| search.certificates(path));
        }
        Self {
            settings: search.found,
            ground,
            programs: OnceLock::new(),
        }
    }

    /// The programs that the user can run. Few decisions need them, so they are found on first use.
    pub fn programs(&self) -> &Found {
        self.programs.get_or_init(|| {
            let mut search = Search::new(&self.ground);
            search.programs();
            search.found
        })
    }

    pub(crate) fn opens(&self, path: &Path) -> bool {
        let is_in = |found: &Found| path.ancestors().any(|above| found.open.contains(above));
        is_in(&self.settings) || is_in(self.programs())
    }

    pub(crate) fn depends_on(&self, path: &Path) -> bool {
        self.settings.inputs.contains_key(path)
    }

    pub(crate) fn is_current(&self) -> bool {
        let found = [Some(&self.settings), self.programs.get()];
        let mut inputs = found.into_iter().flatten().flat_map(|found| &found.inputs);
        inputs.all(|(path, known)| stamp_of(path) == *known)
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(stamp)
}

/// Whether a path lies under a hidden name directly in the home folder.
pub fn is_hidden(path: &Path, home: &Path) -> bool {
    let inside = path.strip_prefix(home).unwrap_or(Path::new(""));
    inside.as_os_str().as_encoded_bytes().starts_with(b".")
}

/// Where a path leads.
struct Trail {
    real: PathBuf,
    /// False if the agent could have laid it.
    is_trusted: bool,
}

struct Search<'a> {
    ground: &'a Ground,
    found: Found,
}

impl<'a> Search<'a> {
    fn new(ground: &'a Ground) -> Self {
        Self {
            ground,
            found: Found::default(),
        }
    }

    fn is_writable(&self, path: &Path) -> bool {
        let home = &self.ground.home;
        let covers = |root: &PathBuf| {
            let closes = |store: &PathBuf| path.starts_with(store) && !root.starts_with(store);
            path.starts_with(root)
                && !(home.starts_with(root) && is_hidden(path, home))
                && !self.ground.stores.iter().any(closes)
        };
        self.ground.writable.iter().any(covers)
    }

    fn is_in_store(&self, path: &Path) -> bool {
        (self.ground.stores.iter()).any(|store| path.starts_with(store))
    }

    /// Notes that the result depends on what is at `path`, and follows it.
    fn look_up(&mut self, path: &Path) -> Option<Trail> {
        let current = stamp_of(path);
        self.found.inputs.insert(path.to_owned(), current);
        let trail = current.and_then(|_| self.follow(path))?;
        self.found.inputs.insert(trail.real.clone(), current);
        Some(trail)
    }

    /// Follows a path that exists, one name at a time, and keeps the links of a trusted one.
    fn follow(&mut self, path: &Path) -> Option<Trail> {
        self.trace(path).filter(|trail| trail.real.exists())
    }

    /// Whether the agent can change what is at a path, or put something there.
    fn is_in_reach(&self, path: &Path) -> bool {
        let trail = Self::new(self.ground).trace(path);
        trail.is_none_or(|trail| !trail.is_trusted)
    }

    fn trace(&mut self, path: &Path) -> Option<Trail> {
        let (mut real, mut rest, mut links) = (PathBuf::new(), path.to_owned(), Vec::new());
        let mut is_trusted = true;
        while let Some(step) = rest.components().next() {
            let later = rest.components().skip(1).collect();
            match step {
                Component::ParentDir => _ = real.pop(),
                step => real.push(step),
            }
            rest = later;
            is_trusted &= !self.is_writable(&real);
            if let Ok(target) = real.read_link() {
                links.push(real.clone());
                real.pop();
                rest = target.join(rest);
            }
            if links.len() > MOST_LINKS {
                return None;
            }
        }
        // A link that the agent cannot write shows nothing but where it leads.
        links.retain(|link| !self.is_writable(link));
        self.found.links.extend(links);
        Some(Trail { real, is_trusted })
    }

    /// Opens a path, unless it is a credential store or a folder that many programs share.
    fn open(&mut self, real: &Path) {
        let home = &self.ground.home;
        if is_hidden(real, home) && !self.is_in_store(real) && !programs::is_shared(real, home) {
            self.found.open.insert(real.to_owned());
        }
    }

    /// Opens a file whose text is the same without credentials, and has any other copied.
    fn serve(&mut self, real: &Path, is_clean: bool, copy: Filtered) {
        if is_clean && !self.is_in_store(real) {
            self.open(real);
        } else {
            self.found.filtered.insert(real.to_owned(), copy);
        }
    }

    fn settings(&mut self, path: &Path, redirect: Option<&'static str>) {
        let Some(Trail { real, is_trusted }) = self.look_up(path) else {
            return;
        };
        if !is_trusted {
            self.found.withheld.insert(real);
            return;
        }
        if let Ok(entries) = real.read_dir() {
            let files = entries.flatten().map(|entry| entry.path());
            return (files.filter(|file| file.is_file()))
                .for_each(|file| self.settings(&file, None));
        }
        let bytes = read_plain_file(&real, LARGEST_FILE);
        let text = bytes.as_deref().map(String::from_utf8_lossy);
        let text = text
            .as_deref()
            .map(|all| all.trim_start_matches('\u{feff}'));
        let filtered = text.and_then(|text| match path.extension() {
            Some(ending) if ending == "xml" => secrets::filter_xml(text),
            _ => Some(secrets::filter_lines(text)),
        });
        let Some(filtered) = filtered else {
            self.found.withheld.insert(real);
            return;
        };
        for line in filtered.lines() {
            let value = line.rsplit(['=', ' ']).next().unwrap_or_default();
            let value = value.trim_matches(['"', '\'']);
            if value.starts_with(['/', '~']) {
                self.certificates(&self.expand(value, &real));
            }
        }
        let is_clean = Some(&*filtered) == text;
        let copy = Filtered {
            text: filtered,
            redirect,
        };
        self.serve(&real, is_clean, copy);
    }

    /// Opens a file if it holds certificates and no key.
    fn certificates(&mut self, path: &Path) {
        let Some(trail) = self.follow(path).filter(|trail| trail.is_trusted) else {
            return;
        };
        if trail.real.is_file() && !self.is_in_store(&trail.real) {
            self.found.authorities.insert(trail.real.clone());
        }
        let is_hidden = is_hidden(&trail.real, &self.ground.home);
        let bytes = is_hidden.then(|| read_plain_file(&trail.real, LARGEST_FILE));
        let text = String::from_utf8(bytes.flatten().unwrap_or_default()).unwrap_or_default();
        if text.contains("BEGIN CERTIFICATE") && !secrets::holds_token(&text) {
            self.look_up(path);
            self.open(&trail.real);
        }
    }

    /// A path as a file of settings writes it.
    fn expand(&self, written: &str, file: &Path) -> PathBuf {
        match Path::new(written).strip_prefix("~") {
            Ok(rest) => self.ground.home.join(rest),
            Err(_) => file.with_file_name(written),
        }
    }
}
