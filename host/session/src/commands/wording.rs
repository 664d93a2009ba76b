//! Short forms that commands and front ends both show.

use std::path::Path;

use pinfold_ai::{Message, text_of};
use pinfold_base::Dirs;

use crate::Queued;
use crate::tree::{Entry, Kind};

/// Folds the body of a skill back into the command that brought it in.
pub fn as_typed(text: String) -> String {
    let folded = text.strip_prefix("<skill name=\"").and_then(|rest| {
        let (name, arguments) = (rest.split_once('"')?.0, rest.split_once("</skill>")?.1);
        Some(format!("/skill:{name} {}", arguments.trim()))
    });
    folded.unwrap_or(text)
}

/// "1 line", "2 lines".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Seconds as "7s", "2m 5s", "3h" or "12d".
pub fn duration(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..600 => format!("{}m {}s", seconds / 60, seconds % 60),
        600..3_600 => format!("{}m", seconds / 60),
        3_600..86_400 => format!("{}h", seconds / 3_600),
        _ => format!("{}d", seconds / 86_400),
    }
}

/// `path`, with `~` for the home folder.
pub fn home_relative(path: &Path, dirs: &Dirs) -> String {
    match path.strip_prefix(&dirs.home) {
        Ok(rest) => Path::new("~")
            .join(rest)
            .components()
            .as_path()
            .display()
            .to_string(),
        Err(_) => path.display().to_string(),
    }
}

/// A count of tokens as "950", "4.2k", "128k" or "1.0M".
pub fn tokens(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..10_000 => format!("{:.1}k", count as f64 / 1e3),
        10_000..1_000_000 => format!("{}k", count / 1_000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// The start of `text` on one line, for a list.
pub fn excerpt(text: &str) -> String {
    text[..text.floor_char_boundary(300)]
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Waiting messages as one text for the editor.
pub fn as_draft(queued: Queued) -> Option<String> {
    let texts = queued.steering.into_iter().chain(queued.follow_up);
    Some(Vec::from_iter(texts.map(as_typed)).join("\n\n")).filter(|text| !text.is_empty())
}

/// Who speaks in an entry that is worth going to, and their first words.
pub fn describe(entry: &Entry) -> Option<(String, String)> {
    let message = (entry.kind() != Kind::System).then(|| entry.message())??;
    let (speaker, words) = match &*message {
        Message::User(user) => ("you", as_typed(user.content.text())),
        Message::Assistant(reply) => (
            "model",
            Some(reply.text()).filter(|text| !text.trim().is_empty())?,
        ),
        Message::ToolResult(result) => (&*result.tool_name, text_of(&result.content)),
        Message::BashExecution(run) => ("shell", run.command.clone()),
        Message::Custom(custom) if custom.display => ("package", custom.content.text()),
        Message::BranchSummary(branch) => ("branch summary", branch.summary.clone()),
        Message::CompactionSummary(compaction) => ("compaction", compaction.summary.clone()),
        _ => return None,
    };
    Some((excerpt(speaker), excerpt(&words)))
}
