//! SQLite, ciphers, keys and Brotli for pi-compat, which reaches them by the request `node.call`.
//!
//! They would add half to the engine that every package loads, so they are a resident of their
//! own, under the same package's grants. Each operation is a command that takes and gives JSON.

mod bytes;
mod cipher;
mod digest;
mod keys;
mod signature;
mod sqlite;

use std::io::Read as _;

use serde::Serialize;
use serde::de::DeserializeOwned;

use bindings::pinfold::extension::inbox::{self, Call, Message, Reply};
use bytes::Bytes;

#[expect(unsafe_code, reason = "generated bindings to the component model")]
mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "resident",
        with: { "wasi:io/poll@0.2.12": wasip2::io::poll },
    });

    use super::NodeExtras;
    export!(NodeExtras);
}

type Outcome<T> = Result<T, Failure>;

/// The message of any error.
struct Failure(String);

impl<E: std::fmt::Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

struct NodeExtras;

impl bindings::Guest for NodeExtras {
    fn activate() -> Result<(), String> {
        Ok(())
    }

    fn run() -> Result<(), String> {
        let (ready, mut databases) = (inbox::subscribe(), sqlite::Databases::default());
        loop {
            match inbox::receive() {
                None => ready.block(),
                Some(Message::Shutdown) => return Ok(()),
                Some(Message::Call((id, Call::Command((name, json))))) => {
                    match perform(&name, &json, &mut databases) {
                        Ok(json) => inbox::respond(id, Ok(&Reply::Command(Some(json)))),
                        Err(Failure(message)) => inbox::respond(id, Err(&message)),
                    }
                }
                Some(_) => {}
            }
        }
    }
}

fn perform(name: &str, json: &str, databases: &mut sqlite::Databases) -> Outcome<String> {
    match name {
        "sqlite.open" => apply(json, |order| databases.open(order)),
        "sqlite.close" => apply(json, |id| databases.close(id)),
        "sqlite.exec" => apply(json, |query| databases.exec(query)),
        "sqlite.describe" => apply(json, |query| databases.describe(query)),
        "sqlite.run" => apply(json, |query| databases.run(query)),
        "cipher" => apply(json, cipher::transform),
        "pbkdf2" => apply(json, digest::pbkdf2),
        "scrypt" => apply(json, digest::scrypt),
        "key.generate" => apply(json, keys::generate),
        "key.import" => apply(json, keys::import),
        "key.agree" => apply(json, keys::agree),
        "sign" => apply(json, signature::sign),
        "verify" => apply(json, signature::verify),
        "rsa" => apply(json, cipher::rsa),
        "brotliCompress" => apply(json, |Bytes(data)| {
            let mut output = Vec::new();
            brotli::CompressorReader::new(&data[..], 4096, 5, 22).read_to_end(&mut output)?;
            Ok(Bytes(output))
        }),
        "brotliDecompress" => apply(json, |Bytes(data)| {
            let mut output = Vec::new();
            brotli::Decompressor::new(&data[..], 4096).read_to_end(&mut output)?;
            Ok(Bytes(output))
        }),
        _ => Err(format!("there is no operation `{name}`").into()),
    }
}

fn apply<A: DeserializeOwned, R: Serialize>(
    json: &str,
    operation: impl FnOnce(A) -> Outcome<R>,
) -> Outcome<String> {
    let result = operation(serde_json::from_str(json)?)?;
    Ok(serde_json::to_string(&result)?)
}
