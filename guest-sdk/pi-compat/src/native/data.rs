//! Text, hashes, compression and URLs, from Rust's libraries.

use std::io::Read;

use flate2::{Compression, read};
use rquickjs::prelude::Opt;
use rquickjs::{Ctx, Object, Result};
use sha2::Digest;
use unicode_segmentation::UnicodeSegmentation;
use url::{Url, quirks};

use super::{Bytes, failure};

pub fn install(native: &Object<'_>) -> Result<()> {
    expose!(native, {
        "encode" => |text: String| Bytes(text.into_bytes()),
        "decode" => |bytes: Bytes| String::from_utf8_lossy(&bytes.0).into_owned(),
        "random" => |length: u32| Bytes(wasip2::random::random::get_random_bytes(length.into())),
        "segment" => segment,
        "digest" => digest,
        "compress" => compress,
        "parseUrl" => parse_url,
        "changeUrl" => change_url,
    });
    Ok(())
}

fn segment(text: String, granularity: String) -> Vec<String> {
    match granularity.as_str() {
        "word" => text.split_word_bounds().map(str::to_owned).collect(),
        "sentence" => text.split_sentence_bounds().map(str::to_owned).collect(),
        _ => text.graphemes(true).map(str::to_owned).collect(),
    }
}

fn digest(algorithm: String, Bytes(data): Bytes) -> Option<Bytes> {
    Some(Bytes(match algorithm.as_str() {
        "md5" => md5::Md5::digest(data).to_vec(),
        "sha1" => sha1::Sha1::digest(data).to_vec(),
        "sha224" => sha2::Sha224::digest(data).to_vec(),
        "sha256" => sha2::Sha256::digest(data).to_vec(),
        "sha384" => sha2::Sha384::digest(data).to_vec(),
        "sha512" => sha2::Sha512::digest(data).to_vec(),
        _ => return None,
    }))
}

/// `operation` is the name of a function of Node's `zlib`.
fn compress(ctx: Ctx<'_>, operation: String, Bytes(data): Bytes) -> Result<Bytes> {
    let (input, level) = (data.as_slice(), Compression::default());
    let mut reader: Box<dyn Read> = match operation.as_str() {
        "gzip" => Box::new(read::GzEncoder::new(input, level)),
        "gunzip" => Box::new(read::MultiGzDecoder::new(input)),
        "deflate" => Box::new(read::ZlibEncoder::new(input, level)),
        "inflate" => Box::new(read::ZlibDecoder::new(input)),
        "deflateRaw" => Box::new(read::DeflateEncoder::new(input, level)),
        _ => Box::new(read::DeflateDecoder::new(input)),
    };
    let mut output = Vec::new();
    reader
        .read_to_end(&mut output)
        .map_err(|error| failure(&ctx, "Z_DATA_ERROR", &error.to_string()))?;
    Ok(Bytes(output))
}

/// In the order of `PARTS` in `runtime/web/url.ts`.
fn parts(url: &Url) -> Vec<String> {
    let getters = [
        quirks::href,
        quirks::protocol,
        quirks::username,
        quirks::password,
        quirks::host,
        quirks::hostname,
        quirks::port,
        quirks::pathname,
        quirks::search,
        quirks::hash,
    ];
    getters
        .iter()
        .map(|get| get(url).to_owned())
        .chain([quirks::origin(url)])
        .collect()
}

fn parse_url(text: String, base: Opt<String>) -> Option<Vec<String>> {
    let url = match base.0 {
        Some(base) => Url::parse(&base).and_then(|base| base.join(&text)),
        None => Url::parse(&text),
    };
    url.ok().as_ref().map(parts)
}

/// A setter of `URL`, which ignores a value that does not fit.
fn change_url(href: String, part: String, value: String) -> Option<Vec<String>> {
    let mut url = Url::parse(&href).ok()?;
    match part.as_str() {
        "href" => quirks::set_href(&mut url, &value).ok()?,
        "protocol" => quirks::set_protocol(&mut url, &value).ok()?,
        "username" => quirks::set_username(&mut url, &value).ok()?,
        "password" => quirks::set_password(&mut url, &value).ok()?,
        "host" => quirks::set_host(&mut url, &value).ok()?,
        "hostname" => quirks::set_hostname(&mut url, &value).ok()?,
        "port" => quirks::set_port(&mut url, &value).ok()?,
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        _ => quirks::set_hash(&mut url, &value),
    }
    Some(parts(&url))
}
