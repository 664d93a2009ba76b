//! Runs git for the host. A repository's settings can name programs, so it runs confined too.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pinfold_policy::{Policy, Principal};

use crate::launch::{Environment, Launch, Process};
use crate::system::Cell;
use crate::view::{Access, View};

/// How long git may be silent.
const PATIENCE: Duration = Duration::from_secs(15);
const MOST_OUTPUT: u64 = 64 << 20;
/// No setting of the user's is needed, and nothing in the repository may rewrite its history.
const LOCAL_VARIABLES: [(&str, &str); 5] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", "/dev/null"),
    ("GIT_NO_LAZY_FETCH", "1"),
];

/// The user's git, from where no principal can have put it.
#[derive(Debug, Clone)]
pub(crate) struct Git(PathBuf);

/// What the agent's last command had, with which a remote can be asked what that command could.
pub(crate) struct Outside<'a> {
    pub(crate) view: &'a Arc<View>,
    pub(crate) variables: &'a Environment,
    pub(crate) cell: &'a Cell,
}

/// A running git, which is ended when this is dropped.
pub(super) struct Running {
    process: Option<Process>,
    pub(super) channel: BufReader<UnixStream>,
}

impl Git {
    pub(crate) fn find(policy: &Policy) -> Option<Self> {
        crate::find_installed(policy, &Principal::Agent, "git").map(Self)
    }

    /// Starts git on one git folder, able to read and nothing else.
    pub(super) fn start(&self, folder: &Path, words: &[&str]) -> io::Result<Running> {
        let everything = [("/", Access::Read), ("/dev/null", Access::Write)];
        let view = View::new(
            everything
                .map(|(path, access)| (path.into(), access))
                .into(),
        );
        let variables = LOCAL_VARIABLES.map(|(name, value)| (name.into(), value.into()));
        let outside = Outside {
            view: &Arc::new(view),
            variables: &variables.into(),
            cell: &Cell::bare(),
        };
        let first: [OsString; 4] = [
            "--git-dir".into(),
            folder.into(),
            "-c".into(),
            "core.commitGraph=false".into(),
        ];
        let arguments = first.into_iter().chain(words.iter().map(Into::into));
        self.launch(arguments.collect(), &outside)
    }

    /// The lines that git prints for this input, if it succeeds.
    pub(super) fn lines(&self, folder: &Path, words: &[&str], input: &str) -> Option<Vec<String>> {
        self.start(folder, words).ok()?.finish(input)
    }

    /// The ids that a remote's refs have now.
    pub(super) fn ask_remote(&self, address: &str, outside: &Outside<'_>) -> Option<Vec<String>> {
        let words = ["ls-remote", "--", address].map(Into::into);
        let lines = self.launch(words.into(), outside).ok()?.finish("")?;
        let ids = lines.iter().filter_map(|line| line.split_once('\t'));
        Some(ids.map(|(id, _)| id.to_owned()).collect())
    }

    fn launch(&self, arguments: Vec<OsString>, outside: &Outside<'_>) -> io::Result<Running> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        ours.set_write_timeout(Some(PATIENCE))?;
        let errors = File::create("/dev/null")?;
        let launch = Launch {
            program: self.0.clone(),
            arguments,
            folder: "/".into(),
            environment: outside.variables.clone(),
            stdio: [theirs.try_clone()?.into(), theirs.into(), errors.into()],
        };
        Ok(Running {
            process: Some(outside.cell.start(launch, outside.view, None)?),
            channel: BufReader::new(ours),
        })
    }
}

impl Running {
    fn finish(mut self, input: &str) -> Option<Vec<String>> {
        self.channel.get_ref().write_all(input.as_bytes()).ok()?;
        self.channel.get_ref().shutdown(Shutdown::Write).ok()?;
        let mut output = Vec::new();
        let length = (&mut self.channel)
            .take(MOST_OUTPUT)
            .read_to_end(&mut output);
        length
            .ok()
            .filter(|length| (*length as u64) < MOST_OUTPUT)?;
        let lines = String::from_utf8_lossy(&output);
        (self.process.take()?.wait() == 0).then(|| lines.lines().map(Into::into).collect())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.take().into_iter().for_each(Process::kill);
    }
}
