//! One connection to a server: the handshake, and requests with their time-outs.

mod fault;
mod heard;
pub(crate) mod local;
mod pipes;
pub(crate) mod remote;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_agent::{CallContext, ToolResult};
use pinfold_policy::{Capability, Limit, Limits};
use rmcp::model::{ClientConfig, ClientRequest, ProtocolVersion, ServerPeerInfo};
use rmcp::service::{
    ClientCacheConfig, ClientLifecycleMode, PeerRequestOptions, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use rmcp::{RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

pub(crate) use self::fault::{Fault, aborted};
pub(crate) use self::heard::Heard;
use self::heard::{Client, Listening};
use self::local::Process;
use crate::Server;

const MOST_PAGES: usize = 256;
/// How often a stateless server may answer one request with a question.
const MOST_ROUNDS: usize = 10;
/// Each costs a parse, so a flood of short ones counts for more than its bytes.
const LEAST_MESSAGE_COST: u64 = 256;
const BRIEFLY: Duration = Duration::from_secs(2);

pub(crate) struct Connection {
    service: RunningService<RoleClient, Client>,
    pub heard: Arc<Heard>,
    pub process: Option<Arc<Process>>,
    /// What it may be using.
    grants: Mutex<BTreeSet<Capability>>,
    /// The provider's key that it sends.
    pub key: Option<String>,
    pub limits: Limits,
    timeout: Duration,
}

/// How a connection's grants compare with those in force.
#[derive(PartialEq, Eq)]
pub(crate) enum Standing {
    Current,
    /// It lacks one that only a new start can give it.
    Behind,
    Revoked,
}

/// What a connection is made from, besides its transport.
pub(crate) struct Opening<'a> {
    pub server: &'a Server,
    pub is_stateless: bool,
    pub grants: BTreeSet<Capability>,
    pub key: Option<String>,
    pub limits: Limits,
}

pub(crate) fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, Fault> {
    serde_json::from_value(value).map_err(|error| Fault::Broken(error.to_string()))
}

impl Opening<'_> {
    pub async fn shake_hands(
        self,
        transport: impl Transport<RoleClient> + 'static,
        process: Option<Arc<Process>>,
        patience: Duration,
    ) -> Result<Connection, Fault> {
        let info: ClientConfig = typed(json!({
            "protocolVersion": ProtocolVersion::LATEST_WITH_INITIALIZE,
            "capabilities": {"roots": {}},
            "clientInfo": {"name": "pinfold", "version": env!("CARGO_PKG_VERSION")},
        }))?;
        let lifecycle = match self.is_stateless {
            true => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
            false => ClientLifecycleMode::Initialize,
        };
        let (heard, roots) = (Arc::new(Heard::new(self.server)), self.server.roots());
        let transport = Listening::new(transport, heard.clone(), self.limits.get(Limit::Value));
        let serving = serve_client_with_lifecycle(Client { info, roots }, transport, lifecycle);
        let service = timeout(patience, serving).await;
        let service = service.map_err(|_| Fault::Silent(patience))??;
        (service.set_response_cache_config(ClientCacheConfig::disabled())).await;
        Ok(Connection {
            service,
            heard,
            process,
            grants: self.grants.into(),
            key: self.key,
            limits: self.limits,
            timeout: self.server.config.timeout,
        })
    }
}

impl Connection {
    pub fn info(&self) -> Option<Arc<ServerPeerInfo>> {
        self.service.peer_info()
    }

    pub fn is_open(&self) -> bool {
        !self.service.is_transport_closed() && !self.service.is_closed()
    }

    /// A public host is the one grant that a running process can gain, since the proxy decides it.
    pub fn follow(&self, held: BTreeSet<Capability>) -> Standing {
        let mut grants = self.grants.lock();
        if !grants.is_subset(&held) {
            return Standing::Revoked;
        }
        let is_live =
            |one: &&Capability| matches!(one, Capability::Net(host) if !host.is_loopback());
        grants.extend(held.iter().filter(is_live).cloned());
        if *grants == held {
            Standing::Current
        } else {
            Standing::Behind
        }
    }

    /// Sends a request, and again for as long as the server answers with questions.
    pub async fn request(
        &self,
        method: &str,
        mut params: Value,
        call: &CallContext,
    ) -> Result<Value, Fault> {
        for _ in 0..MOST_ROUNDS {
            let mut result = self.exchange(method, params.clone(), call).await?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            let questions = result["inputRequests"].as_object().into_iter().flatten();
            let answers =
                questions.map(|(key, question)| Ok((key.clone(), self.answer(question)?)));
            let answers: Map<_, _> = answers.collect::<Result<_, Fault>>()?;
            let answers = Value::from((!answers.is_empty()).then_some(answers));
            (params["inputResponses"], params["requestState"]) =
                (answers, result["requestState"].take());
            (params.as_object_mut().into_iter()).for_each(|all| all.retain(|_, it| !it.is_null()));
        }
        Err(Fault::Answered("it went on asking for input".into()))
    }

    fn answer(&self, question: &Value) -> Result<Value, Fault> {
        match question["method"].as_str() {
            Some("roots/list") => Ok(self.service.service().roots.clone()),
            Some("elicitation/create") => Ok(json!({"action": "decline"})),
            _ => Err(Fault::Answered(
                "it asked for a model's completion, which no server is given".into(),
            )),
        }
    }

    async fn exchange(
        &self,
        method: &str,
        params: Value,
        call: &CallContext,
    ) -> Result<Value, Fault> {
        let request: ClientRequest = typed(json!({"method": method, "params": params}))?;
        let mut reports = self.heard.progress.subscribe();
        let options = PeerRequestOptions::no_options();
        let mut handle = self
            .service
            .send_request_with_option(request, options)
            .await?;
        let last = Instant::now() + self.limits.duration(Limit::ToolTime);
        let mut next = Instant::now() + self.timeout;
        let fault = loop {
            tokio::select! {
                biased;
                () = call.cancel.cancelled() => break Fault::Cancelled,
                () = sleep_until(last) => break Fault::Other(self.limits.exceeded(Limit::ToolTime).into()),
                () = sleep_until(next) => break Fault::Silent(self.timeout),
                report = reports.recv() => {
                    if let Some(report) = report.ok().filter(|it| it.token == handle.progress_token) {
                        next = Instant::now() + self.timeout;
                        call.progress.send(ToolResult::text(report.text));
                    }
                }
                answer = &mut handle.rx => {
                    let answer = answer.unwrap_or(Err(ServiceError::TransportClosed));
                    let result = answer.map_err(|error| self.fault_of(error))?;
                    return serde_json::to_value(result).map_err(|error| Fault::Broken(error.to_string()));
                }
            }
        };
        // A server that reads nothing cannot be told.
        _ = timeout(BRIEFLY / 2, handle.cancel(None)).await;
        Err(fault)
    }

    fn fault_of(&self, error: ServiceError) -> Fault {
        match self.heard.has_flooded.load(Ordering::SeqCst) {
            true => Fault::Other(self.limits.exceeded(Limit::Value).into()),
            false => error.into(),
        }
    }

    /// Every page of a list.
    pub async fn list(&self, method: &str, key: &str) -> Result<Vec<Value>, Fault> {
        let (mut items, mut params, mut size) = (Vec::new(), json!({}), 0);
        for _ in 0..MOST_PAGES {
            let mut page = self
                .request(method, params, &CallContext::default())
                .await?;
            size += page.to_string().len() as u64;
            (self.limits.check(Limit::Value, size)).map_err(|limit| Fault::Other(limit.into()))?;
            if let Some(more) = page.get_mut(key).and_then(Value::as_array_mut) {
                items.append(more);
            }
            match page["nextCursor"].as_str() {
                Some(cursor) => params = json!({"cursor": cursor}),
                None => return Ok(items),
            }
        }
        Err(Fault::Answered(format!(
            "its {key} go on past {MOST_PAGES} pages"
        )))
    }

    /// Whether it still answers at all, if only with an error.
    pub async fn responds(&self) -> bool {
        let call = CallContext::default();
        let answer = timeout(BRIEFLY, self.exchange("ping", json!({}), &call)).await;
        matches!(answer, Ok(Ok(_) | Err(Fault::Answered(_))))
    }

    /// A stateless server tells of changed lists only on a stream that is kept open for it.
    pub fn keep_listening(&self) -> impl Future<Output = ()> + use<> {
        let (peer, info) = (self.service.peer().clone(), self.info());
        async move {
            let Some(info) = info.filter(|info| !info.protocol_version.has_initialize()) else {
                return;
            };
            let offers = json!(info.capabilities);
            let changes = |kind: &str| offers[kind]["listChanged"] == true;
            let (tools, prompts) = (changes("tools"), changes("prompts"));
            let filter = json!({"toolsListChanged": tools, "promptsListChanged": prompts});
            while (tools || prompts)
                && let Ok(filter) = typed(filter.clone())
                && let Ok(mut stream) = peer.listen(filter).await
            {
                while let Ok(Some(_)) = stream.next().await {}
                sleep(BRIEFLY).await;
            }
        }
    }

    pub async fn close(&self) {
        self.service.cancellation_token().cancel();
        match &self.process {
            Some(process) => process.stop().await,
            // The transport ends the server's session meanwhile.
            None => _ = timeout(BRIEFLY, self.heard.closed.cancelled()).await,
        }
    }
}
