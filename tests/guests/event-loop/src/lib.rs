//! A resident on bare bindings. Its commands count, wait, register and misbehave.

use std::hint::black_box;
use std::time::{Duration, Instant};

use pinfold::extension::host::{self, Pending, Step};
use pinfold::extension::inbox::{self, Call, Message, Reply};
use pinfold::extension::registry::{CommandDefinition, register_command};

wit_bindgen::generate!({
    path: "../../../wit",
    world: "resident",
    with: { "wasi:io/poll@0.2.12": wasip2::io::poll },
});

#[derive(Default)]
struct EventLoop {
    count: u32,
    cancelled: u32,
    dialogs: Vec<(u64, Pending)>,
}

fn offer(name: &str) {
    register_command(&CommandDefinition {
        name: name.into(),
        description: name.into(),
        completes: false,
    });
}

fn answer(id: u64, text: impl ToString) {
    inbox::respond(id, Ok(&Reply::Command(Some(text.to_string()))));
}

fn spin() -> ! {
    loop {
        black_box(());
    }
}

impl EventLoop {
    fn command(&mut self, id: u64, name: &str, argument: &str) {
        match name {
            "count" => {
                self.count += 1;
                inbox::update(id, "\"counting\"");
                answer(id, self.count);
            }
            "cancelled" => answer(id, self.cancelled),
            "ask" => self.dialogs.push((id, host::start("ui.confirm", "{}"))),
            "offer" => {
                offer(argument);
                answer(id, "offered");
            }
            "read" => answer(
                id,
                std::fs::read_to_string(argument).unwrap_or_else(|error| error.to_string()),
            ),
            "read_later" => {
                answer(id, "later");
                drop(std::fs::read(argument));
            }
            "work_in_stretches" => {
                for _ in 0..argument.parse().unwrap_or(0) {
                    let started = Instant::now();
                    while started.elapsed() < Duration::from_millis(20) {}
                    std::thread::sleep(Duration::from_millis(2));
                }
                answer(id, "worked");
            }
            "spin" => spin(),
            "spin_later" => {
                answer(id, "later");
                spin()
            }
            "sleep_later" => {
                answer(id, "later");
                std::thread::sleep(Duration::from_secs(3600));
            }
            "wrong_reply" => inbox::respond(id, Ok(&Reply::EventHook(None))),
            "ignore" => inbox::update(id, "\"ignoring\""),
            _ => panic!("no command is called {name}"),
        }
    }

    fn wait(&self) {
        let dialogs = self
            .dialogs
            .iter()
            .map(|(_, dialog)| inbox::subscribe_to(dialog));
        let pollables: Vec<_> = dialogs.chain([inbox::subscribe()]).collect();
        wasip2::io::poll::poll(&Vec::from_iter(&pollables));
    }
}

impl Guest for EventLoop {
    fn activate() -> Result<(), String> {
        offer("count");
        Ok(())
    }

    fn run() -> Result<(), String> {
        let mut state = Self::default();
        loop {
            state.wait();
            state.dialogs.retain(|(id, dialog)| {
                let Some(Step::Done(result)) = dialog.next() else {
                    return true;
                };
                answer(*id, result.unwrap_or_else(|error| error.to_string()));
                false
            });
            match inbox::receive() {
                Some(Message::Call((id, Call::Command((name, argument))))) => {
                    state.command(id, &name, &argument)
                }
                Some(Message::Call((id, _))) => inbox::respond(id, Ok(&Reply::EventHook(None))),
                Some(Message::Cancel(_)) => state.cancelled += 1,
                Some(Message::Shutdown) => return Ok(()),
                None => {}
            }
        }
    }
}

export!(EventLoop);
