//! Every setting: its key, its type, its default, its line in the manual, and who may set or read it.
//!
//! `scripts/generate` makes the manual's table and the schema for editors from these.

use std::collections::BTreeMap;

use pinfold_agent::QueueMode;
use pinfold_ai::{RetryPolicy, ThinkingLevel};
use pinfold_base::Diagnostic;
use serde_json::{Map, Value};

use super::key::Key;
use super::values::{
    Auto, Disabled, DoubleEscape, Header, Or, ProjectTrust, TokenOverrides, TreeFilter,
};
use super::{Layers, lookup, typed};

/// After its default, a setting may say `project`, if a trusted project may set it, and `packages`,
/// if any package may read it.
macro_rules! settings {
    ($(
        $(#[doc = $doc:literal])+
        $key:literal $field:ident: $kind:ty = $default:expr $(, $reach:ident)*;
    )+) => {
        /// The settings in force.
        #[derive(Debug, Clone, PartialEq)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $field: $kind,)+
            /// Values that were passed over, and why.
            pub diagnostics: Vec<Diagnostic>,
            pub(super) layers: Layers,
        }

        impl Settings {
            pub(super) fn of(layers: Layers, diagnostics: Vec<Diagnostic>) -> Self {
                Self {
                    $($field: lookup(&layers.merged, $key)
                        .and_then(typed)
                        .unwrap_or_else(|| $default),)+
                    diagnostics,
                    layers,
                }
            }
        }

        const FIELDS: &[Key] = &[$(
            Key::new::<$kind>($key, concat!($($doc),+))
                .with_default(|| serde_json::to_value::<$kind>($default).unwrap_or_default())
                $(.$reach())*,
        )+];
    };
}

settings! {
    /// The provider of the model at start; by default, the first with a key
    "defaultProvider" default_provider: Option<String> = None, project, packages;
    /// The model at start
    "defaultModel" default_model: Option<String> = None, project, packages;
    /// The thinking level at start
    "defaultThinkingLevel" default_thinking_level: ThinkingLevel = ThinkingLevel::Medium, project, packages;
    /// The same for one model, by `provider/id`
    "modelThinkingLevels" model_thinking_levels: BTreeMap<String, ThinkingLevel> = BTreeMap::new(), project, packages;
    /// Tokens for each thinking level, where a provider takes a budget
    "thinkingBudgets" thinking_budgets: BTreeMap<ThinkingLevel, u64> = BTreeMap::new(), project, packages;
    /// Patterns of the models to cycle through, and that a project may choose from; by default, all
    "enabledModels" enabled_models: Vec<String> = Vec::new(), project, packages;

    /// How many waiting steering messages one turn takes
    "steeringMode" steering_mode: QueueMode = QueueMode::OneAtATime, project, packages;
    /// How many waiting follow-up messages one turn takes
    "followUpMode" follow_up_mode: QueueMode = QueueMode::OneAtATime, project, packages;

    /// Summarise old history when the context fills
    "compaction.enabled" compaction_enabled: bool = true, project, packages;
    /// Compaction starts when fewer tokens are free; a quarter of the window, for a model that has less than this
    "compaction.reserveTokens" compaction_reserve_tokens: u64 = 16_384, project, packages;
    /// This many of the latest tokens stay as they are; at most half the window
    "compaction.keepRecentTokens" compaction_keep_recent_tokens: u64 = 20_000, project, packages;
    /// Those two numbers for one model, by `provider/id`
    "compaction.modelOverrides" compaction_model_overrides: BTreeMap<String, TokenOverrides> = BTreeMap::new(), project, packages;
    /// `/tree` does not offer to summarise the branch that you leave
    "branchSummary.skipPrompt" skip_branch_summary: bool = false, project, packages;

    /// Try a failed request again
    "retry.enabled" retry_enabled: bool = true, project, packages;
    /// How many times
    "retry.maxRetries" retry_max_retries: u32 = RetryPolicy::default().max_retries, project, packages;
    /// The first wait, which doubles
    "retry.baseDelayMs" retry_base_delay_ms: u64 = RetryPolicy::default().base_delay_ms, project, packages;
    /// The longest wait
    "retry.maxAgentDelayMs" retry_max_delay_ms: u64 = RetryPolicy::default().max_agent_delay_ms, project, packages;
    /// How long a model may stay silent; 0 or `disabled` for ever
    "httpIdleTimeoutMs" http_idle_timeout_ms: Or<u64, Disabled> = Or::Value(300_000), project;
    /// The address for `HTTP_PROXY` and `HTTPS_PROXY`, where the `pinfold` program is started without them
    "httpProxy" http_proxy: Option<String> = None;

    /// Shrink large images before sending them
    "images.autoResize" resize_images: bool = true, project, packages;
    /// Send the model a note in place of each image, from prompts and tools alike
    "images.blockImages" block_images: bool = false, project, packages;

    /// The folder of session files, relative to the workspace; by default, `sessions/` in the agent directory.
    /// A project's must lie inside it, and in no protected path but `.pinfold/sessions`
    "sessionDir" session_dir: Option<String> = None, project;
    /// Whether to load the files of a project that you have not decided on
    "defaultProjectTrust" default_project_trust: ProjectTrust = ProjectTrust::Ask;
    /// The shell for `bash`
    "shellPath" shell_path: Option<String> = None;
    /// Text to put before each shell command
    "shellCommandPrefix" shell_command_prefix: Option<String> = None;
    /// The editor for long messages; by default, `$VISUAL` or `$EDITOR`
    "externalEditor" external_editor: Option<String> = None;

    /// A theme's name, or a pair such as `light/dark` for the two kinds of background
    "theme" theme: String = "system".into(), project, packages;
    /// Start with thinking folded
    "hideThinkingBlock" hide_thinking: bool = false, project, packages;
    /// Leave out the opening lines; `header` leaves out only the lists of what is loaded
    "quietStartup" quiet_startup: Or<bool, Header> = Or::Value(false), project, packages;
    /// What Escape twice opens
    "doubleEscapeAction" double_escape_action: DoubleEscape = DoubleEscape::Tree, project, packages;
    /// Which entries `/tree` lists
    "treeFilterMode" tree_filter: TreeFilter = TreeFilter::Default, project, packages;
    /// Offer `/skill:name` in completion
    "enableSkillCommands" skill_commands: bool = true, project, packages;
    /// The most rows of the completion menu, from 3 to 20
    "autocompleteMaxVisible" completion_rows: u16 = 8, project, packages;
    /// Copy text when you select it with the mouse
    "fullscreenCopyOnSelect" copy_on_select: bool = true;
    /// Rows for each step of the mouse's wheel, from 1 to 100; `auto` is 3
    "fullscreenWheelScrollLines" wheel_rows: Or<u16, Auto> = Or::Word(Auto::Auto), project;
    /// Whether the terminal shows every colour; `auto` goes by `COLORTERM`
    "terminal.trueColor" true_color: Or<bool, Auto> = Or::Word(Auto::Auto), project, packages;
    /// Have the terminal's tab show when the agent is working
    "terminal.showTerminalProgress" show_progress: bool = false, project;
}

const MORE_FILES: &str = "More of these, as files and folders relative to the settings file. `!glob`, `+path` and `-path` also filter the usual folders";

/// These have no field. The lists are read for each scope, and the policy reads the limits.
const OTHERS: &[Key] = &[
    Key::new::<Vec<String>>(
        "defaultTools",
        "Plain names replace `read`, `bash`, `edit` and `write`; `+name` and `-name` change the selection. \
         No package or project brings back what it leaves out",
    )
    .project(),
    Key::new::<Vec<Value>>("packages", "The installed packages and their filters").project(),
    Key::new::<Vec<String>>("extensions", MORE_FILES).project(),
    Key::new::<Vec<String>>("skills", MORE_FILES).project(),
    Key::new::<Vec<String>>("prompts", MORE_FILES).project(),
    Key::new::<Vec<String>>("themes", MORE_FILES).project(),
    Key::new::<BTreeMap<String, String>>(
        "signingKeys",
        "For a registry, or a path in one, the file of the public key that must have signed every `oci:` package from there",
    ),
    Key::new::<Map<String, Value>>("limits", "Each package's limits, and the agent's"),
    Key::new::<u64>(
        "totalMemoryMiB",
        "The memory of all instances together; by default 2048, or twice the largest `memoryMiB` if that is more",
    ),
];

impl Settings {
    /// Every key, in the manual's order.
    #[doc(hidden)]
    pub fn keys() -> impl Iterator<Item = &'static Key> + Clone {
        FIELDS.iter().chain(OTHERS)
    }

    /// Those that `/settings` can change: all with a field.
    #[doc(hidden)]
    pub fn changeable() -> impl Iterator<Item = &'static Key> {
        FIELDS.iter()
    }
}
