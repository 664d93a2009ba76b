//! Where sessions are kept, and finding them again.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pinfold_ai::Message;

use super::{Header, Kind, SessionTree, read_header};

/// The folders that hold session files.
#[derive(Clone, Debug)]
pub enum SessionStore {
    /// A folder with one subfolder for each workspace: the default.
    ByWorkspace(PathBuf),
    /// One folder for every workspace, as `--session-dir` names it.
    Flat(PathBuf),
}

/// A session in a list.
#[derive(Clone, Debug)]
pub struct SessionInfo {
    pub path: PathBuf,
    pub id: String,
    pub cwd: PathBuf,
    pub name: Option<String>,
    pub parent_session: Option<PathBuf>,
    pub modified: SystemTime,
    pub message_count: usize,
    /// The text of the user's first message.
    pub first_message: String,
}

impl SessionStore {
    /// The file for a new session.
    pub fn path_for(&self, header: &Header) -> PathBuf {
        let started = header.timestamp.replace([':', '.'], "-");
        self.folder(&header.cwd)
            .join(format!("{started}_{}.jsonl", header.id))
    }

    fn folder(&self, workspace: &Path) -> PathBuf {
        match self {
            Self::Flat(folder) => folder.clone(),
            Self::ByWorkspace(root) => {
                let name = workspace.to_string_lossy();
                let name = name
                    .strip_prefix('/')
                    .unwrap_or(&name)
                    .replace(['/', '\\', ':'], "-");
                // A name holds 255 bytes. Workspaces that end up sharing one are told apart by their headers.
                root.join(format!("--{}--", &name[..name.floor_char_boundary(251)]))
            }
        }
    }

    /// The sessions of one workspace, or of all, latest first. Each header is read when it is reached.
    fn headers(
        &self,
        workspace: Option<&Path>,
    ) -> impl Iterator<Item = (PathBuf, SystemTime, Header)> {
        let children = |folder: &Path| {
            folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|child| child.path())
        };
        let folders = match (self, workspace) {
            (_, Some(workspace)) => vec![self.folder(workspace)],
            (Self::Flat(folder), None) => vec![folder.clone()],
            (Self::ByWorkspace(root), None) => children(root).collect(),
        };
        let mut files: Vec<_> = (folders.iter().flat_map(|folder| children(folder)))
            .filter(|path| {
                path.extension()
                    .is_some_and(|extension| extension == "jsonl")
            })
            .filter_map(|path| {
                Some((
                    path.metadata()
                        .ok()
                        .filter(|file| file.is_file())?
                        .modified()
                        .ok()?,
                    path,
                ))
            })
            .collect();
        files.sort_unstable_by(|first, second| second.cmp(first));
        files.into_iter().filter_map(move |(modified, path)| {
            let header = read_header(&path).ok()?;
            workspace
                .is_none_or(|workspace| header.cwd == workspace)
                .then_some((path, modified, header))
        })
    }

    /// The workspace's most recently written session.
    pub fn latest(&self, workspace: &Path) -> Option<PathBuf> {
        self.headers(Some(workspace)).next().map(|(path, ..)| path)
    }

    /// Whether the real path `path` is one of the workspace's sessions.
    pub fn holds(&self, path: &Path, workspace: &Path) -> bool {
        self.headers(Some(workspace))
            .any(|(held, ..)| held.canonicalize().is_ok_and(|held| held == path))
    }

    /// The sessions whose id is `id`, or failing that starts with it, in one workspace or in all.
    pub fn find(&self, id: &str, workspace: Option<&Path>) -> Vec<(PathBuf, Header)> {
        let matching = self
            .headers(workspace)
            .filter(|(.., header)| header.id.starts_with(id));
        let (exact, partial): (Vec<_>, Vec<_>) = matching
            .map(|(path, _, header)| (path, header))
            .partition(|(_, header)| header.id == id);
        if exact.is_empty() { partial } else { exact }
    }

    /// The sessions of one workspace, or of all, latest first. This reads each file: call it off the async threads.
    pub fn list(&self, workspace: Option<&Path>) -> Vec<SessionInfo> {
        let describe = |(path, modified, header): (PathBuf, SystemTime, Header)| {
            let tree = SessionTree::read(&path).ok()?;
            let first = tree
                .entries()
                .iter()
                .find(|entry| entry.kind == Kind::User)
                .and_then(|entry| entry.message());
            Some(SessionInfo {
                path,
                id: header.id,
                cwd: header.cwd,
                name: tree.name().map(str::to_owned),
                parent_session: header.parent_session,
                modified,
                message_count: tree
                    .entries()
                    .iter()
                    .filter(|entry| entry.kind.is_message())
                    .count(),
                first_message: match first.as_deref() {
                    Some(Message::User(user)) => user.content.text(),
                    _ => String::new(),
                },
            })
        };
        self.headers(workspace).filter_map(describe).collect()
    }
}
