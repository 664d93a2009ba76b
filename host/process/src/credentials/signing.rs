//! Signs for git with the user's SSH key. The signature is marked as git's, so it opens no login.

use std::io;

use pinfold_base::text::shell_word;
use pinfold_policy::{Act, Capability};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::errands::{Outcome, Streams};
use super::user::{User, read_text};
use super::{CredentialError, Credentials};

const LARGEST_OBJECT: u64 = 16 << 20;

impl Credentials {
    /// `key` is an absolute path, or `key::` and a public key that the user's agent holds.
    pub(super) async fn sign(
        &self,
        key: &str,
        streams: &mut Streams,
    ) -> Result<Outcome, CredentialError> {
        self.check(Act::Use(&Capability::Sign, "sign with an SSH key"))?;
        let user = User::find(&self.policy).await?;
        let mut set = user.git_settings(|key| key == "gpg.ssh.program", |_, _| false)?;
        let program = set
            .pop()
            .map_or("ssh-keygen".into(), |(_, program)| program);

        let mut object = Vec::new();
        let mut input = (&mut streams.input).take(LARGEST_OBJECT);
        if input.read_to_end(&mut object).await? as u64 == LARGEST_OBJECT {
            return Err(io::Error::other("a commit or tag of 16 MiB is too large to sign").into());
        }
        // No command can write here, or swap a file for a link.
        let folder = tempfile::tempdir_in(&self.policy.dirs().agent)?;
        let place = |name| folder.path().join(name).to_string_lossy().into_owned();
        let (message, public) = (place("message"), place("key"));
        tokio::fs::write(&message, object).await?;
        let path = match key.strip_prefix("key::") {
            Some(text) => tokio::fs::write(&public, text).await.map(|()| &*public)?,
            None => key,
        };

        let words = ["-Y", "sign", "-n", "git", "-f", path, &message];
        let mut signer = user.shell(&shell_word(&program), &words).await?;
        drop(signer.stdin.take());
        let errors = read_text(signer.stderr.take()).await;
        let code = signer.wait().await.code;
        if code == 0 {
            let signature = tokio::fs::read(place("message.sig")).await?;
            streams.output.write_all(&signature).await?;
        }
        Ok(Outcome { code, errors })
    }
}
