//! Signing in to a provider that a package adds. The package does it, and keeps what it is given.

use std::sync::Arc;

use pinfold_base::Problem;
use pinfold_interface::events::Event;
use pinfold_interface::events::provider::{AccountAnswer, AccountStep, ProviderAccount};
use pinfold_sandbox::wit::{Call, Reply};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::Extensions;
use crate::caller::Occasion;
use crate::extension::{Extension, wrong_reply};
use crate::offers::Kind;
use crate::runner::Host;

impl Host {
    /// The providers that have an account, each with the extension that added it.
    fn accounts_at_providers(&self) -> Vec<(String, Arc<Extension>)> {
        let (catalog, mut found) = (self.catalog(), Vec::new());
        for hook in catalog
            .hooks
            .get(ProviderAccount::NAME)
            .into_iter()
            .flatten()
        {
            let Kind::Hook { filter, .. } = &hook.offer.kind else {
                continue;
            };
            let is_its_own = |name: &&String| {
                self.options.models.provider_owner(name).as_ref()
                    == Some(&hook.extension.package.name)
            };
            let own = filter.iter().filter(is_its_own);
            found.extend(own.map(|name| (name.clone(), hook.extension.clone())));
        }
        found
    }

    /// Has a provider's package take a step; `None` if the provider has no account.
    pub async fn account_step(
        &self,
        provider: &str,
        step: AccountStep,
        cancel: &CancellationToken,
    ) -> Option<Result<AccountAnswer, Problem>> {
        let mut all = self.accounts_at_providers().into_iter();
        let (provider, extension) = all.find(|(name, _)| name == provider)?;
        let payload = json!(ProviderAccount { provider, step }).to_string();
        let occasion = Occasion {
            may_ask: step == AccountStep::Login,
            ..Occasion::default()
        };
        let call = Call::EventHook((ProviderAccount::NAME.into(), payload));
        Some(match extension.call(call, occasion, cancel).await {
            Ok(Reply::EventHook(json)) => {
                Ok(serde_json::from_str(&json.unwrap_or_default()).unwrap_or_default())
            }
            Ok(_) => Err(wrong_reply()),
            Err(problem) => Err(problem),
        })
    }
}

#[doc(hidden)]
impl Extensions {
    /// The packages' providers that sign the user in themselves.
    pub fn providers_with_sign_in(&self) -> Vec<String> {
        let all = self.host.accounts_at_providers().into_iter();
        all.map(|(name, _)| name).collect()
    }

    /// Signs in, if `provider` is one of those.
    pub async fn sign_in(&self, provider: &str) -> Option<Result<(), Problem>> {
        let cancel = CancellationToken::new();
        let step = self
            .host
            .account_step(provider, AccountStep::Login, &cancel);
        Some(step.await?.map(drop))
    }

    /// Signs out, likewise.
    pub async fn sign_out(&self, provider: &str) -> Option<Result<(), Problem>> {
        let cancel = CancellationToken::new();
        let step = self
            .host
            .account_step(provider, AccountStep::Logout, &cancel);
        Some(step.await?.map(drop))
    }
}
