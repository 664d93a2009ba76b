//! Who is acting.

use std::path::PathBuf;
use std::sync::Arc;

use pinfold_base::Dirs;
use sha2::{Digest, Sha256};

/// The agent or a package. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Principal {
    /// The agent's own tools, acting on the model's word.
    Agent,
    /// An installed package, or one loaded for this run.
    Package(Arc<PackageIdentity>),
}

/// What the policy knows of a package.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PackageIdentity {
    /// Its source without a version, which keys its grants and state.
    pub id: String,
    /// Its validated name, for display and for `pinfold grant`.
    pub name: String,
    /// The real path of its own files, which it may read: a folder, or its only file.
    pub root: PathBuf,
}

impl Principal {
    /// The id and name of the agent, which no package may take.
    pub const AGENT: &str = "agent";

    /// What the id and the name of an MCP server start with, and those of no package.
    pub const SERVER_PREFIX: &str = "mcp:";

    /// A package; see [`PackageIdentity`].
    pub fn package(
        id: impl Into<String>,
        name: impl Into<String>,
        root: impl Into<PathBuf>,
    ) -> Self {
        let identity = PackageIdentity {
            id: id.into(),
            name: name.into(),
            root: root.into(),
        };
        Self::Package(Arc::new(identity))
    }

    /// An MCP server. It is a package to every decision, and its own files are added as it starts.
    #[doc(hidden)]
    pub fn server(id: &str, name: &str) -> Self {
        let prefixed = |text| format!("{}{text}", Self::SERVER_PREFIX);
        // This holds the home folder, and so gives it nothing.
        Self::package(prefixed(id), prefixed(name), "/")
    }

    #[doc(hidden)]
    pub fn is_server(&self) -> bool {
        self.id().starts_with(Self::SERVER_PREFIX)
    }

    /// The key of its grants.
    pub fn id(&self) -> &str {
        match self {
            Self::Agent => Self::AGENT,
            Self::Package(package) => &package.id,
        }
    }

    /// Its name for the user.
    pub fn name(&self) -> &str {
        match self {
            Self::Agent => Self::AGENT,
            Self::Package(package) => &package.name,
        }
    }

    /// A file name that belongs to this principal alone, for its state, folder and audit log.
    pub fn storage_key(&self) -> String {
        hex::encode(&Sha256::digest(self.id())[..16])
    }

    /// The folder that it may always read and write. It may not exist yet.
    pub fn private_folder(&self, dirs: &Dirs) -> PathBuf {
        dirs.agent.join("private").join(self.storage_key())
    }
}
