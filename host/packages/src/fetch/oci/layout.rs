//! Manifests, and the media types that say what an artifact holds.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Digest;
use crate::discover::Kind;

pub(super) const IMAGE_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub(super) const MANIFEST_TYPES: [&str; 4] = [
    IMAGE_MANIFEST,
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
];
pub(super) const WASM_LAYER: &str = "application/wasm";
pub(super) const WASM_CONFIG: &str = "application/vnd.wasm.config.v0+json";
pub(super) const PACKAGE_LAYER: &str = "application/vnd.pinfold.package.v1.tar+gzip";
pub(super) const PACKAGE_CONFIG: &str = "application/vnd.pinfold.package.config.v1+json";
pub(super) const TITLE: &str = "org.opencontainers.image.title";
pub(super) const VERSION: &str = "org.opencontainers.image.version";
/// `oras push` marks a folder with this.
const ORAS_FOLDER: &str = "io.deis.oras.content.unpack";

/// A manifest, or an index of them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Manifest {
    pub layers: Vec<Descriptor>,
    pub manifests: Vec<Descriptor>,
    pub annotations: BTreeMap<String, String>,
}

/// Its `urls` are not read: a blob comes from the registry, or from nowhere.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    pub digest: Digest,
    pub size: u64,
    #[serde(default)]
    pub media_type: String,
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
    #[serde(default)]
    pub platform: serde_json::Value,
}

impl Descriptor {
    pub fn title(&self) -> Option<&str> {
        self.annotations.get(TITLE).map(String::as_str)
    }

    /// Before the CNCF's layout, each tool had a type of its own that ends so.
    pub fn is_component(&self) -> bool {
        self.media_type == WASM_LAYER
            || self.media_type.ends_with("+wasm")
            || self.title().is_some_and(|title| title.ends_with(".wasm"))
    }

    /// Its manifest, one of the usual folders, or a file in one.
    pub fn is_part_of_package(&self) -> bool {
        let title = self.title().unwrap_or_default().trim_start_matches("./");
        let first = title.split('/').next().unwrap_or_default();
        first == "package.json" || Kind::ALL.iter().any(|kind| kind.key() == first)
    }

    pub fn is_tarball(&self) -> bool {
        self.media_type == PACKAGE_LAYER
            || self.annotations.contains_key(ORAS_FOLDER)
            || self.title().is_some_and(crate::source::is_tarball)
    }
}
