//! Values that a guest uses and never sees: put in on the way out, and masked on the way back.

use std::collections::BTreeSet;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue};
use memchr::memmem;
use pinfold_policy::{Act, Capability, Denial};
use url::Url;

use crate::package::Package;

/// What a secret's variable holds for the guest. It need not be hard to guess: the grant decides.
pub(crate) fn placeholder(name: &str) -> String {
    format!("pinfold-secret-{name}-placeholder")
}

/// The origin of a request.
pub(super) struct Destination<'a> {
    pub host: &'a str,
    pub port: u16,
    pub https: bool,
}

impl<'a> Destination<'a> {
    /// None for a URL with a user in it, which HTTP has no place for.
    pub fn of(url: &'a Url) -> Option<Self> {
        let destination = Self {
            host: url.host_str()?,
            port: url.port_or_known_default()?,
            https: url.scheme() == "https",
        };
        (url.username().is_empty() && url.password().is_none()).then_some(destination)
    }

    pub fn connect(&self, address: Option<IpAddr>) -> Act<'a> {
        let Self { host, port, .. } = *self;
        Act::Connect {
            host,
            port,
            address,
        }
    }

    fn receive(&self, name: &'a str) -> Act<'a> {
        let Self { host, port, https } = *self;
        Act::Secret {
            name,
            host,
            port,
            https,
        }
    }
}

/// The names of a package's secrets.
pub(super) struct Secrets<'a> {
    package: &'a Package,
    names: BTreeSet<String>,
}

impl<'a> Secrets<'a> {
    pub fn of(package: &'a Package) -> Self {
        let granted = package.policy.capabilities(&package.principal).into_iter();
        let names = granted.filter_map(|capability| match capability {
            Capability::Secret { name, .. } => Some(name),
            _ => None,
        });
        Self {
            package,
            names: names.collect(),
        }
    }

    /// Fills in the placeholders in authentication headers, and gives what to mask in the reply:
    /// every secret of this host, since it may repeat one that an earlier request carried.
    pub fn apply(
        &self,
        destination: &Destination<'_>,
        headers: &mut HeaderMap,
    ) -> Result<Mask, Denial> {
        let mut mask = Mask::default();
        for name in &self.names {
            let act = destination.receive(name);
            let value = std::env::var(name).unwrap_or_default();
            let (placeholder, value) = (placeholder(name), value.trim());
            for (_, header) in headers
                .iter_mut()
                .filter(|(header, _)| is_authentication(header))
            {
                if let Some(filled) = fill(header, &placeholder, value) {
                    self.package.check(act)?;
                    *header = filled;
                }
            }
            if self.package.allows(act) {
                mask.add(value);
            }
        }
        Ok(mask)
    }
}

/// Other headers are left alone, since servers store and show them.
fn is_authentication(header: &HeaderName) -> bool {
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

fn fill(header: &HeaderValue, placeholder: &str, value: &str) -> Option<HeaderValue> {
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
pub(super) struct Mask {
    patterns: Vec<Vec<u8>>,
    /// The end of the last chunk, where it may be the start of a secret.
    held: Vec<u8>,
}

impl Mask {
    /// Masks a value as it is, and as it looks at each of the three places in base64 text.
    fn add(&mut self, value: &str) {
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

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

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
