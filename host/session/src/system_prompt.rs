//! The system prompt. It holds no date, count or model name, so that providers can cache it.

use std::path::Path;
use std::sync::Arc;

use pinfold_agent::ToolSet;
use pinfold_ai::{Extra, Message, SystemMessage, UserContent, now_millis};
use pinfold_base::text::one_line;
use pinfold_packages::{Resources, skills_prompt};
use serde_json::{Value, json};

const PREAMBLE: &str = "You are Pinfold, an agent that works on software in the user's workspace. \
    Look at the code before you change it, keep to what was asked, and check your work by running it where you can. \
    Say plainly what you did and what you could not do. Keep answers short, and name files by their paths.";

/// Advice that is given when its tool is on offer.
const ADVICE: [(&str, &str); 3] = [
    ("read", "View files with `read`, not with shell commands."),
    (
        "edit",
        "Change an existing file with `edit`, after reading it.",
    ),
    (
        "write",
        "Use `write` for a new file, or to replace one whole.",
    ),
];

const CONFINED: &str = "Your tools are confined to what the user has granted. \
    If one is refused, do not look for a way around: ask for the access, or tell the user what you need.";

/// What the prompt is made from.
pub(crate) struct Ingredients<'a> {
    pub resources: &'a Resources,
    pub workspace: &'a Path,
    pub tools: &'a ToolSet,
    /// The extensions' advice, each line with the tool that it is about.
    pub guidelines: Vec<(String, String)>,
    pub confined: bool,
    /// The MCP servers whose tools must be searched for.
    pub servers: String,
    /// What a child agent is told besides.
    pub instructions: Option<&'a str>,
}

/// The prompt, in the named sections that a session file records.
#[derive(Debug)]
pub(crate) struct SystemPrompt {
    sections: Extra,
    pub text: Arc<str>,
}

impl SystemPrompt {
    pub fn new(ingredients: Ingredients<'_>) -> Self {
        let Ingredients {
            resources,
            workspace,
            tools,
            guidelines,
            confined,
            servers,
            instructions,
        } = ingredients;
        let has = |name: &str| tools.get(name).is_some();
        let own_prompt = resources.system_prompt.as_deref();
        let advice = ADVICE
            .iter()
            .filter(|(tool, _)| has(tool))
            .map(|(_, advice)| *advice);
        let advice = advice.chain((confined && tools.names().next().is_some()).then_some(CONFINED));
        let rules = advice
            .chain(
                guidelines
                    .iter()
                    .filter(|(tool, _)| has(tool))
                    .map(|(_, line)| line.as_str()),
            )
            .filter(|_| own_prompt.is_none());
        let rules: Vec<_> = rules.map(|rule| format!("- {rule}")).collect();
        let addendum: Vec<_> = resources
            .append_system_prompt
            .iter()
            .map(String::as_str)
            .chain(instructions)
            .collect();
        let context = resources.context_files.iter().map(|file| {
            let content = file
                .content
                .trim()
                .replace("</instructions", "<\\/instructions");
            format!(
                "<instructions from={}>\n{content}\n</instructions>",
                json!(file.path.to_string_lossy())
            )
        });
        // A skill is only a pointer, of no use to a model that cannot follow it.
        let skills = if has("read") || has("bash") {
            skills_prompt(&resources.skills)
        } else {
            String::new()
        };
        let tagged = [
            ("rules", rules.join("\n")),
            ("addendum", addendum.join("\n\n")),
            ("project_context", context.collect::<Vec<_>>().join("\n")),
            ("skills", skills),
            ("mcp_servers", servers),
            ("cwd", one_line(&workspace.to_string_lossy()).into_owned()),
        ];
        let mut sections = Extra::from_iter([(
            "preamble".into(),
            own_prompt.unwrap_or(PREAMBLE).trim().into(),
        )]);
        for (name, text) in tagged.iter().filter(|(_, text)| !text.trim().is_empty()) {
            sections.insert(
                (*name).into(),
                format!("<{name}>\n{}\n</{name}>", text.trim()).into(),
            );
        }
        let text = sections
            .values()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("\n\n")
            .into();
        Self { sections, text }
    }

    /// The message that brings a session's record up to this prompt and these tools, if it is behind.
    pub fn changes_since(&self, declared: &SystemMessage, tools: &ToolSet) -> Option<Message> {
        let old = declared.sections.as_ref();
        let changed = self
            .sections
            .iter()
            .filter(|(name, text)| old.and_then(|old| old.get(*name)) != Some(text));
        let dropped = old
            .into_iter()
            .flat_map(Extra::keys)
            .filter(|name| !self.sections.contains_key(*name));
        let sections: Extra = (changed.map(|(name, text)| (name.clone(), text.clone())))
            .chain(dropped.map(|name| (name.clone(), Value::Null)))
            .collect();
        let (old, new) = (
            declared.tools_added.as_deref().unwrap_or_default(),
            tools.specs(),
        );
        let added: Vec<_> = new
            .iter()
            .filter(|tool| !old.contains(tool))
            .map(|tool| (**tool).clone())
            .collect();
        let removed = old
            .iter()
            .filter(|tool| !new.iter().any(|new| **new == **tool));
        let removed: Vec<_> = removed.map(|tool| json!({"name": tool.name})).collect();
        (!sections.is_empty() || !added.is_empty() || !removed.is_empty()).then(|| {
            Message::System(SystemMessage {
                content: UserContent::default(),
                sections: Some(sections).filter(|sections| !sections.is_empty()),
                tools_added: Some(added).filter(|tools| !tools.is_empty()),
                tools_removed: Some(removed).filter(|tools| !tools.is_empty()),
                timestamp: now_millis(),
                extra: Extra::new(),
            })
        })
    }
}
