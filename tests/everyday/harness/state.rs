//! All that a job leaves behind, in a form that can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use pinfold_test_support::finish;
use sha2::{Digest, Sha256};

use super::World;

/// What the index and the objects say, since their bytes hold times and inode numbers.
const TREE_STATE: &str = "git status --porcelain=v2 --branch --show-stash --ignored
    git ls-files --stage -v
    git fsck --connectivity-only --no-dangling --no-progress";

/// A description of each file and working tree, by name.
#[derive(Default)]
pub struct State(BTreeMap<String, String>);

impl State {
    /// Every file of the home and the forge, less the agent directory, and every working tree.
    pub fn whole(world: &World) -> Self {
        let mut state = Self::default();
        state.add_folder(world, &world.user.home);
        state.add_folder(world, &world.user.root.join("forge"));
        state
    }

    /// Only which of the project's files are new or changed.
    pub fn outline(world: &World) -> Self {
        let status = world.as_user("git status --porcelain --untracked-files=all");
        Self([("git status".into(), status)].into())
    }

    /// A paragraph for each thing that is not as in `expected`.
    pub fn differences(&self, expected: &Self) -> String {
        let names: BTreeSet<_> = self.0.keys().chain(expected.0.keys()).collect();
        let mut report = String::new();
        for name in names {
            let [ours, theirs] =
                [self, expected].map(|state| state.0.get(name).map_or("(absent)", String::as_str));
            if ours != theirs {
                report += &format!("{name}\n");
                report += &lines_only_in(theirs, ours, "unconfined");
                report += &lines_only_in(ours, theirs, "confined");
            }
        }
        report
    }

    fn add_folder(&mut self, world: &World, folder: &Path) {
        let is_git = folder.join("HEAD").is_file();
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let is_opaque = is_git && (path.ends_with("objects") || path.ends_with("index"));
            if is_opaque || path == world.user.agent {
                continue;
            }
            let name = path.strip_prefix(&world.user.root).unwrap().display();
            self.0.insert(name.to_string(), describe(&path));
            if path.ends_with(".git") {
                let mut shell = world.program("bash");
                shell.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
                let said = finish(shell.args(["-c", TREE_STATE]), None).output();
                self.0.insert(format!("the state of {name}"), said);
            }
            if path.is_dir() && !path.is_symlink() {
                self.add_folder(world, &path);
            }
        }
    }
}

fn describe(path: &Path) -> String {
    let metadata = fs::symlink_metadata(path).unwrap();
    let mode = format!("mode {:o}", metadata.permissions().mode());
    if metadata.is_symlink() {
        return format!("a link to {}", path.read_link().unwrap().display());
    }
    if !metadata.is_file() {
        return mode;
    }
    let content = String::from_utf8(fs::read(path).unwrap())
        .unwrap_or_else(|binary| format!("{:?}", Sha256::digest(binary.as_bytes())));
    format!("{mode}\n{content}")
}

fn lines_only_in(text: &str, other: &str, label: &str) -> String {
    text.lines()
        .filter(|line| !other.lines().any(|theirs| theirs == *line))
        .map(|line| format!("  {label}: {line}\n"))
        .collect()
}
