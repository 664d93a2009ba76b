//! A client for `--mode rpc`, of Pinfold or of Pi, that answers dialogs from a list.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use serde_json::{Value, json};

use crate::PATIENCE;

/// A program in RPC mode, which is ended when this is dropped.
pub struct Rpc {
    /// The program itself.
    pub child: Child,
    lines: Receiver<Value>,
    /// A string, a boolean, or null to cancel. A dialog beyond these stays open.
    answers: VecDeque<Value>,
    /// All that the program has said.
    pub heard: Vec<Value>,
}

impl Rpc {
    /// Starts `command` in RPC mode. Its dialogs get `answers`, in order.
    pub fn start(mut command: Command, answers: impl IntoIterator<Item = Value>) -> Self {
        command.args(["--mode", "rpc"]);
        let mut client = Self::attach(&mut command);
        client.answers.extend(answers);
        client
    }

    /// Starts any program that speaks in JSON lines, with its arguments as they are.
    pub fn attach(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, lines)) = (
            BufReader::new(child.stdout.take().unwrap()),
            mpsc::channel(),
        );
        std::thread::spawn(move || {
            let mut records = output
                .lines()
                .map_while(Result::ok)
                .filter_map(|line| serde_json::from_str(&line).ok());
            records.try_for_each(|record| sender.send(record))
        });
        Self {
            child,
            lines,
            answers: VecDeque::new(),
            heard: Vec::new(),
        }
    }

    /// Writes one record.
    pub fn send(&mut self, record: &Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{record}").unwrap();
    }

    /// Takes one more record; false once the program has ended.
    #[track_caller]
    fn listen(&mut self) -> bool {
        let record = match self.lines.recv_timeout(PATIENCE) {
            Ok(record) => record,
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => {
                panic!("nothing more came after:\n{}", self.transcript())
            }
        };
        let is_dialog = ["select", "confirm", "input", "editor"]
            .iter()
            .any(|method| record["method"] == *method);
        if is_dialog && let Some(answer) = self.answers.pop_front() {
            self.answer(&record, answer);
        }
        self.heard.push(record);
        true
    }

    /// Answers a dialog that was left open.
    pub fn answer(&mut self, dialog: &Value, answer: Value) {
        let (field, value) = match answer {
            Value::Null => ("cancelled", json!(true)),
            Value::Bool(_) => ("confirmed", answer),
            _ => ("value", answer),
        };
        self.send(&json!({"type": "extension_ui_response", "id": dialog["id"], field: value}));
    }

    /// All that was heard, a record to a line.
    pub fn transcript(&self) -> String {
        self.heard
            .iter()
            .map(|record| format!("{record}\n"))
            .collect()
    }

    /// The first record from number `start` on that passes `test`.
    #[track_caller]
    fn until(&mut self, start: usize, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(found) = self.heard[start..].iter().find(|record| test(record)) {
                return found.clone();
            }
            assert!(
                self.listen(),
                "the program ended after:\n{}",
                self.transcript()
            );
        }
    }

    /// Reads on to the next record that passes `test`.
    #[track_caller]
    pub fn next_where(&mut self, test: impl Fn(&Value) -> bool) -> Value {
        self.until(self.heard.len(), test)
    }

    /// Reads on to the next record of this type.
    #[track_caller]
    pub fn next(&mut self, kind: &str) -> Value {
        self.next_where(|record| record["type"] == kind)
    }

    /// Sends a command that must succeed, and gives its data.
    #[track_caller]
    pub fn data(&mut self, command: Value) -> Value {
        let mut response = self.call(command);
        assert_eq!(response["success"], true, "{response}");
        response["data"].take()
    }

    /// The first record, past or to come, that holds `text`.
    #[track_caller]
    pub fn hears(&mut self, text: &str) -> Value {
        self.until(0, |record| record.to_string().contains(text))
    }

    /// Sends a command and gives its response.
    #[track_caller]
    pub fn call(&mut self, mut command: Value) -> Value {
        let start = self.heard.len();
        command["id"] = json!(format!("command-{start}"));
        self.send(&command);
        self.until(start, |record| {
            record["type"] == "response" && record["id"] == command["id"]
        })
    }

    /// Sends a prompt that starts no run, such as a command.
    #[track_caller]
    pub fn command(&mut self, text: &str) {
        self.data(json!({"type": "prompt", "message": text}));
    }

    /// Sends a prompt, and waits until the run that follows has settled.
    #[track_caller]
    pub fn run(&mut self, text: &str) {
        let start = self.heard.len();
        self.command(text);
        self.until(start, |record| record["type"] == "agent_settled");
    }

    /// Waits for the program to end by itself.
    #[track_caller]
    pub fn ends(&mut self) {
        while self.listen() {}
        assert!(
            self.child.wait().unwrap().success(),
            "{}",
            self.transcript()
        );
    }

    /// Ends the input, and waits for the program to end.
    #[track_caller]
    pub fn close(&mut self) {
        self.child.stdin.take();
        self.ends();
    }
}

impl Drop for Rpc {
    fn drop(&mut self) {
        if !std::thread::panicking() && self.child.stdin.is_some() {
            self.close();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
