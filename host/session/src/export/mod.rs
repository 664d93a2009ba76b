//! A session as one HTML page that needs no script and no network.

mod markup;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_ai::{AssistantMessage, Content, Message, SystemMessage, ToolCall, ToolResultMessage};
use pinfold_base::files::write_atomic;
use pinfold_base::text::escape_markup;
use pinfold_base::{Dirs, Problem};

use crate::tree::{Body, Entry, Kind, SessionTree};
use markup::{blocks, diff, fold, markdown, preformatted};

const STYLE: &str = include_str!("page.css");
/// A second line of defence behind escaping.
const CONTENT_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// Writes the page to `path`, or to a file in the workspace that is named after the session.
pub fn write(tree: &mut SessionTree, dirs: &Dirs, path: Option<&Path>) -> Result<PathBuf, Problem> {
    let id: String = tree
        .header()
        .id
        .chars()
        .filter(|character| character.is_alphanumeric() || *character == '-')
        .collect();
    let path = dirs.expand(path.unwrap_or(Path::new(&format!("pinfold-session-{id}.html"))));
    // The agent may have put it there, to have its words written to a file that it cannot reach.
    if path.is_symlink() {
        return Err(Problem::new(
            format!(
                "{} is a link, which the page is not written through",
                path.display()
            ),
            "name another file",
        ));
    }
    let is_page = path
        .extension()
        .is_some_and(|ending| ending == "html" || ending == "htm");
    if path.is_file() && !is_page {
        return Err(Problem::new(
            format!(
                "{} is no web page, and the export would replace it",
                path.display()
            ),
            "name another file",
        ));
    }
    write_atomic(&path, html(tree).as_bytes())?;
    Ok(path)
}

/// The page for a session: its current branch in full, and every other branch folded where it parts.
pub fn html(tree: &mut SessionTree) -> String {
    let totals = tree.totals().clone();
    let branch = tree.branch();
    let header = tree.header();
    let title = escape_markup(tree.name().unwrap_or("Pinfold session"));
    let facts = format!(
        "{} · {} · {} prompts · {} tool calls · {} tokens in, {} out · ${:.2}",
        header.cwd.display(),
        header.timestamp.get(..10).unwrap_or_default(),
        totals.user_messages,
        totals.tool_calls,
        totals.usage.prompt_tokens(),
        totals.usage.output,
        totals.usage.cost.total,
    );
    let prompts = branch.iter().filter(|entry| entry.kind() == Kind::User);
    let outline: String = prompts
        .map(|entry| {
            format!(
                "<a href=\"#{}\">{}</a>\n",
                escape_markup(entry.id()),
                opening(entry)
            )
        })
        .collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{CONTENT_POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n\
         <header><h1>{title}</h1><p>{}</p></header>\n<nav>\n{outline}</nav>\n<main>\n{}</main>\n</html>\n",
        escape_markup(&facts),
        conversation(tree, &branch),
    )
}

fn conversation(tree: &SessionTree, branch: &[Arc<Entry>]) -> String {
    let current: HashSet<_> = branch.iter().map(|entry| entry.id()).collect();
    // Each entry off the current branch is filed under the last entry that it shares with it.
    let mut partings: HashMap<&str, Option<&str>> = HashMap::new();
    let mut others: HashMap<Option<&str>, Vec<Arc<Entry>>> = HashMap::new();
    for entry in tree
        .entries()
        .iter()
        .filter(|entry| !current.contains(entry.id()))
    {
        let parting = entry
            .parent_id()
            .and_then(|parent| partings.get(parent).copied().unwrap_or(Some(parent)));
        partings.insert(entry.id(), parting);
        others.entry(parting).or_default().push(entry.clone());
    }
    let others_after = |id: Option<&str>| {
        let entries = others.get(&id).map_or(&[][..], Vec::as_slice);
        let Some(first) = entries.iter().find(|entry| entry.kind().is_message()) else {
            return String::new();
        };
        let body = stretch(tree, entries, |_| String::new());
        fold(
            "branch",
            &format!("Another branch <code>{}</code>", opening(first)),
            &body,
        )
    };
    others_after(None) + &stretch(tree, branch, |id| others_after(Some(id)))
}

/// A run of entries, each followed by what `after` gives for its id.
fn stretch(tree: &SessionTree, entries: &[Arc<Entry>], after: impl Fn(&str) -> String) -> String {
    let mut page = String::new();
    let mut calls = HashMap::new();
    for entry in entries {
        if let Some(label) = tree.label(entry.id()) {
            page += &format!("<p><mark>{}</mark></p>", escape_markup(label));
        }
        match (entry.body(), entry.message().as_deref()) {
            (_, Some(Message::Assistant(reply))) => {
                page += &unanswered(&mut calls);
                calls.extend(
                    reply
                        .tool_calls()
                        .map(|call| (call.id.clone(), call.clone())),
                );
                page += &assistant(reply);
            }
            (_, Some(Message::ToolResult(result))) => {
                page += &tool(calls.remove(&result.tool_call_id).as_ref(), Some(result))
            }
            (_, Some(message)) => {
                page += &(unanswered(&mut calls) + &other_message(entry, message))
            }
            (Body::ModelChange { provider, model_id }, _) => {
                page += &note(&format!("Model: {provider}/{model_id}"))
            }
            (Body::ThinkingLevelChange { thinking_level }, _) => {
                page += &note(&format!("Thinking: {thinking_level}"))
            }
            _ => {}
        }
        page += &after(entry.id());
    }
    page + &unanswered(&mut calls)
}

fn unanswered(calls: &mut HashMap<String, ToolCall>) -> String {
    let mut calls: Vec<_> = calls.drain().collect();
    calls.sort_by(|(first, _), (second, _)| first.cmp(second));
    calls
        .iter()
        .map(|(_, call)| tool(Some(call), None))
        .collect()
}

fn assistant(reply: &AssistantMessage) -> String {
    let parts = reply.content.iter().map(|block| match block {
        Content::Text(block) => format!("<article>{}</article>\n", markdown(&block.text)),
        Content::Thinking(block) if !block.thinking.is_empty() => {
            fold("", "Thinking", &markdown(&block.thinking))
        }
        _ => String::new(),
    });
    let error = reply
        .error_message
        .iter()
        .map(|error| format!("<p class=\"error\">{}</p>\n", escape_markup(error)));
    parts.chain(error).collect()
}

fn tool(call: Option<&ToolCall>, result: Option<&ToolResultMessage>) -> String {
    let name = call
        .map(|call| &*call.name)
        .or(result.map(|result| &*result.tool_name))
        .unwrap_or_default();
    let arguments: Vec<_> = call
        .and_then(|call| call.arguments.as_object())
        .into_iter()
        .flatten()
        .collect();
    let shown = |value: &serde_json::Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let subject = arguments
        .first()
        .map(|(_, value)| first_line(&shown(value)))
        .unwrap_or_default();
    let listed: String = arguments
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", shown(value)))
        .collect();
    let mut body = if listed.is_empty() {
        listed
    } else {
        preformatted(&listed)
    };
    body += &result.map_or_else(
        || note("No result was recorded."),
        |result| blocks(&result.content, preformatted),
    );
    body.extend(
        result
            .and_then(|result| result.details.as_ref()?["diff"].as_str())
            .map(diff),
    );
    let class = if result.is_none_or(|result| result.is_error) {
        "failed"
    } else {
        ""
    };
    fold(
        class,
        &format!("<b>{}</b><code>{subject}</code>", escape_markup(name)),
        &body,
    )
}

fn other_message(entry: &Entry, message: &Message) -> String {
    match message {
        Message::User(user) => {
            let body = blocks(&user.content.blocks(), |text| {
                format!("<div class=\"plain\">{}</div>", escape_markup(text))
            });
            format!(
                "<article class=\"user\" id=\"{}\"><div class=\"who\">User</div>{body}</article>\n",
                escape_markup(entry.id())
            )
        }
        Message::Custom(custom) if custom.display => {
            let body = blocks(&custom.content.blocks(), markdown);
            format!(
                "<article><div class=\"who\">{}</div>{body}</article>\n",
                escape_markup(&custom.custom_type)
            )
        }
        Message::BashExecution(run) => {
            let class = if run.exit_code == Some(0) {
                ""
            } else {
                "failed"
            };
            let body = preformatted(&format!("$ {}\n{}", run.command, run.output));
            fold(
                class,
                &format!("<b>!</b><code>{}</code>", first_line(&run.command)),
                &body,
            )
        }
        Message::BranchSummary(branch) => fold(
            "branch",
            "Summary of another branch",
            &markdown(&branch.summary),
        ),
        Message::CompactionSummary(compaction) => fold(
            "branch",
            &format!("Compacted from {} tokens", compaction.tokens_before),
            &markdown(&compaction.summary),
        ),
        Message::System(system) => fold(
            "",
            "System prompt and tools",
            &preformatted(&system_text(system)),
        ),
        _ => String::new(),
    }
}

fn system_text(system: &SystemMessage) -> String {
    let sections = system
        .sections
        .iter()
        .flatten()
        .filter_map(|(_, text)| text.as_str().map(str::to_owned));
    let tools = system
        .tools_added
        .iter()
        .flatten()
        .map(|tool| format!("Tool {}: {}", tool.name, tool.description));
    let parts: Vec<_> = [system.content.text()]
        .into_iter()
        .chain(sections)
        .chain(tools)
        .collect();
    parts.join("\n\n").trim().into()
}

fn note(text: &str) -> String {
    format!("<p class=\"note\">{}</p>\n", escape_markup(text))
}

/// How a message begins, as HTML.
fn opening(entry: &Entry) -> String {
    match entry.message().as_deref() {
        Some(Message::User(user)) => first_line(&user.content.text()),
        Some(Message::Assistant(reply)) => first_line(&reply.text()),
        _ => String::new(),
    }
}

fn first_line(text: &str) -> String {
    escape_markup(
        &text
            .trim()
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .take(120)
            .collect::<String>(),
    )
}
