//! Skills, to the Agent Skills standard.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use pinfold_base::Problem;
use pinfold_base::text::escape_markup;
use serde::{Deserialize, Serialize};

use crate::Origin;
use crate::discover::{Entry, Scan, read_without_links};
use crate::front_matter::{self, FrontMatter};

const MAX_NAME_CHARACTERS: usize = 64;
const MAX_DESCRIPTION_CHARACTERS: usize = 1024;

/// Instructions that the model reads when a task calls for them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skill {
    /// What follows `/skill:`.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// The real path of its `SKILL.md`.
    pub path: PathBuf,
    /// The real path of the folder that its relative paths start from.
    pub folder: PathBuf,
    /// Only the user may start it, so the model is not told of it.
    pub disable_model_invocation: bool,
    /// Where it was found.
    #[serde(skip)]
    pub origin: Origin,
}

impl Skill {
    pub(crate) fn read(scan: &mut Scan, file: &Entry) -> Option<Self> {
        let is_standard = file.name() == "SKILL.md";
        let text = scan.read(file)?;
        // A README beside the skills is no broken skill.
        let yaml = front_matter::split(&text).0.or(is_standard.then_some(""))?;
        let matter = FrontMatter::read(scan, &file.path, yaml)?;
        let Some(description) = matter.text("description") else {
            scan.warn(
                &file.path,
                "skipped: a skill needs a `description` in its front matter",
            );
            return None;
        };

        let place = if is_standard {
            file.path.parent()?.file_name()
        } else {
            file.path.file_stem()
        };
        let place = place?.to_string_lossy();
        let name = matter.text("name").unwrap_or_else(|| place.to_string());
        if !is_standard_name(&name) {
            let rule = "up to 64 lower-case letters, digits and single hyphens";
            scan.warn(
                &file.path,
                format!("the skill's name `{name}` should be {rule}"),
            );
        }
        // A package's own folder is named by the store.
        if is_standard && name != place && scan.boundary.as_deref() != file.real.parent() {
            scan.warn(
                &file.path,
                format!("the skill `{name}` is in a folder named `{place}`"),
            );
        }
        let length = description.chars().count();
        if length > MAX_DESCRIPTION_CHARACTERS {
            scan.warn(
                &file.path,
                format!("the description has {length} characters; the standard allows 1,024"),
            );
        }
        Some(Self {
            name,
            description,
            path: file.real.clone(),
            folder: file.real.parent()?.to_owned(),
            disable_model_invocation: matter.flag("disable-model-invocation"),
            origin: Origin::default(),
        })
    }

    /// The message for `/skill:name request`, in the form that Pi's session viewers know.
    pub fn expand(&self, request: &str) -> Result<String, Problem> {
        // It was checked when it was found, and a link may have taken its place since.
        if self.path.canonicalize().is_ok_and(|real| real != self.path) {
            let message = format!("{} has become a link", self.path.display());
            return Err(Problem::new(message, "run /reload"));
        }
        let text = read_without_links(&self.path)?;
        let message = format!(
            "<skill name=\"{}\" location=\"{}\">\nPaths in this skill start from {}.\n\n{}\n</skill>\n\n{request}",
            escape_markup(&self.name),
            escape_markup(&self.path.to_string_lossy()),
            escape_markup(&self.folder.to_string_lossy()),
            front_matter::split(&text).1.trim(),
        );
        Ok(message.trim_end().to_owned())
    }

    /// What the agent must be able to read to follow it: its folder, or its only file.
    pub fn extent(&self) -> &Path {
        if self.path.ends_with("SKILL.md") {
            &self.folder
        } else {
            &self.path
        }
    }
}

fn is_standard_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|letter| letter.is_alphanumeric() && !letter.is_uppercase())
    };
    name.chars().count() <= MAX_NAME_CHARACTERS && name.split('-').all(is_word)
}

/// The part of the system prompt that lists skills, or nothing if the model may use none.
pub fn skills_prompt(skills: &[Skill]) -> String {
    let mut listing = String::new();
    for skill in skills
        .iter()
        .filter(|skill| !skill.disable_model_invocation)
    {
        let _ = writeln!(
            listing,
            "<skill>\n<name>{}</name>\n<description>{}</description>\n<location>{}</location>\n</skill>",
            escape_markup(&skill.name),
            escape_markup(&skill.description),
            escape_markup(&skill.path.to_string_lossy()),
        );
    }
    if listing.is_empty() {
        return listing;
    }
    format!(
        "Each skill below holds instructions for one kind of task. When a description fits the work \
         at hand, read the file at its location first. Paths inside a skill start from that file's \
         folder.\n\n<available_skills>\n{listing}</available_skills>"
    )
}
