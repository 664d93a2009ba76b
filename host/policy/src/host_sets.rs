//! Named sets of hosts, such as `net:@npm`. They are expanded when granted, so a later release
//! that changes a set changes no grant.

use std::str::FromStr;

use crate::{Capability, CapabilityError};

const SETS: [(&str, &[&str]); 6] = [
    (
        "npm",
        &[
            "registry.npmjs.org",
            "registry.yarnpkg.com",
            "repo.yarnpkg.com",
        ],
    ),
    ("pypi", &["pypi.org", "files.pythonhosted.org"]),
    ("crates", &["index.crates.io", "static.crates.io"]),
    ("go", &["proxy.golang.org", "sum.golang.org"]),
    (
        "maven",
        &[
            "repo.maven.apache.org",
            "repo1.maven.org",
            "plugins.gradle.org",
            "plugins-artifacts.gradle.org",
            "services.gradle.org",
        ],
    ),
    (
        "github",
        &[
            "github.com",
            "api.github.com",
            "codeload.github.com",
            "raw.githubusercontent.com",
            "objects.githubusercontent.com",
            "release-assets.githubusercontent.com",
        ],
    ),
];

/// What one typed word grants: a capability, or each host of a named set.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expanded(Vec<Capability>);

impl FromStr for Expanded {
    type Err = CapabilityError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let scope = text
            .split_once(':')
            .filter(|(kind, _)| kind.trim() == "net");
        let Some(name) = scope.and_then(|(_, scope)| scope.trim().strip_prefix('@')) else {
            return Ok(Self(vec![text.parse()?]));
        };
        let set = SETS.iter().find(|set| set.0.eq_ignore_ascii_case(name));
        let cause = "the sets are @npm, @pypi, @crates, @go, @maven and @github";
        let (_, hosts) = set.ok_or_else(|| CapabilityError::new(text, cause))?;
        let capabilities = hosts.iter().map(|host| format!("net:{host}").parse());
        capabilities.collect::<Result<_, _>>().map(Self)
    }
}

impl IntoIterator for Expanded {
    type Item = Capability;
    type IntoIter = std::vec::IntoIter<Capability>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Capability {
    /// The word to suggest for a command: its host's set, since a client that has reached one host
    /// of a registry goes on to the next.
    pub fn suggestion(&self) -> String {
        let spelled = self.to_string();
        let host = spelled.strip_prefix("net:").unwrap_or_default();
        match SETS.iter().find(|(_, hosts)| hosts.contains(&host)) {
            Some((name, _)) => format!("net:@{name}"),
            None => spelled,
        }
    }
}
