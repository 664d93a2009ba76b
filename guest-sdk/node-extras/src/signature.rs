//! Making and checking signatures.

use ed25519_dalek::{Signer as _, Verifier as _};
use p256::ecdsa::signature::hazmat::{PrehashSigner as _, PrehashVerifier as _};
use rsa::rand_core::OsRng;
use rsa::{Pkcs1v15Sign, Pss};
use serde::Deserialize;
use sha2::Digest as _;

use crate::digest::with_digest;
use crate::keys::{Private, Public};
use crate::{Bytes, Outcome};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Order {
    key: Bytes,
    hash: String,
    data: Bytes,
    /// Given for RSA-PSS.
    salt_length: Option<usize>,
    /// Whether an ECDSA signature is its two numbers side by side, and not DER.
    is_raw: bool,
    #[serde(default)]
    signature: Bytes,
}

macro_rules! sign_on {
    ($curve:ident, $key:expr, $digest:expr, $order:expr) => {{
        let signature: $curve::ecdsa::Signature =
            $curve::ecdsa::SigningKey::from($key).sign_prehash(&$digest)?;
        match $order.is_raw {
            true => signature.to_vec(),
            false => signature.to_der().as_bytes().to_vec(),
        }
    }};
}

macro_rules! verify_on {
    ($curve:ident, $key:expr, $digest:expr, $order:expr) => {
        match $order.is_raw {
            true => $curve::ecdsa::Signature::from_slice(&$order.signature.0),
            false => $curve::ecdsa::Signature::from_der(&$order.signature.0),
        }
        .and_then(|signature| {
            $curve::ecdsa::VerifyingKey::from($key).verify_prehash(&$digest, &signature)
        })
        .is_ok()
    };
}

pub(crate) fn sign(order: Order) -> Outcome<Bytes> {
    let digest = with_digest!(order.hash, D => D::digest(&order.data.0).to_vec());
    let key = Private::from_der(&order.key.0).ok_or("Signing needs a private key")?;
    Ok(Bytes(match (key, order.salt_length) {
        (Private::Rsa(key), None) => key.sign(
            with_digest!(order.hash, D => Pkcs1v15Sign::new::<D>()),
            &digest,
        )?,
        (Private::Rsa(key), Some(salt)) => key.sign_with_rng(
            &mut OsRng,
            with_digest!(order.hash, D => Pss::new_with_salt::<D>(salt)),
            &digest,
        )?,
        (Private::P256(key), _) => sign_on!(p256, key, digest, order),
        (Private::P384(key), _) => sign_on!(p384, key, digest, order),
        (Private::Ed25519(key), _) => key.sign(&order.data.0).to_vec(),
    }))
}

pub(crate) fn verify(order: Order) -> Outcome<bool> {
    let digest = with_digest!(order.hash, D => D::digest(&order.data.0).to_vec());
    let key = Public::from_der(&order.key.0).ok_or("Verifying needs a public key")?;
    let signature = &order.signature.0;
    Ok(match (key, order.salt_length) {
        (Public::Rsa(key), None) => key
            .verify(
                with_digest!(order.hash, D => Pkcs1v15Sign::new::<D>()),
                &digest,
                signature,
            )
            .is_ok(),
        (Public::Rsa(key), Some(salt)) => key
            .verify(
                with_digest!(order.hash, D => Pss::new_with_salt::<D>(salt)),
                &digest,
                signature,
            )
            .is_ok(),
        (Public::P256(key), _) => verify_on!(p256, key, digest, order),
        (Public::P384(key), _) => verify_on!(p384, key, digest, order),
        (Public::Ed25519(key), _) => ed25519_dalek::Signature::from_slice(signature)
            .and_then(|signature| key.verify(&order.data.0, &signature))
            .is_ok(),
    })
}
