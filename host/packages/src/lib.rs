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
mod publish;
mod resources;
#[doc(hidden)]
pub mod settings;
mod skill;
mod source;
mod store;
mod theme;

#[doc(hidden)]
pub use agent::AgentDefinition;
#[doc(hidden)]
pub use arguments::{split as split_arguments, split_command};
#[doc(hidden)]
pub use builtin::builtin_names;
#[doc(hidden)]
pub use digest::Digest;
#[doc(hidden)]
pub use discover::SCRIPT_ENDINGS;
#[doc(hidden)]
pub use fetch::{Libraries, Match, search};
#[doc(hidden)]
pub use grant::{check_grantable, grant, typed_capabilities, typed_capability};
#[doc(hidden)]
pub use install::{
    Answer, Catalogue, Checked, Checker, Frontend, Inspection, InstallOptions, Installed,
    Installer, Listing, Progress, Registered, Review, SkillSummary, Unattended, fetch_for_run,
    open_for_run, recover, remove,
};
#[doc(hidden)]
pub use origin::{Origin, Scope};
#[doc(hidden)]
pub use package::{Component, Package, Program};
#[doc(hidden)]
pub use project::Trust;
#[doc(hidden)]
pub use prompt::PromptTemplate;
#[doc(hidden)]
pub use publish::{Published, publish};
#[doc(hidden)]
pub use resources::{ContextFile, Discovered, Unloaded};
pub use resources::{ResourceOptions, Resources};
#[doc(hidden)]
pub use settings::CompactionSettings;
pub use settings::Settings;
#[doc(hidden)]
pub use skill::{Skill, skills_prompt};
#[doc(hidden)]
pub use theme::Theme;
