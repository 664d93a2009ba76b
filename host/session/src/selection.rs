//! Which tools the model is offered.

use pinfold_mcp::{Reach, is_mcp_tool};

/// The `--tools` flag and its relatives.
#[derive(Clone, Debug, Default)]
pub struct ToolSelection {
    /// Names and `*` patterns that replace the usual selection, or `+name` and `-name` that change it.
    pub only: Option<Vec<String>>,
    /// Names and patterns that are left out, whatever else says so.
    pub excluded: Vec<String>,
    /// Whether to leave out the built-in tools that `only` does not name.
    pub no_builtin: bool,
}

impl ToolSelection {
    /// Whether the user left the tool available, so that an extension may switch it on.
    /// `by_settings` is what the settings say, which counts where no flag names the tool.
    pub(crate) fn allows(&self, name: &str, builtin: bool, by_settings: bool) -> bool {
        let listed = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, name));
        let by_settings = by_settings && !(builtin && self.no_builtin);
        let changed = self.changed(name);
        !listed(&self.excluded)
            && self
                .allowlist()
                .map_or(changed.unwrap_or(by_settings), |only| {
                    listed(only) && changed != Some(false)
                })
    }

    /// The entries of `only` that ask for MCP tools.
    pub(crate) fn named_mcp_tools(&self) -> Vec<String> {
        let entries = self.only.iter().flatten();
        let names = entries.map(|entry| entry.trim_start_matches('+'));
        names
            .filter(|name| is_mcp_tool(name))
            .map(str::to_owned)
            .collect()
    }

    /// For an MCP tool or `tool_search`. A list that names no MCP tool leaves them all to a search.
    pub(crate) fn reach(&self, name: &str, by_settings: bool) -> Reach {
        let listed = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, name));
        let is_named = self.changed(name) == Some(true)
            || self
                .allowlist()
                .is_some_and(|only| only.iter().any(|it| it == name))
            || listed(&self.named_mcp_tools());
        match self.allows(name, false, by_settings) {
            true if is_named => Reach::Named,
            true => Reach::AsExposed,
            false
                if self.allowlist().is_some()
                    && self.named_mcp_tools().is_empty()
                    && by_settings
                    && !listed(&self.excluded) =>
            {
                Reach::BySearch
            }
            false => Reach::None,
        }
    }

    /// The entries of `only` that match none of `names`, and so are probably mistyped.
    pub(crate) fn unmatched<'a>(&'a self, names: &'a [String]) -> impl Iterator<Item = &'a str> {
        let patterns = self
            .only
            .iter()
            .flatten()
            .chain(&self.excluded)
            .map(|entry| entry.trim_start_matches(['+', '-']));
        patterns
            .filter(|pattern| !pattern.contains('*') && !names.iter().any(|name| name == pattern))
    }

    fn allowlist(&self) -> Option<&[String]> {
        let is_name = |entry: &String| !entry.starts_with(['+', '-']);
        self.only
            .as_deref()
            .filter(|entries| entries.is_empty() || entries.iter().any(is_name))
    }

    fn changed(&self, name: &str) -> Option<bool> {
        let change = self
            .only
            .as_ref()?
            .iter()
            .rfind(|entry| entry.strip_prefix(['+', '-']) == Some(name))?;
        Some(change.starts_with('+'))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == name;
    }
    globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }

    fn offered(selection: ToolSelection) -> String {
        let tools = ["read", "bash", "edit", "write", "grep", "ext_a", "ext_b"].into_iter();
        let offered =
            tools.filter(|name| selection.allows(name, !name.starts_with("ext"), *name != "grep"));
        offered.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn flags_replace_or_change_the_selection() {
        let only = |text| ToolSelection {
            only: Some(list(text)),
            ..Default::default()
        };
        assert_eq!(
            offered(ToolSelection::default()),
            "read bash edit write ext_a ext_b"
        );
        assert_eq!(offered(only("grep ext_*")), "grep ext_a ext_b");
        assert_eq!(
            offered(only("+grep -write -ext_b")),
            "read bash edit grep ext_a"
        );
        assert_eq!(offered(only("")), "");
        assert_eq!(
            offered(ToolSelection {
                excluded: list("*_a grep"),
                ..only("+grep")
            }),
            "read bash edit write ext_b"
        );
        assert_eq!(
            offered(ToolSelection {
                no_builtin: true,
                ..only("+read")
            }),
            "read ext_a ext_b"
        );
    }
}
