//! What can go wrong with a session file.

use std::io;
use std::path::PathBuf;

use pinfold_base::Hint;
use pinfold_base::text::shell_word;

use super::VERSION;

/// Why a session could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum TreeError {
    #[error("cannot open the session {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write the session {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is not a session: its first line is no session header", path.display())]
    NotASession { path: PathBuf },
    #[error("{} has format version {version}, and this Pinfold reads up to {VERSION}", path.display())]
    TooNew { path: PathBuf, version: u32 },
    #[error("the session {} is open in another process", path.display())]
    InUse { path: PathBuf },
    #[error("the session has no entry `{0}`")]
    NoSuchEntry(String),
}

impl Hint for TreeError {
    fn hint(&self) -> Option<String> {
        match self {
            Self::InUse { path } => Some(format!(
                "continue in a copy with `pinfold --fork {}`",
                shell_word(&path.to_string_lossy())
            )),
            Self::NotASession { .. } => {
                Some("name a `.jsonl` file that Pinfold or Pi wrote".into())
            }
            Self::TooNew { .. } => Some("update Pinfold".into()),
            Self::Write { .. } => {
                Some("make room or mend the folder's permissions, or use `--session-dir`".into())
            }
            Self::Read { path, source } if source.kind() == io::ErrorKind::ReadOnlyFilesystem => {
                Some(format!(
                    "continue without saving with `pinfold --no-session --session {}`",
                    shell_word(&path.to_string_lossy())
                ))
            }
            Self::Read { .. } | Self::NoSuchEntry(_) => None,
        }
    }
}
