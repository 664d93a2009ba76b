//! Which grant each hook needs.

use pinfold_policy::Capability;

use crate::account::Account;

/// Who may hear of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// Anyone; but without `conversation`, only these fields of it.
    Outline(&'static [&'static str]),
    /// Those granted `conversation`.
    Conversation,
    /// The same, or `steer`, since a hook cannot change what it may not see.
    Steerable,
    /// For a package's own tools, anyone. For the others, as [`Self::Conversation`].
    ToolTraffic,
    /// For a package's own tools, anyone. For the others, as [`Self::Steerable`].
    ToolResult,
    /// Those granted `tool:<name>` for the tool concerned.
    Tool,
    /// Those granted `terminal`.
    Terminal,
}

/// The rule for an event; `None` if the host never sends it.
pub(crate) fn rule(event: &str) -> Option<Rule> {
    Some(match event {
        "session_start" | "session_shutdown" | "session_before_switch" => {
            Rule::Outline(&["reason"])
        }
        "session_info_changed" => Rule::Outline(&["name"]),
        "session_before_fork" => Rule::Outline(&["entryId", "position"]),
        "session_tree" => Rule::Outline(&["newLeafId", "oldLeafId", "fromExtension"]),
        "session_compact" | "session_compact_failed" => {
            Rule::Outline(&["reason", "aborted", "willRetry", "fromExtension"])
        }
        "agent_start" | "agent_end" | "agent_settled" => Rule::Outline(&["aborted"]),
        "turn_start" | "turn_end" => Rule::Outline(&["turnIndex", "timestamp"]),
        "model_select" => Rule::Outline(&["model", "previousModel", "source"]),
        "thinking_level_select" => Rule::Outline(&["level", "previousLevel"]),
        "tool_call" | "message_start" | "message_update" => Rule::Conversation,
        "input"
        | "before_agent_start"
        | "context"
        | "message_end"
        | "session_before_compact"
        | "session_before_tree"
        | "render_message" => Rule::Steerable,
        "tool_execution_start"
        | "tool_execution_update"
        | "tool_execution_end"
        | "render_tool_call"
        | "render_tool_result" => Rule::ToolTraffic,
        "tool_result" => Rule::ToolResult,
        "tool_call_rewrite" | "user_bash" => Rule::Tool,
        "shortcut" | "terminal_input" => Rule::Terminal,
        _ => return None,
    })
}

impl Rule {
    /// The capability to ask the policy for, where the event is not about the package's own tool.
    pub fn needs(self, account: &Account, tool: &str) -> Option<Capability> {
        Some(match self {
            Self::Outline(_) => return None,
            Self::Steerable | Self::ToolResult
                if !account.holds(&Capability::Conversation)
                    && account.holds(&Capability::Steer) =>
            {
                Capability::Steer
            }
            Self::Conversation | Self::ToolTraffic | Self::Steerable | Self::ToolResult => {
                Capability::Conversation
            }
            Self::Tool => Capability::Tool(tool.to_owned()),
            Self::Terminal => Capability::Terminal,
        })
    }

    pub fn is_free_for_own_tools(self) -> bool {
        matches!(self, Self::ToolTraffic | Self::ToolResult)
    }
}
