//! The commands that start, find, describe and save sessions.

use std::path::Path;

use super::wording::{as_typed, count, duration, excerpt, home_relative, tokens};
use super::{Choice, Commands, Field, Item, Outcome, Output};
use crate::{Move, SessionError, SessionInfo};

/// Awaits a move to another session or branch. Queued messages, and the one gone back to, end up
/// in the editor.
pub(super) async fn arrive(
    context: &Commands,
    moving: impl Future<Output = Result<Move, SessionError>>,
) -> Outcome {
    let screen = &context.screen;
    context.take_back_queued();
    let work = async {
        match moving.await? {
            Move {
                cancelled: true, ..
            } => screen.say("That was cancelled, and nothing has changed"),
            Move {
                text: Some(text), ..
            } => screen.show(Output::Draft {
                text: as_typed(text),
            }),
            Move { text: None, .. } => {}
        }
        Ok(())
    };
    screen.busy("Switching", work).await
}

/// Continues a session of this folder, or with `all` of any, or the one in the file named.
pub(super) async fn resume(context: &Commands, argument: &str) -> Outcome {
    let Commands { session, screen } = context;
    if !matches!(argument, "" | "all") {
        return arrive(context, session.switch(Path::new(argument))).await;
    }
    let everywhere = argument == "all";
    let mut sessions = screen
        .busy("Reading sessions", session.list_sessions(everywhere))
        .await;
    let (current, dirs) = (session.state().session_id, session.dirs());
    sessions.retain(|other| other.id != current);
    if sessions.is_empty() {
        screen.say(if everywhere {
            "There is no other session"
        } else {
            "There is no other session here; `/resume all` lists every folder's"
        });
        return Ok(());
    }
    let item = |other: &SessionInfo| {
        let age = duration(other.modified.elapsed().unwrap_or_default().as_secs());
        let mut detail = format!("{age} ago · {}", count(other.message_count, "message"));
        if everywhere {
            detail += &format!(" · {}", home_relative(&other.cwd, &dirs));
        }
        Item::new(
            excerpt(other.name.as_ref().unwrap_or(&other.first_message)),
            detail,
        )
    };
    match screen
        .choose(Choice::new(
            "Resume",
            sessions.iter().map(item).collect(),
            0,
        ))
        .await
    {
        Some(chosen) => arrive(context, session.switch(&sessions[chosen].path)).await,
        None => Ok(()),
    }
}

/// Starts a new session from just before one of the user's messages.
pub(super) async fn fork(context: &Commands) -> Outcome {
    let points = context.session.fork_points();
    let items = points
        .iter()
        .map(|point| Item::new(excerpt(&as_typed(point.text.clone())), ""))
        .collect();
    match context
        .screen
        .choose(Choice::new("Fork from", items, usize::MAX))
        .await
    {
        Some(chosen) => arrive(context, context.session.fork(&points[chosen].entry_id)).await,
        None => Ok(()),
    }
}

/// Compacts in the background, so that what is sent meanwhile shows as queued.
pub(super) async fn compact(context: &Commands, instructions: &str) -> Outcome {
    let session = context.session.clone();
    let instructions = Some(instructions.to_owned()).filter(|text| !text.is_empty());
    context.in_background(async move {
        match session.compact(instructions.as_deref()).await {
            Ok(_) | Err(SessionError::Cancelled) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    Ok(())
}

/// Copies the model's last answer, as Markdown.
pub(super) async fn copy(context: &Commands) -> Outcome {
    let answer = context.session.tree(|tree| {
        let messages = tree
            .ancestors(tree.leaf_id())
            .filter_map(|entry| entry.message());
        let mut texts = messages.filter_map(|message| Some(message.as_assistant()?.text()));
        texts.find(|text| !text.trim().is_empty())
    });
    match answer {
        Some(text) => context.screen.show(Output::Copy { text }),
        None => context.screen.say("There is no answer to copy yet"),
    }
    Ok(())
}

/// Names the session.
pub(super) async fn name(context: &Commands, argument: &str) -> Outcome {
    let current = context.session.state().session_name.unwrap_or_default();
    let name = match argument {
        "" => {
            context
                .screen
                .read(Field::text("Session name", &current, ""))
                .await
        }
        given => Some(given.into()),
    };
    name.inspect(|name| context.session.set_name(name));
    Ok(())
}

/// Shows where the session is kept, and what it has used.
pub(super) async fn describe(context: &Commands) -> Outcome {
    let (stats, dirs) = (context.session.stats(), context.session.dirs());
    let [input, output, read, written] = [
        stats.tokens.input,
        stats.tokens.output,
        stats.tokens.cache_read,
        stats.tokens.cache_write,
    ]
    .map(tokens);
    let facts = [
        (
            "File",
            stats
                .session_file
                .map_or("not saved".into(), |file| home_relative(&file, &dirs)),
        ),
        ("Id", stats.session_id),
        (
            "Messages",
            format!(
                "{} yours, {} the model's, {}",
                stats.user_messages,
                stats.assistant_messages,
                count(stats.tool_calls, "tool call")
            ),
        ),
        (
            "Tokens",
            format!(
                "{input} in, {output} out, {read} read from the cache, {written} written to it"
            ),
        ),
        ("Cost", format!("${:.4}", stats.cost)),
    ];
    let packages = stats.packages.iter().map(|(package, usage)| {
        (
            format!("[{package}]"),
            format!(
                "{} tokens, ${:.4} of that",
                tokens(usage.total_tokens),
                usage.cost.total
            ),
        )
    });
    let facts = facts
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .chain(packages)
        .collect();
    context.screen.show(Output::Facts {
        title: "Session".into(),
        facts,
    });
    Ok(())
}

/// Writes the session as a web page.
pub(super) async fn export(context: &Commands, argument: &str) -> Outcome {
    let path = Some(argument.trim_matches('"'))
        .filter(|path| !path.is_empty())
        .map(Path::new);
    let written = context.session.export_html(path)?;
    context.screen.say(format!(
        "Exported to {}",
        home_relative(&written, &context.session.dirs())
    ));
    Ok(())
}
