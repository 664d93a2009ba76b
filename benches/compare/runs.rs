//! One run of either agent, timed from outside.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pinfold_test_support::{Home, ModelServer, Reply};
use serde_json::json;

#[derive(Clone, Copy)]
pub enum Agent {
    Pinfold,
    Pi,
}

#[derive(Default)]
pub struct Measured {
    pub first_request: Duration,
    /// From the start of the process to its exit.
    pub total: Duration,
    /// At its last request.
    pub peak_megabytes: f64,
}

#[derive(Default)]
struct Script {
    calls_left: usize,
    process: u32,
    first_request: Option<Instant>,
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
        let script = Arc::new(Mutex::new(Script::default()));
        let shared = script.clone();
        let server = ModelServer::heedless(move || {
            let arrived = Instant::now();
            let mut script = shared.lock().unwrap();
            script.first_request.get_or_insert(arrived);
            if script.calls_left == 0 {
                script.peak_megabytes = peak_megabytes(script.process);
                return Reply::text("done");
            }
            script.calls_left -= 1;
            Reply::call("read", json!({"path": "notes.txt"}))
        });
        let home = Home::with_shared_cache();
        home.use_model(&server);
        home.write("notes.txt", "A line of notes.\n");
        Self {
            home,
            server,
            script,
        }
    }

    pub fn run(&self, agent: Agent, calls: usize, flags: &[&str]) -> Measured {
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
            calls_left: calls,
            process: child.id(),
            ..Script::default()
        };
        drop(script);
        let output = child.wait_with_output().unwrap();
        let (total, script) = (began.elapsed(), self.script.lock().unwrap());
        assert!(
            output.status.success() && output.stdout.ends_with(b"done\n"),
            "{output:?}"
        );
        Measured {
            first_request: script.first_request.unwrap() - began,
            total,
            peak_megabytes: script.peak_megabytes,
        }
    }
}

fn peak_megabytes(process: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1.024 / 1000.0
}
