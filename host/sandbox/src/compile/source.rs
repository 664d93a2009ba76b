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

const MAGIC: &[u8] = b"\0asm";
const CORE_MODULE: &[u8] = b"\0asm\x01\0\0\0";
const LONGEST_CAUSE: usize = 500;

/// Where a component is, and the SHA-256 that it must have. It is read only to be compiled.
#[derive(Clone, Debug)]
pub struct Source {
    path: Arc<Path>,
    embedded: Option<&'static [u8]>,
    sha256: [u8; 32],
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
    #[error("{name} is a core WebAssembly module, not a component")]
    CoreModule { name: String },
    #[error("{name} is truncated: it ends in the middle of a section")]
    Truncated { name: String },
    #[error("{name} is not a valid component: {cause}")]
    Invalid { name: String, cause: String },
    #[error("{name} is a component for another world: it does not export `activate`")]
    ForeignWorld { name: String },
    #[error("{name} does not fit the `pinfold:extension` world: {cause}")]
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
                "build it for the `wasm32-wasip2` target, with a Pinfold SDK"
            }
            Self::ForeignWorld { .. } => {
                "build it against Pinfold's `wit/`; `pinfold new` starts such a project"
            }
            Self::Mismatch { .. } => {
                "a guest may import only WASI 0.2 and `pinfold:extension`; it may need a newer Pinfold"
            }
            Self::Unreadable { .. } | Self::Engine(_) => return None,
        };
        Some(hint.to_owned())
    }
}

impl Source {
    /// A file.
    pub fn file(path: impl Into<PathBuf>, sha256: [u8; 32]) -> Self {
        Self {
            path: path.into().into(),
            embedded: None,
            sha256,
        }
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

    /// The bytes, known to have the digest and to begin as a component does.
    pub(super) fn read(&self, limits: &Limits) -> Result<Cow<'static, [u8]>, Failure> {
        let bytes = match self.embedded {
            Some(bytes) => Cow::Borrowed(bytes),
            None => Cow::Owned(self.read_file(limits)?),
        };
        let name = self.name();
        let error = if Sha256::digest(&bytes)[..] != self.sha256 {
            ComponentError::Changed { name }
        } else if !bytes.starts_with(MAGIC) {
            ComponentError::NotWasm { name }
        } else if bytes.starts_with(CORE_MODULE) {
            ComponentError::CoreModule { name }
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

    /// Explains why the bytes did not compile.
    pub(super) fn invalid(&self, error: &wasmtime::Error) -> ComponentError {
        let (name, cause) = (self.name(), cause(error));
        // The parser words it one way for a nested module, and another for any other section.
        let overruns = cause.contains("section range") && cause.contains("out of bounds");
        if overruns || cause.contains("unexpected end-of-file") {
            return ComponentError::Truncated { name };
        }
        ComponentError::Invalid { name, cause }
    }
}

/// An error that may quote names from the component, on one bounded line.
pub(super) fn cause(error: &wasmtime::Error) -> String {
    let text = format!("{error:#}");
    one_line(&text[..text.floor_char_boundary(LONGEST_CAUSE)]).into_owned()
}
