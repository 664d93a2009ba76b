//! `<registry>/<repository>[:tag | @digest]`.

use std::fmt;

use url::{Host, Url};

use crate::Digest;

const SHAPE: &str = "an artifact looks like `oci:registry.example/team/name:tag`, in lower case";
const DOCKER_HUB: &str = "docker.io";

/// An artifact in an OCI registry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reference {
    /// A host, with its port if it has one.
    pub registry: String,
    pub repository: String,
    pub tag: String,
    /// It outranks the tag.
    pub digest: Option<Digest>,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (name, digest) = match text.split_once('@') {
            Some((name, digest)) => (name, Some(Digest::parse(digest).ok_or(Digest::SHAPE)?)),
            None => (text, None),
        };
        let (registry, rest) = name.split_once('/').ok_or(SHAPE)?;
        let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let is_host = is_made_of(registry, "-.:[]")
            && (registry.contains(['.', ':']) || registry == "localhost");
        // One server has one name, however its port or its last dot is written.
        let url = Url::parse(&format!("https://{registry}")).map_err(|_| SHAPE)?;
        let port = url
            .port()
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        let registry = format!(
            "{}{port}",
            url.host_str().ok_or(SHAPE)?.trim_end_matches('.')
        );
        let is_word = |word: &str| is_made_of(word, "-._") && !word.starts_with(['-', '.']);
        if !is_host
            || !repository.split('/').all(is_word)
            || repository.contains(char::is_uppercase)
            || !is_word(tag)
            || name.len() > 512
        {
            return Err(SHAPE);
        }
        let registry = match &*registry {
            "index.docker.io" | "registry-1.docker.io" => DOCKER_HUB,
            other => other,
        };
        let is_official = registry == DOCKER_HUB && !repository.contains('/');
        Ok(Self {
            registry: registry.to_owned(),
            repository: format!("{}{repository}", if is_official { "library/" } else { "" }),
            tag: tag.to_owned(),
            digest,
        })
    }

    /// The host that speaks the registry's protocol.
    pub(super) fn host(&self) -> &str {
        match &*self.registry {
            DOCKER_HUB => "registry-1.docker.io",
            other => other,
        }
    }

    /// What `docker login` files its credentials under.
    pub(super) fn login_name(&self) -> &str {
        match &*self.registry {
            DOCKER_HUB => "https://index.docker.io/v1/",
            other => other,
        }
    }

    /// Whether a registry, or a path in one, holds it. None if `prefix` is neither.
    pub fn is_under(&self, prefix: &str) -> Option<bool> {
        let prefix = prefix.trim().trim_start_matches("oci:").trim_matches('/');
        // Parsed like any reference, so that every spelling of a registry is the same one.
        let parsed = Self::parse(&format!("{}/any/name", prefix.to_lowercase())).ok()?;
        let folder = parsed.repository.strip_suffix("any/name")?;
        let path = format!("{}/", self.repository);
        let short = (path.strip_prefix("library/")).filter(|_| self.registry == DOCKER_HUB);
        let holds = |path: &str| path.starts_with(folder);
        Some(parsed.registry == self.registry && (holds(&path) || short.is_some_and(holds)))
    }
}

/// Without its tag or digest.
impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "oci:{}/{}", self.registry, self.repository)
    }
}

fn is_made_of(text: &str, signs: &str) -> bool {
    !text.is_empty() && (text.chars()).all(|one| one.is_ascii_alphanumeric() || signs.contains(one))
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_has_one_identity_and_no_other_shape_passes() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for text in [
            "docker.io/kit",
            "docker.io.:0443/kit",
            "docker.io:/kit",
            "Index.Docker.io:443/library/kit:1.0",
            &format!("docker.io/kit:1@{digest}"),
        ] {
            assert_eq!(
                Reference::parse(text).unwrap().to_string(),
                "oci:docker.io/library/kit"
            );
        }
        for text in [
            "kit",
            "team/kit",
            "r.test/Kit",
            "r.test/a/../b",
            "r.test/a?b",
            "r.test/a:",
            "r.test/a@sha256:1",
            "a@r.test/b",
            "r.test//a",
        ] {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_prefix_ends_at_a_slash() {
        let official = Reference::parse("docker.io/kit").unwrap();
        assert_eq!(official.is_under("docker.io/kit"), Some(true));
        let reference = Reference::parse("r.test/acme/kit").unwrap();
        for prefix in [
            "r.test",
            "R.test:443/",
            "oci://r.test/acme",
            "r.test/acme/kit",
        ] {
            assert_eq!(reference.is_under(prefix), Some(true), "{prefix}");
        }
        for prefix in ["r.tes", "r.test:5000", "r.test/ac", "r.test/acme/kit/more"] {
            assert_eq!(reference.is_under(prefix), Some(false), "{prefix}");
        }
    }
}
