//! What confinement kept from a server, and the grants that would let it through.
//!
//! It only explains; nothing is allowed or refused here.

use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_base::with_hint;
use pinfold_policy::setup::is_hidden;
use pinfold_policy::{Act, Capability, Denial, PathScope, Permit};
use pinfold_process::{Hindrance, Obstructions};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::Server;
use crate::config::{Definition, Local};
use crate::connection::Connection;

const MOST_DENIALS: usize = 5;
const MOST_WORDS: usize = 200;
const LONGEST_PATH: usize = 1024;

#[derive(Default)]
pub(crate) struct KeptFrom {
    denials: Vec<Denial>,
    notes: Vec<String>,
}

impl KeptFrom {
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let reports = self.denials.iter().map(Denial::report);
        self.notes.iter().cloned().chain(reports)
    }

    fn add(&mut self, denial: Denial) {
        let is_known = |known: &Denial| known.capability == denial.capability;
        if self.denials.len() < MOST_DENIALS && !self.denials.iter().any(is_known) {
            self.denials.push(denial);
        }
    }
}

fn strings<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if (1..LONGEST_PATH).contains(&text.len()) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| strings(field, found)),
        _ => {}
    }
}

impl Server {
    /// The real paths that these words stand for, less what every process has of its own.
    fn paths(&self, local: &Local, words: Vec<&str>) -> Vec<PathBuf> {
        let path = |word: &str| {
            let file = Url::parse(word)
                .ok()
                .and_then(|url| url.to_file_path().ok());
            real_path(&file.unwrap_or_else(|| local.path_of(word, self.dirs())))
        };
        let paths = words.into_iter().take(MOST_WORDS).map(path);
        let is_own = |path: &PathBuf| {
            ["/dev", "/proc", "/sys"]
                .iter()
                .any(|it| path.starts_with(it))
        };
        paths.filter(|path| !is_own(path)).collect()
    }

    /// `complaint` is the text of a failure. A missing path leaves no trace, so then those that it
    /// and the arguments name are looked at.
    pub(crate) fn kept_from(
        &self,
        found: Obstructions,
        arguments: &Value,
        complaint: Option<&str>,
    ) -> KeptFrom {
        let mut kept = KeptFrom::default();
        found
            .refusals
            .iter()
            .for_each(|denial| kept.add(denial.clone()));
        let local = match &self.config.definition {
            Definition::Local(local) => local,
            Definition::Remote(_) => return kept,
        };
        if found.hindrances.is_empty() && found.opened.is_empty() && complaint.is_none() {
            return kept;
        }
        let (dirs, mut words) = (self.dirs(), Vec::new());
        strings(arguments, &mut words);
        let given = self.paths(local, words);
        let mut refuse = |act: Act<'_>, instead: Option<Capability>| {
            let is_refused = !self.policy().allows(&self.principal, act);
            let denial = (is_refused && kept.denials.len() < MOST_DENIALS)
                .then(|| self.policy().check(&self.principal, act).err());
            if let Some(mut denial) = denial.flatten() {
                denial.capability = denial.capability.map(|own| instead.unwrap_or(own));
                kept.add(denial);
            }
        };
        let (mut written, mut notes) = (Vec::new(), Vec::new());
        for hindrance in &found.hindrances {
            let is_meant = |path: &Path| {
                given.iter().any(|one| one.parent() == path.parent())
                    || complaint.is_some() && !is_hidden(path, &dirs.home)
            };
            match hindrance {
                Hindrance::Limit(report) => notes.push(report.clone()),
                Hindrance::Port(port) => {
                    let (host, port, address) = ("localhost", *port, None);
                    refuse(
                        Act::Connect {
                            host,
                            port,
                            address,
                        },
                        None,
                    );
                }
                Hindrance::Unwritable(path) | Hindrance::PutBack(path) if is_meant(path) => {
                    refuse(Act::Write(path), None);
                    written.push(path);
                }
                Hindrance::InClosedFolder(path) if is_meant(path) => {
                    let folder = path.ancestors().skip(1).find(|above| above.exists());
                    let folder = folder.filter(|folder| !folder.starts_with(&dirs.workspace));
                    let scope = folder.map(|folder| PathScope::around(folder, dirs));
                    refuse(Act::Write(path), scope.map(Capability::Write));
                    written.push(path);
                }
                _ => {}
            }
        }
        let is_separator = |sign: char| sign.is_whitespace() || "'\"`‘’:;,()<>|&=".contains(sign);
        let told = complaint.unwrap_or_default().split(is_separator);
        let mut told = self.paths(
            local,
            told.filter(|word| word.len() > 2 && word.contains('/'))
                .collect(),
        );
        told.retain(|path| !given.contains(path));
        for path in given
            .iter()
            .chain(&told)
            .filter(|path| !written.contains(path))
        {
            let was_tried = complaint.is_some() || found.opened.contains(path);
            if was_tried && !local.is_component() && path.exists() && !found.readable(path) {
                refuse(Act::Read(path), None);
            }
        }
        kept.notes = notes;
        kept
    }

    /// The lines for the result of a call. A user who is there is offered the first grant.
    pub(crate) async fn explain(
        &self,
        connection: &Connection,
        (arguments, complaint): (&Value, Option<&str>),
        cancel: &CancellationToken,
    ) -> Option<String> {
        let kept = self.kept_from(
            connection.process.as_ref()?.obstructions(),
            arguments,
            complaint,
        );
        let mut lines: Vec<_> = kept.lines().collect();
        let approver = &self.host.options.confinement.options().approver;
        lines.iter().for_each(|line| approver.refused(line));
        let first = kept
            .denials
            .iter()
            .find(|denial| denial.capability.is_some());
        if let Some(denial) = first.filter(|_| complaint.is_some()) {
            // The call is not repeated here, since it may have done half of its work.
            match cancel
                .run_until_cancelled(self.policy().ask(denial, &**approver))
                .await
            {
                Some(Ok(Some(permit))) => {
                    self.permits.lock().push(permit);
                    lines.push("That has now been allowed, so try again".into());
                }
                Some(Err(error)) => lines.push(with_hint(error)),
                _ => {}
            }
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// What was allowed once, for the call that is starting to hold until its end.
    pub(crate) fn take_permits(&self) -> Vec<Permit> {
        std::mem::take(&mut self.permits.lock())
    }
}
