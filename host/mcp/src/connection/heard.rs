//! What a server says unasked: progress, changed lists, log lines, and its question for the roots.
#![expect(deprecated, reason = "servers still ask for roots, and still log")]

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pinfold_base::text::one_line;
use rmcp::model::{
    ClientConfig, ClientJsonRpcMessage, JsonRpcMessage, ListRootsResult,
    LoggingMessageNotificationParam, ProgressNotificationParam, ProgressToken,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::service::RequestContext;
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::{Value, json};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;

use super::LEAST_MESSAGE_COST;
use crate::Server;
use crate::tools::content::clipped;

const WAITING_REPORTS: usize = 64;
const LONGEST_LINE: usize = 2000;
const LARGEST_LOG: u64 = 5 << 20;

#[derive(Clone)]
pub(crate) struct Report {
    pub token: ProgressToken,
    pub text: String,
}

pub(crate) struct Heard {
    name: String,
    log: PathBuf,
    pub progress: broadcast::Sender<Report>,
    /// Whether its lists have changed since they were read.
    pub is_stale: AtomicBool,
    /// Whether it was cut off for sending too much that nobody had asked for.
    pub has_flooded: AtomicBool,
    pub closed: CancellationToken,
}

impl Heard {
    pub fn new(server: &Server) -> Self {
        Self {
            name: server.config.name.clone(),
            log: server.dirs().agent.join("mcp.log"),
            progress: broadcast::Sender::new(WAITING_REPORTS),
            is_stale: true.into(),
            has_flooded: false.into(),
            closed: CancellationToken::new(),
        }
    }

    /// False for a notification that the protocol itself needs.
    fn take(&self, notification: &ServerNotification) -> bool {
        use ServerNotification as Kind;

        match notification {
            Kind::ProgressNotification(it) => self.report(&it.params),
            Kind::LoggingMessageNotification(it) => _ = self.log(&it.params),
            Kind::ToolListChangedNotification(_) | Kind::PromptListChangedNotification(_) => {
                self.is_stale.store(true, Ordering::SeqCst);
            }
            Kind::CancelledNotification(_) | Kind::SubscriptionsAcknowledgedNotification(_) => {
                return false;
            }
            _ => {}
        }
        true
    }

    fn report(&self, progress: &ProgressNotificationParam) {
        let text = match (&progress.message, progress.total) {
            (Some(message), _) => clipped(message, LONGEST_LINE),
            (None, Some(total)) => format!("{} of {total}", progress.progress),
            (None, None) => progress.progress.to_string(),
        };
        let token = progress.progress_token.clone();
        _ = self.progress.send(Report { token, text });
    }

    fn log(&self, message: &LoggingMessageNotificationParam) -> std::io::Result<()> {
        if self
            .log
            .metadata()
            .is_ok_and(|file| file.len() > LARGEST_LOG)
        {
            fs::rename(&self.log, self.log.with_extension("log.1"))?;
        }
        let (level, data) = (json!(message.level), &message.data);
        let line = format!(
            "{} [{}] {} {}: {}",
            jiff::Timestamp::now(),
            self.name,
            level.as_str().unwrap_or_default(),
            message.logger.as_deref().unwrap_or_default(),
            data.as_str()
                .map_or_else(|| data.to_string(), str::to_owned),
        );
        let mut file = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&self.log)?;
        file.write_all(format!("{}\n", one_line(&clipped(&line, LONGEST_LINE))).as_bytes())
    }
}

/// Takes notifications off a transport in their order. `rmcp` would start a task for each, so that
/// a result could overtake the news that came before it, and a flood would pile up.
pub(super) struct Listening<T> {
    transport: T,
    heard: Arc<Heard>,
    /// How many of our requests have had no answer.
    awaited: usize,
    /// The size of what it has sent since the last of those answers, and the most that it may.
    unasked: u64,
    most_unasked: u64,
}

impl<T> Listening<T> {
    pub fn new(transport: T, heard: Arc<Heard>, most_unasked: u64) -> Self {
        Self {
            transport,
            heard,
            awaited: 0,
            unasked: 0,
            most_unasked,
        }
    }

    /// False once it has sent too much. An answer to nothing counts too, or it could hide a flood.
    fn admits(&mut self, message: &ServerJsonRpcMessage) -> bool {
        let is_answer = matches!(
            message,
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)
        );
        if is_answer && self.awaited > 0 {
            self.awaited -= 1;
            self.unasked = 0;
        } else {
            let size = serde_json::to_vec(message).map_or(0, |bytes| bytes.len());
            self.unasked += LEAST_MESSAGE_COST.max(size as u64);
        }
        self.unasked <= self.most_unasked
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Listening<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.awaited += usize::from(matches!(message, JsonRpcMessage::Request(_)));
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = self.transport.receive().await?;
            if !self.admits(&message) {
                self.heard.has_flooded.store(true, Ordering::SeqCst);
                return None;
            }
            match message {
                JsonRpcMessage::Notification(it) if self.heard.take(&it.notification) => {}
                message => return Some(message),
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        let _closing = self.heard.closed.clone().drop_guard();
        self.transport.close().await
    }
}

pub(super) struct Client {
    pub info: ClientConfig,
    /// The answer to `roots/list`.
    pub roots: Value,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        self.info.clone()
    }

    async fn list_roots(
        &self,
        _context: RequestContext<RoleClient>,
    ) -> Result<ListRootsResult, ErrorData> {
        Ok(serde_json::from_value(self.roots.clone()).unwrap_or_default())
    }
}
