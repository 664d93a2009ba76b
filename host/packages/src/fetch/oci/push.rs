//! Puts an artifact into a registry.

use bytes::Bytes;
use pinfold_base::Dirs;
use pinfold_base::files::DraftFolder;
use reqwest::Method;
use serde_json::{Value, json};
use wasmparser::{Parser, Payload};

use super::client::{Repository, location};
use super::layout::{
    IMAGE_MANIFEST, PACKAGE_CONFIG, PACKAGE_LAYER, TITLE, VERSION, WASM_CONFIG, WASM_LAYER,
};
use super::{OciError, Reference};
use crate::Digest;
use crate::fetch::FetchError;

/// One layer with its config. Nothing in it depends on the time, so the same files give the same digest.
pub(crate) struct Artifact {
    config: (&'static str, Value),
    layer: (&'static str, Bytes),
    title: String,
    version: Option<String>,
}

impl Artifact {
    pub fn package(name: &str, version: Option<String>, tarball: Vec<u8>) -> Self {
        Self {
            config: (PACKAGE_CONFIG, json!({"name": name, "version": version})),
            layer: (PACKAGE_LAYER, tarball.into()),
            title: format!("{}.tgz", name.trim_start_matches('@').replace('/', "-")),
            version,
        }
    }

    /// In the CNCF's layout, which other hosts read too.
    pub fn component(file_name: &str, bytes: Vec<u8>) -> Self {
        let mut config =
            json!({"architecture": "wasm", "os": "wasip1", "layerDigests": [Digest::of(&bytes)]});
        if Parser::is_component(&bytes) {
            config["os"] = "wasip2".into();
            config["component"] = interfaces(&bytes);
        }
        Self {
            config: (WASM_CONFIG, config),
            layer: (WASM_LAYER, bytes.into()),
            title: file_name.to_owned(),
            version: None,
        }
    }
}

fn interfaces(component: &[u8]) -> Value {
    let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(component).map_while(Result::ok) {
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                imports.extend(
                    section
                        .into_iter()
                        .map_while(Result::ok)
                        .map(|one| one.name.name),
                );
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                exports.extend(
                    section
                        .into_iter()
                        .map_while(Result::ok)
                        .map(|one| one.name.name),
                );
            }
            _ => {}
        }
    }
    json!({"exports": exports, "imports": imports})
}

/// Gives the digest of the manifest. The tag moves last, so a failure leaves it as it was.
pub(crate) async fn push(
    dirs: &Dirs,
    reference: &Reference,
    artifact: Artifact,
) -> Result<Digest, FetchError> {
    let scratch = DraftFolder::temporary()?;
    let repository = Repository::open(dirs, reference, "pull,push", scratch.path()).await?;
    let config = upload(
        &repository,
        artifact.config.0,
        artifact.config.1.to_string().into(),
    )
    .await?;
    let mut layer = upload(&repository, artifact.layer.0, artifact.layer.1).await?;
    layer["annotations"] = json!({TITLE: artifact.title});
    let mut manifest = json!({"schemaVersion": 2, "mediaType": IMAGE_MANIFEST, "config": config, "layers": [layer]});
    if let Some(version) = artifact.version {
        manifest["annotations"] = json!({VERSION: version});
    }
    let manifest = Bytes::from(manifest.to_string());
    let url = repository.url(&format!("manifests/{}", reference.tag))?;
    (repository.send(Method::PUT, url, Some((IMAGE_MANIFEST, &manifest)))).await?;
    Ok(Digest::of(manifest))
}

/// Gives the blob's descriptor.
async fn upload(
    repository: &Repository,
    media_type: &str,
    bytes: Bytes,
) -> Result<Value, FetchError> {
    const BLOB: &str = "application/octet-stream";
    let (digest, url) = (Digest::of(&bytes), repository.url("blobs/uploads/")?);
    let begun = (repository.send(Method::POST, url, Some((BLOB, &Bytes::new())))).await?;
    let nowhere = || OciError::Unusable("it gave no address to upload to".into());
    let mut url = location(&begun).ok_or_else(nowhere)?;
    url.query_pairs_mut()
        .append_pair("digest", &digest.to_string());
    (repository.send(Method::PUT, url, Some((BLOB, &bytes)))).await?;
    Ok(json!({"mediaType": media_type, "digest": digest, "size": bytes.len()}))
}
