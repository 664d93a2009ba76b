//! Takes commands in order, and writes responses and events in the order that they happened.

use std::pin::pin;
use std::sync::Arc;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use pinfold_base::Problem;
use pinfold_extensions::{Level, Ui};
use pinfold_session::{AgentSession, SessionEvent};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use super::command::{Command, Data};
use super::input::{self, Line};
use super::ui::Client;
use crate::agent::records::Records;

pub struct Server<'a> {
    session: &'a AgentSession,
    client: &'a Arc<Client>,
    records: &'a Records,
    events: UnboundedReceiver<SessionEvent>,
    /// What extensions and the host ask of the client.
    requests: UnboundedReceiver<Value>,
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
    pub fn new(
        session: &'a AgentSession,
        client: &'a Arc<Client>,
        requests: UnboundedReceiver<Value>,
        records: &'a Records,
    ) -> Self {
        Self {
            session,
            client,
            records,
            events: session.subscribe(),
            requests,
            quitting: false,
        }
    }

    /// Serves until the input has ended, or an extension asks to quit, and all that was begun is done.
    pub async fn serve(&mut self) {
        let (session, records) = (self.session, self.records);
        let mut commands = input::Commands::read(self.client.clone());
        let mut running = FuturesUnordered::<LocalBoxFuture<Done>>::new();
        running.push(
            session
                .start()
                .map(|()| Done {
                    held_the_line: true,
                    response: None,
                })
                .boxed_local(),
        );
        // A command waits for those before it, so that a script may send many at once.
        // An open dialog lifts that, since the client may need to look or to abort before it answers.
        let mut holding = 1_usize;
        let mut closed = pin!(records.closed());
        loop {
            let is_free = holding == 0 || self.client.is_asked();
            let is_finished = self.quitting && running.is_empty();
            tokio::select! {
                biased;
                () = &mut closed => return,
                Some(done) = running.next() => {
                    holding -= usize::from(done.held_the_line);
                    done.response.into_iter().for_each(|response| self.respond(response));
                }
                Some(event) = self.events.recv() => self.follow(event),
                Some(request) = self.requests.recv() => {
                    self.pass_on_events();
                    records.send(&request);
                }
                line = records.room().then(|()| commands.next()), if is_free && !self.quitting => match line {
                    Some(line) => {
                        let (held_the_line, work) = begin(session, line);
                        holding += usize::from(held_the_line);
                        running.push(work.map(move |response| Done { held_the_line, response: Some(response) }).boxed_local());
                    }
                    None => self.quitting = true,
                },
                () = session.wait_idle(), if is_finished => return,
            }
        }
    }

    /// Writes what has happened and is not yet written.
    pub fn pass_on(&mut self) {
        self.pass_on_events();
        while let Ok(request) = self.requests.try_recv() {
            self.records.send(&request);
        }
    }

    fn pass_on_events(&mut self) {
        while let Ok(event) = self.events.try_recv() {
            self.follow(event);
        }
    }

    fn follow(&mut self, event: SessionEvent) {
        match event {
            SessionEvent::ShutdownRequested => self.quitting = true,
            SessionEvent::CommandOutput { package, text } => {
                self.client.notify(&package, &text, Level::Info)
            }
            event if event.is_pi() => self.records.send(&event),
            _ => {}
        }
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
fn begin(session: &AgentSession, line: Line) -> (bool, impl Future<Output = Response>) {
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
            Ok(command) => command.run(session, command_id).await,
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
