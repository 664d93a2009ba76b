//! The path in `read:` and `write:`.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use pinfold_base::Dirs;

/// A file or folder, and what it is relative to. It never holds `.` or `..`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathScope {
    /// `.` or `docs`: inside whichever workspace the agent runs in.
    Workspace(PathBuf),
    /// `~` or `~/notes`.
    Home(PathBuf),
    /// `/srv/data`.
    Absolute(PathBuf),
}

impl PathScope {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        if text.contains('*') {
            return Err("a path has no wildcards; a folder covers what is in it");
        }
        let mut path = PathBuf::new();
        for component in Path::new(text).components() {
            match component {
                Component::ParentDir => return Err("a path has no `..`; give it from `/` or `~`"),
                Component::CurDir => {}
                other => path.push(other),
            }
        }
        // Such a name would be spelled as another path, since capabilities are trimmed.
        if path
            .iter()
            .any(|name| name.to_str().is_some_and(|name| name.trim() != name))
        {
            return Err("a name in the path starts or ends with a space");
        }
        Ok(match path.strip_prefix("~") {
            Ok(rest) if text.starts_with('~') => Self::Home(rest.to_owned()),
            _ if path.is_absolute() => Self::Absolute(path),
            _ => Self::Workspace(path),
        })
    }

    /// The shortest scope for a real path.
    pub fn of(path: &Path, dirs: &Dirs) -> Self {
        match (
            path.strip_prefix(&dirs.workspace),
            path.strip_prefix(&dirs.home),
        ) {
            (Ok(rest), _) if !dirs.home.starts_with(&dirs.workspace) => {
                Self::Workspace(rest.into())
            }
            (_, Ok(rest)) => Self::Home(rest.into()),
            _ => Self::Absolute(path.into()),
        }
    }

    /// The scope of a real path or, if a grant cannot spell that, of the nearest folder above it.
    pub fn around(path: &Path, dirs: &Dirs) -> Self {
        let mut scopes = path.ancestors().map(|step| Self::of(step, dirs));
        let spelled = scopes.find(|scope| Self::parse(&scope.to_string()).as_ref() == Ok(scope));
        spelled.unwrap_or_else(|| Self::of(path, dirs))
    }

    /// The path that it grants. Links in it are not followed: a repository could otherwise turn
    /// `read:docs` into a grant of anything.
    ///
    /// `None` for a workspace path where the workspace is or holds the home folder: `.bashrc`
    /// was granted as a project's file, and the home's must be granted by name.
    pub fn root(&self, dirs: &Dirs) -> Option<PathBuf> {
        let join = |base: &Path, rest: &Path| base.iter().chain(rest).collect::<PathBuf>();
        match self {
            Self::Workspace(_) if dirs.home.starts_with(&dirs.workspace) => None,
            Self::Workspace(rest) => Some(join(&dirs.workspace, rest)),
            Self::Home(rest) => Some(join(&dirs.home, rest)),
            Self::Absolute(path) => Some(path.clone()),
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Workspace(rest) if rest.as_os_str().is_empty() => "files in the workspace".into(),
            Self::Workspace(_) => format!("{self} in the workspace"),
            Self::Home(_) | Self::Absolute(_) => format!("{self}, whatever the workspace"),
        }
    }
}

impl fmt::Display for PathScope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Workspace(rest) if rest.as_os_str().is_empty() => formatter.write_str("."),
            Self::Workspace(rest) if rest.starts_with("~") => {
                write!(formatter, "./{}", rest.display())
            }
            Self::Home(rest) if rest.as_os_str().is_empty() => formatter.write_str("~"),
            Self::Home(rest) => write!(formatter, "~/{}", rest.display()),
            Self::Workspace(path) | Self::Absolute(path) => path.display().fmt(formatter),
        }
    }
}
