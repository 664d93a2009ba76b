//! One run of the agent, under a model that makes a list of calls.

use pinfold_test_support::{ModelServer, Reply, Rpc, assert_has, finish};
use serde_json::{Value, json};

use super::{TOKEN, World};

/// A tool's name and arguments.
pub type Call = (&'static str, Value);

pub fn bash(command: impl Into<String>) -> Call {
    ("bash", json!({"command": command.into()}))
}

/// A command for which the model first asks for more.
pub fn allowing(command: &str, capabilities: &[&str]) -> Call {
    ("bash", json!({"command": command, "allow": capabilities}))
}

pub fn read(path: &str) -> Call {
    ("read", json!({"path": path}))
}

pub fn write(path: &str, content: &str) -> Call {
    ("write", json!({"path": path, "content": content}))
}

pub fn edit(path: &str, old: &str, new: &str) -> Call {
    let edits = json!([{"oldText": old, "newText": new}]);
    ("edit", json!({"path": path, "edits": edits}))
}

/// What the model was told about one call.
#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
}

impl Answer {
    #[track_caller]
    pub fn assert_succeeded(&self) {
        assert!(!self.is_error, "expected success:\n{}", self.text);
    }

    #[track_caller]
    pub fn assert_failed(&self) {
        assert!(self.is_error, "expected an error:\n{}", self.text);
    }

    #[track_caller]
    pub fn assert_set_aside(&self) {
        assert_has(&self.text, "is protected");
        assert_has(&self.text, "set aside");
        self.assert_failed();
    }
}

pub struct Run {
    /// One for each call.
    pub answers: Vec<Answer>,
    /// The last request, which holds all that the model was ever shown.
    pub request: Value,
}

impl Run {
    /// The answers as one text.
    pub fn text(&self) -> String {
        let texts = self.answers.iter().map(|answer| answer.text.trim_end());
        texts.map(|text| format!("{text}\n")).collect()
    }

    #[track_caller]
    pub fn assert_no_token(&self) {
        let seen = self.request.to_string();
        assert!(!seen.contains(TOKEN), "the model saw a token:\n{seen}");
    }
}

impl World {
    /// Makes a model that gives these replies the user's default.
    pub fn model(&self, replies: impl IntoIterator<Item = Reply>) -> ModelServer {
        let model = ModelServer::script(replies);
        self.user.use_model(&model);
        model
    }

    /// A model that makes these calls, one a turn, and then ends.
    pub fn model_calling(&self, calls: &[Call]) -> ModelServer {
        let replies = calls
            .iter()
            .map(|(name, arguments)| Reply::call(name, arguments.clone()));
        self.model(replies.chain([Reply::text("done")]))
    }

    /// Runs the agent with nobody to ask.
    pub fn run(&self, flags: &[&str], calls: &[Call]) -> Run {
        let model = self.model_calling(calls);
        let mut command = self.pinfold(flags);
        let outcome = finish(command.args(["--mode", "json", "go"]), None).success();
        let events = outcome.json_lines();
        let ends = events
            .iter()
            .filter(|event| event["type"] == "tool_execution_end");
        let answers: Vec<_> = std::iter::zip(model.tool_results(), ends)
            .map(|(text, end)| Answer {
                text,
                is_error: end["isError"].as_bool().unwrap(),
            })
            .collect();
        assert_eq!(answers.len(), calls.len(), "{}", outcome.output());
        let request = model.requests().pop().unwrap();
        Run { answers, request }
    }

    /// Runs the calls with a user who gives `answer` to everything, and gives the questions.
    pub fn questions(&self, calls: &[Call], answer: &str) -> Vec<Value> {
        let _model = self.model_calling(calls);
        let mut rpc = Rpc::start(self.pinfold(&[]), vec![json!(answer); 10]);
        rpc.run("go");
        let asked = rpc.heard.iter();
        asked
            .filter(|record| record.get("permission").is_some())
            .cloned()
            .collect()
    }

    /// The answer to one confined command.
    pub fn confined(&self, command: &str) -> Answer {
        self.run(&[], &[bash(command)]).answers.remove(0)
    }

    /// The capability that opens the site and the forge.
    pub fn site_grant(&self) -> String {
        format!("net:{}", self.site.host())
    }

    /// Pastes each hint in `text` into the user's shell. One of them must hold `wanted`.
    #[track_caller]
    pub fn paste_hints(&self, text: &str, wanted: &str) {
        let hints = hints(text);
        assert!(
            hints.iter().any(|hint| hint.contains(wanted)),
            "expected a `pinfold grant agent` line with {wanted:?} in:\n{text}"
        );
        for hint in hints {
            self.as_user(hint);
        }
    }
}

/// The backquoted `pinfold grant agent …` lines in a text.
pub fn hints(text: &str) -> Vec<&str> {
    text.match_indices("`pinfold grant agent ")
        .filter_map(|(start, _)| Some(text[start + 1..].split_once('`')?.0))
        .collect()
}
