//! The doc comments of a component's functions.
//!
//! Toolchains leave them out of what they build. They are in a `package-docs` section if its
//! publisher put one in, and else in the `wit` folder of a package that comes with its sources.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use pinfold_base::files::read_text;
use serde_json::Value;
use wasmparser::{Parser, Payload};
use wit_parser::{Function, PackageMetadata, SourceMap, WorldItem, WorldKey};

const MOST_FILES: usize = 64;
const LARGEST_FILE: u64 = 256 << 10;
const LONGEST_DESCRIPTION: usize = 4096;

#[derive(Default)]
pub(super) struct Docs {
    /// By interface and function.
    texts: HashMap<(String, String), String>,
    /// What was looked at in the package.
    pub files: Vec<PathBuf>,
}

impl Docs {
    /// What cannot be read costs only its descriptions.
    pub fn find(component: &[u8], package: &Path) -> Self {
        let mut docs = Self::default();
        docs.add_folder(package.join("wit"));
        for payload in Parser::new(0).parse_all(component).map_while(Result::ok) {
            if let Payload::CustomSection(section) = payload
                && section.name() == PackageMetadata::SECTION_NAME
                && let [_version, json @ ..] = section.data()
            {
                docs.add_section(&serde_json::from_slice(json).unwrap_or_default());
            }
        }
        docs
    }

    pub fn of(&self, interface: &str, function: &str) -> Option<String> {
        (self.texts.get(&(interface.to_owned(), function.to_owned()))).cloned()
    }

    fn add(&mut self, interface: &str, function: &str, text: Option<&str>) {
        if let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) {
            let text = &text[..text.floor_char_boundary(LONGEST_DESCRIPTION)];
            (self.texts).insert((interface.into(), function.into()), text.into());
        }
    }

    fn add_section(&mut self, section: &Value) {
        let mut groups: Vec<_> = entries(&section["interfaces"]).collect();
        for (_, world) in entries(&section["worlds"]) {
            groups.push(("", world));
            groups.extend(entries(&world["interfaces"]));
            groups.extend(entries(&world["interface_exports"]));
        }
        for (interface, group) in groups {
            for (name, docs) in entries(&group["funcs"]).chain(entries(&group["func_exports"])) {
                self.add(interface, name, docs.as_str().or(docs["docs"].as_str()));
            }
        }
    }

    /// No link is followed, since one could lead out of the package.
    fn add_folder(&mut self, folder: PathBuf) {
        self.files.push(folder.clone());
        if !fs::symlink_metadata(&folder).is_ok_and(|found| found.is_dir()) {
            return;
        }
        let mut sources = SourceMap::new();
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries.take(MOST_FILES) {
            let path = entry.path();
            if path.extension().is_some_and(|ending| ending == "wit")
                && (entry.metadata()).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE)
            {
                sources.push(&path, read_text(&path).unwrap_or_default());
                self.files.push(path);
            }
        }
        let Ok(group) = sources.parse() else { return };
        let mut functions: Vec<(&str, &Function)> = Vec::new();
        let interfaces = &group.main.interfaces;
        for (_, interface) in interfaces {
            let name = interface.name.as_deref();
            functions.extend(
                interface
                    .functions
                    .values()
                    .filter_map(|one| Some((name?, one))),
            );
        }
        for export in group
            .main
            .worlds
            .iter()
            .flat_map(|(_, world)| &world.exports)
        {
            match export {
                (_, WorldItem::Function(function)) => functions.push(("", function)),
                (WorldKey::Name(name), WorldItem::Interface { id, .. }) => {
                    functions.extend(interfaces[*id].functions.values().map(|one| (&**name, one)));
                }
                _ => {}
            }
        }
        for (interface, function) in functions {
            self.add(interface, &function.name, function.docs.contents.as_deref());
        }
    }
}

fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = table.as_object().into_iter().flatten();
    entries.map(|(name, value)| (name.as_str(), value))
}
