//! The component with SQLite, cryptography and Brotli, which a package gets when it first uses one.

use std::sync::{Arc, Weak};

use pinfold_base::with_hint;
use pinfold_sandbox::wit::{Call, Error, Reply};
use pinfold_sandbox::{Failure, Request, Resident, Services, Source};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use super::EMBEDDED;
use crate::Level;
use crate::caller::Caller;

/// It lives as long as the instance that started it, since it holds that one's databases.
#[derive(Default)]
pub(crate) struct Extras(Mutex<Option<(Weak<Resident>, CancellationToken)>>);

/// For a guest that asks the host for nothing.
pub(super) struct NoServices;

impl Services for NoServices {
    fn start(&self, _: &str, _: Value, _: mpsc::Receiver<Value>) -> Request {
        Request::done(Err(Error::Cancelled))
    }
}

impl Extras {
    async fn instance(
        &self,
        Caller { account, ended, .. }: &Caller,
    ) -> Result<Arc<Resident>, Failure> {
        let mut kept = self.0.lock().await;
        let running = kept
            .as_ref()
            .filter(|(_, owner)| owner == ended)
            .and_then(|(resident, _)| resident.upgrade());
        if let Some(resident) = running.filter(|resident| !resident.has_ended()) {
            return Ok(resident);
        }
        let source = Source::embedded("node-extras", EMBEDDED.extras, EMBEDDED.extras_sha256);
        let guest = (account.host.sandbox).guest(account.host.spec(account, source, Vec::new()));
        let resident = Arc::new(guest.start_resident(Arc::new(NoServices)).await?);
        *kept = Some((Arc::downgrade(&resident), ended.clone()));
        let (held, ended) = (resident.clone(), ended.clone());
        tokio::spawn(async move { ended.run_until_cancelled(held.ended()).await });
        Ok(resident)
    }

    pub async fn call(
        &self,
        caller: &Caller,
        name: String,
        parameters: Value,
    ) -> Result<Value, Error> {
        let resident = self.instance(caller).await;
        let resident = resident.map_err(|failure| Error::Failed(with_hint(failure)))?;
        let call = Call::Command((name, parameters.to_string()));
        let outcome = resident.call(call, Arc::new(drop), &caller.ended).await;
        for refusal in outcome.refusals {
            caller.account.report(&with_hint(refusal), Level::Warning);
        }
        match outcome.result {
            Ok(Reply::Command(Some(json))) => {
                serde_json::from_str(&json).map_err(|error| Error::Failed(error.to_string()))
            }
            Ok(_) => Err(Error::Cancelled),
            Err(Failure::Reported(message)) => Err(Error::Invalid(message)),
            Err(failure) => Err(Error::Failed(with_hint(failure))),
        }
    }
}
