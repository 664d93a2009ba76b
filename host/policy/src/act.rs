//! The things that a principal can try.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::Capability;

/// How a file is used. Writing includes reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// Reading content or listing a folder.
    Read,
    /// Creating, changing or deleting.
    Write,
}

/// Which file an open handle refers to, whatever name it was opened by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileIdentity {
    /// `st_dev`.
    pub device: u64,
    /// `st_ino`.
    pub inode: u64,
    /// `st_nlink` for a file, and 1 for a folder.
    pub names: u64,
    /// `st_ctime`, in seconds, which moves when the file gains a name.
    pub changed: i64,
}

impl From<&std::fs::Metadata> for FileIdentity {
    fn from(metadata: &std::fs::Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            names: if metadata.is_dir() {
                1
            } else {
                metadata.nlink()
            },
            changed: metadata.ctime(),
        }
    }
}

/// One attempt, as the policy sees it. Paths are absolute and real: the caller resolves every link
/// first, and makes sure that what it then uses is what it resolved.
#[derive(Debug, Clone, Copy)]
pub enum Act<'a> {
    /// Reading a file or listing a folder.
    Read(&'a Path),
    /// Creating, changing or deleting a path.
    Write(&'a Path),
    /// Like `Read` or `Write`, for a file that exists: also refuses a hard link to a protected file.
    Open {
        path: &'a Path,
        access: Access,
        file: FileIdentity,
    },
    /// Renaming or hard-linking. Both ends need writing, and so does everything inside a folder.
    Move { from: &'a Path, to: &'a Path },
    /// Reaching a host, spelled as in a URL. Ask with no address before the name is looked up, and
    /// again with each address before connecting to it.
    Connect {
        host: &'a str,
        port: u16,
        address: Option<IpAddr>,
    },
    /// Reading an environment variable.
    Env(&'a str),
    /// Having a variable's value put into a request to a host.
    Secret {
        name: &'a str,
        host: &'a str,
        port: u16,
        https: bool,
    },
    /// Pushing to a repository with the user's credentials.
    Push {
        host: &'a str,
        port: u16,
        repository: &'a str,
    },
    /// Starting a program, named as in the grant.
    Exec(&'a str),
    /// Anything that takes just this capability, such as `model` or `tool:bash`. The text says what
    /// for, to follow "tried to" ("send a message"). It is logged, so it holds no content.
    Use(&'a Capability, &'a str),
    /// Something that no grant allows, in the same kind of words. It is asked about for the record.
    Forbidden(&'a str),
}

impl fmt::Display for Act<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Read(path)
            | Self::Open {
                path,
                access: Access::Read,
                ..
            } => {
                write!(formatter, "read {}", path.display())
            }
            Self::Write(path)
            | Self::Open {
                path,
                access: Access::Write,
                ..
            } => {
                write!(formatter, "write {}", path.display())
            }
            Self::Move { from, to } => {
                write!(
                    formatter,
                    "move or link {} to {}",
                    from.display(),
                    to.display()
                )
            }
            Self::Connect {
                host,
                port,
                address,
            } => {
                write!(formatter, "reach {host}")?;
                if !matches!(port, 80 | 443) {
                    write!(formatter, ":{port}")?;
                }
                let looked_up = address.filter(|address| {
                    !SocketAddr::new(*address, port)
                        .to_string()
                        .starts_with(host)
                });
                looked_up.map_or(Ok(()), |address| write!(formatter, " at {address}"))
            }
            Self::Env(name) => write!(formatter, "read the variable {name}"),
            Self::Secret {
                name: Capability::GIT_LOGIN,
                host,
                ..
            } => {
                write!(formatter, "use git's login for {host}")
            }
            Self::Secret {
                name: Capability::SSH_LOGIN,
                host,
                ..
            } => {
                write!(formatter, "use SSH to reach {host}")
            }
            Self::Push {
                host, repository, ..
            } => write!(formatter, "push to {repository} on {host}"),
            Self::Secret { name, host, .. } => {
                write!(formatter, "send the secret {name} to {host}")
            }
            Self::Exec(program) => write!(formatter, "run {program}"),
            Self::Use(_, purpose) | Self::Forbidden(purpose) => formatter.write_str(purpose),
        }
    }
}
