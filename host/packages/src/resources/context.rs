//! Standing instructions: `AGENTS.md` and its kin, `SYSTEM.md` and `APPEND_SYSTEM.md`.

use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_base::{Diagnostic, Dirs, FileError, git};

use crate::discover::{Scan, read_bounded};
use crate::{Scope, project};

/// The first of these in a folder is the one that counts.
const NAMES: [&str; 5] = [
    "AGENTS.override.md",
    "AGENTS.md",
    "AGENTS.MD",
    "CLAUDE.md",
    "CLAUDE.MD",
];

/// Instructions that hold for a folder and everything below it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContextFile {
    /// Where it was found.
    pub path: PathBuf,
    /// Its text.
    pub content: String,
}

fn read(path: &Path, boundary: Option<&Path>, diagnostics: &mut Vec<Diagnostic>) -> Option<String> {
    let mut scan = Scan::within(boundary);
    let content = scan.resolve(path).and_then(|file| scan.read(&file));
    diagnostics.extend(scan.take_diagnostics());
    content
}

/// The top of the linked worktree that holds the workspace, and that of its repository, if one is inside the other.
fn nested_worktree(workspace: &Path) -> Option<(&Path, PathBuf)> {
    let (top, own) = git::checkout(workspace)?;
    let common = real_path(&own.join(git::read_line(&own.join("commondir"))?));
    let main = common
        .parent()
        .filter(|main| common.ends_with(".git") && top.starts_with(main))?;
    Some((top, main.to_owned()))
}

/// The user's file, then one for each folder from the root down to the workspace.
pub(super) fn context_files(dirs: &Dirs, diagnostics: &mut Vec<Diagnostic>) -> Vec<ContextFile> {
    let mut folders: Vec<&Path> = dirs
        .workspace
        .ancestors()
        .chain([dirs.agent.as_path()])
        .collect();
    folders.reverse();
    let worktree = nested_worktree(&dirs.workspace);
    // The repository's file is another branch's copy of the worktree's own.
    let is_replaced = |path: &Path| {
        worktree.as_ref().is_some_and(|(top, main)| {
            !path.starts_with(top)
                && path
                    .strip_prefix(main)
                    .is_ok_and(|inside| top.join(inside).is_file())
        })
    };
    let mut files: Vec<ContextFile> = Vec::new();
    for folder in folders {
        let is_personal = folder == dirs.agent || folder == dirs.home;
        let file = NAMES
            .iter()
            .map(|name| folder.join(name))
            .filter(|path| path.is_file())
            .find_map(|path| {
                let boundary = (!is_personal).then(|| project::root_of(dirs, folder));
                Some(ContextFile {
                    content: read(&path, boundary, diagnostics)?,
                    path,
                })
            });
        // A link would say everything twice.
        let is_new = |file: &ContextFile| {
            !file.content.trim().is_empty()
                && (folder == dirs.agent || !is_replaced(&file.path))
                && files.iter().all(|known| known.content != file.content)
        };
        let file = file.filter(is_new);
        files.extend(file);
    }
    files
}

/// A trusted project's file of this name, or else the user's.
pub(super) fn system_file(
    dirs: &Dirs,
    name: &str,
    project_trusted: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<String> {
    let scopes = project_trusted
        .then_some(Scope::Project)
        .into_iter()
        .chain([Scope::User]);
    scopes
        .filter_map(|scope| {
            read(
                &scope.folder(dirs).join(name),
                project::boundary(dirs, scope),
                diagnostics,
            )
        })
        .find(|text| !text.trim().is_empty())
}

/// The content of the file that a flag's value names, or else the value.
pub(super) fn text_or_file(dirs: &Dirs, value: &str) -> Result<String, FileError> {
    let path = dirs.expand(value);
    let is_path = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start));
    if path.is_file() || is_path && !value.contains(char::is_whitespace) {
        read_bounded(&path)
    } else {
        Ok(value.to_owned())
    }
}
