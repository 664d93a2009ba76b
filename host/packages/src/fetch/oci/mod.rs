//! Packages in OCI registries: a component in the CNCF's layout, a tarball, or files by name.

mod client;
mod layout;
mod login;
mod push;
mod reference;
mod signature;

use std::path::{Path, PathBuf};

use pinfold_base::{Dirs, Hint};

pub(crate) use push::{Artifact, push};
pub(crate) use reference::Reference;
pub(crate) use signature::PublicKey;

use super::FetchError;
use super::archive::MAX_BYTES;
use super::draft::Draft;
use crate::Digest;
use client::Repository;
use layout::{Descriptor, Manifest};

const MOST_LAYERS: usize = 256;

#[derive(Debug, thiserror::Error)]
pub(crate) enum OciError {
    #[error("the registry refused access to {0}")]
    Refused(Reference),
    #[error("the registry has no `{version}` in {reference}")]
    Absent {
        reference: Reference,
        version: String,
    },
    #[error("the registry's answer is not usable: {0}")]
    Unusable(String),
    #[error("the registry leads to {0}, which has no TLS or is on this machine")]
    Unsafe(String),
    #[error("cannot take a login from {}: {cause}", config.display())]
    Credentials { config: PathBuf, cause: String },
    #[error("{0} holds no component and no package; it may be a container image")]
    NotAPackage(Reference),
    #[error("{reference}@{digest} is not signed")]
    Unsigned {
        reference: Reference,
        digest: Digest,
    },
    #[error("{reference}@{digest} has no valid signature by the key {key}")]
    OtherSigner {
        reference: Reference,
        digest: Digest,
        key: String,
    },
}

impl Hint for OciError {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Refused(reference) => format!(
                "check the name; a private one needs `docker login {0}` or `oras login {0}`",
                reference.registry
            ),
            Self::Absent { .. } => "check the name and the tag; with none given, it is `latest`".into(),
            Self::Credentials { .. } => "correct that file, or log in again".into(),
            Self::Unsigned { .. } | Self::OtherSigner { .. } => {
                "nothing was changed; ask its publisher. If they have a new key, install it again with --key".into()
            }
            _ => return None,
        })
    }
}

/// Fills the draft from the `locked` manifest, or else from the one that the reference names today.
/// Each of `keys` must have signed it.
pub(super) async fn pull(
    dirs: &Dirs,
    reference: &Reference,
    locked: Option<Digest>,
    keys: &[PublicKey],
    draft: &mut Draft,
) -> Result<(), FetchError> {
    if (reference.digest.zip(locked)).is_some_and(|(named, locked)| named != locked) {
        return Err(FetchError::NotAsLocked);
    }
    let repository = Repository::open(dirs, reference, "pull", &draft.scratch).await?;
    let (digest, mut manifest) = read(&repository, reference, reference.digest.or(locked)).await?;
    signature::verify(&repository, reference, digest, keys).await?;
    if let Some(entry) = for_wasm(&manifest.manifests) {
        manifest = read(&repository, reference, Some(entry.digest)).await?.1;
    }
    draft.pin.integrity = Some(digest.to_string());
    draft.version = manifest.annotations.remove(layout::VERSION);
    lay_out(&repository, reference, &manifest.layers, draft).await
}

async fn read(
    repository: &Repository,
    reference: &Reference,
    digest: Option<Digest>,
) -> Result<(Digest, Manifest), FetchError> {
    let version = digest.map_or_else(|| reference.tag.clone(), |digest| digest.to_string());
    let bytes = repository.document(&format!("manifests/{version}")).await?;
    let bytes = bytes.ok_or_else(|| OciError::Absent {
        reference: reference.clone(),
        version,
    })?;
    let found = Digest::of(&bytes);
    FetchError::check("the manifest", digest.unwrap_or(found), found)?;
    let manifest = serde_json::from_slice(&bytes);
    Ok((
        found,
        manifest.map_err(|error| OciError::Unusable(error.to_string()))?,
    ))
}

fn for_wasm(index: &[Descriptor]) -> Option<&Descriptor> {
    match index {
        [sole] => Some(sole),
        _ => (index.iter()).find(|entry| entry.platform["architecture"] == "wasm"),
    }
}

async fn lay_out(
    repository: &Repository,
    reference: &Reference,
    layers: &[Descriptor],
    draft: &mut Draft,
) -> Result<(), FetchError> {
    let size = (layers.iter()).fold(0_u64, |sum, layer| sum.saturating_add(layer.size));
    if size > MAX_BYTES {
        return Err(FetchError::TooLarge {
            address: reference.to_string(),
            limit: MAX_BYTES,
        });
    }
    if layers.len() > MOST_LAYERS {
        return Err(OciError::Unusable(format!("it has more than {MOST_LAYERS} layers")).into());
    }
    let is_package = layers.iter().any(Descriptor::is_part_of_package);
    let components: Vec<_> = layers.iter().filter(|one| one.is_component()).collect();
    let fetch = |layer: &Descriptor| repository.blob(layer.digest, layer.size);
    match (layers, &components[..]) {
        ([sole], _) if sole.is_tarball() => {
            let file = fetch(sole).await?;
            draft
                .unpack(file.path().to_owned(), reference.to_string(), false)
                .await
        }
        (_, [sole]) if !is_package => {
            draft.add_component(fetch(sole).await?, &reference.repository)
        }
        (_, []) if !is_package => Err(OciError::NotAPackage(reference.clone()).into()),
        _ => {
            for layer in layers {
                let Some(title) = layer.title() else { continue };
                let file = fetch(layer).await?;
                if layer.is_tarball() && !crate::source::is_tarball(title) {
                    draft.add_folder(file, Path::new(title)).await?;
                } else {
                    draft.add_file(file, Path::new(title))?;
                }
            }
            Ok(())
        }
    }
}
