//! Putting a secret into a request, and taking it out of the reply.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use memchr::memmem;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

/// Whether a header may be given a secret. Others are left alone, since servers store and show them.
pub fn is_authentication(header: &HeaderName) -> bool {
    const ENDINGS: [&str; 7] = [
        "authorization",
        "api-key",
        "apikey",
        "api_key",
        "auth-key",
        "subscription-key",
        "token",
    ];
    ENDINGS
        .iter()
        .any(|ending| header.as_str().ends_with(ending))
}

/// The header with a value in place of its placeholder, or `None` if it has none.
pub fn fill(header: &HeaderValue, placeholder: &str, value: &str) -> Option<HeaderValue> {
    let replace = |text: &str| {
        text.contains(placeholder)
            .then(|| text.replacen(placeholder, value, 1))
    };
    let text = header.to_str().ok()?;
    let basic = || {
        let (scheme, encoded) = text
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
        let credentials = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        Some(format!(
            "{scheme} {}",
            BASE64_STANDARD.encode(replace(&credentials)?)
        ))
    };
    let mut filled = HeaderValue::try_from(replace(text).or_else(basic)?).ok()?;
    filled.set_sensitive(true);
    Some(filled)
}

/// Overwrites secrets with as many asterisks, so that a stated length stays true.
#[derive(Default)]
pub struct Mask {
    patterns: Vec<Vec<u8>>,
    /// The end of the last chunk, where it may be the start of a secret.
    held: Vec<u8>,
}

impl Mask {
    /// Masks a value as it is, and as it looks at each of the three places in base64 text.
    pub fn add(&mut self, value: &str) {
        const SHORTEST_ENCODING: usize = 8;
        if value.is_empty() {
            return;
        }
        self.patterns.push(value.into());
        for whole_groups in (0..3).filter_map(|skipped| value.as_bytes().get(skipped..)) {
            let encoded = BASE64_STANDARD.encode(&whole_groups[..whole_groups.len() / 3 * 3]);
            if encoded.len() >= SHORTEST_ENCODING {
                self.patterns.push(encoded.into());
            }
        }
    }

    /// Whether there is nothing to mask.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Masks the values of a reply's headers.
    pub fn hide_in_headers(&self, headers: &mut HeaderMap) {
        for header in headers.values_mut().filter(|_| !self.is_empty()) {
            let mut bytes = header.as_bytes().to_vec();
            self.overwrite(&mut bytes);
            *header = HeaderValue::from_bytes(&bytes).unwrap_or(HeaderValue::from_static("*"));
        }
    }

    /// Masks the next chunk of a body. Only what could begin a secret waits for the one after.
    pub fn hide(&mut self, chunk: Bytes) -> Bytes {
        let Some(longest) = self.patterns.iter().map(Vec::len).max() else {
            return chunk;
        };
        let mut bytes = std::mem::take(&mut self.held);
        bytes.extend_from_slice(&chunk);
        self.overwrite(&mut bytes);
        let begins_secret = |start: &usize| {
            self.patterns
                .iter()
                .any(|pattern| pattern.starts_with(&bytes[*start..]))
        };
        if let Some(start) = (bytes.len().saturating_sub(longest)..bytes.len()).find(begins_secret)
        {
            self.held = bytes.split_off(start);
        }
        bytes.into()
    }

    /// What was still held back when the body ended.
    pub fn finish(self) -> Option<Bytes> {
        (!self.held.is_empty()).then(|| self.held.into())
    }

    fn overwrite(&self, bytes: &mut [u8]) {
        for pattern in &self.patterns {
            for start in memmem::find_iter(bytes, pattern).collect::<Vec<_>>() {
                bytes[start..][..pattern.len()].fill(b'*');
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "ghp_0123456789abcdef";

    fn masked(text: &str, chunk_size: usize) -> String {
        let mut mask = Mask::default();
        mask.add(SECRET);
        let mut seen = Vec::new();
        for chunk in text.as_bytes().chunks(chunk_size) {
            seen.extend(mask.hide(Bytes::copy_from_slice(chunk)));
        }
        seen.extend(mask.finish().unwrap_or_default());
        String::from_utf8(seen).unwrap()
    }

    #[test]
    fn a_secret_is_masked_wherever_the_chunks_are_cut() {
        let text = format!("gh {SECRET}{SECRET} ghp_01");
        for chunk_size in 1..=text.len() {
            assert_eq!(
                masked(&text, chunk_size),
                format!("gh {} ghp_01", "*".repeat(40))
            );
        }
    }

    #[test]
    fn a_secret_in_basic_credentials_is_masked_at_any_alignment() {
        for user in ["a", "ab", "abc"] {
            let encoded = BASE64_STANDARD.encode(format!("{user}:{SECRET}"));
            assert!(masked(&encoded, 5).contains(&"*".repeat(24)), "{user}");
        }
    }

    #[test]
    fn an_event_that_ends_in_no_secret_is_not_held_back() {
        let mut mask = Mask::default();
        mask.add(SECRET);
        assert_eq!(mask.hide("data: 1\n\n".into()), "data: 1\n\n");
    }
}
