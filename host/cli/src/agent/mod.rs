//! `pinfold` with no subcommand: a session made from the flags, and the front end that drives it.

mod attachments;
mod flags;
mod help;
mod install_tool;
mod interactive;
mod json;
mod list_models;
mod print;
mod records;
mod rpc;
pub mod web;
mod words;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use pinfold_base::{Diagnostic, Dirs, Problem};
use pinfold_extensions::{Level, Ui, UiMode};
use pinfold_session::tree::TreeError;
use pinfold_session::{
    AgentSession, HOST_NAME, Prompt, SessionError, SessionOptions, SessionTree, Start, export,
};
use tokio::signal::unix::{SignalKind, signal};

use crate::arguments::Arguments;
use crate::{Outcome, report};
pub use flags::{AgentArgs, Mode};
use install_tool::InstallTool;
pub use print::Unattended;
use rpc::beside::Connection;
pub use words::normalize;

/// A session that is open but not started, and the prompts from the command line.
pub struct Launch {
    pub session: AgentSession,
    pub prompts: Vec<Prompt>,
    /// What `--rpc-fd` names.
    pub second: Option<Connection>,
}

pub async fn run(arguments: AgentArgs, dirs: Dirs) -> Outcome {
    if arguments.is_help {
        return help::run(&arguments, dirs).await;
    }
    if let Some(session) = &arguments.export {
        return export(&dirs, session, arguments.words.first());
    }
    if let Some(search) = &arguments.list_models {
        return list_models::run(&arguments, dirs, search).await;
    }
    if let (Mode::Text, false, Some(word)) =
        (arguments.mode, arguments.print, arguments.words.first())
        && Arguments::reserves(word)
    {
        return Err(Problem::new(
            format!("the subcommand `{word}` must come before its flags"),
            format!("write `pinfold {word} …`, or add -p to send the word to the model"),
        ));
    }
    match arguments.mode {
        Mode::Text if interactive::is_wanted(&arguments) => {
            interactive::run(&arguments, dirs).await
        }
        Mode::Text => {
            print::run(
                launch(
                    &arguments,
                    dirs,
                    Some(Arc::new(Unattended(UiMode::Print))),
                    &[],
                )
                .await?,
            )
            .await
        }
        Mode::Json => {
            json::run(
                launch(
                    &arguments,
                    dirs,
                    Some(Arc::new(Unattended(UiMode::Json))),
                    &[],
                )
                .await?,
            )
            .await
        }
        Mode::Rpc => rpc::run(&arguments, dirs).await,
    }
}

/// Opens the session that the flags describe. `commands` are the front end's own, which no extension may take.
/// RPC has no `ui`: it attaches.
pub async fn launch(
    arguments: &AgentArgs,
    dirs: Dirs,
    ui: Option<Arc<dyn Ui>>,
    commands: &[&str],
) -> Result<Launch, Problem> {
    let mode = ui.as_ref().map_or(UiMode::Rpc, |ui| ui.mode());
    if arguments.rpc_fd.is_some() && !mode.has_user() {
        return Err(Problem::new(
            "--rpc-fd joins a session that has a user",
            "use it with the terminal, or with --mode rpc",
        ));
    }
    let second = arguments.rpc_fd.map(Connection::inherit).transpose()?;
    if arguments.session.resume && mode != UiMode::Tui {
        return Err(Problem::new(
            "--resume shows a list, which needs the interactive terminal",
            "use --continue, or --session with an id",
        ));
    }
    let mut options = arguments.options(dirs.clone())?;
    options.offline = arguments.offline;
    options.timeline.clone_from(&arguments.timeline);
    options.reserved_commands = commands.iter().map(|name| (*name).to_owned()).collect();
    options.reserved_flags = Arguments::long_flags();
    pinfold_packages::fetch_for_run(&dirs, &options.resources.extensions, arguments.offline)
        .await?;
    let piped = if mode == UiMode::Rpc || io::stdin().is_terminal() {
        String::new()
    } else {
        attachments::piped()?
    };

    // With nobody to consent to an install, the agent cannot extend itself.
    let installer = mode.has_user().then(Arc::<InstallTool>::default);
    if let Some(installer) = &installer {
        options.custom_tools.push(installer.clone());
        if !options.resources.no_skills {
            match pinfold_authoring::unpack_manual(&dirs) {
                Ok(skill) => options.resources.skills.push(skill),
                Err(error) => report::warning(&Diagnostic::from_error(error)),
            }
        }
    }

    let session = match ui {
        Some(ui) => open(options, ui).await?,
        None => AgentSession::open_remote(options).await?,
    };
    if arguments.verbose {
        session
            .ui()
            .notify(HOST_NAME, &loaded(&session), Level::Info);
    }
    if let Some(installer) = installer {
        installer.session.get_or_init(|| session.clone());
    }
    let words = words::take_extension_flags(&arguments.words, &session.extensions())?;
    if mode == UiMode::Rpc && words.iter().any(|word| word.starts_with('@')) {
        return Err(Problem::new(
            "RPC mode takes no @file arguments",
            "send the content in a `prompt` command",
        ));
    }
    let resize = session.resources().settings.auto_resize_images();
    let prompts = attachments::prompts(words, piped, &dirs, resize)?;
    if let Some(name) = &arguments.session.name {
        session.set_name(name);
    }
    Ok(Launch {
        session,
        prompts,
        second,
    })
}

/// What `--verbose` lists.
fn loaded(session: &AgentSession) -> String {
    let resources = session.resources();
    let lists: [(_, Vec<String>); 5] = [
        (
            "Tools",
            session.tools().names().map(str::to_owned).collect(),
        ),
        (
            "Packages",
            resources
                .packages
                .iter()
                .map(|package| package.name.clone())
                .collect(),
        ),
        (
            "Skills",
            resources
                .skills
                .iter()
                .map(|skill| skill.name.clone())
                .collect(),
        ),
        (
            "Prompts",
            resources
                .prompts
                .iter()
                .map(|prompt| prompt.name.clone())
                .collect(),
        ),
        (
            "Context files",
            resources
                .context_files
                .iter()
                .map(|file| file.path.display().to_string())
                .collect(),
        ),
    ];
    let lists = lists.iter().filter(|(_, names)| !names.is_empty());
    lists
        .map(|(title, names)| format!("{title}: {}", names.join(", ")))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Opens the session. If it cannot be continued as it is, a user at a terminal is offered a copy.
async fn open(mut options: SessionOptions, ui: Arc<dyn Ui>) -> Result<AgentSession, SessionError> {
    let error = match AgentSession::open(options.clone(), ui.clone()).await {
        Ok(session) => return Ok(session),
        Err(error) => error,
    };
    let (SessionError::Tree(TreeError::InUse { path }) | SessionError::OtherWorkspace { path, .. }) =
        &error
    else {
        return Err(error);
    };
    if ui.mode() != UiMode::Tui {
        return Err(error);
    }
    report::note(format_args!(
        "{error}\nContinue here in a copy of it? [y/N]"
    ));
    if !io::stdin()
        .lines()
        .next()
        .is_some_and(|line| line.is_ok_and(|line| line.trim_start().starts_with(['y', 'Y'])))
    {
        return Err(error);
    }
    (options.start, options.id) = (Start::Fork(path.to_string_lossy().into_owned()), None);
    AgentSession::open(options, ui).await
}

/// Does `work`, unless a signal comes first: then the exit code is the shell's for that signal.
pub async fn until_signal(work: impl Future<Output = Outcome>) -> Outcome {
    let kinds = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ];
    let mut waits = Vec::new();
    for kind in kinds {
        let mut signals = signal(kind)
            .map_err(|error| Problem::plain(format!("cannot listen for signals: {error}")))?;
        waits.push(Box::pin(async move {
            signals.recv().await;
            ExitCode::from(128 + kind.as_raw_value() as u8)
        }));
    }
    tokio::select! {
        outcome = work => outcome,
        (code, ..) = futures::future::select_all(waits) => Ok(code),
    }
}

fn export(dirs: &Dirs, session: &Path, page: Option<&String>) -> Outcome {
    let mut tree = SessionTree::read(&dirs.expand(session))?;
    tree.warnings()
        .iter()
        .for_each(|warning| report::note(format_args!("warning: {warning}")));
    report::data(export::write(&mut tree, dirs, page.map(Path::new))?.display());
    Ok(ExitCode::SUCCESS)
}
