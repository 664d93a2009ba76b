//! The files that a local server is made of, and the other paths that its command names.

use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use pinfold_base::files::real_path;
use pinfold_packages::SCRIPT_ENDINGS;

use crate::config::Local;

const OTHER_ENDINGS: [&str; 7] = ["py", "rb", "sh", "jar", "php", "pl", "wasm"];
const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "Gemfile"];

/// A word of the command, with a leading `~/` as the home folder.
pub(crate) fn expanded(word: &str, dirs: &Dirs) -> PathBuf {
    (word.strip_prefix("~/")).map_or_else(|| word.into(), |rest| dirs.home.join(rest))
}

impl Local {
    /// Where it starts.
    pub fn folder(&self, dirs: &Dirs) -> PathBuf {
        real_path(&dirs.expand(self.cwd.as_deref().unwrap_or(".")))
    }

    pub fn path_of(&self, word: &str, dirs: &Dirs) -> PathBuf {
        self.folder(dirs).join(expanded(word, dirs))
    }

    /// The program, if the command names it by its path.
    pub fn program(&self, dirs: &Dirs) -> Option<PathBuf> {
        let is_path = self.command.contains('/') || self.is_component();
        (is_path && !self.is_fetched()).then(|| self.path_of(&self.command, dirs))
    }

    /// The first argument that is a script, as it is named.
    fn script(&self, dirs: &Dirs) -> Option<PathBuf> {
        let mut paths = self.args.iter().map(|word| self.path_of(word, dirs));
        let found = paths.find(|path| is_script(&real_path(path)));
        found.filter(|_| !self.is_component())
    }

    /// The real paths of the program and the script, as far as the command names them.
    pub fn entry_points(&self, dirs: &Dirs) -> Vec<PathBuf> {
        let named = self.program(dirs).into_iter().chain(self.script(dirs));
        named.map(|path| real_path(&path)).collect()
    }

    /// What it reads without a grant: its script, the package around that, and their libraries.
    pub fn own_files(&self, dirs: &Dirs) -> Vec<PathBuf> {
        let program = self
            .program(dirs)
            .filter(|path| is_script(&real_path(path)));
        let script = self.script(dirs).or(program);
        let Some(script) = script
            .filter(|_| !self.is_component())
            .map(|it| real_path(&it))
        else {
            return Vec::new();
        };
        let is_users =
            |folder: &Path| dirs.home.starts_with(folder) || dirs.workspace.starts_with(folder);
        let above = || script.ancestors().skip(1);
        let package = above().find(|up| MANIFESTS.iter().any(|name| up.join(name).is_file()));
        let mut files = match package {
            Some(package) if !is_users(package) => vec![package.to_owned()],
            Some(package) => vec![script.clone(), package.join(MANIFESTS[0])],
            None => vec![script.clone()],
        };
        files.extend(above().map(|up| up.join("node_modules")));
        files.retain(|path| path.exists());
        files
    }

    /// The real paths of the other files and folders that it is given, such as a folder to serve,
    /// and whether each is the same in every workspace.
    pub fn named_paths(&self, dirs: &Dirs) -> Vec<(PathBuf, bool)> {
        let is_fixed = |word: &str| word.starts_with(['/', '~']);
        let has_fixed_folder = self.cwd.as_deref().is_some_and(is_fixed);
        let is_path = |word: &&str| word.contains('/') || word.starts_with('.');
        let words = self.args.iter().filter_map(|word| word.rsplit('=').next());
        let named = words
            .filter(is_path)
            .map(|word| (self.path_of(word, dirs), has_fixed_folder || is_fixed(word)));
        let folder = self
            .cwd
            .is_some()
            .then(|| (self.folder(dirs), has_fixed_folder));
        let own = [self.own_files(dirs), self.entry_points(dirs)].concat();
        let mut paths: Vec<(PathBuf, bool)> = (named.chain(folder))
            .filter_map(|(path, fixed)| Some((path.canonicalize().ok()?, fixed)))
            .collect();
        paths.retain(|(path, _)| !own.iter().any(|one| path.starts_with(one)));
        paths
    }
}

fn is_script(path: &Path) -> bool {
    let mut endings = SCRIPT_ENDINGS.iter().chain(&OTHER_ENDINGS);
    endings.any(|ending| path.extension() == Some(ending.as_ref())) && path.is_file()
}
