//! How the command line prints: data on standard output, and everything else on standard error.
//!
//! Text may come from a package or a model, so it never reaches a terminal raw. A closed pipe is
//! no error, since `pinfold list | head` is ordinary use.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use pinfold_base::text::{one_line, printable};
use pinfold_base::{Diagnostic, Problem};
use serde::Serialize;

/// A line of data. It is passed on unchanged unless it is going to a terminal.
pub fn data(text: impl Display) {
    let (text, mut stdout) = (text.to_string(), io::stdout().lock());
    let text = if stdout.is_terminal() {
        printable(&text)
    } else {
        text.as_str().into()
    };
    drop(writeln!(stdout, "{text}"));
}

/// What `--json` prints.
pub fn json(value: &impl Serialize) {
    data(serde_json::to_string_pretty(value).unwrap_or_default());
}

/// A line that tells the user what is happening.
pub fn note(text: impl Display) {
    drop(writeln!(io::stderr(), "{}", printable(&text.to_string())));
}

/// Something that was skipped or repaired.
pub fn warning(diagnostic: &Diagnostic) {
    labelled("warning", diagnostic, diagnostic.hint.as_deref());
}

/// What stopped the command.
pub fn error(problem: &Problem) {
    labelled("error", problem, problem.hint.as_deref());
}

fn labelled(label: &str, cause: impl Display, hint: Option<&str>) {
    note(format_args!("{label}: {cause}"));
    if let Some(hint) = hint {
        note(format_args!("  hint: {hint}"));
    }
}

/// Rows of data, in aligned columns.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) {
    let width = |column: usize| {
        rows.iter()
            .map(|row| one_line(&row[column]).chars().count())
            .max()
    };
    let widths: Vec<_> = (0..COLUMNS).filter_map(width).collect();
    for row in rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{:width$}  ", one_line(cell)));
        data(cells.collect::<String>().trim_end());
    }
}
