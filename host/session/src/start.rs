//! Finding, opening and creating the tree that a session works in.

use std::path::{Path, PathBuf};

use pinfold_base::Dirs;
use pinfold_base::files::real_path;

use crate::tree::{Header, SessionStore, SessionTree, read_header};
use crate::{SessionError, SessionOptions, Start};

/// Where one workspace's sessions come from and go.
#[derive(Clone)]
pub(crate) struct Shelf {
    dirs: Dirs,
    pub store: SessionStore,
    save: bool,
}

impl Shelf {
    /// `setting` is `sessionDir`.
    pub fn new(options: &SessionOptions, dirs: &Dirs, setting: Option<PathBuf>) -> Self {
        let store = match options.session_dir.clone().or(setting) {
            Some(folder) => SessionStore::Flat(dirs.expand(folder)),
            None => SessionStore::ByWorkspace(dirs.agent.join("sessions")),
        };
        Self {
            dirs: dirs.clone(),
            store,
            save: options.save,
        }
    }

    /// The tree that the options ask for.
    pub fn first(&self, options: &SessionOptions) -> Result<SessionTree, SessionError> {
        let (mut header, _) = self.blank(None);
        let mut existing = None;
        if let Some(id) = &options.id {
            check_id(id)?;
            header.id.clone_from(id);
            existing = self
                .store
                .find(id, Some(&self.dirs.workspace))
                .into_iter()
                .find(|(_, found)| found.id == *id);
        }
        match (&options.start, existing) {
            (Start::Fork(_), Some(_)) => Err(SessionError::IdTaken(header.id)),
            (Start::Fork(wanted), None) => self.copy_of(&self.locate(wanted, true)?, header),
            (Start::Open(wanted), _) => {
                let path = self.locate(wanted, false)?;
                if path
                    .metadata()
                    .is_ok_and(|file| file.len() > 0 || !file.is_file())
                {
                    self.open(&path)
                } else {
                    self.create_at(header, path)
                }
            }
            (_, Some((path, _))) => self.open(&path),
            (Start::Latest, None) if let Some(path) = self.store.latest(&self.dirs.workspace) => {
                self.open(&path)
            }
            (Start::New | Start::Latest, None) => {
                let path = self.path_for(&header);
                Ok(SessionTree::new(header, path))
            }
        }
    }

    /// The header and the file of a new session.
    pub fn blank(&self, parent: Option<&Path>) -> (Header, Option<PathBuf>) {
        let header = Header {
            parent_session: parent.map(Path::to_owned),
            ..Header::new(&self.dirs.workspace)
        };
        let path = self.path_for(&header);
        (header, path)
    }

    /// Opens a session to continue it. One in Pi's folders, which we never write, continues in a copy.
    pub fn open(&self, path: &Path) -> Result<SessionTree, SessionError> {
        let workspace = read_header(path)?.cwd;
        if !workspace.as_os_str().is_empty() && !workspace.is_dir() {
            return Err(SessionError::OtherWorkspace {
                path: path.into(),
                workspace,
            });
        }
        Ok(if !self.save {
            SessionTree::read(path)?
        } else if self.belongs_to_pi(path) {
            self.copy_of(path, Header::new(&workspace))?
        } else {
            SessionTree::open(path)?
        })
    }

    fn create_at(&self, header: Header, path: PathBuf) -> Result<SessionTree, SessionError> {
        if self.belongs_to_pi(&path) {
            return Err(SessionError::NoSuchSession(path.display().to_string()));
        }
        Ok(if self.save && path.exists() {
            SessionTree::in_empty_file(header, &path)?
        } else {
            SessionTree::new(header, self.save.then_some(path))
        })
    }

    fn copy_of(&self, original: &Path, mut header: Header) -> Result<SessionTree, SessionError> {
        header.parent_session = Some(original.into());
        let path = self.path_for(&header);
        Ok(SessionTree::read(original)?.copy(header, path)?)
    }

    fn path_for(&self, header: &Header) -> Option<PathBuf> {
        self.save.then(|| self.store.path_for(header))
    }

    fn belongs_to_pi(&self, path: &Path) -> bool {
        real_path(path).starts_with(real_path(&self.dirs.pi_agent()))
    }

    /// The file that a path or an id names. An id finds another workspace's session only if `anywhere`.
    fn locate(&self, wanted: &str, anywhere: bool) -> Result<PathBuf, SessionError> {
        let path = self.dirs.expand(wanted);
        if wanted.contains('/') || wanted.ends_with(".jsonl") || path.is_file() {
            return Ok(path);
        }
        let here = self.store.find(wanted, Some(&self.dirs.workspace));
        let is_here = !here.is_empty();
        let found = if is_here {
            here
        } else {
            self.store.find(wanted, None)
        };
        match found.as_slice() {
            [] => Err(SessionError::NoSuchSession(wanted.into())),
            [(path, _)] if is_here || anywhere => Ok(path.clone()),
            [(path, header)] => Err(SessionError::OtherWorkspace {
                path: path.clone(),
                workspace: header.cwd.clone(),
            }),
            several => Err(SessionError::AmbiguousSession {
                prefix: wanted.into(),
                ids: several
                    .iter()
                    .take(5)
                    .map(|(_, header)| header.id.clone())
                    .collect(),
            }),
        }
    }
}

/// The id becomes part of a file's name.
fn check_id(id: &str) -> Result<(), SessionError> {
    let plain = |character: char| character.is_ascii_alphanumeric();
    let valid = id.len() <= 128
        && id.starts_with(plain)
        && id.ends_with(plain)
        && id
            .chars()
            .all(|character| plain(character) || "._-".contains(character));
    if valid {
        Ok(())
    } else {
        Err(SessionError::BadId(id.into()))
    }
}
