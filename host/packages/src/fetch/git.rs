//! Fetches one commit with the `git` program. Nothing is checked out, so no hook, filter or
//! submodule command has a chance to run: the tree comes out as a tarball.

use std::fs;
use std::io::{self, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::io::Errno;

use super::archive::{self, ArchiveError, Budget};
use super::bounded::{Bounds, Excess};
use crate::source::GitSource;

/// Outranks the repository's own attributes, which could name a filter from the user's settings.
const ATTRIBUTES: &str =
    "* -filter -ident -text -working-tree-encoding -export-ignore -export-subst\n";

const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];

const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;
const MAX_MEMORY_BYTES: u64 = 1 << 30;
const MAX_TIME: Duration = Duration::from_secs(15 * 60);
const MAX_IDLE: Duration = Duration::from_secs(2 * 60);
/// Git's own reason comes last, after whatever the server had to say.
const SHOWN_MESSAGE_BYTES: usize = 2048;
const LINKS_NAMED: usize = 10;

/// Why a repository could not be fetched.
#[derive(Debug, thiserror::Error)]
pub(crate) enum GitError {
    #[error("cannot run `git`: {0}")]
    Run(#[from] io::Error),
    #[error(transparent)]
    Disk(io::Error),
    #[error("the git download was stopped: {0}")]
    Limit(#[from] Excess),
    #[error("git failed: {0}")]
    Failed(String),
    #[error("no branch or tag of the repository leads to the commit `{0}`")]
    NoSuchCommit(String),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
}

/// A bare repository in a scratch folder.
pub(crate) struct Repository {
    folder: PathBuf,
    bounds: Bounds,
}

impl Repository {
    pub fn create(folder: PathBuf) -> Result<Self, GitError> {
        fs::create_dir_all(folder.join("info"))
            .and_then(|()| fs::write(folder.join("info/attributes"), ATTRIBUTES))
            .map_err(GitError::Disk)?;
        let bounds = Bounds {
            disk_bytes: MAX_DOWNLOAD_BYTES,
            memory_bytes: MAX_MEMORY_BYTES,
            started: Instant::now(),
            time: MAX_TIME,
            // On a terminal, git may be waiting for a password.
            idle: (!io::stdin().is_terminal()).then_some(MAX_IDLE),
        };
        let repository = Self { folder, bounds };
        repository.run(&["init", "--quiet", "--bare", "--template="])?;
        Ok(repository)
    }

    /// Fetches the `locked` commit, or else the source's ref, and returns the commit's id.
    ///
    /// Only branches and tags are asked for. A forge also serves the commits of forks and pull
    /// requests, which would let a stranger's code pass for this repository's.
    pub fn fetch(&self, source: &GitSource, locked: Option<&str>) -> Result<String, GitError> {
        let tip = match source.reference.as_deref() {
            None => self.fetch_tip(source, "HEAD"),
            Some(name) => {
                let name = name
                    .trim_start_matches("refs/tags/")
                    .trim_start_matches("refs/heads/");
                match self.fetch_tip(source, &format!("refs/tags/{name}")) {
                    Err(GitError::Failed(_)) => {
                        self.fetch_tip(source, &format!("refs/heads/{name}"))
                    }
                    tag => tag,
                }
            }
        };
        if let Err(GitError::Limit(_) | GitError::Disk(_)) = tip {
            return tip;
        }
        let named = source.reference.as_deref().filter(|name| is_commit(name));
        // A tag that is spelled like a full commit id must not stand in for that commit.
        let named = named.filter(|name| tip.is_err() || name.len() >= 40);
        match locked.or(named) {
            Some(commit) if tip.as_ref().ok().is_none_or(|tip| tip != commit) => {
                self.search(source, commit)
            }
            _ => tip,
        }
    }

    fn fetch_tip(&self, source: &GitSource, reference: &str) -> Result<String, GitError> {
        // The plainest servers cannot cut history short.
        self.run(&[&FETCH[..], &["--depth=1", "--", &source.url, reference]].concat())
            .or_else(|error| {
                if !error.to_string().contains("shallow") {
                    return Err(error);
                }
                self.run(&[&FETCH[..], &["--", &source.url, reference]].concat())
            })?;
        self.run(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])
    }

    fn search(&self, source: &GitSource, commit: &str) -> Result<String, GitError> {
        let missing = || GitError::NoSuchCommit(commit.to_owned());
        if !is_commit(commit) {
            return Err(missing());
        }
        let deepen = self
            .folder
            .join("shallow")
            .exists()
            .then_some("--unshallow");
        let everything = [
            "--",
            &source.url,
            "+refs/heads/*:refs/all/heads/*",
            "+refs/tags/*:refs/all/tags/*",
        ];
        self.run(&[&FETCH[..], deepen.as_slice(), &everything].concat())?;
        self.run(&["rev-parse", "--verify", &format!("{commit}^{{commit}}")])
            .map_err(|_| missing())
    }

    /// Writes the commit's files into `root`, and names the first links that were left out for leading outside.
    pub fn export(
        &self,
        commit: &str,
        root: &Path,
        budget: &Budget,
    ) -> Result<Vec<PathBuf>, GitError> {
        let mut outward = Vec::new();
        let mut command = self.command(&["archive", "--format=tar", commit]);
        // A repository can make git warn without end, and an unread pipe would stop it.
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let unpacked = child.stdout.take().map_or(Ok(()), |tarball| {
            let mut tarball = BufReader::new(tarball);
            archive::unpack_with(&mut tarball, root, false, budget, |link| {
                outward.extend((outward.len() < LINKS_NAMED).then_some(link));
                Ok(())
            })?;
            io::copy(&mut tarball, &mut io::sink())
                .map(drop)
                .map_err(ArchiveError::Io)
        });
        let status = child.wait()?;
        unpacked?;
        let failed = || GitError::Failed(format!("it cannot export the commit {commit}"));
        status.success().then_some(outward).ok_or_else(failed)
    }

    fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        let output = self
            .bounds
            .run(&mut self.command(arguments), &self.folder)??;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() {
            return Ok(text(&output.stdout));
        }
        let start = output.stderr.len().saturating_sub(SHOWN_MESSAGE_BYTES);
        Err(self.explain(text(&output.stderr[start..])))
    }

    /// Tells a failure that lies with this machine, or with a limit, from one of the repository's.
    fn explain(&self, message: String) -> GitError {
        let says = |words: &str| {
            let mut own = message.lines().filter(|line| !line.starts_with("remote:"));
            own.any(|line| line.to_lowercase().contains(words))
        };
        // Git does not always say why it could not write.
        let probe = || tempfile::tempfile_in(&self.folder)?.write_all(&[1; 64 * 1024]);
        if let Err(cause) = probe() {
            GitError::Disk(cause)
        } else if says("no space left on device") {
            GitError::Disk(Errno::NOSPC.into())
        } else if says("disk quota exceeded") {
            GitError::Disk(Errno::DQUOT.into())
        } else if says("out of memory") || says("cannot allocate memory") {
            Excess::Memory(self.bounds.memory_bytes).into()
        } else {
            GitError::Failed(message)
        }
    }

    /// The user's own settings stay in force, for credentials, proxies and certificates.
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for setting in [
            "core.hooksPath=/dev/null",
            "maintenance.auto=false",
            "gc.auto=0",
            // Objects stay packed as they came, and large ones are not held in memory.
            "fetch.unpackLimit=1",
            "core.bigFileThreshold=32m",
            "pack.threads=2",
        ] {
            command.args(["-c", setting]);
        }
        // Set when we are started by a hook or an alias, and they point into another repository.
        for variable in [
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_OBJECT_DIRECTORY",
            "GIT_COMMON_DIR",
        ] {
            command.env_remove(variable);
        }
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env("GIT_DIR", &self.folder)
            .env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh")
            // Its messages are searched for the cause.
            .env("LANGUAGE", "en")
            .stdin(Stdio::null());
        self.bounds.impose(&mut command);
        if !io::stdin().is_terminal() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        command
    }
}

fn is_commit(reference: &str) -> bool {
    reference.len() >= 7 && reference.bytes().all(|byte| byte.is_ascii_hexdigit())
}
