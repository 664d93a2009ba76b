//! Git's login over HTTPS: a placeholder for the command, and the stored one for the proxy.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hyper::header::HeaderValue;
use pinfold_policy::Capability;
use url::Url;

use super::user::User;
use super::{CredentialError, Credentials, sending};
use crate::network::Origin;

/// Forges take any name with a token, and GitHub's own tools use this one.
const ANY_USER: &str = "x-access-token";
/// A longer name is a token.
const LONGEST_USER: usize = 31;

pub(super) struct Login {
    pub(super) user: String,
    pub(super) password: String,
}

impl Login {
    pub(super) fn from_header(header: &HeaderValue) -> Option<Self> {
        let encoded = header.as_bytes().strip_prefix(b"Basic ")?;
        let text = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        let (user, password) = text.split_once(':')?;
        (!user.contains(char::is_control)).then(|| Self {
            user: user.into(),
            password: password.into(),
        })
    }

    pub(super) fn header(&self) -> String {
        format!("Basic {}", self.encoded())
    }

    pub(super) fn secrets(self) -> impl Iterator<Item = String> {
        let encoded = self.encoded();
        let user = Some(self.user).filter(|user| user.len() > LONGEST_USER);
        [encoded, self.password].into_iter().chain(user)
    }

    fn encoded(&self) -> String {
        BASE64_STANDARD.encode(format!("{}:{}", self.user, self.password))
    }
}

impl Credentials {
    /// Answers git's "Username for 'https://host': ", or the same for a password.
    pub(super) fn answer_git(&self, question: &str) -> Result<String, CredentialError> {
        let origin = origin_in(question).ok_or(CredentialError::Unsupported)?;
        let allows = |name: &String| self.policy.allows(&self.principal, sending(name, &origin));
        let mut names =
            std::iter::once(Capability::GIT_LOGIN.to_owned()).chain(self.variables().into_keys());
        let name = names
            .find(allows)
            .unwrap_or_else(|| Capability::GIT_LOGIN.into());
        self.check(sending(&name, &origin))?;
        Ok(match question.starts_with("Username") {
            true => ANY_USER.into(),
            false => self.placeholder(&name),
        })
    }

    /// What the user's credential helpers have for a repository.
    pub(super) async fn stored_login(
        &self,
        origin: &Origin,
        repository: &str,
        name: &str,
    ) -> Result<Login, CredentialError> {
        let mut user = User::find(&self.policy).await?;
        // Git runs outside the repository, so it is handed the settings that hold inside.
        let is_harmless = |key: &str, value: &str| match key.rsplit('.').next() {
            Some("helper") => value
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'),
            key => matches!(key, Some("username" | "usehttppath")),
        };
        let mut settings = vec![("credential.helper".to_owned(), String::new())];
        settings.extend(user.git_settings(|key| key.starts_with("credential."), is_harmless)?);
        user.set("GIT_CONFIG_COUNT", &settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            user.set(&format!("GIT_CONFIG_KEY_{index}"), key);
            user.set(&format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        user.set("GIT_TERMINAL_PROMPT", "0");

        let scheme = if origin.https { "https" } else { "http" };
        let mut question = format!("url={scheme}://{}{repository}\n", origin.authority());
        if name != ANY_USER {
            question += &format!("username={name}\n");
        }
        let answer = user
            .git(&["credential", "fill"], "/".as_ref(), &question)
            .await?;
        let field = |key| {
            answer
                .lines()
                .find_map(|line| line.strip_prefix(key))
                .map(str::to_owned)
        };
        let login = field("username=").zip(field("password="));
        let (user, password) = login.ok_or_else(|| CredentialError::NoLogin(origin.authority()))?;
        Ok(Login { user, password })
    }
}

fn origin_in(question: &str) -> Option<Origin> {
    let (_, rest) = question.split_once(" for '")?;
    let url = Url::parse(rest.rsplit_once('\'')?.0).ok()?;
    Some(Origin {
        host: url.host_str()?.to_owned(),
        port: url.port_or_known_default()?,
        https: url.scheme() == "https",
    })
}
