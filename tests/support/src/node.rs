//! Node programs that tests compare with or are driven by, installed once into the user's cache.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::repository;

/// The release of Pi that Pinfold is compatible with.
pub const PI: &str = "@earendil-works/pi-coding-agent@1.10.0";

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let found = Command::new(repository().join("scripts/node-toolchain"))
        .output()
        .unwrap();
    assert!(
        found.status.success(),
        "{}",
        String::from_utf8_lossy(&found.stderr)
    );
    String::from_utf8(found.stdout).unwrap().trim().into()
});

/// A Node that is new enough for Pi.
pub fn binary() -> PathBuf {
    FOLDER.join("node")
}

/// `PATH`, with that Node and its `npm` first.
pub fn path() -> OsString {
    let rest = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths(std::iter::once(FOLDER.clone()).chain(std::env::split_paths(&rest)))
        .unwrap()
}

/// Installs `name@version` from npm, running none of its scripts, and gives the `node_modules`
/// folder that holds it. Its programs are in `.bin`.
pub fn install(package: &str) -> PathBuf {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cache"));
    let folder = cache
        .join("pinfold-test-tools")
        .join(package.replace('/', "+"));
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.join("installed").exists() {
        let installed = Command::new(FOLDER.join("npm"))
            .args([
                "install",
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                package,
                "--prefix",
            ])
            .arg(&folder)
            .env("PATH", path())
            .output()
            .unwrap();
        assert!(
            installed.status.success(),
            "{}",
            String::from_utf8_lossy(&installed.stderr)
        );
        fs::write(folder.join("installed"), "").unwrap();
    }
    folder.join("node_modules")
}

/// Pi's own package folder, with its `examples` and `dist`.
pub fn pi_folder() -> PathBuf {
    install(PI).join("@earendil-works/pi-coding-agent")
}
