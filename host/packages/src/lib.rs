//! Package sources, the store, the lock file, and the discovery of resources.
//!
//! [`Installer`] fetches a source, gets consent, and declares it in settings. [`Resources::load`]
//! reads everything back at each start and reload, with no network. Nothing here knows
//! WebAssembly: checking code is left to a [`Checker`].

mod agent;
mod arguments;
mod builtin;
mod consent;
mod digest;
mod discover;
mod fetch;
mod front_matter;
mod grant;
mod install;
mod lock;
mod origin;
mod package;
mod project;
mod prompt;
mod resources;
mod settings;
mod skill;
mod source;
mod store;
mod theme;

pub use agent::AgentDefinition;
pub use arguments::split_command;
pub use builtin::builtin_names;
pub use digest::Digest;
pub use discover::SCRIPT_ENDINGS;
pub use fetch::Libraries;
pub use grant::{check_grantable, grant, typed_capabilities, typed_capability};
pub use install::{
    Answer, Catalogue, Checked, Checker, Frontend, Inspection, InstallOptions, Installed,
    Installer, Listing, Progress, Registered, Review, SkillSummary, Unattended, fetch_for_run,
    recover, remove,
};
pub use origin::{Origin, Scope};
pub use package::{Component, Package};
pub use project::Trust;
pub use prompt::PromptTemplate;
pub use resources::{ContextFile, ResourceOptions, Resources, Unloaded};
pub use settings::{CompactionSettings, Settings};
pub use skill::{Skill, skills_prompt};
pub use theme::Theme;
