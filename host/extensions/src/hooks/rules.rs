//! Which grant a hook needs.

use pinfold_interface::events::Rule;
use pinfold_policy::Capability;

use crate::account::Account;

/// The capability to ask the policy for, where the event is not about the package's own tool.
pub(crate) fn needs(rule: Rule, account: &Account, tool: &str) -> Option<Capability> {
    Some(match rule {
        Rule::Outline(_) => return None,
        Rule::Steerable | Rule::ToolResult
            if !account.holds(&Capability::Conversation) && account.holds(&Capability::Steer) =>
        {
            Capability::Steer
        }
        Rule::Conversation | Rule::ToolTraffic | Rule::Steerable | Rule::ToolResult => {
            Capability::Conversation
        }
        Rule::Tool => Capability::Tool(tool.to_owned()),
        Rule::Terminal => Capability::Terminal,
        Rule::Provider => Capability::Provider,
    })
}
