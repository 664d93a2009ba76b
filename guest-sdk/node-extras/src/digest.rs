//! Digests by name, and keys derived from passwords.

use serde::Deserialize;

use crate::{Bytes, Outcome};

/// Evaluates `$work` with `$digest` as the type that `$name` names.
macro_rules! with_digest {
    ($name:expr, $digest:ident => $work:expr) => {
        match $name.as_str() {
            "sha1" => {
                type $digest = sha1::Sha1;
                $work
            }
            "sha256" => {
                type $digest = sha2::Sha256;
                $work
            }
            "sha384" => {
                type $digest = sha2::Sha384;
                $work
            }
            "sha512" => {
                type $digest = sha2::Sha512;
                $work
            }
            other => return Err(format!("Invalid digest: {other}").into()),
        }
    };
}
pub(crate) use with_digest;

#[derive(Deserialize)]
pub(crate) struct Pbkdf2 {
    password: Bytes,
    salt: Bytes,
    iterations: u32,
    length: usize,
    hash: String,
}

pub(crate) fn pbkdf2(order: Pbkdf2) -> Outcome<Bytes> {
    let (mut key, password, salt) = (vec![0; order.length], order.password.0, order.salt.0);
    with_digest!(order.hash, D => pbkdf2::pbkdf2_hmac::<D>(&password, &salt, order.iterations, &mut key));
    Ok(Bytes(key))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Scrypt {
    password: Bytes,
    salt: Bytes,
    cost: u32,
    block_size: u32,
    parallelization: u32,
    length: usize,
}

pub(crate) fn scrypt(order: Scrypt) -> Outcome<Bytes> {
    if !order.cost.is_power_of_two() {
        return Err("Invalid scrypt params".into());
    }
    let parameters = scrypt::Params::new(
        order.cost.ilog2() as u8,
        order.block_size,
        order.parallelization,
        scrypt::Params::RECOMMENDED_LEN,
    )?;
    let mut key = vec![0; order.length];
    scrypt::scrypt(&order.password.0, &order.salt.0, &parameters, &mut key)?;
    Ok(Bytes(key))
}
