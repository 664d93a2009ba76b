//! The user of an install: progress bars and questions on a terminal, plain lines elsewhere.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use pinfold_base::text::one_line;
use pinfold_packages::{Answer, Frontend, Progress, Review};
use pinfold_policy::Capability;

use super::describe;
use crate::report;

#[derive(Default)]
pub struct Terminal {
    bar: Mutex<Option<ProgressBar>>,
}

/// The line that the user answers with, or `None` with no terminal or at the end of input.
pub fn prompt(question: &str) -> Option<String> {
    if !is_attended() {
        return None;
    }
    write!(io::stderr(), "{} ", one_line(question)).ok()?;
    Some(io::stdin().lines().next()?.ok()?.trim().to_owned())
}

pub fn is_yes(answer: &str) -> bool {
    ["y", "yes"]
        .iter()
        .any(|word| answer.eq_ignore_ascii_case(word))
}

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

impl Terminal {
    /// Takes the bar off the screen.
    pub fn clear(&self) {
        if let Some(bar) = self
            .bar
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
        {
            bar.finish_and_clear();
        }
    }

    fn draw(&self, message: String, count: Option<(usize, usize)>) {
        let mut bar = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = bar.get_or_insert_with(ProgressBar::new_spinner);
        let template = if count.is_some() {
            "{spinner} {msg} {bar:30} {pos}/{len}"
        } else {
            "{spinner} {msg}"
        };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style()));
        if let Some((done, total)) = count {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
        bar.set_message(message);
    }
}

impl Frontend for Terminal {
    fn progress(&self, progress: Progress<'_>) {
        let (message, count) = match progress {
            Progress::Fetching(source) => (format!("Fetching {}", one_line(source)), None),
            Progress::Dependencies { done, total } => {
                ("Fetching dependencies".into(), Some((done, total)))
            }
            Progress::Checking(name) => (format!("Checking {name}"), None),
        };
        if io::stderr().is_terminal() {
            self.draw(message, count);
        } else {
            match count {
                None => report::note(message),
                Some((1, total)) => report::note(format_args!("{message} ({total})")),
                Some(_) => {}
            }
        }
        // git may ask for a password while fetching, and a spinner would draw over the question.
        if let (Progress::Checking(_), Ok(Some(bar))) = (progress, self.bar.lock().as_deref()) {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
    }

    fn show(&self, review: &Review) {
        self.clear();
        describe::review(review).iter().for_each(report::note);
    }

    fn ask(&self, review: &Review) -> Answer {
        if !is_attended() {
            return Answer::Nobody;
        }
        self.clear();
        let question = if review.pending.is_empty() {
            "Install it? [y/N]"
        } else {
            "Grant this and install it? [y]es, [N]o, or [e]dit the list:"
        };
        let granted = prompt(question).and_then(|answer| match answer.to_lowercase().as_str() {
            "e" | "edit" => edit(&review.pending),
            answer => is_yes(answer).then(|| review.pending.clone()),
        });
        granted.map_or(Answer::Decline, Answer::Grant)
    }
}

pub fn edit(pending: &[Capability]) -> Option<Vec<Capability>> {
    let mut granted = Vec::new();
    for capability in pending {
        if is_yes(&prompt(&format!("  Grant {capability}? [y/N]"))?) {
            granted.push(capability.clone());
        }
    }
    loop {
        match prompt("  Another capability, or Enter to go on:")?.as_str() {
            "" => return Some(granted),
            text => match text.parse() {
                Ok(capability) => granted.push(capability),
                Err(error) => report::error(&pinfold_base::Problem::from(error)),
            },
        }
    }
}
