//! What a session is opened with.

use std::path::PathBuf;
use std::sync::Arc;

use pinfold_agent::Tool;
use pinfold_ai::{Model, Provider, ThinkingLevel};
use pinfold_base::Dirs;
use pinfold_packages::ResourceOptions;
use pinfold_policy::Capability;

use crate::ToolSelection;
use crate::timeline::Timeline;

/// The choices that the command line offers. Start from [`SessionOptions::new`].
#[derive(Clone)]
#[non_exhaustive]
pub struct SessionOptions {
    /// The home, agent and workspace folders. A resumed session brings its own workspace.
    pub dirs: Dirs,
    /// Which session to work in.
    pub start: Start,
    /// The id of the session to create, or with [`Start::New`] to continue if it exists.
    pub id: Option<String>,
    /// Whether entries are written to a file.
    pub save: bool,
    /// One folder for session files, in place of the agent directory's.
    pub session_dir: Option<PathBuf>,
    pub model: ModelOptions,
    pub tools: ToolSelection,
    /// The embedder's own tools. They run in its process, with no confinement.
    pub custom_tools: Vec<Arc<dyn Tool>>,
    /// Which packages, skills, prompts and context files to load.
    pub resources: ResourceOptions,
    /// Whether the servers in `mcp.json` are used.
    pub mcp: bool,
    /// Whether the agent's tools are confined.
    pub confine: bool,
    /// What the agent is granted besides, for this session.
    pub grants: Vec<Capability>,
    /// Grants the packages in `resources.extensions` the ordinary part of what they ask for, for this session.
    pub accept_requests: bool,
    /// Whether nothing may be downloaded for a package.
    pub offline: bool,
    /// Grants them these as well.
    pub allow: Vec<Capability>,
    /// The front end's own commands, which no extension may take.
    pub reserved_commands: Vec<String>,
    /// Its flags, likewise.
    pub reserved_flags: Vec<String>,
    /// Where to note each request, hook, tool call and decision, those of subagents too.
    #[doc(hidden)]
    pub timeline: Option<Arc<Timeline>>,
}

impl SessionOptions {
    /// A new, saved and confined session with the user's settings.
    pub fn new(dirs: Dirs) -> Self {
        Self {
            dirs,
            start: Start::New,
            id: None,
            save: true,
            session_dir: None,
            model: ModelOptions::default(),
            tools: ToolSelection::default(),
            custom_tools: Vec::new(),
            resources: ResourceOptions::default(),
            mcp: true,
            confine: true,
            grants: Vec::new(),
            accept_requests: false,
            offline: false,
            allow: Vec::new(),
            reserved_commands: Vec::new(),
            reserved_flags: Vec::new(),
            timeline: None,
        }
    }
}

/// Which session to work in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// An empty one.
    #[default]
    New,
    /// The workspace's latest, or a new one if it has none.
    Latest,
    /// The one with this path, id or start of an id.
    Open(String),
    /// A copy of that one, in this workspace.
    Fork(String),
}

/// Which model answers. What is left out comes from the session, then from the settings.
#[derive(Clone, Default)]
pub struct ModelOptions {
    /// `provider/id` or part of a name, with an optional `:<thinking level>`.
    pub pattern: Option<String>,
    /// The only provider in which to look for it.
    pub provider: Option<String>,
    /// A key for that model's provider, for this process only.
    pub api_key: Option<String>,
    pub thinking: Option<ThinkingLevel>,
    /// Patterns for the models to cycle through.
    pub scope: Vec<String>,
    /// The embedder's own model, and what answers for it. It is selected unless `pattern` is given.
    pub custom: Option<(Arc<Model>, Arc<dyn Provider>)>,
}
