//! What is going on, shown with a spinner in the editor's border.

use std::time::Duration;

pub use pinfold_session::commands::wording::duration;
use tokio::time::Instant;

use crate::look::Look;
use crate::text::{Row, ansi, clip, gap, label, span};
use crate::theme::Role;

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const WIDEST_SPINNER: usize = 12;
/// How long each frame of the spinner lasts.
const STEP: Duration = Duration::from_millis(100);
/// The name of a run of the agent.
pub const WORKING: &str = "Working";

/// The things in progress. The latest is the one shown.
#[derive(Default)]
pub struct Activity {
    running: Vec<(&'static str, Instant)>,
    /// A package's words in place of [`WORKING`].
    pub message: Option<String>,
    /// A package's name, its frames in place of ours, and how long each lasts.
    pub spinner: Option<(String, (Vec<String>, Duration))>,
    /// The package that says by itself that the agent works.
    pub hidden_by: Option<String>,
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

    /// How long the spinner stays as it is.
    pub fn step(&self) -> Duration {
        self.spinner
            .as_ref()
            .map_or(STEP, |(_, (_, step))| STEP.min(*step))
    }

    fn spinner(&self, elapsed: Duration, look: &Look) -> Row {
        let at = |step: Duration, count: usize| {
            (elapsed.as_millis() / step.as_millis()) as usize % count
        };
        let frame = match &self.spinner {
            None => SPINNER[at(STEP, SPINNER.len())],
            Some((_, (frames, _))) if frames.is_empty() => return Row::new(),
            Some((_, (frames, step))) => &frames[at(*step, frames.len())],
        };
        let mut row = clip(ansi::styled(frame, look.fg(Role::Accent)), WIDEST_SPINNER);
        row.push(gap(1));
        row
    }

    /// The spinner, what it stands for and for how long; nothing when idle.
    pub fn row(&self, look: &Look) -> Row {
        let is_shown = |(what, _): &&(&str, _)| *what != WORKING || self.hidden_by.is_none();
        let Some((what, since)) = self.running.last().filter(is_shown) else {
            return Row::new();
        };
        let elapsed = since.elapsed();
        let what = self
            .message
            .as_deref()
            .filter(|_| *what == WORKING)
            .unwrap_or(what);
        let mut row = self.spinner(elapsed, look);
        row.push(label(what, look.fg(Role::Text)));
        if elapsed.as_secs() > 0 {
            row.push(span(
                format!(" {}", duration(elapsed.as_secs())),
                look.fg(Role::Dim),
            ));
        }
        row
    }
}
