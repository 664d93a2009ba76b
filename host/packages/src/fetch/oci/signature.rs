//! Signatures that `cosign sign --key` makes, in its first form and as Sigstore bundles.
//!
//! Only the key is trusted. No certificate, transparency log or other server is consulted.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pinfold_base::files::read_text;
use pinfold_base::{Problem, http};
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject as _;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use webpki::RawPublicKeyEntity;

use super::client::Repository;
use super::layout::{Descriptor, Manifest};
use super::{OciError, Reference};
use crate::Digest;
use crate::fetch::FetchError;

const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const SIMPLE_TYPE: &str = "cosign container image signature";
const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";
const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";
/// An attestation by the same key, such as a scan's result, is no signature.
const SIGNING_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
const MOST_SIGNATURES: usize = 64;

/// A public key, as the base64 inside its PEM file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PublicKey(String);

/// A message that vouches for the artifact, and the signature that it came with.
struct Claim {
    message: Vec<u8>,
    signature: Vec<u8>,
}

impl PublicKey {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let text = read_text(path)?;
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let der = SubjectPublicKeyInfoDer::from_pem_slice(lines.join("\n").as_bytes());
        match der
            .ok()
            .filter(|der| RawPublicKeyEntity::try_from(der).is_ok())
        {
            Some(der) => Ok(Self(BASE64_STANDARD.encode(der))),
            None => Err(Problem::new(
                format!("{} holds no public key", path.display()),
                "name the publisher's `cosign.pub`, which begins with -----BEGIN PUBLIC KEY-----",
            )),
        }
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    fn fingerprint(&self) -> String {
        Digest::of(BASE64_STANDARD.decode(&self.0).unwrap_or_default()).hex()[..16].to_owned()
    }

    fn has_signed(&self, Claim { message, signature }: &Claim) -> bool {
        let der =
            SubjectPublicKeyInfoDer::from(BASE64_STANDARD.decode(&self.0).unwrap_or_default());
        let mut algorithms = http::CRYPTO.signature_verification_algorithms.all.iter();
        RawPublicKeyEntity::try_from(&der).is_ok_and(|key| {
            algorithms.any(|algorithm| key.verify_signature(*algorithm, message, signature).is_ok())
        })
    }
}

pub(super) async fn verify(
    repository: &Repository,
    reference: &Reference,
    digest: Digest,
    keys: &[PublicKey],
) -> Result<(), FetchError> {
    if keys.is_empty() {
        return Ok(());
    }
    let layers = signature_layers(repository, digest).await?;
    let (reference, mut claims) = (reference.clone(), Vec::new());
    for layer in layers.iter().take(MOST_SIGNATURES) {
        let blob = repository.small_blob(layer.digest).await?;
        match layer.annotations.get(SIGNATURE_ANNOTATION) {
            Some(signature) => claims.extend(simple_claim(blob, signature, digest)),
            None => claims.extend(bundled_claims(&blob, digest).unwrap_or_default()),
        }
    }
    match (keys.iter()).find(|key| !claims.iter().any(|claim| key.has_signed(claim))) {
        None => Ok(()),
        Some(_) if layers.is_empty() => Err(OciError::Unsigned { reference, digest }.into()),
        Some(key) => {
            let key = key.fingerprint();
            Err(OciError::OtherSigner {
                reference,
                digest,
                key,
            }
            .into())
        }
    }
}

async fn signature_layers(
    repository: &Repository,
    digest: Digest,
) -> Result<Vec<Descriptor>, FetchError> {
    let read = |path: String| async move {
        let bytes = repository.document(&path).await?;
        Ok::<Option<Manifest>, FetchError>(
            bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()),
        )
    };
    let tag = format!("manifests/sha256-{}", digest.hex());
    let mut layers = read(format!("{tag}.sig")).await?.unwrap_or_default().layers;
    // A registry that cannot list referrers keeps the list under a tag.
    let referrers = match read(format!("referrers/{digest}")).await {
        Ok(Some(listed)) => listed,
        Ok(None) | Err(FetchError::Status { .. }) => read(tag).await?.unwrap_or_default(),
        Err(other) => return Err(other),
    };
    for referrer in referrers.manifests.iter().take(MOST_SIGNATURES) {
        let manifest = read(format!("manifests/{}", referrer.digest)).await?;
        let own = manifest.unwrap_or_default().layers.into_iter();
        layers.extend(own.filter(|layer| layer.media_type.starts_with(BUNDLE_TYPE)));
    }
    Ok(layers)
}

fn simple_claim(message: Vec<u8>, signature: &str, digest: Digest) -> Option<Claim> {
    let critical = &serde_json::from_slice::<Value>(&message).ok()?["critical"];
    let is_about_it = critical["type"] == SIMPLE_TYPE
        && critical["image"]["docker-manifest-digest"] == digest.to_string();
    let signature = BASE64_STANDARD.decode(signature).ok()?;
    is_about_it.then_some(Claim { message, signature })
}

fn bundled_claims(bundle: &[u8], digest: Digest) -> Option<Vec<Claim>> {
    let decode = |text: &Value| BASE64_STANDARD.decode(text.as_str()?).ok();
    let envelope = &serde_json::from_slice::<Value>(bundle).ok()?["dsseEnvelope"];
    let payload = decode(&envelope["payload"])?;
    let statement: Value = serde_json::from_slice(&payload).ok()?;
    let mut subjects = statement["subject"].as_array()?.iter();
    if statement["predicateType"] != SIGNING_PREDICATE
        || !subjects.any(|subject| subject["digest"]["sha256"] == digest.hex())
    {
        return None;
    }
    // What DSSE signs is the payload behind its type and both their lengths.
    let lengths = (STATEMENT_TYPE.len(), payload.len());
    let head = format!("DSSEv1 {} {STATEMENT_TYPE} {} ", lengths.0, lengths.1);
    let claim = |entry: &Value| {
        Some(Claim {
            message: [head.as_bytes(), &payload].concat(),
            signature: decode(&entry["sig"])?,
        })
    };
    Some(
        envelope["signatures"]
            .as_array()?
            .iter()
            .take(4)
            .filter_map(claim)
            .collect(),
    )
}
