//! `package.json`, with Pi's `pi` key and our `pinfold` key.

use std::collections::BTreeMap;

use pinfold_policy::Capability;
use serde::Deserialize;

use super::Kind;
use crate::Program;

/// The parts of `package.json` that say what a package holds and asks for.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Manifest {
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    pi: PiKey,
    pub pinfold: PinfoldKey,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct PiKey {
    extensions: Option<Vec<String>>,
    skills: Option<Vec<String>>,
    prompts: Option<Vec<String>>,
    themes: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct PinfoldKey {
    /// Replaces `pi.extensions`, so one package can serve both hosts.
    pub extensions: Option<Vec<String>>,
    pub capabilities: Option<Vec<Capability>>,
    /// By the component's path in the package.
    pub programs: BTreeMap<String, Program>,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

/// Read before the rest, which a later Pinfold may write in ways that this one cannot parse.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Requirement {
    pub pinfold: Engine,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Engine {
    pub engine: Option<String>,
}

impl Manifest {
    /// The entries listed for a kind, or `None` to look in its usual folder.
    pub fn entries(&self, kind: Kind) -> Option<&[String]> {
        if let (Kind::Extensions, Some(own)) = (kind, &self.pinfold.extensions) {
            return Some(own);
        }
        // As in Pi, listing any kind turns the usual folders off for all.
        let lists_any = Kind::ALL
            .iter()
            .any(|kind| self.pi_entries(*kind).is_some());
        self.pi_entries(kind).or(lists_any.then_some(&[]))
    }

    fn pi_entries(&self, kind: Kind) -> Option<&[String]> {
        match kind {
            Kind::Extensions => self.pi.extensions.as_deref(),
            Kind::Skills => self.pi.skills.as_deref(),
            Kind::Prompts => self.pi.prompts.as_deref(),
            Kind::Themes => self.pi.themes.as_deref(),
        }
    }
}
