//! Encrypting and decrypting, a whole message at a time.

use aes::cipher::block_padding::{NoPadding, Pkcs7};
use aes::cipher::consts::{U12, U16};
use aes::cipher::{BlockDecryptMut, BlockEncryptMut, KeyIvInit, StreamCipher};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::ChaCha20Poly1305;
use rsa::Oaep;
use rsa::rand_core::OsRng;
use serde::Deserialize;

use crate::digest::with_digest;
use crate::keys::{Private, Public};
use crate::{Bytes, Outcome};

/// An authenticated message has its tag at the end.
#[derive(Deserialize)]
pub(crate) struct Order {
    /// As Node spells it.
    algorithm: String,
    encrypts: bool,
    pads: bool,
    key: Bytes,
    iv: Bytes,
    aad: Bytes,
    data: Bytes,
}

macro_rules! with_aes {
    ($aes:ty, $mode:expr, $order:expr) => {
        match ($mode, $order.iv.0.len()) {
            ("gcm", 16) => authenticated::<AesGcm<$aes, U16>>($order),
            ("gcm", _) => authenticated::<AesGcm<$aes, U12>>($order),
            ("ctr", _) => counted::<ctr::Ctr128BE<$aes>>($order),
            ("cbc", _) => chained::<cbc::Encryptor<$aes>, cbc::Decryptor<$aes>>($order),
            _ => Err("Unknown cipher".into()),
        }
    };
}

pub(crate) fn transform(order: Order) -> Outcome<Bytes> {
    let output = match order.algorithm.rsplit_once('-').unwrap_or_default() {
        ("aes-128", mode) => with_aes!(aes::Aes128, mode, &order),
        ("aes-192", mode) => with_aes!(aes::Aes192, mode, &order),
        ("aes-256", mode) => with_aes!(aes::Aes256, mode, &order),
        ("chacha20", "poly1305") => authenticated::<ChaCha20Poly1305>(&order),
        _ => Err("Unknown cipher".into()),
    };
    output.map(Bytes)
}

fn authenticated<C: Aead + KeyInit>(order: &Order) -> Outcome<Vec<u8>> {
    let cipher = C::new_from_slice(&order.key.0)?;
    let nonce = aes_gcm::aead::Nonce::<C>::from_exact_iter(order.iv.0.iter().copied())
        .ok_or("Invalid initialization vector")?;
    let payload = Payload {
        msg: &order.data.0,
        aad: &order.aad.0,
    };
    let output = match order.encrypts {
        true => cipher.encrypt(&nonce, payload),
        false => cipher.decrypt(&nonce, payload),
    };
    output.map_err(|_| "Unsupported state or unable to authenticate data".into())
}

fn counted<C: KeyIvInit + StreamCipher>(order: &Order) -> Outcome<Vec<u8>> {
    let mut output = order.data.0.clone();
    C::new_from_slices(&order.key.0, &order.iv.0)?.apply_keystream(&mut output);
    Ok(output)
}

fn chained<E: KeyIvInit + BlockEncryptMut, D: KeyIvInit + BlockDecryptMut>(
    order: &Order,
) -> Outcome<Vec<u8>> {
    let (key, iv, data) = (&order.key.0, &order.iv.0, &order.data.0);
    if !order.pads && data.len() % 16 != 0 {
        return Err("wrong final block length".into());
    }
    let output = match (order.encrypts, order.pads) {
        (true, true) => Ok(E::new_from_slices(key, iv)?.encrypt_padded_vec_mut::<Pkcs7>(data)),
        (true, false) => Ok(E::new_from_slices(key, iv)?.encrypt_padded_vec_mut::<NoPadding>(data)),
        (false, true) => D::new_from_slices(key, iv)?.decrypt_padded_vec_mut::<Pkcs7>(data),
        (false, false) => D::new_from_slices(key, iv)?.decrypt_padded_vec_mut::<NoPadding>(data),
    };
    output.map_err(|_| "bad decrypt".into())
}

#[derive(Deserialize)]
pub(crate) struct RsaOrder {
    encrypts: bool,
    key: Bytes,
    hash: String,
    data: Bytes,
}

/// With OAEP.
pub(crate) fn rsa(
    RsaOrder {
        encrypts,
        key,
        hash,
        data,
    }: RsaOrder,
) -> Outcome<Bytes> {
    let padding = with_digest!(hash, D => Oaep::new::<D>());
    match (
        encrypts,
        Public::from_der(&key.0),
        Private::from_der(&key.0),
    ) {
        (true, Some(Public::Rsa(key)), _) => Ok(Bytes(key.encrypt(&mut OsRng, padding, &data.0)?)),
        (false, _, Some(Private::Rsa(key))) => Ok(Bytes(key.decrypt(padding, &data.0)?)),
        _ => Err("The key is not one for RSA".into()),
    }
}
