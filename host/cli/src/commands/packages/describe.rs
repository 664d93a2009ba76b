//! A package and its request, in plain words. The package wrote much of this text, so each line
//! is made safe as a whole, and none can pass for another line of ours.

use pinfold_base::text::one_line;
use pinfold_packages::{Inspection, Registered, Review};
use pinfold_policy::Capability;

/// Longer text would push the request off the screen.
const LONGEST_SUMMARY: usize = 160;

/// A package's name with its version.
pub fn title(name: &str, version: Option<&str>) -> String {
    one_line(format!("{name} {}", summary(version.unwrap_or_default())).trim_end()).into_owned()
}

pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn summary(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match words.char_indices().nth(LONGEST_SUMMARY) {
        Some((end, _)) => format!("{}...", &words[..end]),
        None => words,
    }
}

/// Lines that are safe to print.
#[derive(Default)]
pub struct Lines(pub Vec<String>);

impl Lines {
    pub fn add(&mut self, line: impl AsRef<str>) {
        self.0.push(one_line(line.as_ref().trim_end()).into_owned());
    }

    /// A labelled list, unless it is empty.
    pub fn field(&mut self, label: &str, items: impl IntoIterator<Item = impl ToString>) {
        let items = joined(items);
        if !items.is_empty() {
            self.add(format!("  {label:<11} {items}"));
        }
    }

    fn registered(&mut self, label: &str, prefix: &str, all: &[Registered]) {
        for Registered { name, description } in all {
            self.field(label, [format!("{prefix}{name}  {}", summary(description))]);
        }
    }

    fn capabilities(&mut self, heading: &str, capabilities: &[Capability]) {
        let width = capabilities
            .iter()
            .map(|one| one.to_string().chars().count())
            .max();
        let Some(width) = width.map(|width| width.min(40)) else {
            return;
        };
        self.add(heading);
        for capability in capabilities {
            self.add(format!("  {capability:<width$}  {}", capability.describe()));
        }
    }

    fn contents(&mut self, package: &Inspection) {
        self.add(format!(
            "{} ({})",
            title(&package.name, package.version.as_deref()),
            package.source
        ));
        self.field("about", package.description.as_deref().map(summary));
        self.field(
            "extensions",
            package.components.iter().chain(&package.scripts),
        );
        if let Some(registers) = &package.registers {
            self.registered("tool", "", &registers.tools);
            self.registered("command", "/", &registers.commands);
            self.registered("flag", "--", &registers.flags);
            self.field("hooks", &registers.hooks);
        }
        for skill in &package.skills {
            self.field(
                "skill",
                [format!("{}  {}", skill.name, summary(&skill.description))],
            );
            self.field("  scripts", &skill.scripts);
        }
        self.field(
            "prompts",
            package.prompts.iter().map(|name| format!("/{name}")),
        );
        self.field("themes", &package.themes);
        for warning in &package.warnings {
            self.field("warning", [warning]);
        }
        if !package.skills.is_empty() {
            self.add("Skills instruct the model, which may run their scripts with the agent's permissions.");
        }
    }

    /// `all` is everything that the package would hold.
    fn request(
        &mut self,
        package: &Inspection,
        asked: &[Capability],
        more: bool,
        all: &[Capability],
    ) {
        let heading = match (package.proposed, more) {
            (true, _) => "It declares no capabilities. This is a proposal, inferred from its code:",
            (false, true) => "It asks for more than before:",
            (false, false) => "It asks to:",
        };
        self.capabilities(heading, asked);
        if all.is_empty() {
            self.add("It asks for no capabilities.");
        }
        let sends = all.iter().any(|one| matches!(one, Capability::Net(_)));
        let sees: Vec<_> = all.iter().filter(|one| one.reveals_user_data()).collect();
        if sends && !sees.is_empty() {
            self.add(format!(
                "Warning: it could send out what it sees, as it has net: beside {}.",
                joined(sees)
            ));
        }
    }
}

/// What `pinfold inspect` prints.
pub fn inspection(package: &Inspection) -> Vec<String> {
    let mut lines = Lines::default();
    lines.contents(package);
    lines.request(package, &package.capabilities, false, &package.capabilities);
    lines.0
}

/// What the user is shown before an install. The request comes last, next to the question.
pub fn review(review: &Review) -> Vec<String> {
    let mut lines = Lines::default();
    lines.contents(&review.package);
    if review.code_changed {
        lines.add("Its code has changed since you gave it grants.");
    }
    lines.capabilities("It no longer asks for, and loses:", &review.dropped);
    lines.capabilities("It keeps:", &review.kept);
    let more = review.is_update && !review.code_changed;
    let all = [&review.kept[..], &review.pending].concat();
    if !all.is_empty() || review.package.capabilities.is_empty() {
        lines.request(&review.package, &review.pending, more, &all);
    }
    lines.0
}
