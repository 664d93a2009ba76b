//! Embeds each built package in `sample-extensions/` as `builtin:<its folder's name>`.

use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What a package is made of, as against the sources that it is built from.
const PARTS: [&str; 6] = [
    "package.json",
    "README.md",
    "extensions",
    "skills",
    "prompts",
    "themes",
];

fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn collect(path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        return children(&path)?
            .into_iter()
            .try_for_each(|child| collect(child, files));
    }
    files.extend(path.is_file().then_some(path));
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let samples = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../sample-extensions");
    println!("cargo::rerun-if-changed=../../sample-extensions");
    let mut table = String::from("&[");
    for folder in children(&samples)? {
        let mut files = Vec::new();
        for part in PARTS {
            collect(folder.join(part), &mut files)?;
        }
        // A sample whose component is not committed is built and installed from its path.
        if !files
            .iter()
            .any(|file| file.extension().is_some_and(|ending| ending == "wasm"))
        {
            continue;
        }
        let (mut entries, mut hasher) = (String::new(), DefaultHasher::new());
        for file in &files {
            let name = file.strip_prefix(&folder)?;
            (name, fs::read(file)?).hash(&mut hasher);
            write!(entries, "({name:?}, include_bytes!({file:?})),")?;
        }
        let (name, build) = (folder.file_name().unwrap_or_default(), hasher.finish());
        write!(
            table,
            "Builtin {{ name: {name:?}, build: {build}, files: &[{entries}] }},"
        )?;
    }
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("builtins.rs"),
        table + "]",
    )?;
    Ok(())
}
