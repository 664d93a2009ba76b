//! What the host tells guests, under Pi's names and in Pi's shapes.
//!
//! A definition gives the event's name, its payload, its answer if it has one, and who may hear it.

mod rule;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Describe;
pub use rule::Rule;

/// The hooks around a tool call, whose types are in `wit/handlers.wit`.
pub const REWRITE_HOOK: &str = "tool_call_rewrite";
pub const GATE_HOOK: &str = "tool_call";
pub const RESULT_HOOK: &str = "tool_result";

/// The payload of one event.
pub trait Event: Serialize + Send + Sync {
    const NAME: &'static str;
}

/// An event that a hook can answer.
pub trait Question: Event {
    type Answer: DeserializeOwned;
}

/// A field that some occasions leave out, and that may be null on the others.
pub type Sometimes<T> = Option<Option<T>>;

/// How a hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook {
    pub rule: Rule,
    /// It comes with every token, frame or key, so a record of each would flood the audit log.
    pub is_frequent: bool,
}

/// An event, for the generator.
pub struct Definition {
    pub name: &'static str,
    pub rule: Rule,
    pub payload: Describe,
    pub answer: Option<Describe>,
}

/// Defines the events of one group.
macro_rules! events {
    ($(
        $(#[doc = $doc:literal])+
        $name:literal => $event:ident {
            $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)?
        } $(-> $answer:ty)?,
        $(frequent: $frequent:literal,)?
        heard: $rule:expr;
    )+) => {
        $(
            $(#[doc = $doc])+
            #[derive(Debug, serde::Serialize, schemars::JsonSchema)]
            #[serde(rename_all = "camelCase")]
            pub struct $event {
                $($(#[$attribute])* pub $field: $kind,)*
            }

            impl super::Event for $event {
                const NAME: &'static str = $name;
            }

            $(impl super::Question for $event {
                type Answer = $answer;
            })?
        )+

        pub(super) fn hook(name: &str) -> Option<super::Hook> {
            Some(match name {
                $($name => super::Hook { rule: $rule, is_frequent: [$($frequent,)? false][0] },)+
                _ => return None,
            })
        }

        pub(super) fn definitions() -> Vec<super::Definition> {
            use schemars::SchemaGenerator;
            vec![$(super::Definition {
                name: $name,
                rule: $rule,
                payload: SchemaGenerator::subschema_for::<$event>,
                answer: [$(Some(SchemaGenerator::subschema_for::<$answer> as crate::Describe),)? None][0],
            }),+]
        }
    };
}

pub mod prompt;
pub mod provider;
pub mod run;
pub mod session;
pub mod terminal;

/// The hook of that name; `None` if the host never calls it.
pub fn hook(name: &str) -> Option<Hook> {
    let rule = match name {
        REWRITE_HOOK => Rule::Tool,
        GATE_HOOK => Rule::Conversation,
        RESULT_HOOK => Rule::ToolResult,
        _ => {
            let groups = [
                session::hook,
                prompt::hook,
                provider::hook,
                run::hook,
                terminal::hook,
            ];
            return groups.into_iter().find_map(|group| group(name));
        }
    };
    Some(Hook {
        rule,
        is_frequent: false,
    })
}

/// Every event, under the title of its group.
pub fn definitions() -> Vec<(&'static str, Vec<Definition>)> {
    vec![
        ("The session", session::definitions()),
        ("From the prompt to the request", prompt::definitions()),
        ("Providers", provider::definitions()),
        ("A run", run::definitions()),
        ("The terminal", terminal::definitions()),
    ]
}
