//! One try at an install or an update: fetch, get consent, and record it.
//!
//! Fetching and asking take long, so no lock is held meanwhile. The outcome is recorded only if the
//! package's records are still those that it was worked out from.

use std::collections::BTreeSet;
use std::path::Path;

use pinfold_base::Problem;
use pinfold_policy::{Capability, GrantRecord, Grants};

use super::candidate::Candidate;
use super::records::{self, Edit, Recorded};
use super::transaction::{self, Transaction};
use super::{Catalogue, Installed, Installer, Intent, Listing, Review};
use crate::fetch::Goal;
use crate::lock::Lock;
use crate::resources::settings_and_trust;
use crate::settings::Declaration;
use crate::store::Store;
use crate::{Scope, Trust, consent};

/// What the user agreed to, and the records that they were shown it against.
struct Decision<'a> {
    recorded: &'a Recorded,
    record: Option<&'a GrantRecord>,
    review: &'a Review,
    accepted: &'a BTreeSet<Capability>,
    /// Of the code that was shown.
    digest: Option<String>,
}

impl Installer<'_> {
    /// `None` if another process changed the package meanwhile, and nothing was recorded.
    pub(super) async fn attempt(
        &self,
        wanted: &Declaration,
        intent: Intent,
        must_be_declared: bool,
        key: Option<&Path>,
    ) -> Result<Option<Installed>, Problem> {
        let (dirs, scope) = (self.dirs, wanted.scope);
        let reading = transaction::reading(dirs);
        let is_trusted = settings_and_trust(dirs, self.options.approve)?.1 == Trust::Trusted;
        let recorded = Recorded::read(dirs, scope, &wanted.source)?;
        let grants = Grants::load(dirs)?;
        drop(reading);

        let source = if must_be_declared && !recorded.declared.contains(&wanted.source) {
            let removed = || Problem::new("it was removed meanwhile", "install it again");
            recorded.declared.first().ok_or_else(removed)?
        } else {
            &wanted.source
        };
        let same_source = recorded.locked.get(source);
        let goal = match (
            intent,
            same_source.filter(|_| scope == Scope::User || is_trusted),
        ) {
            (Intent::Restore, Some(locked)) => Goal::Locked(locked),
            // Joining a team's package must not move everyone to another version.
            (Intent::Install, Some(locked)) if scope == Scope::Project => Goal::Locked(locked),
            (_, locked) => Goal::Newest(locked),
        };
        let declaration = Declaration::new(source, scope);
        let candidate = self.prepare(&declaration, goal, is_trusted, key).await?;
        let reading = transaction::reading(dirs);
        let is_shared = is_shared(&self.others(&candidate, scope)?, scope);
        drop(reading);

        let package = &candidate.package;
        let record = grants.get(&package.id);
        let mut inspection = candidate.inspection.clone();
        // `update` is the user's word for other code. A declaration that the lock does not cover is not.
        let is_unlocked = same_source.is_none() && recorded.declared.contains(source);
        let is_other_code = is_unlocked
            && intent != Intent::Update
            && consent::content_is_unknown(&candidate.locked, record, recorded.locked.values());
        if is_other_code {
            inspection.warnings.push(format!(
                "{} has no entry for it, and this is not known to be what you agreed to",
                Lock::path(dirs, scope).display()
            ));
        }
        let code_changed = is_other_code && record.is_some_and(consent::holds_grants)
            || consent::code_has_changed(package, record, None)?;
        // Taken before the question, so that the answer is about the code that was shown.
        let digest = match candidate.locked.pin.digest {
            None if package.is_local() => Some(consent::code_digest(package, None)?),
            content => content.map(|digest| digest.to_string()),
        };
        let review = Review::new(inspection, record, code_changed, intent == Intent::Install);
        // A project's lock changes by itself, with a pull.
        let agreed = record.and_then(consent::agreed_content);
        let has_moved = agreed
            .zip(candidate.locked.pin.digest)
            .is_some_and(|(agreed, content)| agreed != content && !is_shared);
        let is_new = same_source != Some(&candidate.locked) || has_moved;
        if is_new && (intent != Intent::Restore || is_unlocked || has_moved)
            || code_changed
            || !review.pending.is_empty()
        {
            self.frontend.show(&review);
        }
        let accepted = review.decide(&self.options, self.frontend)?;
        let decision = Decision {
            recorded: &recorded,
            record,
            review: &review,
            accepted: &accepted,
            digest,
        };
        let Some(granted) = self.commit(&candidate, decision, intent)? else {
            return Ok(None);
        };

        let previous = same_source.or_else(|| recorded.locked.values().next());
        Ok(Some(Installed {
            previous_version: previous.and_then(|previous| previous.version.clone()),
            changed: is_new || code_changed || !review.pending.is_empty() || !accepted.is_empty(),
            withheld: review
                .pending
                .into_iter()
                .filter(|pending| !granted.contains(pending))
                .collect(),
            granted,
            package: review.package,
        }))
    }

    /// The entries that name this package already. Fails if another package has its name.
    fn others(&self, candidate: &Candidate, scope: Scope) -> Result<Vec<Listing>, Problem> {
        let (dirs, package) = (self.dirs, &candidate.package);
        let approve = if scope == Scope::Project {
            Some(true)
        } else {
            self.options.approve
        };
        let key = |source: &str| records::key(source, dirs, scope);
        let own_key = key(&package.origin.source);
        let mut same = Vec::new();
        for listing in Catalogue::read(dirs, approve)?.packages {
            let is_replaced = listing.scope == scope && key(&listing.source) == own_key;
            if is_replaced || listing.id.as_ref() == Some(&package.id) {
                same.push(listing);
            } else if listing
                .name
                .as_ref()
                .is_some_and(|name| name.eq_ignore_ascii_case(&package.name))
            {
                return Err(Problem::new(
                    format!("the name `{}` is taken by {}", package.name, listing.source),
                    format!(
                        "remove that one first, with `pinfold remove {}`",
                        package.name
                    ),
                ));
            }
        }
        Ok(same)
    }

    /// Gives what the package then holds, or `None` if the decision is out of date.
    fn commit(
        &self,
        candidate: &Candidate,
        decision: Decision,
        intent: Intent,
    ) -> Result<Option<Vec<Capability>>, Problem> {
        let (dirs, package) = (self.dirs, &candidate.package);
        let (scope, source) = (package.origin.scope, &package.origin.source);
        let (review, accepted) = (decision.review, decision.accepted);
        let mut transaction = Transaction::begin(dirs)?;
        if Recorded::read(dirs, scope, source)? != *decision.recorded
            || transaction.grants.get(&package.id) != decision.record
        {
            return Ok(None);
        }
        let others = self.others(candidate, scope)?;

        let record = transaction.grants.entry(&package.id, &package.name);
        if review.code_changed {
            record.granted.clear();
            record.workspaces.clear();
        }
        record.granted.extend(accepted.iter().cloned());
        let consent = record.consent.get_or_insert_default();
        consent
            .asked
            .extend(review.package.capabilities.iter().cloned());
        consent.dev =
            package.is_local() && (self.options.dev || consent.dev && intent != Intent::Install);
        consent.digest = decision.digest;
        if !is_shared(&others, scope) {
            for dropped in review.dropped.iter().filter(|one| !accepted.contains(one)) {
                record.revoke(dropped);
                record.consent.get_or_insert_default().asked.remove(dropped);
            }
        }
        let granted = record.granted.iter().cloned().collect();

        // A loose extension loads without a declaration, and should go when its file goes.
        if others.iter().any(|one| one.loose && one.scope == scope) {
            transaction.commit_grants()?;
            return Ok(Some(granted));
        }
        if scope == Scope::Project {
            Store::new(dirs).add_project(&dirs.workspace)?;
        }
        let edit = Edit::Declare {
            source: source.clone(),
            locked: Box::new(candidate.locked.clone()),
        };
        transaction.commit(scope, edit)?;
        Ok(Some(granted))
    }
}

/// Whether another scope has the same package, and with it the same grants.
fn is_shared(others: &[Listing], scope: Scope) -> bool {
    others.iter().any(|other| other.scope != scope)
}
