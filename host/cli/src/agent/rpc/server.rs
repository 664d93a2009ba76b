//! Takes commands in order, and writes responses and events in the order that they happened.

use std::io::BufRead;
use std::pin::pin;
use std::sync::Arc;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use pinfold_base::Problem;
use pinfold_extensions::Level;
use pinfold_session::commands::{Commands, Output};
use pinfold_session::front::{Attachment, FrontEvent};
use pinfold_session::{AgentSession, SessionEvent};
use serde::Deserialize;
use serde_json::{Value, json};

use super::command::{Command, Data};
use super::dialogs::Dialogs;
use super::input::{self, Line};
use super::requests;
use crate::agent::records::Records;

/// How a client came to the session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It starts the session, and may be one of Pi's, which knows no record of our own.
    Opener,
    /// Another front end was there first.
    Joiner,
}

pub struct Server<'a> {
    session: &'a AgentSession,
    records: &'a Records,
    role: Role,
    attachment: Attachment,
    dialogs: Arc<Dialogs>,
    quitting: bool,
}

/// A command's outcome.
struct Response {
    id: Option<Value>,
    command: String,
    outcome: Result<Data, Problem>,
}

/// Work under way, which ends with a response unless it is the session's start.
struct Done {
    held_the_line: bool,
    response: Option<Response>,
}

impl<'a> Server<'a> {
    pub fn new(session: &'a AgentSession, records: &'a Records, role: Role) -> Self {
        let attachment = session.attach();
        let (dialogs, snapshot) = (
            Arc::new(Dialogs::new(attachment.seat())),
            attachment.snapshot.clone(),
        );
        let mut server = Self {
            session,
            records,
            role,
            attachment,
            dialogs,
            quitting: false,
        };
        if role == Role::Joiner {
            records.send(&json!({"type": "snapshot", "data": snapshot}));
            let decorations = snapshot.decorations.into_iter().map(FrontEvent::Decorated);
            let questions = snapshot.questions.into_iter().map(FrontEvent::Asked);
            (decorations.chain(questions)).for_each(|event| server.follow(event));
        }
        server
    }

    pub fn stop_answering(&self) {
        self.dialogs.seat.stop_answering();
    }

    /// Serves until the input has ended, or an extension asks to quit, and all that was begun is done.
    pub async fn serve(&mut self, input: impl BufRead + Send + 'static) {
        let (session, records, role) = (self.session, self.records, self.role);
        let slash = &Commands::new(session.clone(), Arc::new(self.attachment.seat()));
        let mut commands = input::Commands::read(input, self.dialogs.clone());
        let mut running = FuturesUnordered::<LocalBoxFuture<Done>>::new();
        running.push(Box::pin(async move {
            match role {
                Role::Opener => session.start().await,
                Role::Joiner => session.wait_started().await,
            }
            Done {
                held_the_line: true,
                response: None,
            }
        }));
        // A command waits for those before it, so that a script may send many at once.
        // An open dialog lifts that, since the client may need to look or to abort before it answers.
        let mut holding = 1_usize;
        // Gates learn their rules at the start, so a joiner can only answer until that is over.
        let mut is_admitted = role == Role::Opener;
        let mut closed = pin!(records.closed());
        loop {
            let is_free = holding == 0 || is_admitted && self.dialogs.is_asked();
            let is_finished = self.quitting && running.is_empty();
            tokio::select! {
                biased;
                () = &mut closed => break,
                Some(done) = running.next() => {
                    is_admitted = true;
                    holding -= usize::from(done.held_the_line);
                    done.response.into_iter().for_each(|response| self.respond(response));
                }
                Some(event) = self.attachment.events.recv() => self.follow(event),
                line = records.room().then(|()| commands.next()), if is_free && !self.quitting => match line {
                    Some(line) => {
                        let (held_the_line, work) = begin(session, slash, line);
                        holding += usize::from(held_the_line);
                        running.push(work.map(move |response| Done { held_the_line, response: Some(response) }).boxed_local());
                    }
                    None => self.quitting = true,
                },
                () = session.wait_idle(), if is_finished => return,
            }
        }
        // The session outlives a joiner, and must not be left in the middle of its commands.
        if role == Role::Joiner {
            self.stop_answering();
            running.count().await;
        }
    }

    /// Writes what has happened and is not yet written.
    pub fn pass_on(&mut self) {
        while let Ok(event) = self.attachment.events.try_recv() {
            self.follow(event);
        }
    }

    fn follow(&mut self, event: FrontEvent) {
        let is_joiner = self.role == Role::Joiner;
        let record = match event {
            FrontEvent::Session(SessionEvent::ShutdownRequested)
            | FrontEvent::Output(Output::Quit) => {
                self.quitting = true;
                None
            }
            FrontEvent::Session(SessionEvent::CommandOutput { package, text }) => {
                Some(requests::notice(&package, &text, Level::Info))
            }
            // It must hear of what the other front end does to the session.
            FrontEvent::Session(event) if event.is_pi() || is_joiner => {
                return self.records.send(&event);
            }
            FrontEvent::Asked(question) => {
                let record = requests::question(&question);
                self.dialogs.open(question);
                record
            }
            FrontEvent::Settled { id } => (self.dialogs.close(&id) && is_joiner)
                .then(|| json!({"type": "extension_ui_settled", "id": id})),
            FrontEvent::Notice {
                package,
                level,
                text,
            } => Some(requests::notice(&package, &text, level)),
            FrontEvent::Decorated(decoration) => requests::decoration(&decoration),
            FrontEvent::EditorText { package, text, .. } => {
                Some(requests::editor_text(&package, &text))
            }
            FrontEvent::Output(output) => Some(json!({"type": "command_output", "output": output})),
            _ => None,
        };
        record.inspect(|record| self.records.send(record));
    }

    fn respond(
        &mut self,
        Response {
            id,
            command,
            outcome,
        }: Response,
    ) {
        // What a command caused comes before its response, except for the run that a prompt starts.
        if !matches!(outcome, Ok(Data::Started)) {
            self.pass_on();
        }
        let mut record =
            json!({"type": "response", "command": command, "success": outcome.is_ok()});
        if let Some(id) = id {
            record["id"] = id;
        }
        match outcome {
            Ok(Data::None) => {}
            Ok(Data::Started) => record["data"] = json!({"disposition": "started"}),
            Ok(Data::Json(data)) => {
                let mut line = record.to_string();
                line.pop();
                return self.records.send_line(format!(r#"{line},"data":{data}}}"#));
            }
            Err(Problem {
                message,
                hint: Some(hint),
            }) => record["error"] = format!("{message}; {hint}").into(),
            Err(Problem {
                message,
                hint: None,
            }) => record["error"] = message.into(),
        }
        self.records.send(&record);
    }
}

/// The work for one line, and whether later commands wait for it.
fn begin(
    session: &AgentSession,
    slash: &Commands,
    line: Line,
) -> (bool, impl Future<Output = Response>) {
    let record = line.as_ref().unwrap_or(&Value::Null);
    let (id, name) = (
        record.get("id").cloned(),
        record["type"].as_str().map(str::to_owned),
    );
    let command = line.and_then(|record| match &name {
        Some(_) => Command::deserialize(record)
            .map_err(|error| format!("the command is not valid: {error}")),
        None => Err("a command is an object with a `type`".into()),
    });
    let holds = !command.as_ref().is_ok_and(Command::may_take_long);
    let work = async move {
        let command_id = id.as_ref().and_then(Value::as_str).map(str::to_owned);
        let outcome = match command {
            Ok(command) => command.run(session, slash, command_id).await,
            Err(message) => Err(Problem::plain(message)),
        };
        Response {
            id,
            command: name.unwrap_or_else(|| "parse".into()),
            outcome,
        }
    };
    (holds, work)
}
