//! What a command needs of the front end that ran it.

use async_trait::async_trait;
use pinfold_base::{Diagnostic, Problem};
use pinfold_extensions::Level;
use schemars::JsonSchema;
use serde::Serialize;

/// The front end that a command talks to. Its texts are not yet made safe for a terminal or a page.
#[async_trait]
pub trait Screen: Send + Sync {
    /// Shows something, or does it. A front end passes over what it has no place for.
    fn show(&self, output: Output);

    /// Asks for one item, and gives its index.
    async fn choose(&self, choice: Choice) -> Option<usize>;

    /// Asks for text.
    async fn read(&self, field: Field) -> Option<String>;

    /// The names of the themes that it can show, given the files of the user's own.
    fn themes(&self, _files: Vec<std::path::PathBuf>) -> Vec<String> {
        Vec::new()
    }
}

/// What a command has a front end show or do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Output {
    Notice {
        level: Level,
        text: String,
    },
    /// A table of names and values.
    Facts {
        title: String,
        facts: Vec<(String, String)>,
    },
    /// Something that may take long has begun, or ended.
    Busy {
        what: &'static str,
        is_over: bool,
    },
    /// Text for the editor, for the user to change and send.
    Draft {
        text: String,
    },
    /// Text for the clipboard.
    Copy {
        text: String,
    },
    /// The user chose a model or a thinking level, for this session only.
    ChosenForNow,
    /// The user chose this theme, which overrides a flag.
    Theme {
        name: String,
    },
    /// List the keys.
    Keys,
    /// Leave.
    Quit,
}

/// One line of a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Item {
    pub label: String,
    /// Some words about it, which may be none.
    pub detail: String,
}

impl Item {
    pub fn new(label: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            detail: detail.into(),
        }
    }
}

/// A list to choose from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Choice {
    pub title: String,
    /// Shown under the title.
    pub message: String,
    pub items: Vec<Item>,
    /// The item to start at.
    pub selected: usize,
}

impl Choice {
    pub(super) fn new(title: impl Into<String>, items: Vec<Item>, selected: usize) -> Self {
        let selected = selected.min(items.len().saturating_sub(1));
        Self {
            title: title.into(),
            message: String::new(),
            items,
            selected,
        }
    }

    pub(super) fn options<'a>(
        title: impl Into<String>,
        labels: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let items = labels.into_iter().map(|label| Item::new(label, ""));
        Self::new(title, items.collect(), 0)
    }

    pub(super) fn explained(self, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..self
        }
    }
}

/// A field to type in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Field {
    pub title: String,
    pub prefill: String,
    pub placeholder: String,
    /// What is typed must not be shown.
    pub is_secret: bool,
}

impl Field {
    pub(super) fn text(title: impl Into<String>, prefill: &str, placeholder: &str) -> Self {
        Self {
            title: title.into(),
            prefill: prefill.into(),
            placeholder: placeholder.into(),
            is_secret: false,
        }
    }

    pub(super) fn secret(title: impl Into<String>) -> Self {
        Self {
            is_secret: true,
            ..Self::text(title, "", "")
        }
    }
}

impl dyn Screen {
    pub(super) fn say(&self, text: impl Into<String>) {
        self.show(Output::Notice {
            level: Level::Info,
            text: text.into(),
        });
    }

    /// Shows a failure and its fix.
    pub fn fail(&self, problem: Problem) {
        self.hinted(Level::Error, problem.message, problem.hint);
    }

    /// Shows a warning and its fix.
    pub fn warn(&self, diagnostic: Diagnostic) {
        self.hinted(Level::Warning, diagnostic.to_string(), diagnostic.hint);
    }

    /// Awaits `work`, showing that it is going on.
    pub async fn busy<T>(&self, what: &'static str, work: impl Future<Output = T>) -> T {
        self.show(Output::Busy {
            what,
            is_over: false,
        });
        let result = work.await;
        self.show(Output::Busy {
            what,
            is_over: true,
        });
        result
    }

    fn hinted(&self, level: Level, mut text: String, hint: Option<String>) {
        text.extend(hint.map(|hint| format!("\nhint: {hint}")));
        self.show(Output::Notice { level, text });
    }
}
