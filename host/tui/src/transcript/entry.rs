//! The kinds of thing that a transcript shows, and how each is laid out.

use std::sync::Arc;

use pinfold_extensions::{Level, Rendered};
use pinfold_session::tree;
use ratatui::style::Style;

use super::Tool;
use crate::keys::Action;
use crate::look::{FRAME, Look};
use crate::markdown;
use crate::text::{self, Row, ansi, gap, label, span};
use crate::theme::Role;

/// One block of the transcript.
pub enum Entry {
    /// What the user said, or what `package` said in the user's place.
    Prompt {
        text: String,
        package: Option<String>,
    },
    Thinking(String),
    Answer(String),
    Tool(Box<Tool>),
    /// A message that an extension added to the conversation.
    Custom {
        package: String,
        message: Box<pinfold_ai::CustomMessage>,
    },
    /// An extension's entry in the session, which shows only if its package draws it.
    Stored(Arc<tree::Entry>),
    /// What packages put above the conversation.
    Headers(Vec<Rendered>),
    /// Long text that is folded under its title, such as a compaction's summary.
    Folded {
        title: String,
        text: String,
    },
    Notice {
        package: Option<String>,
        level: Level,
        text: String,
    },
    /// A titled list of names and values.
    Facts {
        title: String,
        facts: Vec<(String, String)>,
    },
}

impl Entry {
    /// A notice from the host itself.
    pub fn notice(level: Level, text: impl Into<String>) -> Self {
        Self::Notice {
            package: None,
            level,
            text: text.into(),
        }
    }

    /// The summary that stands in for earlier messages.
    pub fn compaction(tokens_before: u64, summary: String) -> Self {
        let title = format!(
            "Compacted from {} tokens",
            crate::footer::tokens(tokens_before)
        );
        Self::Folded {
            title,
            text: summary,
        }
    }

    /// Whether the entry's source holds `query`, which is in lower case. This spares a search
    /// from laying out every entry.
    pub fn mentions(&self, query: &str) -> bool {
        let holds = |text: &str| text.to_ascii_lowercase().contains(query);
        match self {
            Self::Prompt { text, .. } | Self::Notice { text, .. } => holds(text),
            Self::Thinking(text) | Self::Answer(text) | Self::Folded { text, .. } => holds(text),
            Self::Tool(tool) => holds(&tool.output) || holds(&tool.arguments.to_string()),
            Self::Custom { .. } | Self::Facts { .. } | Self::Stored(_) | Self::Headers(_) => true,
        }
    }

    /// Whether a package may want a hand in drawing it.
    pub fn is_for_packages(&self, look: &Look) -> bool {
        match self {
            Self::Tool(_) | Self::Custom { .. } | Self::Stored(_) => true,
            Self::Prompt { .. } | Self::Thinking(_) | Self::Answer(_) => look.is_transformed,
            _ => false,
        }
    }

    /// The entry's rows. The first column is a margin that no text of anyone else's reaches.
    pub fn rows(&self, drawing: Option<&Rendered>, width: usize, look: &Look) -> Vec<Row> {
        let inside = width.saturating_sub(2);
        let framed = |drawing: &Rendered| {
            let rows = drawing
                .lines
                .iter()
                .map(|line| ansi::styled(line, Style::new()));
            look.framed(&drawing.package, rows.collect(), width)
        };
        // For a message, the drawing is the Markdown that a package has made of it.
        let shown = |text| {
            drawing
                .and_then(|drawing| drawing.lines.first())
                .unwrap_or(text)
        };
        let rows = match (self, drawing) {
            (Self::Stored(_), _) => return drawing.into_iter().flat_map(framed).collect(),
            (Self::Headers(headers), _) => return headers.iter().flat_map(framed).collect(),
            (Self::Prompt { text, package }, _) => {
                return prompt(shown(text), package.as_deref(), width, look);
            }
            (Self::Tool(tool), _) => {
                let mut rows = tool.rows(drawing.is_none(), width, look);
                rows.extend(drawing.into_iter().flat_map(framed));
                return rows;
            }
            (Self::Custom { .. }, Some(drawing)) => return framed(drawing),
            (Self::Custom { package, message }, None) => {
                let (style, room) = (
                    look.fg(Role::CustomMessageText),
                    width.saturating_sub(FRAME),
                );
                let rows = markdown::render(&message.content.text(), style, room, look);
                return look.framed(package, rows, width);
            }
            (Self::Thinking(text), _) if text.trim().is_empty() => Vec::new(),
            (Self::Thinking(_), _) if look.thinking_hidden => {
                let lent = look.thinking_label.as_ref();
                let words = lent.map_or("Thinking… ".into(), |(package, label)| {
                    format!("[{package}] {label} ")
                });
                let title = label(&words, look.fg(Role::ThinkingText).italic());
                vec![text::prefixed(
                    title,
                    look.hints(&[(Action::ToggleThinking, "to unfold")]),
                )]
            }
            (Self::Thinking(text), _) => markdown::render(
                shown(text),
                look.fg(Role::ThinkingText).italic(),
                inside,
                look,
            ),
            (Self::Answer(text), _) => {
                markdown::render(shown(text), look.fg(Role::Text), inside, look)
            }
            (Self::Folded { title, text }, _) => folded(title, text, inside, look),
            (
                Self::Notice {
                    package,
                    level,
                    text,
                },
                _,
            ) => notice(package.as_deref(), *level, text, inside, look),
            (Self::Facts { title, facts }, _) => list(title, facts, inside, look),
        };
        rows.into_iter()
            .map(|row| text::prefixed(gap(1), row))
            .collect()
    }
}

fn prompt(text: &str, package: Option<&str>, width: usize, look: &Look) -> Vec<Row> {
    let rows = text::paragraph(
        text,
        look.fg(Role::UserMessageText),
        width.saturating_sub(FRAME),
    );
    if let Some(package) = package {
        return look.framed(package, rows, width);
    }
    let rows = text::hanging(span(" › ", look.fg(Role::Accent).bold()), rows);
    rows.into_iter()
        .map(|row| text::fill(row, width, look.theme.bg(Role::UserMessageBg)))
        .collect()
}

fn folded(title: &str, text: &str, width: usize, look: &Look) -> Vec<Row> {
    let mut heading = vec![label(title, look.fg(Role::CustomMessageLabel)), gap(1)];
    if !look.tools_expanded {
        heading.extend(look.hints(&[(Action::ExpandTools, "to unfold")]));
        return text::wrap(heading, width);
    }
    let mut rows = text::wrap(heading, width);
    rows.extend(markdown::render(text, look.fg(Role::Muted), width, look));
    rows
}

fn notice(package: Option<&str>, level: Level, text: &str, width: usize, look: &Look) -> Vec<Row> {
    let (mark, style) = match level {
        Level::Info => ("· ", look.fg(Role::Muted)),
        Level::Warning => ("! ", look.fg(Role::Warning)),
        Level::Error => ("✗ ", look.fg(Role::Error)),
    };
    let marker = match package {
        Some(package) => label(
            &format!("{mark}[{package}] "),
            look.fg(Role::CustomMessageLabel),
        ),
        None => span(mark, style),
    };
    let room = width.saturating_sub(text::width(&marker.content));
    text::hanging(marker, text::paragraph(text, style, room))
}

fn list(title: &str, facts: &[(String, String)], width: usize, look: &Look) -> Vec<Row> {
    let widest = facts
        .iter()
        .map(|(name, _)| text::width(name))
        .max()
        .unwrap_or(0)
        .min(width / 2);
    let mut rows = text::paragraph(title, look.fg(Role::Accent).bold(), width);
    for (name, value) in facts {
        let name = text::contents(&text::clip(vec![label(name, Style::new())], widest));
        let padding = " ".repeat(widest.saturating_sub(text::width(&name)) + 2);
        let value = text::paragraph(
            value,
            look.fg(Role::Muted),
            width.saturating_sub(widest + 2),
        );
        rows.extend(text::hanging(
            span(name + &padding, look.fg(Role::Text)),
            value,
        ));
    }
    rows
}
