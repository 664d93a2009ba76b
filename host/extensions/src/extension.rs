//! One component of one package, and calls to it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use pinfold_base::text::printable;
use pinfold_base::{Problem, with_hint};
use pinfold_interface::events::{GATE_HOOK, RESULT_HOOK, REWRITE_HOOK};
use pinfold_packages::{Package, Scope};
use pinfold_sandbox::wit::{Call, FlagKind, Reply};
use pinfold_sandbox::{
    Failure, Guest, GuestSpec, Handler, Outcome, Refusal, Registration, Survey, World,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::account::Account;
use crate::caller::{Caller, Occasion};
use crate::convert::paragraph;
use crate::offers::{Kind, Offer, Offers};
use crate::resident::Residence;
use crate::{Level, greeting};

const MOST_PROBLEMS: usize = 20;

/// A component as it was at one load.
pub(crate) struct Extension {
    /// Keeps its files in the store for as long as it can run.
    pub package: Arc<Package>,
    pub account: Arc<Account>,
    pub guest: Guest,
    pub residence: Option<Residence>,
    pub offers: Mutex<Offers>,
    /// Only for a component of another world: its functions that cannot be tools.
    pub left_out: Option<Vec<String>>,
    handlers: Vec<Handler>,
    problems: Mutex<Vec<Problem>>,
}

impl Extension {
    /// Learns what a component is. A resident offers nothing until it is started.
    pub async fn describe(
        package: &Arc<Package>,
        account: &Arc<Account>,
        spec: GuestSpec,
    ) -> Result<Arc<Self>, Problem> {
        let guest = account.host.sandbox.guest(spec);
        let caller = Caller {
            account: account.clone(),
            extension: Weak::new(),
            occasion: Occasion::default(),
            ended: CancellationToken::new(),
        };
        let Survey {
            description,
            left_out,
        } = guest.survey(Arc::new(caller)).await?;
        let extension = Self {
            package: package.clone(),
            account: account.clone(),
            guest,
            residence: (description.world == World::Resident).then(Residence::default),
            offers: Mutex::default(),
            handlers: description.handlers,
            left_out,
            problems: Mutex::default(),
        };
        for registration in description.registrations {
            if let Err(problem) = extension.accept(&mut extension.offers.lock(), registration, 0) {
                extension.note(problem);
            }
        }
        Ok(Arc::new(extension))
    }

    pub fn is_resident(&self) -> bool {
        self.residence.is_some()
    }

    /// Whether it is a resident that hears `session_start`, which is where one adds to its hooks.
    pub fn may_register_later(&self) -> bool {
        let offers = self.offers.lock();
        self.is_resident()
            && offers
                .0
                .iter()
                .any(|(_, offer)| offer.is("hook", greeting::EVENT))
    }

    pub fn offers(&self) -> Offers {
        self.offers.lock().clone()
    }

    /// Checks a registration and adds it to `offers`.
    pub fn accept(
        &self,
        offers: &mut Offers,
        registration: Registration,
        place: u64,
    ) -> Result<(), Problem> {
        let limits = self.account.limits();
        let offer = Offer::new(registration, &limits)?;
        // Compiling a schema is too slow for every start, and install has done it for the rest.
        if place > 0 || self.package.origin.scope == Scope::Run {
            offer.check_fully()?;
        }
        if let Some(handler) =
            handler_for(&offer).filter(|handler| !self.handlers.contains(handler))
        {
            let (word, name, interface) = (offer.kind.word(), &offer.name, handler.interface());
            return Err(Problem::new(
                format!("the {word} `{name}` is registered, but `{interface}` is not exported"),
                "build it for the `extension` world, which has every export",
            ));
        }
        Ok(offers.add(offer, place, self.is_resident(), &limits)?)
    }

    /// Keeps a problem with a registration for whoever is loading the extension.
    pub fn note(&self, problem: Problem) {
        let mut problems = self.problems.lock();
        if problems.len() < MOST_PROBLEMS {
            problems.push(problem);
        }
    }

    pub fn take_problems(&self) -> Vec<Problem> {
        std::mem::take(&mut self.problems.lock())
    }

    pub fn flag_default(&self, name: &str) -> Option<Value> {
        let offers = self
            .residence
            .as_ref()
            .and_then(Residence::draft)
            .unwrap_or_else(|| self.offers());
        offers.0.iter().find_map(|(_, offer)| match &offer.kind {
            Kind::Flag {
                kind: FlagKind::Switch(default),
                ..
            } if offer.name == name => Some((*default).into()),
            Kind::Flag {
                kind: FlagKind::Text(default),
                ..
            } if offer.name == name => Some(default.clone().into()),
            _ => None,
        })
    }

    /// Makes a call, and tells the user what the guest was refused on the way.
    pub async fn run(
        self: &Arc<Self>,
        call: Call,
        occasion: Occasion,
        cancel: &CancellationToken,
    ) -> Outcome {
        let account = &self.account;
        let permits = occasion.permits.clone();
        if occasion.may_ask {
            account.forget_reports();
            permits.lock().append(&mut account.permits.lock());
        }
        let mut outcome = if self.is_resident() {
            self.call_resident(call, occasion, cancel).await
        } else {
            let ended = CancellationToken::new();
            let _end = ended.clone().drop_guard();
            let caller = Caller {
                account: account.clone(),
                extension: Arc::downgrade(self),
                occasion,
                ended,
            };
            self.guest.call(call, Arc::new(caller), cancel).await
        };
        // The user may have granted it meanwhile, so that the guest tried again.
        outcome.refusals.retain(|refusal| match refusal {
            Refusal::Denied(denial) => !denial
                .capability
                .as_ref()
                .is_some_and(|one| self.is_resident() && account.holds(one)),
            _ => true,
        });
        permits.lock().clear();
        if !outcome.output.is_empty() {
            account
                .host
                .options
                .ui
                .output(&self.package.name, &printable(&outcome.output));
        }
        for refusal in &outcome.refusals {
            account.report(&with_hint(refusal.clone()), Level::Warning);
        }
        outcome
    }

    /// [`Self::run`], for callers that need only the answer.
    pub async fn call(
        self: &Arc<Self>,
        call: Call,
        occasion: Occasion,
        cancel: &CancellationToken,
    ) -> Result<Reply, Problem> {
        self.run(call, occasion, cancel)
            .await
            .result
            .map_err(|failure| match failure {
                Failure::Reported(text) => Problem::plain(paragraph(&text)),
                failure => failure.into(),
            })
    }

    /// Offers the user the first grant that a failed call lacked, for the package's next call.
    ///
    /// The call is not repeated here, since it may have done half of its work.
    pub async fn offer_grant(
        &self,
        refusals: &[Refusal],
        cancel: &CancellationToken,
    ) -> Option<String> {
        let (denial, capability) = refusals.iter().find_map(|refusal| match refusal {
            Refusal::Denied(denial) => Some((denial, denial.capability.as_ref()?)),
            _ => None,
        })?;
        let permit = cancel
            .run_until_cancelled(self.account.ask(denial))
            .await??;
        self.account.keep(permit, capability, &self.account.permits);
        Some(format!("`{capability}` has now been allowed, so try again"))
    }
}

/// The export that serves an offer.
fn handler_for(offer: &Offer) -> Option<Handler> {
    Some(match (&offer.kind, offer.name.as_str()) {
        (Kind::Tool(..), _) => Handler::Tool,
        (Kind::Command { .. }, _) => Handler::Command,
        (Kind::Hook { .. }, REWRITE_HOOK) => Handler::RewriteHook,
        (Kind::Hook { .. }, GATE_HOOK) => Handler::GateHook,
        (Kind::Hook { .. }, RESULT_HOOK) => Handler::ResultHook,
        (Kind::Hook { .. }, _) => Handler::EventHook,
        (Kind::Provider(config), _) if !config["baseUrl"].is_string() => Handler::Provider,
        (Kind::Provider(_) | Kind::Flag { .. }, _) => return None,
    })
}

pub(crate) fn wrong_reply() -> Problem {
    Problem::plain("it gave the answer to another kind of call")
}
