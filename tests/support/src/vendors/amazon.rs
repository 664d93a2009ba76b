//! Amazon's event stream and Signature Version 4, written apart from the libraries that Pinfold uses.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Checked, ensure};
use crate::Request;

/// The access key id that the Bedrock server knows.
pub const AWS_KEY_ID: &str = "AKIDEXAMPLE";
/// Its secret.
pub const AWS_SECRET: &str = "a-secret-for-the-tests";
/// The region in the ARN of the server's model.
pub const AWS_REGION: &str = "eu-west-3";

/// `{"<type>": <payload>}` as one binary message. A type that ends in `Exception` makes an exception.
pub fn amazon_frame(frame: &Value) -> Vec<u8> {
    let (kind, payload) = frame.as_object().unwrap().iter().next().unwrap();
    let class = if kind.ends_with("Exception") {
        "exception"
    } else {
        "event"
    };
    let header = |name: &str, value: &str| {
        [
            &[name.len() as u8],
            name.as_bytes(),
            &[7, 0, value.len() as u8],
            value.as_bytes(),
        ]
        .concat()
    };
    let (headers, payload) = (
        [
            header(":message-type", class),
            header(&format!(":{class}-type"), kind),
        ]
        .concat(),
        payload.to_string(),
    );
    let with_checksum = |bytes: Vec<u8>| {
        let mut checksum = flate2::Crc::new();
        checksum.update(&bytes);
        [bytes, checksum.sum().to_be_bytes().into()].concat()
    };
    let lengths = [headers.len() + payload.len() + 16, headers.len()]
        .map(|length| (length as u32).to_be_bytes());
    with_checksum([with_checksum(lengths.concat()), headers, payload.into()].concat())
}

pub(super) fn encode_segment(text: &str) -> String {
    let encode = |next: char| {
        if next.is_ascii_alphanumeric() || "-._~".contains(next) {
            next.into()
        } else {
            format!("%{:02X}", next as u8)
        }
    };
    text.chars().map(encode).collect()
}

fn hmac(key: Vec<u8>, message: &str) -> Vec<u8> {
    let padded = |pad: u8| {
        (0..64)
            .map(|index| key.get(index).unwrap_or(&0) ^ pad)
            .collect::<Vec<_>>()
    };
    let inner = Sha256::digest([padded(0x36), message.into()].concat());
    Sha256::digest([padded(0x5c), inner.to_vec()].concat()).to_vec()
}

pub(super) fn check_signature(request: &Request) -> Checked {
    let given = request.header("authorization").ok_or("no authorization")?;
    let time = request.header("x-amz-date").ok_or("no date")?;
    let signed = given
        .split_once("SignedHeaders=")
        .and_then(|(_, rest)| rest.split(',').next())
        .ok_or("no signed headers")?;
    ensure(
        signed.contains("host")
            && signed.contains("x-amz-security-token")
                == request.header("x-amz-security-token").is_some(),
        "what is signed",
    )?;
    let headers: String = signed
        .split(';')
        .map(|name| format!("{name}:{}\n", request.header(name).unwrap_or_default()))
        .collect();
    // Every service but S3 encodes the path a second time.
    let path: Vec<_> = request.path.split('/').map(encode_segment).collect();
    let canonical = format!(
        "POST\n{}\n\n{headers}\n{signed}\n{}",
        path.join("/"),
        hex::encode(Sha256::digest(&request.body))
    );
    let scope = format!("{}/{AWS_REGION}/bedrock/aws4_request", &time[..8]);
    let key = scope
        .split('/')
        .fold(format!("AWS4{AWS_SECRET}").into_bytes(), hmac);
    let signature = hex::encode(hmac(
        key,
        &format!(
            "AWS4-HMAC-SHA256\n{time}\n{scope}\n{}",
            hex::encode(Sha256::digest(canonical))
        ),
    ));
    ensure(
        given
            == format!(
                "AWS4-HMAC-SHA256 Credential={AWS_KEY_ID}/{scope}, SignedHeaders={signed}, Signature={signature}"
            ),
        "the signature",
    )
}
