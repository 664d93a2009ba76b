//! Which hooks are protections, and under which grants.

use pinfold_interface::events::prompt::{Context, ContextWithSystem, Input, UserBash};
use pinfold_interface::events::provider::BeforeProviderRequest;
use pinfold_interface::events::run::MessageEnd;
use pinfold_interface::events::{Event, GATE_HOOK, RESULT_HOOK, REWRITE_HOOK};
use pinfold_policy::Capability;
use serde::{Deserialize, Serialize};

use crate::offers::{Kind, Offer};

/// A hook that can stop or change what runs, or what the model reads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Protection {
    pub event: String,
    /// The tools that it concerns; none means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tools: Vec<String>,
}

/// The grant that gives a hook its power.
enum Power {
    Grant(Capability),
    /// `tool:<name>`, for each tool that it changes.
    EachTool,
}

fn power(event: &str) -> Option<Power> {
    Some(match event {
        GATE_HOOK => Power::Grant(Capability::Conversation),
        RESULT_HOOK
        | Context::NAME
        | ContextWithSystem::NAME
        | BeforeProviderRequest::NAME
        | Input::NAME
        | MessageEnd::NAME => Power::Grant(Capability::Steer),
        UserBash::NAME => Power::Grant(Capability::Tool("bash".into())),
        REWRITE_HOOK => Power::EachTool,
        _ => return None,
    })
}

/// Whether some protection could rest on this grant.
pub(super) fn is_power(capability: &Capability) -> bool {
    matches!(
        capability,
        Capability::Conversation | Capability::Steer | Capability::Tool(_)
    )
}

impl Protection {
    pub fn of(offer: &Offer) -> Option<Self> {
        let Kind::Hook { filter, .. } = &offer.kind else {
            return None;
        };
        power(&offer.name).map(|_| Self {
            event: offer.name.clone(),
            tools: filter.clone(),
        })
    }

    /// What stands in for the hooks of a package that has never said what they are.
    pub fn unknown() -> Self {
        Self {
            event: GATE_HOOK.into(),
            tools: Vec::new(),
        }
    }

    /// As much of it as these grants put in force.
    pub fn under(&self, granted: &[Capability]) -> Option<Self> {
        match power(&self.event)? {
            Power::Grant(needed) => granted.contains(&needed).then(|| self.clone()),
            Power::EachTool => {
                let tools = granted.iter().filter_map(|capability| match capability {
                    Capability::Tool(name) if self.concerns(name) => Some(name.clone()),
                    _ => None,
                });
                let mut tools: Vec<_> = tools.collect();
                tools.sort();
                tools.dedup();
                (!tools.is_empty()).then(|| Self {
                    event: self.event.clone(),
                    tools,
                })
            }
        }
    }

    /// `tool` is empty for an event that is about none.
    pub fn concerns(&self, tool: &str) -> bool {
        tool.is_empty() || self.tools.is_empty() || self.tools.iter().any(|listed| listed == tool)
    }
}
