//! Key pairs. JavaScript holds each as PKCS #8 and SPKI, and nothing is kept here.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use p256::elliptic_curve::sec1::ToEncodedPoint as _;
use rsa::pkcs1::{DecodeRsaPrivateKey as _, DecodeRsaPublicKey as _};
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey as _, EncodePublicKey as _};
use rsa::rand_core::OsRng;
use rsa::traits::{PrivateKeyParts as _, PublicKeyParts as _};
use rsa::{BigUint, RsaPrivateKey, RsaPublicKey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Bytes, Outcome};

pub(crate) enum Private {
    Rsa(RsaPrivateKey),
    P256(p256::SecretKey),
    P384(p384::SecretKey),
    Ed25519(ed25519_dalek::SigningKey),
}

pub(crate) enum Public {
    Rsa(RsaPublicKey),
    P256(p256::PublicKey),
    P384(p384::PublicKey),
    Ed25519(ed25519_dalek::VerifyingKey),
}

/// A key in each of its forms.
#[derive(Serialize)]
pub(crate) struct Described {
    pkcs8: Option<Bytes>,
    spki: Bytes,
    jwk: Value,
}

fn field(bytes: &[u8]) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn number(value: &BigUint) -> String {
    field(&value.to_bytes_be())
}

/// `point` is a tag and then both coordinates.
fn curve_jwk(curve: &str, point: &[u8]) -> Value {
    let (x, y) = point[1..].split_at(point.len() / 2);
    json!({"kty": "EC", "crv": curve, "x": field(x), "y": field(y)})
}

impl Private {
    pub fn from_der(der: &[u8]) -> Option<Self> {
        fn pkcs8<K: DecodePrivateKey>(der: &[u8]) -> Option<K> {
            K::from_pkcs8_der(der).ok()
        }
        (pkcs8(der).map(Self::Rsa))
            .or_else(|| pkcs8(der).map(Self::P256))
            .or_else(|| pkcs8(der).map(Self::P384))
            .or_else(|| pkcs8(der).map(Self::Ed25519))
            .or_else(|| RsaPrivateKey::from_pkcs1_der(der).ok().map(Self::Rsa))
            .or_else(|| p256::SecretKey::from_sec1_der(der).ok().map(Self::P256))
            .or_else(|| p384::SecretKey::from_sec1_der(der).ok().map(Self::P384))
    }

    fn describe(&self) -> Outcome<Described> {
        let (public, pkcs8, secret) = match self {
            Self::Rsa(key) => (
                Public::Rsa(key.into()),
                key.to_pkcs8_der()?,
                key.d().to_bytes_be(),
            ),
            Self::P256(key) => (
                Public::P256(key.public_key()),
                key.to_pkcs8_der()?,
                key.to_bytes().to_vec(),
            ),
            Self::P384(key) => (
                Public::P384(key.public_key()),
                key.to_pkcs8_der()?,
                key.to_bytes().to_vec(),
            ),
            Self::Ed25519(key) => {
                // OpenSSL does not read the newer form, which holds the public key too.
                let alone = ed25519_dalek::pkcs8::KeypairBytes {
                    secret_key: key.to_bytes(),
                    public_key: None,
                };
                (
                    Public::Ed25519(key.into()),
                    alone.to_pkcs8_der()?,
                    key.to_bytes().to_vec(),
                )
            }
        };
        let mut described = public.describe()?;
        described.pkcs8 = Some(Bytes(pkcs8.as_bytes().into()));
        described.jwk["d"] = field(&secret).into();
        if let Self::Rsa(key) = self {
            let coefficient = key.crt_coefficient();
            let numbers = [
                key.primes().first(),
                key.primes().get(1),
                key.dp(),
                key.dq(),
                coefficient.as_ref(),
            ];
            for (name, value) in ["p", "q", "dp", "dq", "qi"].into_iter().zip(numbers) {
                described.jwk[name] = value.map(number).into();
            }
        }
        Ok(described)
    }
}

impl Public {
    pub fn from_der(der: &[u8]) -> Option<Self> {
        fn spki<K: DecodePublicKey>(der: &[u8]) -> Option<K> {
            K::from_public_key_der(der).ok()
        }
        (spki(der).map(Self::Rsa))
            .or_else(|| spki(der).map(Self::P256))
            .or_else(|| spki(der).map(Self::P384))
            .or_else(|| spki(der).map(Self::Ed25519))
            .or_else(|| RsaPublicKey::from_pkcs1_der(der).ok().map(Self::Rsa))
    }

    fn describe(&self) -> Outcome<Described> {
        let (spki, jwk) = match self {
            Self::Rsa(key) => (
                key.to_public_key_der()?,
                json!({"kty": "RSA", "n": number(key.n()), "e": number(key.e())}),
            ),
            Self::P256(key) => (
                key.to_public_key_der()?,
                curve_jwk("P-256", key.to_encoded_point(false).as_bytes()),
            ),
            Self::P384(key) => (
                key.to_public_key_der()?,
                curve_jwk("P-384", key.to_encoded_point(false).as_bytes()),
            ),
            Self::Ed25519(key) => (
                key.to_public_key_der()?,
                json!({"kty": "OKP", "crv": "Ed25519", "x": field(key.as_bytes())}),
            ),
        };
        Ok(Described {
            pkcs8: None,
            spki: Bytes(spki.into_vec()),
            jwk,
        })
    }
}

/// An RSA key of so many bits, or one on the curve of that name.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Kind {
    Bits(usize),
    Curve(String),
}

pub(crate) fn generate(kind: Kind) -> Outcome<Described> {
    let key = match kind {
        Kind::Bits(bits) => Private::Rsa(RsaPrivateKey::new(&mut OsRng, bits)?),
        Kind::Curve(name) => match name.as_str() {
            "P-256" => Private::P256(p256::SecretKey::random(&mut OsRng)),
            "P-384" => Private::P384(p384::SecretKey::random(&mut OsRng)),
            "Ed25519" => Private::Ed25519(ed25519_dalek::SigningKey::generate(&mut OsRng)),
            _ => return Err(format!("The curve {name} is not available in Pinfold").into()),
        },
    };
    key.describe()
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Form {
    Der(Bytes),
    Jwk(Value),
}

pub(crate) fn import(form: Form) -> Outcome<Described> {
    match form {
        Form::Jwk(jwk) => import_jwk(&jwk),
        Form::Der(Bytes(der)) => match Private::from_der(&der) {
            Some(key) => key.describe(),
            None => (Public::from_der(&der)
                .ok_or("The key is not an unencrypted one for RSA, P-256, P-384 or Ed25519")?)
            .describe(),
        },
    }
}

fn import_jwk(jwk: &Value) -> Outcome<Described> {
    let bytes = |name: &str| -> Outcome<Vec<u8>> {
        Ok(BASE64_URL_SAFE_NO_PAD.decode(jwk[name].as_str().ok_or("Invalid JWK data")?)?)
    };
    let number = |name| bytes(name).map(|bytes| BigUint::from_bytes_be(&bytes));
    let point = || Outcome::Ok([vec![4], bytes("x")?, bytes("y")?].concat());
    match (jwk["crv"].as_str(), jwk["d"].is_string()) {
        (None, false) => Public::Rsa(RsaPublicKey::new(number("n")?, number("e")?)?).describe(),
        (None, true) => {
            let primes = vec![number("p")?, number("q")?];
            Private::Rsa(RsaPrivateKey::from_components(
                number("n")?,
                number("e")?,
                number("d")?,
                primes,
            )?)
            .describe()
        }
        (Some("P-256"), false) => {
            Public::P256(p256::PublicKey::from_sec1_bytes(&point()?)?).describe()
        }
        (Some("P-256"), true) => {
            Private::P256(p256::SecretKey::from_slice(&bytes("d")?)?).describe()
        }
        (Some("P-384"), false) => {
            Public::P384(p384::PublicKey::from_sec1_bytes(&point()?)?).describe()
        }
        (Some("P-384"), true) => {
            Private::P384(p384::SecretKey::from_slice(&bytes("d")?)?).describe()
        }
        (Some("Ed25519"), false) => Public::Ed25519(bytes("x")?[..].try_into()?).describe(),
        (Some("Ed25519"), true) => Private::Ed25519(bytes("d")?[..].try_into()?).describe(),
        (Some(curve), _) => Err(format!("The curve {curve} is not available in Pinfold").into()),
    }
}

/// Diffie-Hellman on an elliptic curve.
pub(crate) fn agree((private, public): (Bytes, Bytes)) -> Outcome<Bytes> {
    use p256::ecdh::diffie_hellman;
    Ok(Bytes(
        match (Private::from_der(&private.0), Public::from_der(&public.0)) {
            (Some(Private::P256(own)), Some(Public::P256(other))) => {
                diffie_hellman(own.to_nonzero_scalar(), other.as_affine())
                    .raw_secret_bytes()
                    .to_vec()
            }
            (Some(Private::P384(own)), Some(Public::P384(other))) => {
                diffie_hellman(own.to_nonzero_scalar(), other.as_affine())
                    .raw_secret_bytes()
                    .to_vec()
            }
            _ => return Err("The keys are not both on P-256, or both on P-384".into()),
        },
    ))
}
