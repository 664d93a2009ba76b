//! Puts secrets into a command's HTTP requests.

use hyper::body::{Body, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request};
use percent_encoding::percent_decode_str;
use pinfold_base::secret::{fill, is_authentication};
use pinfold_policy::Capability;

use super::git_login::Login;
use super::{CredentialError, Credentials, sending};
use crate::network::Origin;

const PUSH: &str = "git-receive-pack";
const SERVICES: [&str; 2] = ["git-upload-pack", PUSH];
/// Git tries the login with an empty list of changes before it sends a large push.
const PROBE_LENGTH: u64 = 4;

/// What a reply must not show.
#[derive(Default)]
pub(crate) struct Withheld {
    /// Every secret of this host, since it may repeat one that an earlier request carried.
    pub(crate) secrets: Vec<String>,
    /// A cookie that answers a login can do all that the login can.
    pub(crate) cookies: bool,
}

impl Credentials {
    /// Fills in the placeholders.
    pub(crate) async fn fill(
        &self,
        origin: &Origin,
        request: &mut Request<Incoming>,
    ) -> Result<Withheld, CredentialError> {
        let (mut secrets, mut is_filled) = (Vec::new(), false);
        for (name, value) in self.variables() {
            let (act, placeholder) = (sending(&name, origin), self.placeholder(&name));
            let headers = request.headers_mut().iter_mut();
            for (_, header) in headers.filter(|(header, _)| is_authentication(header)) {
                if let Some(filled) = fill(header, &placeholder, &value) {
                    self.check(act)?;
                    (*header, is_filled) = (filled, true);
                }
            }
            secrets.extend(self.policy.allows(&self.principal, act).then_some(value));
        }

        let given = request
            .headers()
            .get(AUTHORIZATION)
            .and_then(Login::from_header);
        let placeholder = self.placeholder(Capability::GIT_LOGIN);
        if let Some(given) = given.filter(|given| given.password == placeholder) {
            self.check(sending(Capability::GIT_LOGIN, origin))?;
            // The same login often opens the forge's whole API.
            let repository = git_repository(request).ok_or(CredentialError::Unsupported)?;
            let login = self.stored_login(origin, repository, &given.user).await?;
            let header = HeaderValue::try_from(login.header()).map_err(std::io::Error::other)?;
            request.headers_mut().insert(AUTHORIZATION, header);
            secrets.extend(login.secrets());
            is_filled = true;
        }

        if is_filled && is_push(request) {
            let repository = git_repository(request).unwrap_or(request.uri().path());
            self.check_push(&origin.host, origin.port, repository)
                .await?;
        }
        Ok(Withheld {
            secrets,
            cookies: is_filled,
        })
    }
}

/// The repository, if this is a request of git's own protocol.
fn git_repository<B>(request: &Request<B>) -> Option<&str> {
    let (path, query) = (request.uri().path(), request.uri().query());
    let mut kinds = request.headers().get_all(CONTENT_TYPE).iter();
    let kind = kinds.next().filter(|_| kinds.next().is_none());
    SERVICES
        .into_iter()
        .find_map(|service| match *request.method() {
            Method::GET if query?.strip_prefix("service=")? == service => {
                path.strip_suffix("/info/refs")
            }
            Method::POST
                if query.is_none() && *kind? == format!("application/x-{service}-request") =>
            {
                path.strip_suffix(service)?.strip_suffix('/')
            }
            _ => None,
        })
}

/// Servers spell paths in many ways, so any sign of a push counts.
fn is_push(request: &Request<impl Body>) -> bool {
    let address = request.uri().to_string();
    let kinds = request.headers().get_all(CONTENT_TYPE).iter();
    let mut signs = kinds
        .map(|kind| String::from_utf8_lossy(kind.as_bytes()))
        .chain([percent_decode_str(&address).decode_utf8_lossy()]);
    let length = request.body().size_hint().exact();
    length.is_none_or(|length| length > PROBE_LENGTH)
        && signs.any(|sign| sign.to_lowercase().contains(PUSH))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(line: &str, kind: &str, body: &str) -> Request<String> {
        let (method, address) = line.split_once(' ').unwrap();
        let builder = Request::builder().method(method).uri(address);
        builder
            .header(CONTENT_TYPE, kind)
            .body(body.to_owned())
            .unwrap()
    }

    #[test]
    fn a_push_is_known_however_it_is_spelled() {
        let kind = "application/x-git-receive-pack-request";
        for (line, kind) in [
            ("POST /a.git/git-receive-pack", kind),
            ("POST /a.git/%67it-Receive-pack/", "text/plain"),
            ("GET /a.git/x?service=git-receive-pack", ""),
            ("PUT /a.git/other", kind),
        ] {
            assert!(is_push(&request(line, kind, "0032 change")), "{line}");
        }
        assert!(!is_push(&request(
            "POST /a.git/git-receive-pack",
            kind,
            "0000"
        )));
        assert!(!is_push(&request(
            "GET /a.git/info/refs?service=git-receive-pack",
            "",
            ""
        )));
        assert!(!is_push(&request(
            "POST /a.git/git-upload-pack",
            "",
            "0032 want"
        )));
    }

    #[test]
    fn only_gits_own_requests_name_a_repository() {
        let kind = "application/x-git-upload-pack-request";
        for (line, kind, repository) in [
            (
                "GET /a.git/info/refs?service=git-upload-pack",
                "",
                Some("/a.git"),
            ),
            ("POST /a.git/git-upload-pack", kind, Some("/a.git")),
            ("GET /api/user?/info/refs", "", None),
            (
                "GET /api/user/info/refs?service=git-upload-pack&all=1",
                "",
                None,
            ),
            (
                "POST /api/contents/git-upload-pack",
                "application/json",
                None,
            ),
            ("DELETE /a.git/git-upload-pack", kind, None),
        ] {
            assert_eq!(
                git_repository(&request(line, kind, "")),
                repository,
                "{line}"
            );
        }
    }
}
