//! The hooks on a request in its vendor's own format.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use pinfold_ai::{Headers, Model, Observer};
use pinfold_base::Problem;
use pinfold_interface::events::Event;
use pinfold_interface::events::provider::*;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::Extensions;

struct Traffic(Extensions);

impl std::fmt::Debug for Traffic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("the packages' hooks")
    }
}

impl Extensions {
    /// What to make the session's requests with, if any package hooks them.
    #[doc(hidden)]
    pub fn observer(&self) -> Option<Arc<dyn Observer>> {
        let events = [
            BeforeProviderRequest::NAME,
            BeforeProviderHeaders::NAME,
            AfterProviderResponse::NAME,
            ProviderStreamEvent::NAME,
        ];
        (events.iter().any(|event| self.wants(event))).then(|| Arc::new(Traffic(self.clone())) as _)
    }
}

impl Traffic {
    async fn review(&self, body: &mut Value, headers: &mut Headers) -> Result<(), Problem> {
        let catalog = self
            .0
            .host
            .guarded(&[BeforeProviderRequest::NAME], "")
            .await?;
        let cancel = CancellationToken::new();
        for hook in catalog.listeners(BeforeProviderRequest::NAME, "") {
            let answer = hook
                .ask(
                    &BeforeProviderRequest {
                        payload: body.clone(),
                    },
                    &cancel,
                )
                .await;
            hook.settle(answer.and_then(|answer| {
                if let Some(payload) = answer.and_then(|answer| answer.payload)
                    && payload != *body
                    && hook.steers("change a request to the model")?
                {
                    *body = payload;
                }
                Ok(())
            }))?;
        }
        for hook in catalog.listeners(BeforeProviderHeaders::NAME, "") {
            let answer = hook
                .consult(
                    &BeforeProviderHeaders {
                        headers: headers.clone(),
                    },
                    &cancel,
                )
                .await;
            if let Some(changed) = answer.and_then(|answer| answer.headers)
                && changed != *headers
                && hook.may_steer("change a request's headers")
            {
                *headers = changed;
            }
        }
        Ok(())
    }
}

impl Observer for Traffic {
    fn request<'a>(
        &'a self,
        body: &'a mut Value,
        headers: &'a mut Headers,
    ) -> BoxFuture<'a, Result<(), String>> {
        let unsent = |cause| format!("the request was not sent, because {cause}");
        self.review(body, headers)
            .map(move |outcome| outcome.map_err(unsent))
            .boxed()
    }

    fn response(&self, status: u16, headers: Headers) -> BoxFuture<'_, ()> {
        self.0
            .tell(AfterProviderResponse { status, headers })
            .boxed()
    }

    fn event<'a>(&'a self, model: &'a Model, data: &'a Value) -> BoxFuture<'a, ()> {
        let event = ProviderStreamEvent {
            provider: model.provider.clone(),
            api: model.api.clone(),
            model: model.id.clone(),
            data: data.clone(),
        };
        self.0.tell(event).boxed()
    }
}
