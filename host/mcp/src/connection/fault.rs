//! Why a request got no result.

use std::error::Error;
use std::time::Duration;

use pinfold_base::Problem;
use pinfold_base::http::describe;
use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::auth::AuthError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

pub(crate) enum Fault {
    /// The server wants a token, or one that allows more. This is its challenge, if it made one.
    SignIn(Option<String>),
    /// It answered with an error, and can be asked again.
    Answered(String),
    /// The network failed, or the server is busy.
    Passing(String),
    Silent(Duration),
    Closed,
    /// What it sent is no part of the protocol.
    Broken(String),
    Cancelled,
    Other(Problem),
}

pub(crate) fn aborted() -> Problem {
    Problem::plain("The call was aborted.")
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self::Other(problem)
    }
}

fn of_transport(error: &(dyn Error + 'static)) -> Fault {
    use StreamableHttpError as Http;

    match error.downcast_ref::<Http<reqwest::Error>>() {
        None | Some(Http::TransportChannelClosed) => Fault::Closed,
        Some(Http::AuthRequired(it)) => Fault::SignIn(Some(it.www_authenticate_header.clone())),
        Some(Http::InsufficientScope(it)) => {
            Fault::SignIn(Some(it.www_authenticate_header.clone()))
        }
        Some(Http::Auth(AuthError::AuthorizationRequired)) => Fault::SignIn(None),
        Some(Http::UnexpectedServerResponse(text)) => match text.get(..8) {
            Some("HTTP 401") => Fault::SignIn(None),
            Some("HTTP 408") => Fault::Passing(text.to_string()),
            Some(start) if start.starts_with("HTTP 4") => Fault::Answered(text.to_string()),
            _ => Fault::Broken(text.to_string()),
        },
        Some(Http::HttpStatus(status)) => Fault::Passing(status.to_string()),
        // The address may hold a token, and is no news to the user.
        Some(Http::Client(error)) => {
            Fault::Passing(error.source().map(describe).unwrap_or_default())
        }
        Some(other) => Fault::Broken(describe(other)),
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Answered(error.message.into()),
            ServiceError::TransportSend(error) => of_transport(&*error.error),
            ServiceError::TransportClosed => Self::Closed,
            other => Self::Broken(other.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        use ClientInitializeError as Start;

        match error {
            Start::JsonRpcError(error) => Self::Answered(error.message.into()),
            Start::TransportError { error, .. } => of_transport(&*error.error),
            Start::ConnectionClosed(_) => Self::Closed,
            Start::NoCompatibleProtocolVersion { .. } | Start::UncorrelatedErrorResponse { .. } => {
                Self::Answered(error.to_string())
            }
            other => Self::Broken(other.to_string()),
        }
    }
}
