//! What a registry says of a package, and which of its versions npm would pick.

use std::collections::BTreeMap;

use jiff::Timestamp;
use nodejs_semver::{Range, Version};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::fetch::integrity::Integrity;

/// Every version of one package. A release is parsed only when it is a candidate.
#[derive(Debug, Deserialize)]
pub(crate) struct Metadata {
    #[serde(default, rename = "dist-tags")]
    tags: BTreeMap<String, String>,
    #[serde(default)]
    versions: BTreeMap<String, Box<RawValue>>,
    /// When each version was published. Only the long form has it.
    #[serde(default)]
    time: Value,
}

/// One published version.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Release {
    #[serde(skip)]
    pub version: String,
    pub dist: Distribution,
    #[serde(flatten)]
    pub fields: Value,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Distribution {
    pub tarball: String,
    integrity: Option<String>,
    shasum: Option<String>,
}

impl Release {
    pub fn integrity(&self) -> Option<Integrity> {
        let modern = self.dist.integrity.as_deref().and_then(Integrity::parse);
        modern.or_else(|| Integrity::from_shasum(self.dist.shasum.as_deref()?))
    }

    /// Holds its tarball to a lock file's checksum, in place of the registry's.
    pub fn expect(&mut self, integrity: &str) {
        if Integrity::parse(integrity).is_some() {
            self.dist.integrity = Some(integrity.to_owned());
        }
    }

    /// Whether it holds a native build, which nothing in a sandbox could load.
    pub fn is_native(&self) -> bool {
        self.fields.get("os").is_some() || self.fields.get("cpu").is_some()
    }

    fn is_deprecated(&self) -> bool {
        self.fields["deprecated"]
            .as_str()
            .is_some_and(|reason| !reason.is_empty())
    }
}

impl Metadata {
    pub fn release(&self, version: &str) -> Option<Release> {
        let release = serde_json::from_str(self.versions.get(version)?.get()).ok()?;
        Some(Release {
            version: version.to_owned(),
            ..release
        })
    }

    /// A tag's version; for a range, `latest` if it fits, else the highest that is not deprecated.
    /// None that was published after `cutoff` is picked; a tag then stands for the versions up to its own.
    pub fn pick(&self, wanted: &str, cutoff: Option<Timestamp>) -> Option<Release> {
        let is_due = |version: &str| {
            let published = self.time[version].as_str();
            let is_before = |(time, cutoff): (&str, _)| {
                time.parse::<Timestamp>().is_ok_and(|time| time <= cutoff)
            };
            published.zip(cutoff).is_none_or(is_before)
        };
        match self.tags.get(wanted) {
            Some(tagged) if is_due(tagged) => return self.release(tagged),
            Some(tagged) if !wanted.starts_with("<=") => {
                return self.pick(&format!("<={tagged}"), cutoff);
            }
            _ => {}
        }
        let range = Range::parse(wanted).ok()?;
        let latest = (self.tags.get("latest")).filter(|latest| is_due(latest));
        let latest =
            latest.filter(|latest| matches!(wanted, "" | "*") || satisfies(latest, wanted));
        let latest = latest.and_then(|version| self.release(version));
        if latest
            .as_ref()
            .is_some_and(|release| !release.is_deprecated())
        {
            return latest;
        }
        let mut fitting: Vec<(Version, &String)> = self
            .versions
            .keys()
            .filter(|version| is_due(version))
            .filter_map(|text| Some((Version::parse(text).ok()?, text)))
            .filter(|(version, _)| range.satisfies(version))
            .collect();
        fitting.sort_unstable();
        let releases = || {
            fitting
                .iter()
                .rev()
                .filter_map(|(_, version)| self.release(version))
        };
        releases()
            .find(|release| !release.is_deprecated())
            .or_else(|| releases().next())
            .or(latest)
    }
}

/// Whether a version lies in a range. None lies in a tag.
pub(crate) fn satisfies(version: &str, range: &str) -> bool {
    Version::parse(version)
        .is_ok_and(|version| Range::parse(range).is_ok_and(|range| range.satisfies(&version)))
}

/// Whether a version may stand for a request: it lies in the range, or the request is a tag.
pub(crate) fn may_stand_for(version: &str, wanted: &str) -> bool {
    matches!(wanted, "" | "*") || Range::parse(wanted).is_err() || satisfies(version, wanted)
}

pub(crate) fn is_older(version: &str, than: &str) -> bool {
    matches!((Version::parse(version), Version::parse(than)), (Ok(a), Ok(b)) if a < b)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn picks_what_npm_picks() {
        let release = json!({"dist": {"tarball": "t"}});
        let document = json!({
            "dist-tags": {"latest": "1.2.0", "next": "2.0.0-rc.1"},
            "versions": {
                "1.0.0": release, "1.2.0": release, "1.3.0": release, "1.10.0": release,
                "1.11.0": {"dist": {"tarball": "t"}, "deprecated": "broken"},
                "2.0.0-rc.1": release, "0.0.1": "not a release",
            },
        });
        let metadata: Metadata = serde_json::from_str(&document.to_string()).unwrap();
        for (wanted, expected) in [
            ("1.0.0", Some("1.0.0")),
            ("v1.0.0", Some("1.0.0")),
            ("1.0.0 || 1.3.0", Some("1.3.0")),
            ("^1.0.0", Some("1.2.0")),
            ("^1.3.0", Some("1.10.0")),
            ("1.11.0", Some("1.11.0")),
            ("next", Some("2.0.0-rc.1")),
            ("*", Some("1.2.0")),
            (">=2", None),
            ("beta", None),
        ] {
            let picked = metadata.pick(wanted, None).map(|release| release.version);
            assert_eq!(picked.as_deref(), expected, "{wanted}");
        }
    }
}
