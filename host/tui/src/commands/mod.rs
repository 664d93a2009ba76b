//! Slash commands. Each is a short conversation between the user and the session.

mod models;
mod packages;
mod sessions;
mod tree;

use std::path::Path;

use pinfold_base::Problem;
use pinfold_packages::{Trust, split_command};
use pinfold_session::{AgentSession, CommandSource, Prompt, Queue};

pub use models::{cycle_model, cycle_thinking, save_model};

use crate::Options;
use crate::app::{App, Departure};
use crate::dialog::Question;
use crate::handle::Handle;
use crate::list::Item;
use crate::theme::Themes;

/// What a command works with.
#[derive(Clone)]
pub struct Context {
    pub screen: Handle,
    pub session: AgentSession,
}

type Outcome = Result<(), Problem>;

const BUILT_IN: &[(&str, &str)] = &[
    ("model", "Choose a model, or name one as provider/id"),
    ("thinking", "Set how hard the model thinks"),
    ("packages", "See and change what each package may do"),
    ("new", "Start a new session"),
    ("resume", "Continue another session"),
    ("tree", "Go back to an earlier point, or to another branch"),
    ("fork", "Start a new session from one of your messages"),
    ("clone", "Start a new session from a copy of this branch"),
    (
        "compact",
        "Summarise older messages, with any instructions you add",
    ),
    ("name", "Name this session"),
    ("session", "Show this session's file, tokens and cost"),
    ("export", "Save this session as a web page"),
    ("copy", "Copy the last answer"),
    ("login", "Store a provider's API key"),
    ("logout", "Remove a provider's stored key"),
    ("theme", "Choose a theme"),
    (
        "reload",
        "Read packages, skills, prompts, models, themes and keys again",
    ),
    (
        "trust",
        "Decide whether this project's own settings and packages load",
    ),
    ("hotkeys", "List the keys"),
    ("quit", "Leave"),
];

/// The terminal's own commands, which no package may take.
pub fn names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().map(|(name, _)| *name)
}

/// Every command, for completion.
pub fn all(session: &AgentSession) -> Vec<Item> {
    let added = session
        .commands()
        .into_iter()
        .filter(|command| names().all(|name| name != command.name));
    let added = added.map(|command| {
        let package = command.package.map(|package| format!("[{package}]"));
        let words: Vec<_> = package
            .into_iter()
            .chain(command.argument_hint)
            .chain([command.description])
            .collect();
        Item::new(command.name, words.join(" "))
    });
    BUILT_IN
        .iter()
        .map(|(name, meaning)| Item::new(*name, *meaning))
        .chain(added)
        .collect()
}

/// What may follow the command `name`.
pub async fn arguments(context: &Context, name: &str, typed: &str) -> Vec<Item> {
    let session = &context.session;
    let plain = |words: Vec<String>| words.into_iter().map(|word| Item::new(word, "")).collect();
    match name {
        "model" => models::items(&session.models()),
        "thinking" => plain(
            session
                .thinking_levels()
                .iter()
                .map(ToString::to_string)
                .collect(),
        ),
        "login" | "logout" => plain(session.registry().providers()),
        "theme" => plain(theme_names(session)),
        "resume" => vec![Item::new("all", "The sessions of every folder")],
        _ => {
            let suggestions = session
                .extensions()
                .complete_command(name, typed)
                .await
                .into_iter();
            suggestions
                .map(|suggestion| {
                    Item::new(suggestion.value, suggestion.description.unwrap_or_default())
                })
                .collect()
        }
    }
}

/// Asks what has to be asked first, starts the session and sends the command line's prompts.
pub async fn start(context: Context, options: Options) -> Outcome {
    let (session, screen) = (&context.session, &context.screen);
    session
        .diagnostics()
        .into_iter()
        .for_each(|diagnostic| screen.warn(diagnostic));
    let asked = async {
        let trust = Trust::of(
            &session.dirs(),
            &session.resources().settings,
            options.approve,
        )?;
        if trust == Trust::Undecided {
            packages::trust(&context).await
        } else {
            Ok(())
        }
    };
    asked.await.unwrap_or_else(|problem| screen.fail(problem));
    screen.busy("Starting", session.start()).await;
    if options.resume {
        sessions::resume(&context, "").await?;
    }
    tokio::spawn(async move {
        for prompt in options.prompts {
            let prompt = Prompt {
                when_busy: Some(Queue::FollowUp),
                ..prompt
            };
            run(context.clone(), prompt)
                .await
                .unwrap_or_else(|problem| context.screen.fail(problem));
        }
    });
    Ok(())
}

/// Runs a command or sends a message. If that fails, the text goes back to the editor.
pub async fn run(context: Context, prompt: Prompt) -> Outcome {
    let line = prompt.text.clone();
    let (name, argument) = split_command(&line).unwrap_or_default();
    let screen = &context.screen;
    let post = |change: fn(&mut App)| {
        screen.post(change);
        Ok(())
    };
    let outcome = match name {
        "model" => models::model(&context, argument).await,
        "thinking" => models::thinking(&context, argument).await,
        "login" => models::login(&context, argument).await,
        "logout" => models::logout(&context, argument).await,
        "packages" => packages::manage(&context).await,
        "reload" => packages::reload(&context).await,
        "trust" => packages::trust(&context).await,
        "new" => sessions::arrive(&context, context.session.new_session(None)).await,
        "clone" => sessions::arrive(&context, context.session.clone_session()).await,
        "resume" => sessions::resume(&context, argument).await,
        "fork" => sessions::fork(&context).await,
        "tree" => tree::navigate(&context).await,
        "compact" => sessions::compact(&context, argument),
        "name" => sessions::name(&context, argument).await,
        "session" => sessions::describe(&context),
        "export" => sessions::export(&context, argument),
        "theme" => theme(&context, argument).await,
        "copy" => post(App::copy_answer),
        "hotkeys" => post(App::show_hotkeys),
        "quit" => post(|app| app.departure = Some(Departure::Exit(0))),
        _ => send(&context, name, prompt).await,
    };
    outcome.inspect_err(|_| screen.post(move |app| app.editor.restore(&line)))
}

async fn send(context: &Context, name: &str, prompt: Prompt) -> Outcome {
    let Context { session, screen } = context.clone();
    let is_word = !name.is_empty() && !name.contains(['/', '.']);
    let command = is_word.then(|| {
        session
            .commands()
            .into_iter()
            .find(|command| command.name == name)
    });
    match command {
        // It may sit in a dialog for long, which must not hold up the lines after it.
        Some(Some(command)) if command.source == CommandSource::Extension => {
            tokio::spawn(async move {
                let outcome = screen
                    .busy("Running a package's command", session.prompt(prompt))
                    .await;
                outcome.map_err(|error| screen.fail(error.into()))
            });
        }
        Some(None) if name == "help" => screen.post(App::show_hotkeys),
        // "/tmp is full" is a message.
        Some(None) if Path::new("/").join(name).exists() => _ = session.prompt(prompt).await?,
        // A package's input hook may know words that no one registered.
        Some(None) if !name.starts_with("skill:") && !session.extensions().wants("input") => {
            let hint = "type / for the list, or /reload if you have just installed it";
            return Err(Problem::new(format!("there is no command `/{name}`"), hint));
        }
        _ => _ = session.prompt(prompt).await?,
    }
    Ok(())
}

/// `argument`, or if there is none, the user's choice among `options`.
async fn given_or_chosen(
    context: &Context,
    argument: &str,
    title: &str,
    options: &[String],
    current: Option<&str>,
) -> Option<String> {
    if !argument.is_empty() {
        return Some(argument.into());
    }
    let items = options.iter().map(|option| Item::new(option, "")).collect();
    let selected = options
        .iter()
        .position(|option| Some(option.as_str()) == current);
    let chosen = context
        .screen
        .choose(Question::choice(title, items, selected.unwrap_or(0)))
        .await?;
    options.get(chosen).cloned()
}

fn theme_names(session: &AgentSession) -> Vec<String> {
    Themes::read(
        session
            .resources()
            .themes
            .iter()
            .map(|theme| theme.path.clone()),
    )
    .0
    .names()
}

async fn theme(context: &Context, argument: &str) -> Outcome {
    let names = theme_names(&context.session);
    let current = context.session.resources().settings.get::<String>("theme");
    let Some(name) = given_or_chosen(context, argument, "Theme", &names, current.as_deref()).await
    else {
        return Ok(());
    };
    if !name
        .split('/')
        .all(|part| names.iter().any(|known| known == part))
    {
        return Err(Problem::new(
            format!("there is no theme `{name}`"),
            format!("choose one of {}", names.join(", ")),
        ));
    }
    context
        .session
        .save_setting("theme", name.as_str().into())?;
    context.screen.post(|app| {
        app.chosen_theme = Some(name);
        app.read_preferences();
    });
    Ok(())
}
