//! Lists pi-compat's runtime for embedding, with the digests that a start would otherwise compute.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use sha2::{Digest, Sha256};

const EXTRAS: &str = "../../guest-sdk/node-extras/node-extras.wasm";
const GUEST: &str = "../../guest-sdk/pi-compat";

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, files)?;
        } else if !path.to_string_lossy().ends_with(".d.ts") {
            files.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={GUEST}/runtime");
    println!("cargo::rerun-if-changed={GUEST}/pi-compat.wasm");
    println!("cargo::rerun-if-changed={EXTRAS}");
    let extras = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(EXTRAS);
    let extras_sha256: [u8; 32] = Sha256::digest(fs::read(&extras)?).into();
    let guest = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(GUEST);
    let (runtime, component) = (guest.join("runtime"), guest.join("pi-compat.wasm"));
    let sha256: [u8; 32] = Sha256::digest(fs::read(&component)?).into();

    let mut files = Vec::new();
    collect(&runtime, &mut files)?;
    files.sort();
    let (mut entries, mut build) = (String::new(), Sha256::new_with_prefix(sha256));
    for file in &files {
        let name = file.strip_prefix(&runtime)?;
        build.update(format!("{name:?}"));
        build.update(fs::read(file)?);
        write!(entries, "({name:?}, include_bytes!({file:?})),")?;
    }
    let build: String = build.finalize()[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let embedded = format!(
        "Embedded {{ component: include_bytes!({component:?}), sha256: {sha256:?}, extras: include_bytes!({extras:?}), extras_sha256: {extras_sha256:?}, build: {build:?}, runtime: &[{entries}] }}"
    );
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("pi_compat.rs"),
        embedded,
    )?)
}
