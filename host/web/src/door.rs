//! Who gets in: only our own page, at our own address, with this run's token.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;
use uuid::Uuid;

use crate::hub::Hub;
use crate::tab;

/// The page offers this and the token as its socket's subprotocols, the only header that it can set there.
const SUBPROTOCOL: &str = "pinfold";
const LONGEST_CALL: usize = 64 << 20;

const FILES: [(&str, &str, &[u8]); 5] = [
    (
        "/",
        "text/html; charset=utf-8",
        include_bytes!("../../../web/dist/index.html"),
    ),
    (
        "/page.js",
        "text/javascript; charset=utf-8",
        include_bytes!("../../../web/dist/page.js"),
    ),
    (
        "/page.css",
        "text/css; charset=utf-8",
        include_bytes!("../../../web/dist/page.css"),
    ),
    (
        "/licences.txt",
        "text/plain; charset=utf-8",
        include_bytes!("../../../web/dist/licences.txt"),
    ),
    (
        "/icon.svg",
        "image/svg+xml",
        include_bytes!("../../../web/dist/icon.svg"),
    ),
];

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types dompurify",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-dns-prefetch-control", "off"),
    ("cache-control", "no-store"),
];

/// The token is never a cookie, which a browser would also send to a server that the agent starts on another port.
pub(crate) struct Keys {
    port: u16,
    token: String,
    /// Can be exchanged for the token, once.
    ticket: Mutex<Option<String>>,
}

fn secret() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

fn is_same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default()
}

impl Keys {
    pub(crate) fn new(port: u16) -> Self {
        Self {
            port,
            token: secret(),
            ticket: Mutex::default(),
        }
    }

    pub(crate) fn address(&self) -> String {
        self.address_with(&self.token)
    }

    pub(crate) fn address_for_once(&self) -> String {
        self.address_with(self.ticket.lock().insert(secret()))
    }

    /// A browser sends a fragment to no server.
    fn address_with(&self, secret: &str) -> String {
        format!("http://127.0.0.1:{}/#token={secret}", self.port)
    }

    /// A name could be a stranger's that has been made to lead here. Even `localhost` is shared
    /// with whoever listens on the same port of `::1`.
    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        name == "127.0.0.1" && port == self.port.to_string()
    }
}

struct Gate {
    keys: Keys,
    hub: Arc<Hub>,
}

pub(crate) fn routes(keys: Keys, hub: Arc<Hub>) -> Router {
    let gate = Arc::new(Gate { keys, hub });
    let mut router = Router::new()
        .route("/admit", post(admit))
        .route("/socket", get(socket));
    for (path, kind, content) in FILES {
        router = router.route(
            path,
            get(async move || ([(header::CONTENT_TYPE, kind)], content)),
        );
    }
    let guard = middleware::from_fn_with_state(gate.clone(), guard);
    router.layer(guard).with_state(gate)
}

async fn guard(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let (headers, path) = (request.headers(), request.uri().path());
    let host = text(headers, header::HOST);
    let is_own_origin = match headers.get(header::ORIGIN) {
        Some(origin) => *origin == format!("http://{host}"),
        // A browser names none when it loads a page, and the files hold no secret.
        None => FILES.iter().any(|(file, ..)| *file == path),
    };
    let mut response = match (gate.keys.is_own_host(host), is_own_origin) {
        (true, true) => next.run(request).await,
        (false, _) => (
            StatusCode::FORBIDDEN,
            "Open the address that `pinfold web` printed.",
        )
            .into_response(),
        (_, false) => (
            StatusCode::FORBIDDEN,
            "Only Pinfold's own page may ask for this.",
        )
            .into_response(),
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Gives the token for the ticket or for itself. A page cannot see why a socket was refused, so it asks here first.
async fn admit(State(gate): State<Arc<Gate>>, headers: HeaderMap) -> Result<String, StatusCode> {
    let Keys { token, ticket, .. } = &gate.keys;
    let given = text(&headers, header::AUTHORIZATION).strip_prefix("Bearer ");
    let is_known = |given: &&str| {
        is_same(given, token)
            || ticket
                .lock()
                .take_if(|ticket| is_same(given, ticket))
                .is_some()
    };
    (given.filter(is_known).map(|_| token.clone())).ok_or(StatusCode::UNAUTHORIZED)
}

async fn socket(
    State(gate): State<Arc<Gate>>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    let mut offered = text(&headers, header::SEC_WEBSOCKET_PROTOCOL).split(',');
    if !offered.any(|given| is_same(given.trim(), &gate.keys.token)) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let hub = gate.hub.clone();
    let upgrade = upgrade
        .max_message_size(LONGEST_CALL)
        .max_frame_size(LONGEST_CALL);
    (upgrade.protocols([SUBPROTOCOL]))
        .on_upgrade(move |socket| hub.tabs.track_future(tab::serve(hub.clone(), socket)))
}
