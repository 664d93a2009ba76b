//! Slash commands. Each is a short conversation between the user and the session, whatever the front end.

#[doc(hidden)]
pub mod completion;
mod models;
mod packages;
mod screen;
mod sessions;
mod settings;
mod tree;
#[doc(hidden)]
pub mod wording;

use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use pinfold_base::Problem;
use pinfold_interface::events::prompt::Input;
use pinfold_mcp::COMMAND as MCP;
use pinfold_packages::{Trust, split_command};

use crate::{AgentSession, CommandSource, Direction, Move, Prompt, SessionError};
pub use screen::{Choice, Field, Item, Output, Screen};

type Outcome = Result<(), Problem>;
type Run = for<'a> fn(&'a Commands, &'a str) -> BoxFuture<'a, Outcome>;

/// Each command's name, what it does, and how.
#[rustfmt::skip]
const BUILT_IN: &[(&str, &str, Run)] = &[
    ("model", "Choose a model, or name one as provider/id", |context, text| models::model(context, text).boxed()),
    ("thinking", "Set how hard the model thinks", |context, text| models::thinking(context, text).boxed()),
    ("packages", "See and change what each package may do", |context, _| packages::manage(context).boxed()),
    ("new", "Start a new session", |context, _| sessions::arrive(context, context.session.new_session(None)).boxed()),
    ("resume", "Continue another session", |context, text| sessions::resume(context, text).boxed()),
    ("tree", "Go back to an earlier point, or to another branch", |context, _| tree::navigate(context).boxed()),
    ("fork", "Start a new session from one of your messages", |context, _| sessions::fork(context).boxed()),
    ("clone", "Start a new session from a copy of this branch", |context, _| sessions::arrive(context, context.session.clone_session()).boxed()),
    ("compact", "Summarise older messages, with any instructions you add", |context, text| sessions::compact(context, text).boxed()),
    ("name", "Name this session", |context, text| sessions::name(context, text).boxed()),
    ("session", "Show this session's file, tokens and cost", |context, _| sessions::describe(context).boxed()),
    ("export", "Save this session as a web page", |context, text| sessions::export(context, text).boxed()),
    ("copy", "Copy the last answer", |context, _| sessions::copy(context).boxed()),
    ("login", "Store a provider's API key", |context, text| models::login(context, text).boxed()),
    ("logout", "Remove a provider's stored key", |context, text| models::logout(context, text).boxed()),
    ("theme", "Choose a theme", |context, text| settings::theme(context, text).boxed()),
    ("reload", "Read packages, skills, prompts, models, themes and keys again", |context, _| packages::reload(context).boxed()),
    ("trust", "Decide whether this project's own settings and packages load", |context, _| packages::trust(context).boxed()),
    ("hotkeys", "List the keys", |context, _| context.just(Output::Keys).boxed()),
    ("quit", "Leave", |context, _| context.just(Output::Quit).boxed()),
];

/// A package or a template may have had these names first, and keeps them.
#[rustfmt::skip]
const YIELDING: &[(&str, &str, Run)] = &[
    ("settings", "See and change your settings", |context, text| settings::settings(context, text).boxed()),
    (MCP.0, MCP.1, |context, text| context.manage_servers(text).boxed()),
    ("scoped-models", "Choose the models to cycle through", |context, _| models::scope(context).boxed()),
];

/// A session's commands, as one front end runs them.
#[derive(Clone)]
pub struct Commands {
    session: AgentSession,
    screen: Arc<dyn Screen>,
}

impl Commands {
    pub fn new(session: AgentSession, screen: Arc<dyn Screen>) -> Self {
        Self { session, screen }
    }

    /// The names for [`SessionOptions::reserved_commands`](crate::SessionOptions::reserved_commands).
    pub fn reserved() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, ..)| *name)
    }

    /// Every command: Pinfold's own, and those of packages, templates and skills.
    pub fn list(&self) -> Vec<Item> {
        let mut added = self.session.commands();
        added.retain(|command| Self::reserved().all(|name| name != command.name));
        let is_free = |name: &str| added.iter().all(|command| command.name != name);
        let own = BUILT_IN
            .iter()
            .chain(YIELDING.iter().filter(|(name, ..)| is_free(name)));
        let mut items: Vec<_> = own
            .map(|(name, meaning, _)| Item::new(*name, *meaning))
            .collect();
        items.extend(added.into_iter().map(|command| {
            let package = command.package.map(|package| format!("[{package}]"));
            let words = package.into_iter().chain(command.argument_hint);
            Item::new(
                command.name,
                Vec::from_iter(words.chain([command.description])).join(" "),
            )
        }));
        items
    }

    /// What may follow the command `name`, of which `typed` has been typed.
    pub async fn arguments(&self, name: &str, typed: &str) -> Vec<Item> {
        let session = &self.session;
        let plain =
            |words: Vec<String>| words.into_iter().map(|word| Item::new(word, "")).collect();
        match name {
            "model" => models::items(&session.models()),
            "thinking" => plain(models::levels(session)),
            "login" | "logout" => plain(session.registry().providers()),
            "theme" => plain(settings::theme_names(self)),
            "resume" => vec![Item::new("all", "The sessions of every folder")],
            "settings" if self.source(name).is_none() => settings::items(self),
            _ => {
                let suggestions = session.extensions().complete_command(name, typed).await;
                (suggestions.into_iter())
                    .map(|one| Item::new(one.value, one.description.unwrap_or_default()))
                    .collect()
            }
        }
    }

    /// Runs a line as the user typed it: a command, or else a message.
    pub async fn run(&self, prompt: impl Into<Prompt>) -> Outcome {
        let prompt = prompt.into();
        let line = prompt.text.clone();
        let (name, argument) = split_command(&line).unwrap_or_default();
        let named =
            |all: &[(&str, &str, Run)]| all.iter().find(|one| one.0 == name).map(|one| one.2);
        match named(BUILT_IN).or_else(|| named(YIELDING).filter(|_| self.source(name).is_none())) {
            Some(run) => run(self, argument).await,
            None => self.send(name, prompt).await,
        }
    }

    /// Shows what the start skipped, asks whether the project is trusted unless `approve` says so,
    /// and starts the session.
    pub async fn start(&self, approve: Option<bool>) {
        let Self { session, screen } = self;
        (session.diagnostics().into_iter()).for_each(|diagnostic| screen.warn(diagnostic));
        let asked = match Trust::of(&session.dirs(), &session.resources().settings, approve) {
            Ok(Trust::Undecided) => packages::trust(self).await,
            decided => decided.map(drop).map_err(Problem::from),
        };
        asked.unwrap_or_else(|problem| screen.fail(problem));
        screen.busy("Starting", session.start()).await;
    }

    /// Switches to the next or the previous model, for this session.
    pub async fn cycle_model(&self, direction: Direction) {
        if self.session.cycle_model(direction).await.is_none() {
            self.screen.say("There is no other model to switch to");
        }
    }

    /// Goes on to the next thinking level.
    pub async fn cycle_thinking(&self) {
        if self.session.cycle_thinking().await.is_none() {
            self.screen.say("This model has no thinking levels");
        }
    }

    /// Makes the model and thinking level in use the ones that new sessions start with.
    pub fn save_model(&self) -> Outcome {
        models::save_model(self)
    }

    /// Awaits a move to another session or branch, and puts what was waiting or gone back to in the editor.
    pub async fn arrive(
        &self,
        moving: impl Future<Output = Result<Move, SessionError>>,
    ) -> Outcome {
        sessions::arrive(self, moving).await
    }

    /// Takes the waiting messages back, as a draft.
    pub fn take_back_queued(&self) {
        if let Some(text) = wording::as_draft(self.session.clear_queue()) {
            self.screen.show(Output::Draft { text });
        }
    }

    async fn just(&self, output: Output) -> Outcome {
        self.screen.show(output);
        Ok(())
    }

    /// The session runs it, so that it works in every mode.
    async fn manage_servers(&self, text: &str) -> Outcome {
        self.session.prompt(format!("/{} {text}", MCP.0)).await?;
        Ok(())
    }

    fn source(&self, name: &str) -> Option<CommandSource> {
        let mut commands = self.session.commands().into_iter();
        Some(commands.find(|command| command.name == name)?.source)
    }

    async fn send(&self, name: &str, prompt: Prompt) -> Outcome {
        let Self { session, screen } = self.clone();
        let is_word = !name.is_empty() && !name.contains(['/', '.']);
        match is_word.then(|| self.source(name)) {
            // It may sit in a dialog for long, which must not hold up the lines after it.
            Some(Some(CommandSource::Extension)) => self.in_background(async move {
                let running = screen.busy("Running a package's command", session.prompt(prompt));
                Ok(running.await.map(drop)?)
            }),
            Some(None) if name == "help" => screen.show(Output::Keys),
            // "/tmp is full" is a message.
            Some(None) if Path::new("/").join(name).exists() => _ = session.prompt(prompt).await?,
            // A package's input hook may know words that no one registered.
            Some(None) if !name.starts_with("skill:") && !session.core.has_hook::<Input>() => {
                let hint = "type / for the list, or /reload if you have just installed it";
                return Err(Problem::new(format!("there is no command `/{name}`"), hint));
            }
            _ => _ = session.prompt(prompt).await?,
        }
        Ok(())
    }

    /// [`AgentSession::wait_idle`] waits for it too.
    fn in_background(&self, work: impl Future<Output = Outcome> + Send + 'static) {
        let (screen, promise) = (self.screen.clone(), self.session.core.promise_work());
        tokio::spawn(async move {
            work.await.unwrap_or_else(|problem| screen.fail(problem));
            drop(promise);
        });
    }
}

/// `argument`, or if there is none, the user's choice among `options`.
async fn given_or_chosen(
    context: &Commands,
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
    let choice = Choice::new(title, items, selected.unwrap_or(0));
    options.get(context.screen.choose(choice).await?).cloned()
}
