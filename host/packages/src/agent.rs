//! Agents defined in Markdown files, for subagents to start from.

use std::collections::BTreeMap;

use pinfold_base::{Diagnostic, Dirs};
use serde::Serialize;

use crate::discover::{Entry, Scan};
use crate::front_matter::{self, FrontMatter};

/// One file of an `agents` folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AgentDefinition {
    /// From its front matter, or else its file's name.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// The model that it uses.
    pub model: Option<String>,
    /// The only tools that it has.
    pub tools: Option<Vec<String>>,
    /// The file's body.
    pub instructions: String,
}

impl AgentDefinition {
    /// Those of the agent directory, and of a trusted project, whose own win. With what was skipped.
    pub fn load_all(dirs: &Dirs, project_trusted: bool) -> (Vec<Self>, Vec<Diagnostic>) {
        let project = project_trusted.then(|| (dirs.project(), Some(dirs.workspace.as_path())));
        let (mut agents, mut diagnostics) = (BTreeMap::new(), Vec::new());
        for (folder, boundary) in [(dirs.agent.clone(), None)].into_iter().chain(project) {
            let mut scan = Scan::within(boundary);
            if let Some(folder) = scan.resolve(&folder.join("agents")) {
                let files = scan.list(&folder, |name| name.ends_with(".md"));
                let found = files.iter().filter_map(|file| Self::read(&mut scan, file));
                agents.extend(found.map(|agent| (agent.name.clone(), agent)));
            }
            diagnostics.extend(scan.take_diagnostics());
        }
        (agents.into_values().collect(), diagnostics)
    }

    fn read(scan: &mut Scan, file: &Entry) -> Option<Self> {
        let text = scan.read(file)?;
        let (yaml, body) = front_matter::split(&text);
        if yaml.is_none() && body.starts_with("---") {
            // Taken as text, its list of tools would be lost, and the agent would get them all.
            scan.warn(
                &file.path,
                "its front matter has no closing `---`: the file is skipped",
            );
            return None;
        }
        let matter = FrontMatter::read(scan, &file.path, yaml.unwrap_or_default())?;
        let stem = file.path.file_stem()?.to_string_lossy();
        // Written as `read, grep` or as a list.
        let names = |list: String| {
            let names = list
                .split([',', ' ', '[', ']'])
                .filter(|name| !name.is_empty());
            names.map(str::to_owned).collect()
        };
        Some(Self {
            name: matter.text("name").unwrap_or_else(|| stem.into_owned()),
            description: matter.text("description").unwrap_or_default(),
            model: matter.text("model"),
            tools: matter.text("tools").map(names),
            instructions: body.trim().to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use pinfold_test_support::Home;

    use super::*;

    #[test]
    fn a_slip_in_the_front_matter_never_gives_every_tool() {
        let home = Home::new();
        home.write(
            "~/.pinfold/agents/capital.md",
            "---\nTools: read\n---\nLook.",
        );
        home.write("~/.pinfold/agents/open.md", "---\ntools: read\nLook.");
        let dirs = Dirs::new(&home.home, &home.agent, &home.workspace);
        let (agents, warnings) = AgentDefinition::load_all(&dirs, false);
        let tools: Vec<_> = agents.into_iter().map(|agent| agent.tools).collect();
        assert_eq!(tools, [Some(vec!["read".to_owned()])]);
        assert!(warnings[0].message.contains("no closing `---`"));
    }
}
