//! The settings that a package already has under `~/.pi`, and copying them to where it looks in Pinfold.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use pinfold_base::files::{create_private_folder, real_path};
use pinfold_base::{Dirs, FileError, json};
use pinfold_packages::settings::PI_ONLY;
use pinfold_packages::{Inspection, Settings};
use pinfold_policy::Principal;
use serde_json::{Map, Value};

use super::code::{self, pattern};

/// Where packages keep files, counted from `~/.pi`.
const PLACES: [&str; 3] = ["", "agent", "agent/extensions"];
/// Pi's own, which hold keys, conversations and other packages. No package is offered these.
const PIS_OWN: &str = "agent auth bin extensions git keybindings mcp mcp-auth mcp-oauth models models-store npm oauth \
                       prompts sessions settings skills themes tmp trust";
const SETTINGS: &str = "agent/settings.json";
/// More than this in one folder is a cache, not settings.
const MOST_FILES: usize = 200;
const LARGEST_FILE: u64 = 4 << 20;

/// What a package could take along.
#[derive(Debug)]
pub struct Belongings {
    from: PathBuf,
    /// The folder that stands in for `~/.pi`.
    pub folder: PathBuf,
    files: Vec<PathBuf>,
    /// Its own sections of Pi's `settings.json`.
    sections: Map<String, Value>,
}

/// The folder that stands in for `~/.pi`, if the package has scripts.
pub fn pi_folder_of(package: &Inspection, dirs: &Dirs) -> Option<PathBuf> {
    let principal = Principal::package(&package.id, &package.name, &package.root);
    (!package.scripts.is_empty()).then(|| principal.private_folder(dirs).join("pi"))
}

/// The files at or under `name`, if they are few. Links to folders are not followed.
fn files_of(root: &Path, name: PathBuf) -> Vec<PathBuf> {
    let (mut waiting, mut files) = (vec![name], Vec::new());
    while let Some(name) = waiting.pop() {
        let path = root.join(&name);
        if path.is_file() {
            // Managers of dotfiles keep a file's name. Under another, a link could pass off a key as a setting.
            let is_what_it_says = real_path(&path).file_name() == name.file_name();
            if is_what_it_says && path.metadata().is_ok_and(|file| file.len() <= LARGEST_FILE) {
                files.push(name);
            }
        } else if !path.is_symlink() && !name.ends_with("node_modules") {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            waiting.extend(entries.map(|entry| name.join(entry.file_name())));
        }
        if files.len() > MOST_FILES {
            return Vec::new();
        }
    }
    files
}

fn is_pis_setting(key: &str) -> bool {
    let lacking = PI_ONLY.iter().flat_map(|(names, _)| names.iter().copied());
    let mut names = Settings::keys().map(|known| known.name).chain(lacking);
    names.any(|name| name.split('.').next() == Some(key))
}

fn letters(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

impl Belongings {
    /// What is named in the package's code or after the package, and is not in its folder yet.
    pub fn of(package: &Inspection, dirs: &Dirs) -> Option<Self> {
        let (folder, from) = (pi_folder_of(package, dirs)?, dirs.home.join(".pi"));
        let short = package.name.rsplit('/').next()?;
        let is_its_name = |name: &str| {
            [short, short.trim_start_matches("pi-")]
                .map(letters)
                .contains(&letters(name))
        };
        let mut candidates = Vec::new();
        for place in PLACES {
            for entry in fs::read_dir(from.join(place))
                .into_iter()
                .flatten()
                .flatten()
            {
                let name = entry.file_name().to_string_lossy().into_owned();
                let stem = name.split('.').next().unwrap_or_default().to_owned();
                if !stem.is_empty() && !PIS_OWN.split_whitespace().any(|own| own == stem) {
                    candidates.push((place, name, stem));
                }
            }
        }
        let scripts = package
            .scripts
            .iter()
            .map(|script| package.root.join(script));
        let sources = match candidates.is_empty() {
            true => Vec::new(),
            false => code::read(&package.root, &Vec::from_iter(scripts)),
        };
        let is_named = |name: &str| {
            let literal = pattern(&format!(r#"["'`/]{}["'`/]"#, regex::escape(name)));
            sources.iter().any(|code| code.has(&literal))
        };
        let mut files: Vec<_> = (candidates.into_iter())
            .filter(|(_, name, stem)| is_its_name(stem) || is_named(name))
            .flat_map(|(place, name, _)| files_of(&from, Path::new(place).join(name)))
            .filter(|name| folder.join(name).symlink_metadata().is_err())
            .collect();
        files.sort();

        let mut sections: Map<_, _> = json::read(&from.join(SETTINGS))
            .ok()
            .flatten()
            .unwrap_or_default();
        let is_new = folder.join(SETTINGS).symlink_metadata().is_err();
        sections.retain(|key, _| is_new && is_its_name(key) && !is_pis_setting(key));
        (!files.is_empty() || !sections.is_empty()).then_some(Self {
            from,
            folder,
            files,
            sections,
        })
    }

    /// Each of them, as the user knows it.
    pub fn names(&self) -> Vec<String> {
        let files = self
            .files
            .iter()
            .map(|name| format!("~/.pi/{}", name.display()));
        let sections = self
            .sections
            .keys()
            .map(|key| format!("`{key}` in ~/.pi/{SETTINGS}"));
        files.chain(sections).collect()
    }

    /// Copies them. Nothing is replaced.
    pub fn copy(&self) -> Result<(), FileError> {
        for name in &self.files {
            let path = self.from.join(name);
            self.create(
                name,
                &mut fs::File::open(&path).map_err(FileError::reading(&path))?,
            )?;
        }
        if !self.sections.is_empty() {
            let text = format!("{:#}\n", Value::Object(self.sections.clone()));
            self.create(Path::new(SETTINGS), &mut text.as_bytes())?;
        }
        Ok(())
    }

    fn create(&self, name: &Path, content: &mut impl io::Read) -> Result<(), FileError> {
        let path = self.folder.join(name);
        // The package can write to its private folder, and may have left a link there.
        let private = real_path(self.folder.parent().unwrap_or(&self.folder));
        if !real_path(&path).starts_with(private) {
            return Err(FileError::writing(&path)(io::Error::other(
                "a link leads out of the package's folder",
            )));
        }
        create_private_folder(path.parent().unwrap_or(&self.folder))?;
        let file = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path);
        file.and_then(|mut file| io::copy(content, &mut file))
            .map(drop)
            .map_err(FileError::writing(&path))
    }
}
