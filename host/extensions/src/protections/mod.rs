//! A protection holds or stops the work.
//!
//! A hook that is called and fails is dealt with in `hooks`. This is about one that cannot be
//! called at all: a lapse. What it guarded is refused until it is back, or the user goes on without it.

mod absence;
mod hook;
mod record;
mod tracking;

use pinfold_base::text::printable;
use pinfold_base::{Problem, with_hint};
use pinfold_policy::Principal;

pub(crate) use absence::Subject;
pub(crate) use hook::Protection;
pub(crate) use record::Record;
pub(crate) use tracking::protections;

use crate::catalog::Catalog;
use crate::convert::line;
use crate::runner::Host;
use crate::{Extensions, Level, Permission, PermissionPrompt};

/// Protections of one package that are not in force, though the user relies on them.
#[derive(Clone)]
pub(crate) struct Lapse {
    pub id: String,
    name: String,
    pub cause: Cause,
    protections: Vec<Protection>,
    problem: Problem,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    NotLoaded,
    GrantsLost,
    /// A resident's `session_start` failed, so it may not know what to stop.
    NotStarted,
}

impl Lapse {
    pub fn is_on(&self, event: &str) -> bool {
        self.protections.iter().any(|one| one.event == event)
    }

    fn explain(&self) -> Problem {
        let mut events: Vec<_> = self.protections.iter().map(|one| &*one.event).collect();
        events.dedup();
        let how = match self.cause {
            Cause::NotLoaded => "it is not loaded: ",
            Cause::GrantsLost | Cause::NotStarted => "",
        };
        Problem {
            message: format!(
                "`{}` cannot guard `{}`: {how}{}",
                self.name,
                events.join("`, `"),
                self.problem
            ),
            hint: self.problem.hint.clone().or_else(|| {
                Some("mend or remove the package; `--no-extensions` runs without any".into())
            }),
        }
    }
}

impl Host {
    pub fn is_waived(&self, id: &str, cause: Cause) -> bool {
        let waived = self.waived.lock();
        waived.iter().any(|(one, why)| one == id && *why == cause)
    }

    /// Refuses what a lapsed hook on one of these events would have judged, and tells the user.
    pub fn uphold(&self, catalog: &Catalog, events: &[&str], tool: &str) -> Result<(), Problem> {
        let covers = |one: &Protection| events.contains(&&*one.event) && one.concerns(tool);
        let mut lapses = catalog.lapses.iter();
        let Some(lapse) = lapses
            .find(|lapse| lapse.protections.iter().any(covers) && self.stands(catalog, lapse))
        else {
            return Ok(());
        };
        let problem = lapse.explain();
        let message = with_hint(problem.clone());
        self.options
            .ui
            .notify(&lapse.name, &printable(&message), Level::Error);
        Err(problem)
    }

    fn stands(&self, catalog: &Catalog, lapse: &Lapse) -> bool {
        // `pinfold remove` takes a package's grants too, and is the user's word to go without it.
        let was_removed = || {
            let mut loaded = catalog.extensions.iter().map(|one| &one.package);
            loaded.any(|one| one.id == lapse.id && one.was_removed(self.options.policy.dirs()))
        };
        !self.is_waived(&lapse.id, lapse.cause) && !was_removed()
    }

    fn lapses(&self) -> Vec<Lapse> {
        let catalog = self.catalog();
        let unstarted = catalog.extensions.iter().filter_map(|extension| {
            let problem = extension.residence.as_ref()?.greeting().failure()?;
            let offers = extension.offers().0;
            let in_force = offers
                .iter()
                .filter_map(|(_, offer)| catalog.protection(offer));
            let protections: Vec<_> = in_force.cloned().collect();
            (!protections.is_empty()).then(|| Lapse {
                id: extension.package.id.clone(),
                name: extension.package.name.clone(),
                cause: Cause::NotStarted,
                protections,
                problem,
            })
        });
        let all = catalog.lapses.iter().cloned().chain(unstarted);
        all.filter(|lapse| self.stands(&catalog, lapse)).collect()
    }

    async fn offer_to_go_on(&self, is_offered: impl Fn(Cause) -> bool) {
        let ui = &self.options.ui;
        if !ui.mode().has_user() {
            return;
        }
        for lapse in self
            .lapses()
            .into_iter()
            .filter(|one| is_offered(one.cause))
        {
            let cause = lapse.explain().message;
            let prompt = PermissionPrompt {
                principal: Principal::AGENT.into(),
                message: format!(
                    "Work without the protection of `{}` until you quit? If not, what it guards stays blocked.\n{}",
                    lapse.name,
                    line(cause.lines().next().unwrap_or_default()),
                ),
                choices: vec![Permission::Once, Permission::No],
            };
            if ui.permission(&prompt).await == Permission::Once {
                self.waived.lock().push((lapse.id, lapse.cause));
            }
        }
    }
}

impl Extensions {
    /// Fails if a gate or another protection that the user relies on is not in force.
    pub fn check_protections(&self) -> Result<(), Problem> {
        let first = self.host.lapses().into_iter().next();
        first.map_or(Ok(()), |lapse| Err(lapse.explain()))
    }

    /// At a start, asks a user who is present whether to go on without each such protection.
    pub async fn review_protections(&self) {
        self.host.offer_to_go_on(|_| true).await;
    }

    /// The same after a reload, for the packages of which no version is loaded.
    pub async fn review_unloaded(&self) {
        let is_offered = |cause| cause == Cause::NotLoaded;
        self.host.offer_to_go_on(is_offered).await;
    }
}
