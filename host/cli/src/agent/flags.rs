//! The agent's flags, under Pi's names.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use pinfold_ai::ThinkingLevel;
use pinfold_base::{Dirs, Problem};
use pinfold_packages::{ResourceOptions, typed_capabilities};
use pinfold_policy::Expanded;
use pinfold_session::timeline::Timeline;
use pinfold_session::{ModelOptions, SessionOptions, Start, ToolSelection};

/// What `pinfold` takes when it is given no subcommand.
#[derive(Debug, Default, Args)]
pub struct AgentArgs {
    /// Prompts, sent one after another; @FILE adds a text file or an image to the first
    #[arg(value_name = "MESSAGE")]
    pub words: Vec<String>,
    /// Run the prompts, print the last answer and exit
    #[arg(short, long)]
    pub print: bool,
    /// How the agent talks on standard input and output
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,
    /// Also speak RPC on this inherited socket, beside the terminal or --mode rpc
    #[arg(long, value_name = "NUMBER")]
    pub rpc_fd: Option<i32>,
    /// Write a session as one HTML page, to the path that follows or to the workspace
    #[arg(long, value_name = "SESSION")]
    pub export: Option<PathBuf>,
    /// List the models that are set up, or those that match some words
    #[arg(long, value_name = "WORDS", num_args = 0..=1, default_missing_value = "")]
    pub list_models: Option<String>,
    /// Let the agent's own tools do all that you can; packages stay confined
    #[arg(long)]
    pub no_confine: bool,
    /// Grant the agent this capability, for this run (repeatable)
    #[arg(long = "grant", value_name = "CAPABILITY")]
    pub grants: Vec<String>,
    /// Fetch no packages
    #[arg(long)]
    pub offline: bool,
    /// List what was loaded at the start
    #[arg(long)]
    pub verbose: bool,
    /// `--help` was given, and clap's part of it has been printed.
    #[arg(skip)]
    pub is_help: bool,
    /// Set by `pinfold web`, which shows it.
    #[arg(skip)]
    pub timeline: Option<Arc<Timeline>>,
    #[command(flatten, next_help_heading = "Model")]
    pub model: ModelArgs,
    #[command(flatten, next_help_heading = "Session")]
    pub session: SessionArgs,
    #[command(flatten, next_help_heading = "Tools")]
    pub tools: ToolArgs,
    #[command(flatten, next_help_heading = "Extensions, skills and prompts")]
    pub resources: ResourceArgs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    #[default]
    Text,
    Json,
    Rpc,
}

#[derive(Debug, Default, Args)]
pub struct ModelArgs {
    /// provider/id, an id or part of a name, with an optional :LEVEL
    #[arg(long, value_name = "PATTERN")]
    model: Option<String>,
    /// The only provider in which to look for --model
    #[arg(long, value_name = "NAME", requires = "model")]
    provider: Option<String>,
    /// A key for --model's provider, for this run only
    #[arg(long, value_name = "KEY", requires = "model")]
    api_key: Option<String>,
    /// off, minimal, low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL")]
    thinking: Option<ThinkingLevel>,
    /// The models to cycle through, as patterns or globs with commas between
    #[arg(long, value_name = "PATTERNS")]
    models: Option<String>,
}

#[derive(Debug, Default, Args)]
pub struct SessionArgs {
    /// Continue this folder's latest session
    #[arg(short = 'c', long = "continue", group = "start")]
    latest: bool,
    /// Choose a session from a list
    #[arg(short, long, group = "start")]
    pub resume: bool,
    /// Continue the session with this path, id or start of an id
    #[arg(long, value_name = "PATH|ID", group = "start")]
    session: Option<String>,
    /// Continue in a copy of that session, in this folder
    #[arg(
        long,
        value_name = "PATH|ID",
        group = "start",
        conflicts_with = "no_session"
    )]
    fork: Option<String>,
    /// Continue this folder's session with this id, or create it
    #[arg(long, value_name = "ID", conflicts_with_all = ["latest", "resume", "session"])]
    session_id: Option<String>,
    /// Keep sessions in this folder
    #[arg(long, value_name = "FOLDER")]
    session_dir: Option<PathBuf>,
    /// Save nothing
    #[arg(long)]
    no_session: bool,
    /// Name the session
    #[arg(short, long)]
    pub name: Option<String>,
}

#[derive(Debug, Default, Args)]
pub struct ToolArgs {
    /// Offer only these tools (names or * patterns), or change the usual ones with +name,-name
    #[arg(short, long, value_name = "LIST")]
    tools: Option<String>,
    /// Leave these tools out [short: -xt]
    #[arg(long, value_name = "LIST")]
    exclude_tools: Option<String>,
    /// Offer no built-in tool [short: -nbt]
    #[arg(long)]
    no_builtin_tools: bool,
    /// Offer no tool [short: -nt]
    #[arg(long)]
    no_tools: bool,
}

#[derive(Debug, Default, Args)]
pub struct ResourceArgs {
    /// Load a package, component or script for this run
    #[arg(short, long = "extension", value_name = "SOURCE")]
    extensions: Vec<String>,
    /// Grant those the ordinary part of what they ask for, for this run
    #[arg(long, requires = "extensions")]
    yes: bool,
    /// Grant those this capability, for this run
    #[arg(long, value_name = "CAPABILITY", requires = "extensions")]
    allow: Vec<Expanded>,
    /// Load no extension but those of -e [short: -ne]
    #[arg(long)]
    no_extensions: bool,
    /// Load a skill, or a folder of them
    #[arg(long = "skill", value_name = "PATH")]
    skills: Vec<PathBuf>,
    /// Load no skill but those of --skill [short: -ns]
    #[arg(long)]
    no_skills: bool,
    /// Load a prompt template, or a folder of them
    #[arg(long = "prompt-template", value_name = "PATH")]
    prompt_templates: Vec<PathBuf>,
    /// Load no template but those of --prompt-template [short: -np]
    #[arg(long)]
    no_prompt_templates: bool,
    /// Load a theme, or a folder of them
    #[arg(long = "theme", value_name = "PATH")]
    themes: Vec<PathBuf>,
    /// Start with this theme
    #[arg(long, value_name = "NAME")]
    pub use_theme: Option<String>,
    /// Load no theme but those of --theme
    #[arg(long)]
    no_themes: bool,
    /// Read no AGENTS.md or CLAUDE.md [short: -nc]
    #[arg(long)]
    no_context_files: bool,
    /// Replace the system prompt with this text or file
    #[arg(long, value_name = "TEXT|FILE")]
    system_prompt: Option<String>,
    /// Add this text or file to the system prompt
    #[arg(long, value_name = "TEXT|FILE")]
    append_system_prompt: Vec<String>,
    /// Trust this project's settings, skills and packages for this run
    #[arg(short, long, overrides_with = "no_approve")]
    approve: bool,
    /// Go without them [short: -na]
    #[arg(long)]
    no_approve: bool,
    /// Use no MCP server
    #[arg(long)]
    no_mcp: bool,
}

fn list(text: &str) -> Vec<String> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}

impl AgentArgs {
    /// The session that the flags describe.
    pub fn options(&self, dirs: Dirs) -> Result<SessionOptions, Problem> {
        let Self {
            model,
            session,
            tools,
            resources,
            ..
        } = self;
        let mut options = SessionOptions::new(dirs);
        options.start = match (&session.session, &session.fork) {
            (Some(wanted), _) => Start::Open(wanted.clone()),
            (_, Some(wanted)) => Start::Fork(wanted.clone()),
            _ if session.latest => Start::Latest,
            _ => Start::New,
        };
        options.id.clone_from(&session.session_id);
        options.session_dir = session
            .session_dir
            .as_ref()
            .map(|folder| options.dirs.expand(folder));
        options.save = !session.no_session;
        options.model = ModelOptions {
            pattern: model.model.clone(),
            provider: model.provider.clone(),
            api_key: model.api_key.clone(),
            thinking: model.thinking,
            scope: model.models.as_deref().map(list).unwrap_or_default(),
            custom: None,
        };
        options.tools = tools.selection()?;
        options.resources = resources.options();
        options.mcp = !resources.no_mcp;
        options.confine = !self.no_confine;
        options.accept_requests = resources.yes;
        options.allow = resources.allow.iter().cloned().flatten().collect();
        options.grants = typed_capabilities(&self.grants, &options.dirs)?;
        Ok(options)
    }
}

impl ToolArgs {
    fn selection(&self) -> Result<ToolSelection, Problem> {
        let mut only = self.tools.as_deref().map(list);
        let entries = only.as_deref().unwrap_or_default();
        let changes: Vec<_> = entries
            .iter()
            .filter(|entry| entry.starts_with(['+', '-']))
            .collect();
        if !changes.is_empty()
            && (changes.len() < entries.len() || changes.iter().any(|entry| entry.contains('*')))
        {
            return Err(Problem::new(
                "--tools takes either names and patterns, or exact names that each start with + or -",
                "write `--tools read,grep` or `--tools +grep,-write`",
            ));
        }
        if self.no_tools {
            let names = entries.iter().filter(|entry| !entry.starts_with('-'));
            only = Some(
                names
                    .map(|entry| entry.trim_start_matches('+').to_owned())
                    .collect(),
            );
        }
        let excluded = self.exclude_tools.as_deref().map(list).unwrap_or_default();
        Ok(ToolSelection {
            only,
            excluded,
            no_builtin: self.no_builtin_tools,
        })
    }
}

impl ResourceArgs {
    pub fn options(&self) -> ResourceOptions {
        ResourceOptions {
            extensions: self.extensions.clone(),
            skills: self.skills.clone(),
            prompts: self.prompt_templates.clone(),
            themes: self.themes.clone(),
            no_extensions: self.no_extensions,
            no_skills: self.no_skills,
            no_prompts: self.no_prompt_templates,
            no_themes: self.no_themes,
            no_context_files: self.no_context_files,
            approve: (self.approve || self.no_approve).then_some(self.approve),
            system_prompt: self.system_prompt.clone(),
            append_system_prompt: self.append_system_prompt.clone(),
        }
    }
}
