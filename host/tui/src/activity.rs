//! What is going on, shown with a spinner in the editor's border.

use std::time::Duration;

pub use pinfold_session::commands::wording::duration;
use tokio::time::Instant;

use crate::look::Look;
use crate::text::{Row, label, span};
use crate::theme::Role;

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
/// How long each frame of the spinner lasts.
pub const STEP: Duration = Duration::from_millis(100);
/// The name of a run of the agent.
pub const WORKING: &str = "Working";

/// The things in progress. The latest is the one shown.
#[derive(Default)]
pub struct Activity {
    running: Vec<(&'static str, Instant)>,
    /// A package's words in place of [`WORKING`].
    pub message: Option<String>,
}

impl Activity {
    /// Notes that something has begun.
    pub fn begin(&mut self, what: &'static str) {
        if !self.running.iter().any(|(name, _)| *name == what) {
            self.running.push((what, Instant::now()));
        }
    }

    /// Notes that it has ended.
    pub fn end(&mut self, what: &'static str) {
        self.running.retain(|(name, _)| *name != what);
    }

    /// Whether anything is in progress.
    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    /// The spinner, what it stands for and for how long; nothing when idle.
    pub fn row(&self, look: &Look) -> Row {
        let Some((what, since)) = self.running.last() else {
            return Row::new();
        };
        let elapsed = since.elapsed();
        let frame = SPINNER[(elapsed.as_millis() / STEP.as_millis()) as usize % SPINNER.len()];
        let what = self
            .message
            .as_deref()
            .filter(|_| *what == WORKING)
            .unwrap_or(what);
        let mut row = vec![
            span(format!("{frame} "), look.fg(Role::Accent)),
            label(what, look.fg(Role::Text)),
        ];
        if elapsed.as_secs() > 0 {
            row.push(span(
                format!(" {}", duration(elapsed.as_secs())),
                look.fg(Role::Dim),
            ));
        }
        row
    }
}
