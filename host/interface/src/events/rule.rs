//! Who may hear of an event.

/// The grant that a hook needs in order to be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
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
    /// Those granted `provider`, about their own providers.
    Provider,
}

impl Rule {
    /// Whether a package needs nothing to hear of its own tools.
    pub fn is_free_for_own_tools(self) -> bool {
        matches!(self, Self::ToolTraffic | Self::ToolResult)
    }

    /// In words that follow "needs", unless that is nothing.
    pub fn describe(self) -> Option<&'static str> {
        Some(match self {
            Self::Outline(_) => return None,
            Self::Conversation => "`conversation`",
            Self::Steerable => "`conversation` or `steer`",
            Self::ToolTraffic => "`conversation`, except for its own tools",
            Self::ToolResult => "`conversation` or `steer`, except for its own tools",
            Self::Tool => "`tool:<name>` for the tool concerned",
            Self::Terminal => "`terminal`",
            Self::Provider => "`provider`",
        })
    }
}
