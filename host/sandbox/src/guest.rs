//! A component with the package it acts as, and calls to it on a fresh instance.

use std::path::PathBuf;
use std::sync::Arc;

use pinfold_policy::{Limits, Policy, Principal};
use tokio::sync::SemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::calls::OpenCalls;
use crate::compile::{Cache, Code, Kind, Linked, free_slot};
use crate::handlers::dispatch;
use crate::instance::{self, Phase, SoleCall, activate};
use crate::package::Package;
use crate::wit::{Call, Reply};
use crate::{Failure, Handler, Outcome, Services, Source};

/// The first argument of Pinfold's own script engine, the one guest that may keep snapshots.
pub const ENGINE: &str = "pi-compat";

/// Makes guests. It does nothing until one of them has to run. Cheap to clone.
#[derive(Clone)]
pub struct Sandbox {
    cache: Arc<Cache>,
}

/// What a guest is made of.
pub struct GuestSpec {
    /// The component.
    pub source: Source,
    /// The package that it acts as, which also gives its own files and private folder.
    pub principal: Principal,
    /// Decides its files, hosts and variables, and gives its workspace.
    pub policy: Arc<Policy>,
    /// The package's limits.
    pub limits: Limits,
    /// Its WASI arguments.
    pub arguments: Vec<String>,
}

/// A component that can be described and run. Cheap to clone.
#[derive(Clone)]
pub struct Guest {
    pub(crate) package: Arc<Package>,
    pub(crate) code: Arc<Code>,
    pub(crate) source: Source,
    pub(crate) cache: Arc<Cache>,
    pub(crate) arguments: Arc<[String]>,
    pub(crate) keeps_snapshots: bool,
}

impl Sandbox {
    /// Keeps compiled code and descriptions under `cache_folder`, which no guest may ever write.
    pub fn new(cache_folder: impl Into<PathBuf>) -> Self {
        Self {
            cache: Arc::new(Cache::new(cache_folder.into())),
        }
    }

    /// Makes a guest without reading anything.
    pub fn guest(&self, spec: GuestSpec) -> Guest {
        Guest {
            package: Arc::new(Package::new(spec.principal, spec.policy, spec.limits)),
            code: Code::shared(&self.cache, &spec.source),
            source: spec.source,
            cache: self.cache.clone(),
            keeps_snapshots: spec.arguments.first().is_some_and(|name| name == ENGINE),
            arguments: spec.arguments.into(),
        }
    }
}

impl Guest {
    /// Answers one call on a fresh instance. Dropping the future ends the instance too.
    pub async fn call(
        &self,
        call: Call,
        services: Arc<dyn Services>,
        cancel: &CancellationToken,
    ) -> Outcome {
        self.try_call(call, services, cancel)
            .await
            .unwrap_or_else(Outcome::from)
    }

    async fn try_call(
        &self,
        call: Call,
        services: Arc<dyn Services>,
        cancel: &CancellationToken,
    ) -> Result<Outcome, Failure> {
        // Declared before the store, so that the slot is given back after it.
        let (linked, _slot) = cancel
            .run_until_cancelled(self.link_for_call(&services))
            .await
            .ok_or(Failure::Cancelled)??;
        let handler = Handler::of_call(&call);
        let no_handler = || Failure::NoHandler {
            package: self.package.name().to_owned(),
            handler,
        };
        let calls = Arc::new(OpenCalls::new(services.clone()));
        let mut store = instance::store(self, linked, services, calls, Phase::Activating)?;
        let (result, refusals) = SoleCall::new(&store, handler.limits())
            .run(cancel, async {
                let (exports, call) = match (&linked.kind, call) {
                    (Kind::Own(exports), call) => (exports, call),
                    (Kind::Foreign(foreign), Call::Tool(call)) => {
                        store.data_mut().phase = Phase::Serving;
                        store.data_mut().files.is_lost = true;
                        let output =
                            foreign.call(&mut store, &linked.pre, self.source.label(), call);
                        return output.await.map(Reply::Tool);
                    }
                    (Kind::Foreign(_), _) => return Err(no_handler()),
                };
                let export = exports.handler(handler).ok_or_else(no_handler)?;
                let instance = activate(&mut store, linked).await?;
                store.data_mut().phase = Phase::Serving;
                let answer = dispatch(&mut store, &instance, export, call).await;
                answer
                    .map_err(|error| store.data().failure(&error))?
                    .map_err(Failure::Reported)
            })
            .await;
        Ok(Outcome {
            result,
            refusals,
            output: store.data().output.take(),
        })
    }

    /// Prefers the pool, which is quicker, but never waits for it.
    async fn link_for_call(
        &self,
        services: &Arc<dyn Services>,
    ) -> Result<(&Linked, Option<SemaphorePermit<'static>>), Failure> {
        if let Some(slot) = free_slot()
            && let Some(linked) = self.code.pooled(self, services).await?
        {
            return Ok((linked, Some(slot)));
        }
        Ok((self.code.on_demand(self, services).await?, None))
    }
}
