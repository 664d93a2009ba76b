//! What one package holds, by its manifest or by convention.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use nodejs_semver::{Range, Version};
use pinfold_base::{FileError, Hint};
use pinfold_policy::Capability;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::manifest::{Manifest, Requirement};
use super::patterns::{Patterns, is_glob, is_override};
use super::scan::{Entry, Scan};
use super::{Found, Kind, code, walk};
use crate::{Component, Digest, Program};

const MAX_COMPONENT_BYTES: u64 = 128 << 20;
const HOST_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Why a folder or file is no usable package.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PackageError {
    #[error("{} does not exist", .0.display())]
    Missing(PathBuf),
    #[error("{} leads out of the project, or to a protected file", .0.display())]
    OutsideProject(PathBuf),
    #[error("`{}` leads out of the package's folder, or to a protected file", .0.display())]
    Escapes(PathBuf),
    #[error("{} is not an extension", .0.display())]
    NotAnExtension(PathBuf),
    #[error("its package.json is not valid: {0}")]
    Manifest(serde_json::Error),
    #[error("its `pinfold.engine` is `{0}`, and this is Pinfold {HOST_VERSION}")]
    Engine(String),
    #[error("its manifest lists the extension `{0}`, which does not exist")]
    NotBuilt(String),
    #[error("{} is larger than the limit of 128 MiB for one component", .0.display())]
    ComponentTooLarge(PathBuf),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Hint for PackageError {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Missing(_) => {
                "give a path, or a source such as npm:<name>, git:<repository> or builtin:<name>"
            }
            Self::OutsideProject(_) => {
                "a project names only its own files: move it inside, or install it without -l"
            }
            Self::Escapes(_) => "a package may name and link only its own files",
            Self::NotAnExtension(_) => "name a package's folder, or a .wasm, .ts or .js file",
            Self::Manifest(_) => "correct the package's package.json at that line",
            Self::Engine(_) => {
                "use a version of Pinfold in that range, or another version of the package"
            }
            Self::NotBuilt(_) => "build the package first; Pinfold runs no build script",
            Self::ComponentTooLarge(_) => {
                "build it with optimisation and without debug information"
            }
            Self::File(error) => return error.hint(),
        };
        Some(hint.to_owned())
    }
}

/// Everything in a package, before any filter.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// A real path: a folder, or the package's only file.
    pub root: PathBuf,
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    pub capabilities: Option<Vec<Capability>>,
    pub components: Vec<Component>,
    /// By real path.
    pub programs: Vec<(PathBuf, Program)>,
    /// Its `extensions` are the scripts.
    pub found: Found,
    /// Of the components, and of all that the scripts could import outside `node_modules`.
    pub code: Digest,
}

impl Contents {
    /// Reads the package at `path`, and nothing outside it.
    pub fn read(scan: &mut Scan, path: &Path) -> Result<Self, PackageError> {
        let root = scan.resolve(path).ok_or_else(|| match scan.escapes.pop() {
            Some(path) => PackageError::OutsideProject(path),
            None => PackageError::Missing(path.to_owned()),
        })?;
        scan.boundary = Some(root.real.clone());
        let root = Entry {
            path: root.real.clone(),
            ..root
        };
        let (manifest, extensions, mut found) = if root.is_folder {
            read_folder(scan, &root)?
        } else if walk::is_extension(root.name()) {
            (Manifest::default(), vec![root.clone()], Found::default())
        } else {
            return Err(PackageError::NotAnExtension(path.to_owned()));
        };
        if let Some(escape) = scan.escapes.first() {
            return Err(PackageError::Escapes(relative(escape, &root).to_owned()));
        }

        let (mut components, mut parts) = (Vec::new(), Vec::new());
        for file in extensions {
            parts.push(relative(&file.path, &root).display().to_string());
            if file.name().ends_with(".wasm") {
                let component = read_component(scan, file)?;
                parts.push(component.digest.hex());
                components.push(component);
            } else {
                found.extensions.push(file.real);
            }
        }
        if !found.extensions.is_empty() {
            let skipped = [".pinfold", "node_modules"];
            parts.push(code::sources_digest(scan, root.clone(), &skipped)?.hex());
        }
        let mut programs = Vec::new();
        for (entry, program) in manifest.pinfold.programs {
            let path = root.real.join(&entry);
            match components.iter().find(|component| component.path == path) {
                Some(component) => programs.push((component.path.clone(), program)),
                None => scan.warn(
                    &root.path.join("package.json"),
                    format!("`{entry}` in `pinfold.programs` is none of its components"),
                ),
            }
        }
        found.diagnostics = scan.take_diagnostics();
        Ok(Self {
            root: root.real,
            name: manifest.name,
            version: manifest.version,
            description: manifest.description,
            capabilities: manifest.pinfold.capabilities,
            components,
            programs,
            found,
            code: Digest::of_parts(parts),
        })
    }
}

fn relative<'a>(path: &'a Path, root: &Entry) -> &'a Path {
    path.strip_prefix(&root.path).unwrap_or(path)
}

fn read_component(scan: &mut Scan, file: Entry) -> Result<Component, PackageError> {
    if fs::metadata(&file.real).is_ok_and(|file| file.len() > MAX_COMPONENT_BYTES) {
        return Err(PackageError::ComponentTooLarge(file.name().into()));
    }
    Ok(Component {
        digest: scan.digest(&file)?,
        path: file.real,
    })
}

fn read_folder(
    scan: &mut Scan,
    root: &Entry,
) -> Result<(Manifest, Vec<Entry>, Found), PackageError> {
    let top = scan.list(root, |name| {
        Kind::ALL.iter().any(|kind| name == kind.key())
            || ["package.json", "SKILL.md"].contains(&name)
            || walk::is_extension(name)
    });
    let named = |name: &str| top.iter().find(|entry| entry.name() == name).cloned();
    let manifest = named("package.json")
        .map(|file| read_manifest(scan, &file))
        .transpose()?;
    let manifest = manifest.unwrap_or_default();

    let (mut extensions, mut found) = (Vec::new(), Found::default());
    for kind in Kind::ALL {
        let usual = named(kind.key()).filter(|folder| folder.is_folder);
        let mut files = match (manifest.entries(kind), &usual) {
            (Some(entries), _) => listed(scan, root, kind, entries)?,
            (None, Some(folder)) => walk::find(scan, kind, folder.clone(), true),
            (None, None) if kind == Kind::Extensions => {
                Vec::from_iter(walk::index_file(&top).cloned())
            }
            (None, None) if kind == Kind::Skills => Vec::from_iter(named("SKILL.md")),
            (None, None) => Vec::new(),
        };
        // Pi knows no components, so its key does not hide them.
        if let (Kind::Extensions, None, Some(folder)) = (kind, &manifest.pinfold.extensions, usual)
        {
            files.extend(scan.list(&folder, |name| {
                name.ends_with(".wasm") && !name.starts_with('.')
            }));
        }
        let mut seen = HashSet::new();
        files.retain(|file| !file.is_folder && seen.insert(file.real.clone()));
        match kind {
            Kind::Extensions => extensions = files,
            _ => files
                .into_iter()
                .for_each(|file| found.add(scan, kind, file)),
        }
    }
    if extensions.is_empty() && found.is_empty() && manifest.entries(Kind::Extensions).is_none() {
        extensions.extend(
            top.iter()
                .filter(|file| file.name().ends_with(".wasm"))
                .cloned(),
        );
    }
    Ok((manifest, extensions, found))
}

fn read_manifest(scan: &mut Scan, file: &Entry) -> Result<Manifest, PackageError> {
    fn parse<T: DeserializeOwned>(text: &str) -> Result<T, PackageError> {
        serde_json::from_str(text).map_err(PackageError::Manifest)
    }
    let text = scan.try_read(file)?;
    if let Some(range) = parse::<Requirement>(&text)?.pinfold.engine {
        let versions = Range::parse(&range)
            .ok()
            .zip(Version::parse(HOST_VERSION).ok());
        if !versions.is_some_and(|(range, host)| range.satisfies_with_prerelease(&host, true)) {
            return Err(PackageError::Engine(range));
        }
    }
    let manifest: Manifest = parse(&text)?;
    for key in manifest
        .pinfold
        .unknown
        .keys()
        .filter(|key| *key != "engine")
    {
        scan.warn(
            &file.path,
            format!("`pinfold.{key}` is ignored: the keys are capabilities, engine, extensions and programs"),
        );
    }
    Ok(manifest)
}

/// The files that a manifest's entries for one kind stand for.
fn listed(
    scan: &mut Scan,
    root: &Entry,
    kind: Kind,
    entries: &[String],
) -> Result<Vec<Entry>, PackageError> {
    let mut files = Vec::new();
    for entry in entries.iter().filter(|entry| !is_override(entry)) {
        let inside = crate::fetch::archive::plain(Path::new(entry));
        let inside = inside.ok_or_else(|| PackageError::Escapes(entry.into()))?;
        let starts = if is_glob(entry) {
            walk::glob(scan, root, entry)
        } else {
            Vec::from_iter(scan.resolve(&root.path.join(inside)))
        };
        if starts.is_empty() && !is_glob(entry) && scan.escapes.is_empty() {
            if entry.ends_with(".wasm") {
                return Err(PackageError::NotBuilt(entry.clone()));
            }
            scan.warn(
                &root.path.join("package.json"),
                format!("`{entry}` is listed but does not exist"),
            );
        }
        for start in starts {
            files.extend(walk::find(scan, kind, start, true));
        }
    }
    let overrides = Patterns::overrides(entries);
    files.retain(|file| {
        overrides.allows(&file.path, &root.path)
            && (kind != Kind::Extensions || walk::is_extension(file.name()))
    });
    Ok(files)
}
