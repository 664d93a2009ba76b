//! What the host says on the command line.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::bindings::pinfold::extension::host;

/// The folders that modules may come from.
pub struct Launch {
    /// Our TypeScript. Its path changes with its contents and with this component.
    pub runtime: PathBuf,
    /// The pinned npm libraries. Its path changes with the pins.
    pub libraries: PathBuf,
    /// The package's own files.
    pub package: PathBuf,
    /// Whether the package is in the store, where files never change.
    pub stored: bool,
}

/// Read from `pi-compat <runtime> <libraries> <stored|live> ...`; the rest is the runtime's.
pub static LAUNCH: LazyLock<Launch> = LazyLock::new(|| {
    let mut arguments = std::env::args().skip(1);
    let mut next = || arguments.next().unwrap_or_default();
    Launch {
        runtime: next().into(),
        libraries: next().into(),
        stored: next() == "stored",
        package: host::package_folder().into(),
    }
});

impl Launch {
    /// Whether a module may be loaded from `path`.
    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.package) || self.is_frozen(path)
    }

    /// Whether what was once learned about `path` stays true.
    pub fn is_frozen(&self, path: &Path) -> bool {
        path.starts_with(&self.runtime)
            || path.starts_with(&self.libraries)
            || self.stored && path.starts_with(&self.package)
    }
}
