//! One run of either agent, timed from outside.

use std::ops::Range;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pinfold_test_support::{Footprint, Home, ModelServer, Reply};
use serde_json::json;

use crate::figures::{median, microseconds};

#[derive(Clone, Copy)]
pub enum Agent {
    Pinfold,
    Pi,
}

pub struct Measured {
    pub first_request: Duration,
    /// From the start of the process to its exit.
    pub total: Duration,
    /// At its last request.
    pub peak_megabytes: f64,
    requests: Vec<Instant>,
}

impl Measured {
    /// Microseconds from one request to the next.
    pub fn median_turn(&self, turns: Range<usize>) -> f64 {
        median(turns.map(|turn| microseconds(self.requests[turn + 1] - self.requests[turn])))
    }
}

#[derive(Default)]
struct Script {
    planned: std::vec::IntoIter<Reply>,
    calls_left: usize,
    process: u32,
    requests: Vec<Instant>,
    peak_megabytes: f64,
}

/// A user, and a server that asks for a number of `read` calls and then stops.
pub struct Stage {
    pub home: Home,
    server: ModelServer,
    script: Arc<Mutex<Script>>,
}

impl Stage {
    pub fn new() -> Self {
        Self::at(Home::with_shared_cache())
    }

    pub fn at(home: Home) -> Self {
        let script = Arc::new(Mutex::new(Script::default()));
        let shared = script.clone();
        let server = ModelServer::heedless(move || {
            let arrived = Instant::now();
            let mut script = shared.lock().unwrap();
            script.requests.push(arrived);
            if let Some(reply) = script.planned.next() {
                return reply;
            }
            if script.calls_left == 0 {
                script.peak_megabytes = Footprint::of(script.process).peak_megabytes;
                return Reply::text("done");
            }
            script.calls_left -= 1;
            Reply::call("read", json!({"path": "notes.txt"}))
        });
        home.use_model(&server);
        home.write("notes.txt", "A line of notes.\n");
        Self {
            home,
            server,
            script,
        }
    }

    /// Runs from a fresh copy of a session file.
    pub fn resume(&self, agent: Agent, session: &str) -> Measured {
        let path = self.home.write("large.jsonl", session);
        self.run(agent, 0, &["--session", path.to_str().unwrap()])
    }

    pub fn run(&self, agent: Agent, calls: usize, flags: &[&str]) -> Measured {
        self.follow(
            agent,
            Script {
                calls_left: calls,
                ..Script::default()
            },
            flags,
        )
    }

    /// Runs against these replies.
    pub fn play(&self, agent: Agent, replies: Vec<Reply>) -> Measured {
        self.follow(
            agent,
            Script {
                planned: replies.into_iter(),
                ..Script::default()
            },
            &[],
        )
    }

    fn follow(&self, agent: Agent, plan: Script, flags: &[&str]) -> Measured {
        let is_planned = plan.planned.len() > 0;
        let mut command: Command = match agent {
            Agent::Pinfold => self.home.command::<&str>([]),
            Agent::Pi => self.home.pi(&self.server),
        };
        command
            .args(flags)
            .args(["-p", "go"])
            .stdout(Stdio::piped());
        let mut script = self.script.lock().unwrap();
        let began = Instant::now();
        let child = command.spawn().unwrap();
        *script = Script {
            process: child.id(),
            ..plan
        };
        drop(script);
        let output = child.wait_with_output().unwrap();
        let (total, script) = (began.elapsed(), self.script.lock().unwrap());
        assert!(
            output.status.success() && (is_planned || output.stdout.ends_with(b"done\n")),
            "{output:?}"
        );
        Measured {
            first_request: script.requests[0] - began,
            requests: script.requests.clone(),
            total,
            peak_megabytes: script.peak_megabytes,
        }
    }
}
