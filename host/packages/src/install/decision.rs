//! Works out what needs consent, and gets it from the options or from the user.

use std::collections::BTreeSet;

use pinfold_base::Problem;
use pinfold_base::text::shell_word;
use pinfold_policy::{Capability, GrantRecord};

use crate::{Answer, Frontend, Inspection, InstallOptions, Review, consent};

impl Review {
    /// With `ask_again`, what the user once refused or revoked is put to them anew.
    pub(super) fn new(
        package: Inspection,
        record: Option<&GrantRecord>,
        code_changed: bool,
        ask_again: bool,
    ) -> Self {
        let held = record
            .map(|record| record.granted.clone())
            .unwrap_or_default();
        let consent = record.and_then(|record| record.consent.as_ref());
        let request: BTreeSet<Capability> = package.capabilities.iter().cloned().collect();
        // A proposal is only a guess, so nothing is taken away on its word.
        let earlier = consent
            .filter(|_| !package.proposed)
            .map(|consent| &consent.asked);
        let dropped = earlier.map(|asked| asked - &request).unwrap_or_default();
        let held = &held - &dropped;
        let (pending, kept) = match (code_changed, ask_again) {
            (true, _) => (Vec::from_iter(&request | &held), Vec::new()),
            (false, true) => (Vec::from_iter(&request - &held), Vec::from_iter(held)),
            (false, false) => (
                consent::unanswered(&package.capabilities, record),
                Vec::from_iter(held),
            ),
        };
        let dropped = Vec::from_iter(dropped);
        Self {
            package,
            is_update: consent.is_some(),
            code_changed,
            pending,
            kept,
            dropped,
        }
    }

    /// What to grant, or why nothing is installed.
    pub(super) fn decide(
        &self,
        options: &InstallOptions,
        frontend: &dyn Frontend,
    ) -> Result<BTreeSet<Capability>, Problem> {
        let mut granted: BTreeSet<Capability> = options.allow.iter().cloned().collect();
        let open: Vec<Capability> = self
            .pending
            .iter()
            .filter(|one| !granted.contains(one))
            .cloned()
            .collect();
        if options.yes {
            granted.extend(open.into_iter().filter(Capability::is_accepted_by_yes));
            return Ok(granted);
        }
        // A skill needs no grant, but it speaks to the model, so whoever is there gets a say.
        if open.is_empty() && (self.is_update || self.package.skills.is_empty()) {
            return Ok(granted);
        }
        match frontend.ask(self) {
            Answer::Grant(chosen) => granted.extend(chosen),
            Answer::Nobody if open.is_empty() => {}
            Answer::Nobody => return Err(self.needs_consent(&open)),
            Answer::Decline => {
                return Err(Problem::plain(format!(
                    "you declined, so {}",
                    self.outcome()
                )));
            }
        }
        Ok(granted)
    }

    fn outcome(&self) -> &'static str {
        if self.is_update {
            "nothing was changed"
        } else {
            "nothing was installed"
        }
    }

    fn needs_consent(&self, open: &[Capability]) -> Problem {
        let (ordinary, special): (Vec<_>, Vec<_>) =
            open.iter().partition(|one| one.is_accepted_by_yes());
        let allow = special
            .iter()
            .map(|one| format!("--allow {}", shell_word(&one.to_string())));
        let flags: Vec<String> = ordinary
            .first()
            .map(|_| "--yes".to_owned())
            .into_iter()
            .chain(allow)
            .collect();
        Problem::new(
            format!(
                "`{}` needs your consent to {}, and there is no terminal to ask on, so {}",
                self.package.name,
                consent::list(open),
                self.outcome()
            ),
            format!("run this in a terminal, or add {}", flags.join(" ")),
        )
    }
}
