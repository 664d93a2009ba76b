//! Installing, updating, inspecting and removing packages.

mod candidate;
mod decision;
mod frontend;
mod inspection;
mod listing;
mod records;
mod removal;

use std::collections::BTreeSet;

use pinfold_base::{Dirs, Problem};
use pinfold_policy::{Capability, Grants};
use serde::Serialize;

pub use candidate::fetch_for_run;
pub use frontend::{Answer, Checked, Checker, Frontend, Progress, Registered, Review, Unattended};
pub use inspection::{Inspection, SkillSummary};
pub use listing::{Catalogue, Listing};
pub use removal::remove;

use crate::fetch::Goal;
use crate::lock::Lock;
use crate::resources::settings_and_trust;
use crate::settings::Declaration;
use crate::source::Source;
use crate::{Scope, Trust, consent};
use candidate::Candidate;

/// The flags of `install` and `update`.
#[derive(Debug, Clone, Default)]
pub struct InstallOptions {
    /// `--yes`: accept the ordinary capabilities, and leave the rest ungranted.
    pub yes: bool,
    /// `--allow`: grant these, asked for or not.
    pub allow: Vec<Capability>,
    /// `--dev`: a local package's code may change without new consent.
    pub dev: bool,
    /// `--offline`: use only the store and the cache.
    pub offline: bool,
    /// `--approve` or `--no-approve`
    pub approve: Option<bool>,
}

/// Installs packages for one agent directory and workspace.
pub struct Installer<'a> {
    /// Where.
    pub dirs: &'a Dirs,
    /// Checks and compiles the code.
    pub checker: &'a dyn Checker,
    /// The user, or [`Unattended`].
    pub frontend: &'a dyn Frontend,
    /// How.
    pub options: InstallOptions,
}

/// What an install did.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    /// The package as it is now.
    pub package: Inspection,
    /// The version that it replaced.
    pub previous_version: Option<String>,
    /// Whether its files, its declaration or its grants differ from before.
    pub changed: bool,
    /// Everything that it now holds.
    pub granted: Vec<Capability>,
    /// What needed a decision, and was not granted.
    pub withheld: Vec<Capability>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Intent {
    Install,
    Restore,
    Update,
}

impl Installer<'_> {
    /// Installs a source for the user or the project. On an error, nothing has changed.
    pub async fn install(&self, source: &str, scope: Scope) -> Result<Installed, Problem> {
        if self.options.dev && !matches!(source.parse()?, Source::Path(_)) {
            return Err(Problem::new(
                "--dev is for a local folder or file",
                "leave it out",
            ));
        }
        self.apply(
            &candidate::spell(self.dirs, source, scope)?,
            scope,
            Intent::Install,
        )
        .await
    }

    /// Installs exactly what the lock file says of a declared package, and gets consent for it.
    pub async fn restore(&self, listing: &Listing) -> Result<Installed, Problem> {
        self.apply(&listing.source, listing.scope, Intent::Restore)
            .await
    }

    /// Moves a declared package to the newest version that its source allows.
    pub async fn update(&self, listing: &Listing) -> Result<Installed, Problem> {
        self.apply(&listing.source, listing.scope, Intent::Update)
            .await
    }

    /// What a source, or the installed package of that name, registers and asks for.
    pub async fn inspect(&self, source: &str) -> Result<Inspection, Problem> {
        let catalogue = Catalogue::load(self.dirs, self.options.approve)?;
        let named = catalogue
            .packages
            .iter()
            .find(|listing| listing.name.as_deref() == Some(source));
        let (source, scope) =
            named.map_or((source, Scope::Run), |named| (&named.source, named.scope));
        let locked = named.map(|_| Lock::read(self.dirs, scope)).transpose()?;
        let locked = locked.and_then(|mut lock| lock.packages.remove(source));
        let goal = locked.as_ref().map_or(Goal::Newest(None), Goal::Locked);
        let prepared = self
            .prepare(&Declaration::new(source, scope), goal, true)
            .await;
        let inspection = prepared.map(|candidate| candidate.inspection);
        records::clean(self.dirs);
        inspection
    }

    async fn apply(
        &self,
        source: &str,
        scope: Scope,
        intent: Intent,
    ) -> Result<Installed, Problem> {
        records::check_writable(self.dirs, scope)?;
        let installed = self.attempt(&Declaration::new(source, scope), intent).await;
        records::clean(self.dirs);
        installed
    }

    async fn attempt(
        &self,
        declaration: &Declaration,
        intent: Intent,
    ) -> Result<Installed, Problem> {
        let (dirs, scope) = (self.dirs, declaration.scope);
        let is_trusted = settings_and_trust(dirs, self.options.approve)?.1 == Trust::Trusted;
        let mut lock = Lock::read(dirs, scope)?;
        let same_source = lock.packages.remove(&declaration.source);
        let goal = match (
            intent,
            same_source
                .as_ref()
                .filter(|_| scope == Scope::User || is_trusted),
        ) {
            (Intent::Restore, Some(locked)) => Goal::Locked(locked),
            // Joining a team's package must not move everyone to another version.
            (Intent::Install, Some(locked)) if scope == Scope::Project => Goal::Locked(locked),
            (_, locked) => Goal::Newest(locked),
        };
        let candidate = self.prepare(declaration, goal, is_trusted).await?;
        self.others(&candidate, scope)?;

        let grants = Grants::load(dirs)?;
        let record = grants.get(&candidate.package.id);
        let code_changed = consent::code_has_changed(&candidate.package, record, None)?;
        // Taken before the question, so that the answer is about the code that was shown.
        let code = candidate
            .package
            .is_local()
            .then(|| consent::code_digest(&candidate.package, None));
        let code = code.transpose()?;
        let review = Review::new(
            candidate.inspection.clone(),
            record,
            code_changed,
            intent == Intent::Install,
        );
        let is_new = same_source.as_ref() != Some(&candidate.locked);
        if is_new && intent != Intent::Restore || code_changed || !review.pending.is_empty() {
            self.frontend.show(&review);
        }
        let accepted = review.decide(&self.options, self.frontend)?;
        let granted = self.commit(&candidate, &review, &accepted, code, intent)?;

        let previous = same_source.or_else(|| {
            lock.packages
                .into_values()
                .find(|old| old.name == review.package.name)
        });
        Ok(Installed {
            previous_version: previous.and_then(|previous| previous.version),
            changed: is_new || code_changed || !review.pending.is_empty() || !accepted.is_empty(),
            withheld: review
                .pending
                .into_iter()
                .filter(|pending| !granted.contains(pending))
                .collect(),
            granted,
            package: review.package,
        })
    }

    /// The entries that name this package already. Fails if another package has its name.
    fn others(&self, candidate: &Candidate, scope: Scope) -> Result<Vec<Listing>, Problem> {
        let (dirs, package) = (self.dirs, &candidate.package);
        let approve = if scope == Scope::Project {
            Some(true)
        } else {
            self.options.approve
        };
        let key = |source: &str, scope| {
            source
                .parse::<Source>()
                .ok()
                .map(|source| source.key(dirs, scope))
        };
        let own_key = key(&package.origin.source, scope);
        let mut same = Vec::new();
        for listing in Catalogue::load(dirs, approve)?.packages {
            let is_replaced = listing.scope == scope && key(&listing.source, scope) == own_key;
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

    /// Consent is widened first and narrowed last, so either version loads if this is cut short.
    fn commit(
        &self,
        candidate: &Candidate,
        review: &Review,
        accepted: &BTreeSet<Capability>,
        code: Option<String>,
        intent: Intent,
    ) -> Result<Vec<Capability>, Problem> {
        let (dirs, package) = (self.dirs, &candidate.package);
        let scope = package.origin.scope;
        let _exclusive = records::exclusive(dirs)?;
        let others = self.others(candidate, scope)?;
        let mut granted = Grants::update(dirs, |grants| {
            let record = grants.entry(&package.id, &package.name);
            if review.code_changed {
                record.granted.clear();
                record.workspaces.clear();
            }
            record.granted.extend(accepted.iter().cloned());
            let consent = record.consent.get_or_insert_default();
            consent
                .asked
                .extend(review.package.capabilities.iter().cloned());
            consent.dev = package.is_local()
                && (self.options.dev || consent.dev && intent != Intent::Install);
            consent.digest = code;
            record.granted.clone()
        })?;

        // A loose extension loads without a declaration, and should go when its file goes.
        let is_loose = others
            .iter()
            .any(|other| other.loose && other.scope == scope);
        if !is_loose {
            records::declare(
                dirs,
                scope,
                &package.origin.source,
                candidate.locked.clone(),
            )?;
        }

        let is_shared = others.iter().any(|other| other.scope != scope);
        if !is_shared && !review.dropped.is_empty() {
            granted = Grants::update(dirs, |grants| {
                let record = grants.entry(&package.id, &package.name);
                for dropped in review
                    .dropped
                    .iter()
                    .filter(|dropped| !accepted.contains(dropped))
                {
                    record.revoke(dropped);
                    record.consent.get_or_insert_default().asked.remove(dropped);
                }
                record.granted.clone()
            })?;
        }
        Ok(Vec::from_iter(granted))
    }
}
