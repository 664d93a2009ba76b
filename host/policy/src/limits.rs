//! How much a package may use, and the `limits` setting that changes it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use pinfold_base::{Dirs, FileError, Hint, json};
use serde::{Deserialize, Serialize};

/// The memory of all instances together, in MiB, unless the user has chosen otherwise.
const TOTAL_MEMORY: f64 = 2048.0;
const MIB: f64 = 1024.0 * 1024.0;

/// One limit. Its name in settings is the variant's, in camel case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Limit {
    /// Guest memory, all memories summed.
    #[serde(rename = "memoryMiB")]
    Memory,
    /// Time spent running a hook's code.
    #[serde(rename = "hookCpuSeconds")]
    HookCpu,
    /// Time from a hook's start to its end, less waiting for the user or a subagent.
    #[serde(rename = "hookSeconds")]
    HookTime,
    /// Time spent running a tool's or command's code.
    #[serde(rename = "toolCpuSeconds")]
    ToolCpu,
    /// Time from a tool's or command's start to its end, less the same waits.
    #[serde(rename = "toolSeconds")]
    ToolTime,
    /// One value across the boundary.
    #[serde(rename = "valueMiB")]
    Value,
    /// Lines of a result that are passed to the model.
    OutputLines,
    /// Bytes of a result that are passed to the model.
    #[serde(rename = "outputKiB")]
    OutputBytes,
    /// Stored state.
    #[serde(rename = "stateMiB")]
    State,
    /// The private folder.
    #[serde(rename = "privateFolderMiB")]
    PrivateFolder,
    /// One HTTP body.
    #[serde(rename = "httpBodyMiB")]
    HttpBody,
    /// Tools that one package registers.
    Tools,
    /// The size of one tool's schema.
    #[serde(rename = "schemaKiB")]
    SchemaSize,
    /// The nesting of one tool's schema.
    SchemaDepth,
    /// Model tokens in one session.
    ModelTokens,
    /// Subagents running at once.
    Subagents,
    /// Subagents within subagents.
    SubagentDepth,
    /// One component.
    #[serde(rename = "componentMiB")]
    ComponentSize,
    /// The processes and threads of all its confined programs.
    Processes,
    /// Their memory, summed.
    #[serde(rename = "programMemoryMiB")]
    ProgramMemory,
    /// One file that such a program writes.
    #[serde(rename = "fileMiB")]
    FileSize,
}

impl Limit {
    /// Its words in a message, its default, and the unit of both default and setting.
    fn facts(self) -> (&'static str, f64, &'static str) {
        match self {
            Self::Memory => ("memory", 256.0, " MiB"),
            Self::HookCpu => ("hook CPU", 5.0, " s"),
            Self::HookTime => ("hook time", 30.0, " s"),
            Self::ToolCpu => ("CPU", 60.0, " s"),
            Self::ToolTime => ("time", 600.0, " s"),
            Self::Value => ("value size", 16.0, " MiB"),
            Self::OutputLines => ("output", 2000.0, " lines"),
            Self::OutputBytes => ("output", 50.0, " KiB"),
            Self::State => ("state", 16.0, " MiB"),
            Self::PrivateFolder => ("private folder", 256.0, " MiB"),
            Self::HttpBody => ("HTTP body", 64.0, " MiB"),
            Self::Tools => ("tool count", 256.0, ""),
            Self::SchemaSize => ("schema size", 256.0, " KiB"),
            Self::SchemaDepth => ("schema depth", 64.0, ""),
            Self::ModelTokens => ("model", 2_000_000.0, " tokens"),
            Self::Subagents => ("subagent", 8.0, " at once"),
            Self::SubagentDepth => ("subagent depth", 3.0, ""),
            Self::ComponentSize => ("component size", 128.0, " MiB"),
            Self::Processes => ("process", 8192.0, " processes and threads"),
            Self::ProgramMemory => ("program memory", 32768.0, " MiB"),
            Self::FileSize => ("file size", 262_144.0, " MiB"),
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        let is_usable = (0.0..=1e9).contains(&amount);
        is_usable
            .then_some(Self(amount))
            .ok_or("a limit is a number from 0 to 1,000,000,000")
    }
}

/// The `limits` key of the agent directory's `settings.json`: for each package name, or `*` for
/// all, the limits that differ from the defaults. A project's settings are never asked.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct LimitSettings {
    #[serde(default)]
    limits: BTreeMap<String, BTreeMap<Limit, Amount>>,
    #[serde(rename = "totalMemoryMiB")]
    total_memory: Option<Amount>,
}

impl LimitSettings {
    /// Reads them from the agent directory.
    pub fn load(dirs: &Dirs) -> Result<Self, FileError> {
        Ok(json::read(&dirs.agent.join("settings.json"))?.unwrap_or_default())
    }

    /// The limits of one package.
    pub fn for_package(&self, name: &str) -> Limits {
        let chosen = ["*", name]
            .into_iter()
            .filter_map(|key| self.limits.get(key))
            .flatten();
        let chosen = chosen.map(|(limit, amount)| (*limit, amount.0)).collect();
        Limits {
            package: name.into(),
            chosen: Arc::new(chosen),
            total_memory: self.total_memory(),
        }
    }

    /// By default there is room for two instances of the largest package that the user allows.
    fn total_memory(&self) -> f64 {
        let allowed = self
            .limits
            .values()
            .filter_map(|set| set.get(&Limit::Memory));
        let roomy = allowed.fold(TOTAL_MEMORY, |total, one| total.max(2.0 * one.0));
        self.total_memory.map_or(roomy, |amount| amount.0)
    }
}

/// The limits of one package. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Limits {
    package: Arc<str>,
    chosen: Arc<BTreeMap<Limit, f64>>,
    total_memory: f64,
}

impl Limits {
    /// Sets one limit, in the unit of its setting.
    #[must_use]
    pub fn with(mut self, limit: Limit, amount: f64) -> Self {
        Arc::make_mut(&mut self.chosen).insert(limit, amount);
        self
    }

    fn amount(&self, limit: Limit) -> f64 {
        self.chosen.get(&limit).copied().unwrap_or(limit.facts().1)
    }

    /// A size in bytes, or a count.
    pub fn get(&self, limit: Limit) -> u64 {
        let scale = match limit.facts().2 {
            " MiB" => MIB,
            " KiB" => 1024.0,
            _ => 1.0,
        };
        (self.amount(limit) * scale) as u64
    }

    /// One of the four limits on time.
    pub fn duration(&self, limit: Limit) -> Duration {
        Duration::from_secs_f64(self.amount(limit))
    }

    /// Refuses a size in bytes, or a count, that is past its limit.
    pub fn check(&self, limit: Limit, used: u64) -> Result<(), LimitExceeded> {
        if used > self.get(limit) {
            Err(self.exceeded(limit))
        } else {
            Ok(())
        }
    }

    /// The error for going past a limit.
    pub fn exceeded(&self, limit: Limit) -> LimitExceeded {
        LimitExceeded {
            package: self.package.clone(),
            limit,
            amount: self.amount(limit),
            is_total: false,
        }
    }

    /// Refuses to let the memory of all instances together, in bytes, grow to `used`.
    pub fn check_total_memory(&self, used: u64) -> Result<(), LimitExceeded> {
        if used <= (self.total_memory * MIB) as u64 {
            return Ok(());
        }
        Err(LimitExceeded {
            amount: self.total_memory,
            is_total: true,
            ..self.exceeded(Limit::Memory)
        })
    }
}

/// A package went past one of its limits.
#[derive(Debug, Clone, PartialEq)]
pub struct LimitExceeded {
    package: Arc<str>,
    /// Which limit.
    pub limit: Limit,
    amount: f64,
    /// Whether it is the limit on all packages together.
    is_total: bool,
}

impl fmt::Display for LimitExceeded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (package, amount, (words, _, unit)) = (&self.package, self.amount, self.limit.facts());
        if self.is_total {
            write!(
                formatter,
                "`{package}` went past the {words} limit of {amount}{unit} for all instances together"
            )
        } else {
            write!(
                formatter,
                "`{package}` went past its {words} limit of {amount}{unit}"
            )
        }
    }
}

impl std::error::Error for LimitExceeded {}

impl Hint for LimitExceeded {
    fn hint(&self) -> Option<String> {
        let key = serde_json::to_string(&self.limit).ok()?;
        let (package, raised) = (&self.package, (self.amount * 2.0).max(1.0));
        Some(if self.is_total {
            format!(
                r#"make fewer calls at once, or raise it in settings.json: "totalMemoryMiB": {raised}"#
            )
        } else {
            format!(r#"raise it in settings.json: "limits": {{"{package}": {{{key}: {raised}}}}}"#)
        })
    }
}
