//! The two rows at the bottom: where we are, and what the session has used.

use std::path::Path;

use pinfold_ai::ThinkingLevel;
use pinfold_base::git;
use pinfold_session::AgentSession;
pub use pinfold_session::commands::wording::{home_relative, tokens};

use crate::look::Look;
use crate::text::{self, Row, gap, label};
use crate::theme::Role;

type Facts = Vec<(String, Role)>;

/// What the footer says. It is read when the session changes, never for a mere key.
#[derive(Default)]
pub struct Footer {
    /// The left and the right of each row.
    rows: [(Facts, Facts); 2],
    pub thinking: ThinkingLevel,
}

impl Footer {
    /// Reads the session as it is now.
    pub fn of(session: &AgentSession) -> Self {
        let (state, stats, dirs) = (session.state(), session.stats(), session.dirs());
        let branch = branch(&dirs.workspace).map(|branch| format!(" ({branch})"));
        let mut place = vec![(
            home_relative(&dirs.workspace, &dirs) + &branch.unwrap_or_default(),
            Role::Muted,
        )];
        place.extend(state.session_name.map(|name| (name, Role::Muted)));

        let confinement = session.confinement().status();
        let role = if confinement.level == pinfold_process::Level::Full {
            Role::Success
        } else {
            Role::Warning
        };

        let mut used = Facts::new();
        let counts = [
            ("↑", stats.tokens.input),
            ("↓", stats.tokens.output),
            ("R", stats.tokens.cache_read),
            ("W", stats.tokens.cache_write),
        ];
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        let counts: Vec<_> = counts
            .map(|(sign, count)| format!("{sign}{}", tokens(*count)))
            .collect();
        used.extend((!counts.is_empty()).then(|| (counts.join(" "), Role::Dim)));
        used.extend((stats.cost > 0.0).then(|| (format!("${:.3}", stats.cost), Role::Dim)));
        used.extend(stats.context_usage.map(|context| {
            let role = match context.percent {
                Some(90.0..) => Role::Error,
                Some(70.0..) => Role::Warning,
                _ => Role::Dim,
            };
            let percent = context
                .percent
                .map_or("?".into(), |percent| format!("{percent:.0}%"));
            (
                format!("{percent} of {}", tokens(context.context_window)),
                role,
            )
        }));

        let model = match state.model {
            Some(model) if model.reasoning => {
                vec![
                    (model.id.clone(), Role::Muted),
                    (state.thinking_level.to_string(), Role::Dim),
                ]
            }
            Some(model) => vec![(model.id.clone(), Role::Muted)],
            None => vec![("no model".into(), Role::Warning)],
        };
        Self {
            rows: [
                (place, vec![(confinement.to_string(), role)]),
                (used, model),
            ],
            thinking: state.thinking_level,
        }
    }

    /// Its rows.
    pub fn rows(&self, width: usize, look: &Look) -> Vec<Row> {
        let joined = |facts: &Facts| -> Row {
            let separator = || label(" · ", look.fg(Role::Dim));
            facts
                .iter()
                .flat_map(|(fact, role)| [separator(), label(fact, look.fg(*role))])
                .skip(1)
                .collect()
        };
        let row = |(left, right): &(Facts, Facts)| {
            text::prefixed(
                gap(1),
                text::spread(joined(left), joined(right), width.saturating_sub(2)),
            )
        };
        self.rows.iter().map(row).collect()
    }
}

fn branch(workspace: &Path) -> Option<String> {
    let (_, folder) = git::checkout(workspace)?;
    let head = git::read_line(&folder.join("HEAD"))?;
    Some(
        head.strip_prefix("ref: refs/heads/")
            .unwrap_or("detached")
            .into(),
    )
}
