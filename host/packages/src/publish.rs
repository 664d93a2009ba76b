//! Packs a package and puts it into a registry.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use ignore::WalkBuilder;
use ignore::gitignore::GitignoreBuilder;
use pinfold_base::{Dirs, FileError, Problem, json};
use serde::Serialize;
use serde_json::Value;

use crate::discover::{Contents, Scan};
use crate::fetch::archive::{MAX_BYTES, MAX_FILES};
use crate::fetch::oci::{self, Artifact};
use crate::source::Source;

/// What went into a registry.
#[derive(Debug, Serialize)]
pub struct Published {
    /// A source that names exactly this.
    pub source: String,
    /// Relative to the package.
    pub files: Vec<PathBuf>,
}

/// Pushes the folder or the single component at `path`, as the package `name`.
pub async fn publish(
    dirs: &Dirs,
    target: &str,
    path: &Path,
    name: &str,
) -> Result<Published, Problem> {
    let reference = match target.parse()? {
        Source::Oci(reference) if reference.digest.is_none() => reference,
        _ => {
            return Err(Problem::new(
                format!("`{target}` is no place to publish to"),
                "write oci:<registry>/<repository>:<tag>",
            ));
        }
    };
    let contents = Contents::read(&mut Scan::default(), path)?;
    let root = &contents.root;
    let (artifact, files) = if root.is_dir() {
        let files = choose_files(&contents)?;
        let tarball = pack(root, &files).map_err(FileError::reading(root))?;
        (Artifact::package(name, contents.version, tarball), files)
    } else if !contents.components.is_empty() {
        let file_name = root.file_name().unwrap_or_default();
        let bytes = fs::read(root).map_err(FileError::reading(root))?;
        (
            Artifact::component(&file_name.to_string_lossy(), bytes),
            vec![file_name.into()],
        )
    } else {
        return Err(Problem::new(
            "a script is published in a package",
            "name its folder",
        ));
    };
    let digest = oci::push(dirs, &reference, artifact).await?;
    let source = format!("{reference}@{digest}");
    Ok(Published { source, files })
}

/// What `files` in its manifest lists, or else all that git would not ignore; and always what it loads.
/// Hidden files stay behind, as that is where secrets are kept, and so do links.
fn choose_files(contents: &Contents) -> Result<Vec<PathBuf>, Problem> {
    let (root, found) = (&contents.root, &contents.found);
    let manifest: Value = json::read(&root.join("package.json"))?.unwrap_or_default();
    let is_some = |key: &&str| manifest[*key] == true || !manifest[*key][0].is_null();
    if let Some(key) = ["bundleDependencies", "bundledDependencies"]
        .into_iter()
        .find(is_some)
    {
        return Err(Problem::new(
            format!("it has `{key}`, and node_modules is not published"),
            "remove that key, so that they are fetched at install",
        ));
    }
    let mut listed = GitignoreBuilder::new(root);
    let entries = manifest["files"].as_array();
    for entry in entries.into_iter().flatten().filter_map(Value::as_str) {
        let (sign, entry) = entry
            .strip_prefix('!')
            .map_or(("", entry), |rest| ("!", rest));
        let line = format!(
            "{sign}/{}",
            entry.trim_start_matches("./").trim_start_matches('/')
        );
        listed.add_line(None, &line).map_err(Problem::plain)?;
    }
    for always in ["/README*", "/LICEN[CS]E*", "/npm-shrinkwrap.json", "/wit"] {
        listed.add_line(None, always).map_err(Problem::plain)?;
    }
    let listed = listed.build().map_err(Problem::plain)?;
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(entries.is_none())
        .git_ignore(entries.is_none() && !root.join(".npmignore").exists())
        .require_git(false);
    walk.add_custom_ignore_filename(".npmignore");
    // Not left to the walker, for which a `!` in an ignore file outranks being hidden.
    walk.filter_entry(|entry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.depth() == 0 || !name.starts_with(b".") && name != b"node_modules"
    });

    let components = contents.components.iter().map(|one| &one.path);
    let mut files: BTreeSet<PathBuf> = (components.chain(&found.extensions))
        .chain(found.skills.iter().map(|one| &one.path))
        .chain(found.prompts.iter().map(|one| &one.path))
        .chain(found.themes.iter().map(|one| &one.path))
        .cloned()
        .collect();
    files.extend(Some(root.join("package.json")).filter(|file| file.is_file()));
    let mut size = 0;
    for entry in walk.build() {
        let entry = entry.map_err(Problem::plain)?;
        let file = entry.metadata().map_err(Problem::plain)?;
        let is_listed = || {
            listed
                .matched_path_or_any_parents(entry.path(), false)
                .is_ignore()
        };
        if file.is_file() && (entries.is_none() || is_listed()) {
            size += file.len();
            files.insert(entry.into_path());
        }
        if size > MAX_BYTES || files.len() as u64 > MAX_FILES {
            return Err(Problem::new(
                "it is past the limit of 1 GiB and 200,000 files",
                "list what belongs in it under `files` in package.json",
            ));
        }
    }
    let inside = |file: &PathBuf| Some(file.strip_prefix(root).ok()?.to_owned());
    Ok(files.iter().filter_map(inside).collect())
}

/// As npm packs: under `package/`, with no owner and no time.
fn pack(root: &Path, files: &[PathBuf]) -> io::Result<Vec<u8>> {
    let mut tarball = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for name in files {
        let file = fs::File::open(root.join(name))?;
        let (mut header, metadata) = (tar::Header::new_gnu(), file.metadata()?);
        header.set_size(metadata.len());
        header.set_mode(if metadata.permissions().mode() & 0o100 == 0 {
            0o644
        } else {
            0o755
        });
        tarball.append_data(&mut header, Path::new("package").join(name), file)?;
    }
    tarball.into_inner()?.finish()
}
