//! Git's settings, and the files that they lead to.

use std::path::{Component, Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_base::git::{self, read_plain_file};

use super::tools::locate;
use super::{Filtered, LARGEST_FILE, Search, Trail, secrets};
use crate::git_config::{self, Entry};
use crate::repository::common_folder;

/// Git's own limit.
const MOST_DEPTH: usize = 10;
/// Keys that name a file or a folder that git reads.
const READ: [(&str, &str); 10] = [
    ("core", "excludesfile"),
    ("core", "attributesfile"),
    ("commit", "template"),
    ("init", "templatedir"),
    ("blame", "ignorerevsfile"),
    ("mailmap", "file"),
    ("diff", "orderfile"),
    ("gpg", "allowedsignersfile"),
    ("http", "sslcainfo"),
    ("core", "fsmonitor"),
];

/// The entries of one file, without those of the files that it includes.
pub fn read_git_settings(path: &Path) -> Option<Vec<Entry>> {
    git_config::parse(&read_plain_file(path, LARGEST_FILE)?)
}

/// How a file of settings was reached.
#[derive(Clone, Copy)]
struct Way<'a> {
    /// The top of the checkout, from which relative paths start.
    top: &'a Path,
    is_trusted: bool,
    depth: usize,
}

impl Search<'_> {
    pub(super) fn git(&mut self) {
        let ground = self.ground;
        let checkout = git::checkout(&ground.workspace);
        let way = Way {
            top: checkout.as_ref().map_or(&*ground.workspace, |(top, _)| top),
            is_trusted: true,
            depth: 0,
        };
        self.git_settings(Path::new("/etc/gitconfig"), way);
        let places = [
            "$GIT_CONFIG_SYSTEM",
            "$GIT_CONFIG_GLOBAL",
            "$XDG_CONFIG_HOME/git/config",
            "~/.gitconfig",
        ];
        for path in places.iter().flat_map(|place| locate(place, &ground.home)) {
            self.git_settings(&path, way);
        }
        for place in [
            "$XDG_CONFIG_HOME/git/ignore",
            "$XDG_CONFIG_HOME/git/attributes",
        ] {
            (locate(place, &ground.home).iter()).for_each(|path| _ = self.git_reads(path, way));
        }
        let Some((_, own)) = &checkout else { return };
        // A repository may have come in an archive, so its settings open nothing.
        let way = Way {
            is_trusted: false,
            ..way
        };
        let common = common_folder(&real_path(own));
        self.git_settings(&common.join("config"), way);
        self.git_settings(&own.join("config.worktree"), way);
        self.hooks(&common.join("hooks"), way);
    }

    fn git_settings(&mut self, path: &Path, way: Way<'_>) {
        if way.is_trusted && self.is_in_reach(path) {
            self.found.git_in_reach = Some(path.to_owned());
        }
        if way.depth > 0 {
            self.obeyed(path);
        }
        let Some(Trail { real, is_trusted }) = self.look_up(path) else {
            return;
        };
        self.obeyed(&real);
        let entries = read_git_settings(&real).filter(|_| way.depth < MOST_DEPTH);
        let way = Way {
            is_trusted: way.is_trusted && is_trusted && !self.is_in_store(&real),
            depth: way.depth + 1,
            ..way
        };
        let Some(entries) = entries else {
            self.found.withheld.insert(real);
            return;
        };
        let mut kept = secrets::filter_git(&entries);
        let is_clean = kept == entries;
        for entry in &mut kept {
            let from_top = self.expand(&entry.value, &way.top.join("entry"));
            if entry.is("include", "path") || entry.is("includeif", "path") {
                let included = self.expand(&entry.value, path);
                self.git_settings(&included, way);
                // The copy may be read from another folder.
                entry.value = included.to_string_lossy().into_owned();
            } else if entry.is("core", "hookspath") {
                let written = Path::new(&entry.value)
                    .components()
                    .filter(|step| *step != Component::CurDir);
                let written: PathBuf = written.collect();
                let is_plain = written
                    .components()
                    .all(|step| matches!(step, Component::Normal(_)));
                if is_plain && written.file_name().is_some() && !written.starts_with("~") {
                    self.found.hooks_of_each.insert(written);
                }
                self.obeyed(&from_top);
                self.hooks(&from_top, way);
            } else if READ.iter().any(|(section, key)| entry.is(section, key)) {
                if way.is_trusted && entry.is("http", "sslcainfo") {
                    self.certificates(&from_top);
                }
                let real = self.git_reads(&from_top, way);
                let is_users = |real: &PathBuf| !self.found.withheld.contains(real);
                let template =
                    real.filter(|real| entry.is("init", "templatedir") && is_users(real));
                self.found.templates.extend(template);
            }
        }
        if !way.is_trusted {
            self.found.withheld.insert(real);
        } else if !real.starts_with("/etc") {
            let copy = Filtered {
                text: kept.iter().map(ToString::to_string).collect(),
                redirect: (way.depth == 1).then_some("GIT_CONFIG_GLOBAL"),
            };
            self.serve(&real, is_clean, copy);
        }
    }

    fn git_reads(&mut self, path: &Path, way: Way<'_>) -> Option<PathBuf> {
        let Trail { real, is_trusted } = self.look_up(path)?;
        if way.is_trusted && is_trusted {
            self.open(&real);
        } else {
            self.found.withheld.insert(real.clone());
        }
        Some(real)
    }

    /// A folder of hooks, each of which may be a link to a script that is kept elsewhere.
    fn hooks(&mut self, folder: &Path, way: Way<'_>) {
        let Some(real) = self.git_reads(folder, way) else {
            return;
        };
        self.obeyed(&real);
        for hook in real.read_dir().into_iter().flatten().flatten() {
            if hook.file_type().is_ok_and(|kind| kind.is_symlink())
                && let Some(script) = self.git_reads(&hook.path(), way)
            {
                self.obeyed(&script);
            }
        }
    }

    pub(super) fn obeyed(&mut self, path: &Path) {
        let links = path.ancestors().filter(|step| step.is_symlink());
        let links =
            links.filter_map(|link| Some(real_path(link.parent()?).join(link.file_name()?)));
        for real in links.chain([real_path(path)]) {
            // What is in `.git` is protected by name, and a whole project cannot be.
            let is_in_git = real.iter().any(|name| name == ".git");
            if self.is_writable(&real) && !is_in_git && !self.ground.workspace.starts_with(&real) {
                self.found.obeyed.insert(real);
            }
        }
    }
}
