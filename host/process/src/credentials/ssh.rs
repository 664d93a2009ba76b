//! Git over SSH. The user's `ssh` runs outside, so their keys, agent, aliases and known hosts serve
//! as they are, and it is given nothing to run but git's own three commands.

use pinfold_base::text::shell_word;
use pinfold_policy::{Act, Capability};
use tokio::io::copy;

use super::errands::{Outcome, Streams};
use super::user::{User, read_text};
use super::{CredentialError, Credentials};

const USUAL_PORT: u16 = 22;

/// What git asks of `ssh`.
#[derive(Debug, PartialEq, Eq)]
struct Visit<'a> {
    /// As in a URL.
    host: String,
    port: u16,
    repository: &'a str,
    is_push: bool,
}

impl<'a> Visit<'a> {
    /// `None` for any words but those that git itself would give.
    fn parse(mut words: &[&'a str]) -> Option<Self> {
        let mut port = None;
        let (destination, command) = loop {
            words = match words {
                ["-o", "SendEnv=GIT_PROTOCOL", rest @ ..] | ["-4" | "-6", rest @ ..] => rest,
                ["-p", number, rest @ ..] if port.is_none() => {
                    port = Some(number.parse().ok()?);
                    rest
                }
                [destination, command] => break (*destination, *command),
                _ => return None,
            };
        };
        let is_plain = |word: &str, signs: &str| {
            let is_part = |letter: char| letter.is_ascii_alphanumeric() || signs.contains(letter);
            !word.is_empty() && !word.starts_with('-') && word.chars().all(is_part)
        };
        let (user, host) = destination.rsplit_once('@').unwrap_or(("git", destination));
        let (service, quoted) = command.split_once(' ')?;
        let repository = quoted.strip_prefix('\'')?.strip_suffix('\'')?;
        // The server's shell reads it, and some shells have escapes inside quotes.
        let is_escape = |letter: char| letter.is_control() || "'\\!".contains(letter);
        let is_sound = is_plain(user, "._-@")
            && is_plain(host, "._-:")
            && !repository.contains(is_escape)
            && !repository.starts_with('-')
            && ["git-upload-pack", "git-upload-archive", "git-receive-pack"].contains(&service);
        is_sound.then(|| Self {
            host: if host.contains(':') {
                format!("[{host}]")
            } else {
                host.into()
            },
            port: port.unwrap_or(USUAL_PORT),
            repository,
            is_push: service == "git-receive-pack",
        })
    }
}

impl Credentials {
    pub(super) async fn run_ssh(
        &self,
        protocol: &str,
        words: &[&str],
        streams: &mut Streams,
    ) -> Result<Outcome, CredentialError> {
        let visit = Visit::parse(words).ok_or(CredentialError::Unsupported)?;
        let (name, host, port) = (Capability::SSH_LOGIN, &*visit.host, visit.port);
        self.check(Act::Secret {
            name,
            host,
            port,
            https: true,
        })?;
        if visit.is_push {
            self.check_push(host, port, visit.repository).await?;
        }
        if let Some(path) = self.policy.setup().ssh_in_reach() {
            return Err(CredentialError::SettingsInReach(path));
        }
        let mut user = User::find(&self.policy).await?;
        if ["version=1", "version=2"].contains(&protocol) {
            user.set("GIT_PROTOCOL", protocol);
        }
        let mut ssh = user.shell(&command_line(&user)?, words).await?;
        let (stdin, stdout, stderr) = (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take());
        let feeding = async {
            if let Some(mut stdin) = stdin {
                let _ = copy(&mut streams.input, &mut stdin).await;
            }
            std::future::pending().await
        };
        let draining = async {
            if let Some(mut stdout) = stdout {
                let _ = copy(&mut stdout, &mut streams.output).await;
            }
        };
        let ending = async {
            let ((), errors, exit) = tokio::join!(draining, read_text(stderr), ssh.wait());
            Outcome {
                code: exit.code,
                errors,
            }
        };
        Ok(tokio::select! {
            outcome = ending => outcome,
            never = feeding => never,
        })
    }
}

/// What the user's git would run.
fn command_line(user: &User<'_>) -> Result<String, CredentialError> {
    if let Some(line) = user.get("GIT_SSH_COMMAND") {
        return Ok(line);
    }
    let mut set = user.git_settings(
        |key| key == "core.sshcommand",
        |_, line| only_picks_a_key(line),
    )?;
    let program = || {
        user.get("GIT_SSH")
            .map_or("ssh".into(), |path| shell_word(&path).into())
    };
    Ok(set.pop().map_or_else(program, |(_, line)| line))
}

/// People give a repository a key of its own in this way.
fn only_picks_a_key(line: &str) -> bool {
    let words: Vec<_> = line.split(' ').filter(|word| !word.is_empty()).collect();
    let Some((&"ssh", options)) = words.split_first() else {
        return false;
    };
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || "~/._-@".contains(letter);
    options.chunks(2).all(|option| match option {
        ["-i", path] => path.chars().all(is_part),
        ["-o", setting] => setting.eq_ignore_ascii_case("IdentitiesOnly=yes"),
        option => option == ["-F", "/dev/null"],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const FETCH: &str = "git-upload-pack '/a b.git'";

    #[test]
    fn gits_own_words_pass() {
        let words = [
            "-o",
            "SendEnv=GIT_PROTOCOL",
            "-6",
            "-p",
            "2222",
            "a@b@::1",
            FETCH,
        ];
        let expected = Visit {
            host: "[::1]".into(),
            port: 2222,
            repository: "/a b.git",
            is_push: false,
        };
        assert_eq!(Visit::parse(&words), Some(expected));
        assert!(
            Visit::parse(&["work", "git-receive-pack 'a'"])
                .unwrap()
                .is_push
        );
    }

    #[test]
    fn no_others_do() {
        for words in [
            &["-o", "ProxyCommand=x", "host", FETCH][..],
            &["-p", "22", "-p", "23", "host", FETCH],
            &["-oProxyCommand=x", FETCH],
            &["-F@host", FETCH],
            &["ssh://other@host", FETCH],
            &["`x`@host", FETCH],
            &["host", FETCH, "; x"],
            &["host", "git-upload-pack 'a'; x 'b'"],
            &["host", "git-upload-pack 'a\\'"],
            &["host", "git-upload-pack '--help'"],
            &["host", "sh 'a'"],
            &["host"],
        ] {
            assert_eq!(Visit::parse(words), None, "{words:?}");
        }
    }

    #[test]
    fn a_repository_may_pick_a_key_and_nothing_else() {
        assert!(only_picks_a_key(
            "ssh -i ~/.ssh/work -o IdentitiesOnly=yes -F /dev/null"
        ));
        for line in [
            "./ssh",
            "ssh -i $(x)",
            "ssh -i a\nx",
            "ssh -F here",
            "ssh -o ProxyCommand=x",
            "ssh -i",
        ] {
            assert!(!only_picks_a_key(line), "{line}");
        }
    }
}
