//! A component's bytes, and the ways they can be unfit.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::Hint;
use pinfold_base::text::one_line;
use pinfold_policy::{Limit, Limits};
use sha2::{Digest as _, Sha256};

use crate::Failure;
use crate::foreign::Label;

const MAGIC: &[u8] = b"\0asm";
const LONGEST_CAUSE: usize = 500;

/// Where a component is, and the SHA-256 that it must have. It is read only to be compiled.
#[derive(Clone, Debug)]
pub struct Source {
    path: Arc<Path>,
    embedded: Option<&'static [u8]>,
    sha256: [u8; 32],
    label: Arc<Label>,
}

/// A file that cannot be run as an extension.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ComponentError {
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: String, cause: String },
    #[error("{name} has changed since it was loaded")]
    Changed { name: String },
    #[error("{name} is not WebAssembly")]
    NotWasm { name: String },
    #[error("{name} is a core WebAssembly module, and no program: it does not export `_start`")]
    CoreModule { name: String },
    #[error("{name} is truncated: it ends in the middle of a section")]
    Truncated { name: String },
    #[error("{name} is not a valid component: {cause}")]
    Invalid { name: String, cause: String },
    #[error("{name} is a component that exports no function")]
    ForeignWorld { name: String },
    #[error("{name} cannot run in Pinfold: {cause}")]
    Mismatch { name: String, cause: String },
    #[error("the WebAssembly engine failed: {0}")]
    Engine(String),
}

impl Hint for ComponentError {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Changed { .. } => "reload, or install the package again",
            Self::NotWasm { .. } | Self::Truncated { .. } | Self::Invalid { .. } => {
                "build or download it again"
            }
            Self::CoreModule { .. } => {
                "build it for the `wasm32-wasip2` target, or as a program for `wasm32-wasip1`"
            }
            Self::ForeignWorld { .. } => {
                "name a component that exports functions; one that holds only WIT types has no code"
            }
            Self::Mismatch { .. } => {
                "Pinfold offers WASI preview 1 and 0.2, `wasi:config` and `pinfold:extension`; it may need a newer Pinfold"
            }
            Self::Unreadable { .. } | Self::Engine(_) => return None,
        };
        Some(hint.to_owned())
    }
}

impl Source {
    /// A file.
    pub fn file(path: impl Into<PathBuf>, sha256: [u8; 32]) -> Self {
        let path: PathBuf = path.into();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(
            |sign: char| !sign.is_ascii_alphanumeric() && sign != '-',
            "_",
        );
        Self {
            label: Arc::new(Label {
                name,
                description: None,
            }),
            path: path.into(),
            embedded: None,
            sha256,
        }
    }

    /// Names and describes its tool, should it be a program. The default name is its file's.
    #[must_use]
    pub fn labelled(mut self, name: Option<String>, description: Option<String>) -> Self {
        let name = name.unwrap_or_else(|| self.label.name.clone());
        self.label = Arc::new(Label { name, description });
        self
    }

    pub(crate) fn label(&self) -> &Label {
        &self.label
    }

    /// A component inside the binary, with a name for messages.
    pub fn embedded(name: &str, bytes: &'static [u8], sha256: [u8; 32]) -> Self {
        Self {
            embedded: Some(bytes),
            ..Self::file(name, sha256)
        }
    }

    pub(crate) fn sha256(&self) -> [u8; 32] {
        self.sha256
    }

    pub(crate) fn digest(&self) -> String {
        hex::encode(self.sha256)
    }

    pub(super) fn name(&self) -> String {
        one_line(&self.path.to_string_lossy()).into_owned()
    }

    /// The bytes, known to have the digest and to begin as WebAssembly does.
    pub(crate) fn read(&self, limits: &Limits) -> Result<Cow<'static, [u8]>, Failure> {
        let bytes = match self.embedded {
            Some(bytes) => Cow::Borrowed(bytes),
            None => Cow::Owned(self.read_file(limits)?),
        };
        let name = self.name();
        let error = if Sha256::digest(&bytes)[..] != self.sha256 {
            ComponentError::Changed { name }
        } else if !bytes.starts_with(MAGIC) {
            ComponentError::NotWasm { name }
        } else {
            return Ok(bytes);
        };
        Err(error.into())
    }

    fn read_file(&self, limits: &Limits) -> Result<Vec<u8>, Failure> {
        let unreadable = |error: std::io::Error| ComponentError::Unreadable {
            name: self.name(),
            cause: error.to_string(),
        };
        let file = File::open(&self.path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        limits.check(Limit::ComponentSize, size)?;
        let mut bytes = Vec::new();
        file.take(size)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        Ok(bytes)
    }
}

impl ComponentError {
    /// Explains why the bytes did not compile.
    pub(super) fn invalid(name: String, cause: String) -> Self {
        // The parser words it one way for a nested module, and another for any other section.
        let overruns = cause.contains("section range") && cause.contains("out of bounds");
        if overruns || cause.contains("unexpected end-of-file") {
            return Self::Truncated { name };
        }
        if cause.contains("component model async") {
            return Self::Mismatch { name, cause };
        }
        Self::Invalid { name, cause }
    }
}

/// An error that may quote names from the component, on one bounded line.
pub(super) fn cause(error: &impl std::fmt::Display) -> String {
    let text = format!("{error:#}");
    one_line(&text[..text.floor_char_boundary(LONGEST_CAUSE)]).into_owned()
}
