//! What a front end is asked, and what it can answer.

use pinfold_extensions::{Permission, PermissionRequest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::{Choice, Field};

/// Something that the user must answer.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Question {
    /// What to answer it by.
    pub id: String,
    #[serde(flatten)]
    pub subject: Subject,
}

/// The kinds of [`Question`], each with the [`Answer`] that it takes.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// Pinfold's own question, which must look unlike any package's: [`Answer::Permission`].
    Permission(PermissionRequest),
    /// [`Answer::Text`], with one of the options.
    Select {
        package: String,
        title: String,
        options: Vec<String>,
    },
    /// [`Answer::Yes`].
    Confirm {
        package: String,
        title: String,
        message: String,
    },
    /// [`Answer::Text`], with one line.
    Input {
        package: String,
        title: String,
        placeholder: String,
    },
    /// [`Answer::Text`].
    Editor {
        package: String,
        title: String,
        prefill: String,
    },
    /// A command's list, for the front end that ran it: [`Answer::Index`].
    Choice(Choice),
    /// A command's field, likewise: [`Answer::Text`].
    Field(Field),
}

/// The user's answer. One that does not fit its question counts as [`Self::No`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    /// They declined.
    #[default]
    No,
    Yes,
    Text(String),
    Index(usize),
    Permission(Permission),
}

impl Answer {
    pub(super) fn fits(&self, subject: &Subject) -> bool {
        match (subject, self) {
            (Subject::Permission(request), Self::Permission(one)) => request.answers.contains(one),
            (Subject::Select { options, .. }, Self::Text(one)) => options.contains(one),
            (Subject::Choice(choice), Self::Index(index)) => *index < choice.items.len(),
            (Subject::Confirm { .. }, Self::Yes) => true,
            (Subject::Input { .. } | Subject::Editor { .. } | Subject::Field(_), Self::Text(_)) => {
                true
            }
            _ => false,
        }
    }

    pub(super) fn of_text(text: Option<String>) -> Self {
        text.map_or(Self::No, Self::Text)
    }

    pub(super) fn text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}
