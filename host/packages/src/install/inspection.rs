//! What a package holds and asks for, for the user to read.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use pinfold_policy::Capability;
use serde::Serialize;

use crate::resources::Opened;
use crate::{Checked, Digest, Skill};

const SCRIPT_ENDINGS: [&str; 11] = [
    "bash", "cjs", "js", "mjs", "php", "pl", "ps1", "py", "rb", "sh", "ts",
];

/// A package's resources and request. Every text in it is the package's own, and not to be trusted.
#[derive(Debug, Clone, Serialize)]
pub struct Inspection {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: Option<String>,
    /// What its manifest says of it.
    pub description: Option<String>,
    /// Its source, as settings would spell it.
    pub source: String,
    /// The identity that its grants are kept under.
    pub id: String,
    /// Of its code.
    pub digest: Digest,
    /// Where its files are.
    #[serde(skip)]
    pub root: std::path::PathBuf,
    /// Its components, relative to its folder.
    pub components: Vec<String>,
    /// Its TypeScript and JavaScript extensions, relative to its folder.
    pub scripts: Vec<String>,
    /// Its skills.
    pub skills: Vec<SkillSummary>,
    /// The names of its prompt templates.
    pub prompts: Vec<String>,
    /// The names of its themes.
    pub themes: Vec<String>,
    /// What it asks for, or what is proposed for it.
    pub capabilities: Vec<Capability>,
    /// It declares no capabilities, and these were inferred from its code.
    pub proposed: bool,
    /// What its code registers, if the code was checked.
    #[serde(flatten)]
    pub registers: Option<Checked>,
    /// What is amiss, without keeping it from loading.
    pub warnings: Vec<String>,
}

/// A skill, and the programs that it could tell the agent to run.
#[derive(Debug, Clone, Serialize)]
pub struct SkillSummary {
    /// Its name.
    pub name: String,
    /// What the model is told of it.
    pub description: String,
    /// Relative to the skill's folder.
    pub scripts: Vec<String>,
}

impl Inspection {
    pub(crate) fn new(opened: &Opened, checked: Option<Checked>) -> Self {
        let Opened {
            package,
            found,
            description,
        } = opened;
        let relative = |path: &Path| match path.strip_prefix(&package.root) {
            Ok(inside) if path != package.root => inside.display().to_string(),
            _ => path.file_name().unwrap_or_default().display().to_string(),
        };
        let proposal = checked
            .as_ref()
            .map(|checked| checked.proposal.clone())
            .unwrap_or_default();
        let proposed = package.capabilities.is_none() && !proposal.is_empty();
        let mut capabilities = package.capabilities.clone().unwrap_or(proposal);
        capabilities.sort();
        capabilities.dedup();
        let flaws = found.diagnostics.iter().map(|flaw| match &flaw.path {
            Some(path) => format!("{}: {}", relative(path), flaw.message),
            None => flaw.message.clone(),
        });
        Self {
            name: package.name.clone(),
            version: package.version.clone(),
            description: description.clone(),
            source: package.origin.source.clone(),
            id: package.id.clone(),
            root: package.root.clone(),
            digest: package.digest,
            components: package
                .components
                .iter()
                .map(|component| relative(&component.path))
                .collect(),
            scripts: package
                .scripts
                .iter()
                .map(|script| relative(script))
                .collect(),
            skills: found.skills.iter().map(SkillSummary::new).collect(),
            prompts: found
                .prompts
                .iter()
                .map(|prompt| prompt.name.clone())
                .collect(),
            themes: found
                .themes
                .iter()
                .map(|theme| theme.name.clone())
                .collect(),
            capabilities,
            proposed,
            warnings: flaws
                .chain(checked.iter().flat_map(|checked| checked.warnings.clone()))
                .collect(),
            registers: checked,
        }
    }
}

impl SkillSummary {
    fn new(skill: &Skill) -> Self {
        let (mut scripts, mut folders) = (Vec::new(), vec![skill.extent().to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, Ok(file)) = (entry.path(), entry.metadata()) else {
                    continue;
                };
                let has_ending = path
                    .extension()
                    .is_some_and(|end| SCRIPT_ENDINGS.iter().any(|known| end == *known));
                if !file.is_dir() && (has_ending || file.permissions().mode() & 0o100 != 0) {
                    scripts.extend(
                        path.strip_prefix(&skill.folder)
                            .map(|path| path.display().to_string()),
                    );
                } else if file.is_dir()
                    && !path.ends_with(".git")
                    && !path.ends_with("node_modules")
                {
                    folders.push(path);
                }
            }
        }
        scripts.sort();
        Self {
            name: skill.name.clone(),
            description: skill.description.clone(),
            scripts,
        }
    }
}
