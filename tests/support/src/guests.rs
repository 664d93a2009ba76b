//! Real components, built from `tests/guests`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::repository;

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = repository().join("target/guests");
    let built = Command::new(env!("CARGO"))
        .args([
            "build",
            "--release",
            "--workspace",
            "--target",
            "wasm32-wasip2",
            "--target-dir",
        ])
        .arg(&target)
        // A release's fixtures keep some of them, which must name no folder of the machine.
        .env(
            "RUSTFLAGS",
            format!(
                "--remap-path-prefix={}=/home",
                std::env::home_dir().unwrap().display()
            ),
        )
        .current_dir(repository().join("tests/guests"))
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "the test guests did not build; scripts/test sets up their toolchain\n{}",
        String::from_utf8_lossy(&built.stderr)
    );
    target.join("wasm32-wasip2/release")
});

/// The component of a crate in `tests/guests`, which is built on first use.
pub fn guest(name: &str) -> PathBuf {
    let path = BUILT.join(name.replace('-', "_")).with_extension("wasm");
    assert!(path.exists(), "tests/guests has no crate called {name}");
    path
}
