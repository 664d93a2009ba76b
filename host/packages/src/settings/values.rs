//! The types of the settings that are no plain number, text or switch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value, or a word in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Or<Value, Word> {
    Value(Value),
    Word(Word),
}

impl<Value, Word> Or<Value, Word> {
    /// None for the word.
    pub fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Word(_) => None,
        }
    }
}

macro_rules! words {
    ($($name:ident: $($word:ident)|+;)+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            $($word),+
        }
    )+};
}

words! {
    Auto: Auto;
    Disabled: Disabled;
    Header: Header;
    DoubleEscape: Tree | Fork | None;
    ProjectTrust: Ask | Always | Never;
    TreeFilter: Default | NoTools | UserOnly | LabeledOnly | All;
}

/// What differs in one model's compactions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenOverrides {
    pub reserve_tokens: Option<u64>,
    pub keep_recent_tokens: Option<u64>,
}
