//! The page's calls, each passed on to the session or to its commands.

use std::io::Cursor;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use pinfold_ai::{Content, Message};
use pinfold_base::Problem;
use pinfold_session::commands::{Commands, Item, completion};
use pinfold_session::front::Seat;
use pinfold_session::{Navigation, Prompt, Queue};
use pinfold_tools::Picture;
use tokio::task::spawn_blocking;

use crate::hub::Hub;
use crate::install::{self, Work};
use crate::protocol::{Call, Completing, Reply, Sent};
use crate::{conversation, packages};

/// How long a list of the workspace's files is used for.
const FILES_STAY_FRESH: Duration = Duration::from_secs(10);
const MESSAGES_AT_ONCE: usize = 50;

/// One tab's way to the session.
pub(crate) struct Caller {
    hub: Arc<Hub>,
    seat: Seat,
    commands: Commands,
}

/// Runs work that reads the disk or takes a lock.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    spawn_blocking(work).await.map_err(Problem::plain)?
}

impl Caller {
    pub(crate) fn new(hub: Arc<Hub>, seat: Seat) -> Self {
        let commands = Commands::new(hub.session.clone(), Arc::new(seat.clone()));
        Self {
            hub,
            seat,
            commands,
        }
    }

    pub(crate) async fn run(&self, call: Call) -> Result<Reply, Problem> {
        let (hub, session) = (self.hub.clone(), &self.hub.session);
        Ok(match call {
            Call::Complete { what, typed } => Reply::Complete(self.complete(what, typed).await?),
            Call::Earlier { before } => Reply::Earlier(conversation::earlier(session, &before)?),
            Call::Sent { step, skip } => Reply::Sent(self.sent(step, skip)?),
            Call::Sessions { everywhere } => {
                Reply::Sessions(conversation::sessions(session, everywhere).await)
            }
            Call::Tree => Reply::Tree(session.tree(conversation::nodes)),
            Call::Packages => Reply::Packages(blocking(move || packages::list(&hub)).await?),
            Call::Search { words } => Reply::Search(packages::search(&hub, &words).await),
            Call::Inspect { source } => Reply::Inspect(install::inspect(hub, source).await?.into()),
            Call::Describe { capability } => {
                Reply::Describe(packages::describe(session, capability)?)
            }
            Call::Answer { id, answer } => {
                // If neither takes it, another tab was first.
                let _ = self.seat.answer(&id, answer.clone()) || hub.seat.answer(&id, answer);
                Reply::Done
            }
            Call::Consent { id, granted } => {
                if let Some((_, review)) = hub.consent.lock().take_if(|(open, _)| *open == id) {
                    // Its install may have ended.
                    let _ = review.send(granted);
                }
                Reply::Done
            }
            Call::Dismiss { ids } => {
                (hub.board)
                    .send_modify(|board| board.notices.retain(|notice| !ids.contains(&notice.id)));
                Reply::Done
            }
            Call::Stop if hub.board.borrow().shell.is_some() => {
                session.abort_bash();
                Reply::Done
            }
            Call::Stop => {
                self.commands.take_back_queued();
                session.abort().await;
                Reply::Done
            }
            change => {
                // Gates learn their rules at the start, so nothing may run before that is over.
                session.wait_started().await;
                let outcome = self.change(change).await;
                hub.changed();
                outcome.map(|()| Reply::Done)?
            }
        })
    }

    async fn change(&self, call: Call) -> Result<(), Problem> {
        let (hub, session, commands) = (self.hub.clone(), &self.hub.session, &self.commands);
        match call {
            Call::Send {
                text,
                images,
                follow_up,
            } => self.send(text, images, follow_up).await,
            Call::TakeBack => {
                commands.take_back_queued();
                Ok(())
            }
            Call::Resume { path } => commands.arrive(session.switch(&path)).await,
            Call::Fork { entry } => commands.arrive(session.fork(&entry)).await,
            Call::Navigate { entry, summarize } => {
                let navigation = Navigation {
                    summarize,
                    instructions: None,
                };
                let moving = async {
                    session.abort().await;
                    session.navigate(&entry, navigation).await
                };
                commands.arrive(moving).await
            }
            Call::Label { entry, label } => {
                let label = Some(label.trim().to_owned()).filter(|label| !label.is_empty());
                Ok(session.set_label(&entry, label)?)
            }
            Call::Install { source } => install::change(hub, Work::Install, source).await,
            Call::Update { source } => install::change(hub, Work::Update, source).await,
            Call::Remove { source } => install::change(hub, Work::Remove, source).await,
            Call::RemoveServer { name } => packages::remove_server(&hub, &name).await,
            Call::Grant {
                package,
                capability,
                place,
            } => packages::grant(&hub, commands, &package, capability, place).await,
            Call::Revoke {
                package,
                capability,
            } => packages::revoke(&hub, commands, &package, &capability).await,
            _ => Ok(()),
        }
    }

    async fn send(
        &self,
        text: String,
        images: Vec<String>,
        follow_up: bool,
    ) -> Result<(), Problem> {
        if let Some(line) = text.strip_prefix('!') {
            return self.shell(line).await;
        }
        let resize = self.hub.session.resources().settings.auto_resize_images();
        let prompt = Prompt {
            images: blocking(move || images.iter().map(|data| picture(data, resize)).collect())
                .await?,
            when_busy: Some(if follow_up {
                Queue::FollowUp
            } else {
                Queue::Steer
            }),
            ..text.into()
        };
        self.commands.run(prompt).await
    }

    /// A second `!` keeps the output from the model.
    async fn shell(&self, line: &str) -> Result<(), Problem> {
        let (board, command) = (
            &self.hub.board,
            line.strip_prefix('!').unwrap_or(line).trim(),
        );
        if command.is_empty() {
            return Err(Problem::new(
                "there is no command after `!`",
                "write one, as in `!git status`",
            ));
        }
        if !board.send_if_modified(|board| {
            board.shell.is_none() && board.shell.replace(command.into()).is_none()
        }) {
            return Err(Problem::new(
                "another command is still running",
                "wait for it, or stop it",
            ));
        }
        let outcome = self
            .hub
            .session
            .bash(command, line.starts_with('!'), None)
            .await;
        board.send_modify(|board| board.shell = None);
        Ok(outcome.map(drop)?)
    }

    async fn complete(&self, what: Completing, typed: String) -> Result<Vec<Item>, Problem> {
        let items = match what {
            Completing::Command => self.commands.list(),
            Completing::Argument(name) => self.commands.arguments(&name, &typed).await,
            Completing::File => {
                let hub = self.hub.clone();
                return blocking(move || Ok(files(&hub, &typed))).await;
            }
        };
        let ranked = completion::rank(&typed, items.iter().map(|item| item.label.as_str()));
        Ok(ranked
            .into_iter()
            .map(|index| items[index].clone())
            .collect())
    }

    fn sent(&self, step: u64, skip: usize) -> Result<Sent, Problem> {
        let context = (self.hub.options.timeline.sent(step))
            .ok_or_else(|| Problem::plain("this request is too old, and is no longer kept"))?;
        // What providers leave out.
        let is_sent = |message: &&Arc<Message>| match &***message {
            Message::System(_) | Message::Other(_) => false,
            Message::BashExecution(run) => run.exclude_from_context != Some(true),
            Message::Assistant(reply) => !reply.stop_reason.is_failure(),
            _ => true,
        };
        let mut messages: Vec<_> = context.messages.iter().filter(is_sent).cloned().collect();
        messages.truncate(messages.len().saturating_sub(skip));
        let earlier = messages.len().saturating_sub(MESSAGES_AT_ONCE);
        Ok(Sent {
            system_prompt: context.system_prompt,
            tools: context.tools,
            messages: messages.split_off(earlier),
            earlier,
        })
    }
}

fn files(hub: &Hub, typed: &str) -> Vec<Item> {
    let index = {
        let mut kept = hub.files.lock();
        kept.take_if(|(listed, _)| listed.elapsed() > FILES_STAY_FRESH);
        let list = || {
            let index = completion::index(&hub.session.dirs().workspace);
            (Instant::now(), index.into())
        };
        kept.get_or_insert_with(list).1.clone()
    };
    let paths = completion::search(&index, typed).into_iter();
    paths.map(|path| Item::new(path, "")).collect()
}

fn picture(data: &str, resize: bool) -> Result<Content, Problem> {
    let refuse = |cause: String| {
        Problem::new(
            format!("cannot attach that image: {cause}"),
            "attach a PNG, JPEG, GIF, WebP or BMP image",
        )
    };
    let bytes = (BASE64_STANDARD.decode(data)).map_err(|error| refuse(error.to_string()))?;
    let picture =
        Picture::prepare(Cursor::new(bytes), resize).map_err(|error| refuse(error.to_string()))?;
    Ok(Content::image(
        BASE64_STANDARD.encode(picture.bytes),
        picture.mime_type,
    ))
}
