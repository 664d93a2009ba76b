//! A model provider that a package adds.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use futures::{FutureExt, StreamExt, stream};
use pinfold_ai::{
    AssistantMessage, EventStream, Provider, Registry, Request, StopReason, StreamEvent,
    ThinkingLevel,
};
use pinfold_base::{Problem, with_hint};
use pinfold_interface::events::provider::AccountStep;
use pinfold_policy::{Act, Capability};
use pinfold_sandbox::wit::{Call, Reply};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::account::Account;
use crate::caller::Occasion;
use crate::catalog::Offered;
use crate::convert::{messages_for_guest, parse};
use crate::extension::{Extension, wrong_reply};
use crate::offers::Kind;
use crate::requests::find_model;

/// Stream events only preview the final message, so those that the reader is late for are dropped.
const QUEUED_EVENTS: usize = 4096;

/// Checks the package's grants before each request, and then has it answered.
#[derive(Clone)]
struct GuestProvider {
    extension: Weak<Extension>,
    /// Speaks to the provider's `baseUrl`, knowing none of the environment. Without, the guest answers.
    sender: Option<Arc<Registry>>,
    config: Arc<Value>,
}

pub(crate) fn register(Offered { extension, offer }: &Offered) -> Result<(), Problem> {
    let Kind::Provider(config) = &offer.kind else {
        return Ok(());
    };
    let (options, package) = (&extension.account.host.options, &extension.package.name);
    let mut provider = GuestProvider {
        extension: Arc::downgrade(extension),
        sender: None,
        config: Arc::new(config.clone()),
    };
    if config["baseUrl"].is_string() {
        let sender = Registry::load(&options.policy.dirs().agent)?.with_environment(HashMap::new());
        sender.register_provider(package, &offer.name, config.clone(), None)?;
        provider.sender = Some(Arc::new(sender));
    }
    Ok(options.models.register_provider(
        package,
        &offer.name,
        config.clone(),
        Some(Arc::new(provider)),
    )?)
}

impl Provider for GuestProvider {
    fn stream(&self, request: Request, cancel: CancellationToken) -> EventStream {
        let provider = self.clone();
        let open = async move {
            let model = request.model.clone();
            provider
                .open(request, cancel)
                .await
                .unwrap_or_else(|problem| {
                    let failure =
                        AssistantMessage::failed(&model, StopReason::Error, with_hint(problem));
                    stream::iter([StreamEvent::end(failure)]).boxed()
                })
        };
        open.flatten_stream().boxed()
    }
}

impl GuestProvider {
    async fn open(
        self,
        request: Request,
        cancel: CancellationToken,
    ) -> Result<EventStream, Problem> {
        let gone = || {
            Problem::new(
                "the provider's package is no longer loaded",
                "select another model",
            )
        };
        let extension = self.extension.upgrade().ok_or_else(gone)?;
        extension
            .account
            .require(&Capability::Provider, "answer a model request")?;
        let Some(sender) = self.sender else {
            return Ok(ask_guest(extension, request, cancel));
        };
        check_address(&extension.account, &sender, &request.model.base_url).await?;
        let (host, name) = (&extension.account.host, &request.model.provider);
        let account = host
            .account_step(name, AccountStep::Key, &cancel)
            .await
            .transpose()?;
        if let Some(key) = account.and_then(|account| account.api_key) {
            let mut config = Value::clone(&self.config);
            config["apiKey"] = key.into();
            sender.register_provider(&extension.package.name, name, config, None)?;
        }
        Ok(sender.stream(request, cancel))
    }
}

/// The host would connect for the package, so the package needs `net:` as if it connected itself.
async fn check_address(
    account: &Account,
    sender: &Registry,
    base_url: &str,
) -> Result<(), Problem> {
    let unusable =
        |cause: String| Problem::plain(format!("the provider's `baseUrl` cannot be used: {cause}"));
    let url = Url::parse(base_url).map_err(|error| unusable(error.to_string()))?;
    let (host, port) = url
        .host_str()
        .zip(url.port_or_known_default())
        .ok_or_else(|| unusable("it has no host".into()))?;
    account.check(Act::Connect {
        host,
        port,
        address: None,
    })?;
    let addresses = tokio::net::lookup_host(format!("{host}:{port}")).await;
    // A name that does not resolve here can still be reached through a proxy.
    let addresses: Vec<_> = addresses.into_iter().flatten().collect();
    for address in &addresses {
        account.check(Act::Connect {
            host,
            port,
            address: Some(address.ip()),
        })?;
    }
    sender.pin_addresses(host, addresses);
    Ok(())
}

fn ask_guest(
    extension: Arc<Extension>,
    request: Request,
    cancel: CancellationToken,
) -> EventStream {
    let (events, mut received) = mpsc::channel(QUEUED_EVENTS);
    let previews = events.clone();
    let on_update = Arc::new(move |json: String| {
        let event = parse(&json)
            .ok()
            .and_then(|value| serde_json::from_value::<StreamEvent>(value).ok());
        if let Some(event) = event.filter(|event| {
            !matches!(
                event,
                StreamEvent::Start | StreamEvent::Done { .. } | StreamEvent::Error { .. }
            )
        }) {
            let _ = previews.try_send(event);
        }
    });
    let work = async move {
        let Request {
            model,
            context,
            options,
        } = request.clone();
        let payload = json!({
            "model": model,
            "context": {"systemPrompt": context.system_prompt, "messages": messages_for_guest(&context), "tools": context.tools},
            "options": {"reasoning": options.thinking, "maxTokens": options.max_tokens, "temperature": options.temperature},
        });
        let call = Call::Provider((model.provider.clone(), payload.to_string()));
        let occasion = Occasion {
            on_update: Some(on_update),
            ..Occasion::default()
        };
        let answer = match extension.call(call, occasion, &cancel).await {
            Ok(Reply::Provider(json)) => match serde_json::from_str::<Route>(&json) {
                Ok(route) => match route.follow(&extension.account, request, cancel.clone()) {
                    Ok(mut routed) => {
                        while let Some(event) = routed.next().await {
                            if !matches!(event, StreamEvent::Start) {
                                _ = events.send(event).await;
                            }
                        }
                        return;
                    }
                    Err(cause) => Err(cause),
                },
                Err(_) => read_message(&json),
            },
            Ok(_) => Err(wrong_reply().message),
            Err(problem) => Err(with_hint(problem)),
        };
        let message = match answer {
            _ if cancel.is_cancelled() => {
                AssistantMessage::failed(&model, StopReason::Aborted, pinfold_ai::ABORTED)
            }
            Err(cause) => AssistantMessage::failed(&model, StopReason::Error, cause),
            Ok(mut answer) => {
                answer.usage.price(&model.cost);
                // Whatever it claims, the reply is this model's, so its signatures go to no other.
                AssistantMessage {
                    content: answer.content,
                    usage: answer.usage,
                    stop_reason: answer.stop_reason,
                    error_message: answer.error_message,
                    ..AssistantMessage::pending(&model)
                }
            }
        };
        let _ = events.send(StreamEvent::end(message)).await;
    };
    let driver = work.into_stream().filter_map(|()| std::future::ready(None));
    let events = stream::select(
        driver,
        stream::poll_fn(move |context| received.poll_recv(context)),
    );
    stream::iter([StreamEvent::Start]).chain(events).boxed()
}

/// A provider's answer that passes the request on, as it is, to one of the user's models.
#[derive(Deserialize)]
struct Route {
    /// `provider/id`.
    route: String,
    thinking: Option<ThinkingLevel>,
}

impl Route {
    fn follow(
        self,
        account: &Account,
        mut request: Request,
        cancel: CancellationToken,
    ) -> Result<EventStream, String> {
        let allowed = account.require(&Capability::Model, "pass a request on to another model");
        allowed.map_err(|denial| denial.report())?;
        let models = &account.host.options.models;
        request.model = (find_model(account, Some(&self.route)).ok())
            .filter(|model| models.provider_owner(&model.provider).is_none())
            .ok_or_else(|| {
                format!(
                    "`{}` chose a model that is not one of yours with a key",
                    account.name()
                )
            })?;
        request.options.thinking =
            (request.model).clamp_thinking(self.thinking.unwrap_or(request.options.thinking));
        Ok(models.stream(request, cancel))
    }
}

fn read_message(json: &str) -> Result<AssistantMessage, String> {
    let message = parse(json).and_then(|mut value| {
        value.as_object_mut().map(|fields| fields.remove("role"));
        serde_json::from_value::<AssistantMessage>(value).map_err(|error| error.to_string())
    });
    match message {
        Ok(message)
            if matches!(
                message.stop_reason,
                StopReason::Pending | StopReason::Deferred
            ) =>
        {
            Err("the provider's reply is not finished".into())
        }
        other => other.map_err(|cause| format!("the provider's reply cannot be used: {cause}")),
    }
}
