//! Text files in UTF-16, which Windows marks so at their start.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// `source` without its byte-order mark, and as UTF-8 if that says UTF-16. Other bytes pass unchanged.
pub fn as_utf8(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}

/// A file's text, if all of it is sound UTF-8 or UTF-16.
pub fn text_of_file(stored: Vec<u8>) -> Option<String> {
    io::read_to_string(as_utf8(&Encoding::decode(stored).ok()?.1[..])).ok()
}

/// How a file's text is stored.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// UTF-8, or anything else that is edited byte for byte.
    Bytes,
    Utf16 {
        is_big_endian: bool,
    },
}

impl Encoding {
    /// A file's encoding and its content in UTF-8, from which [`Self::encode`] gives every byte back.
    pub(crate) fn decode(stored: Vec<u8>) -> io::Result<(Self, Vec<u8>)> {
        let encoding = match stored[..] {
            [0xff, 0xfe, ..] => Self::Utf16 {
                is_big_endian: false,
            },
            [0xfe, 0xff, ..] => Self::Utf16 {
                is_big_endian: true,
            },
            _ => return Ok((Self::Bytes, stored)),
        };
        let mut text = Vec::new();
        as_utf8(&stored[..]).read_to_end(&mut text)?;
        if *encoding.encode(&text) != *stored {
            return Err(io::Error::other(
                "this UTF-16 file is damaged, and an edit would change more than was asked",
            ));
        }
        Ok((encoding, text))
    }

    pub(crate) fn encode(self, text: &[u8]) -> std::borrow::Cow<'_, [u8]> {
        let Self::Utf16 { is_big_endian } = self else {
            return text.into();
        };
        let bytes = if is_big_endian {
            u16::to_be_bytes
        } else {
            u16::to_le_bytes
        };
        let text = String::from_utf8_lossy(text);
        std::iter::once(0xfeff)
            .chain(text.encode_utf16())
            .flat_map(bytes)
            .collect()
    }
}
