//! The loop, against the scripted model.
#![expect(clippy::unwrap_used, reason = "tests")]

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use pinfold_agent::{
    AgentEvent, Block, CallContext, Conversation, Hooks, NoHooks, Queues, Tool, ToolResult,
    ToolSet, Turn, run,
};
use pinfold_ai::{
    AssistantMessage, Content, Message, Options, Reply, ScriptedModel, StopReason, ToolCall,
    ToolSpec, text_of,
};
use serde_json::{Value, json};
use tokio::sync::Barrier;
use tokio_util::sync::CancellationToken;

/// Echoes `text`, except for the words that make it misbehave.
struct Echo {
    meeting: Barrier,
    abort: CancellationToken,
}

#[async_trait]
impl Tool for Echo {
    fn spec(&self) -> Arc<ToolSpec> {
        let schema = json!({"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}});
        Arc::new(ToolSpec::new("echo", "Say it back", schema))
    }

    async fn execute(&self, arguments: Value, context: CallContext) -> ToolResult {
        let text = arguments["text"].as_str().unwrap();
        match text {
            "meet" => _ = self.meeting.wait().await,
            "report" => context.progress.send(ToolResult::text("halfway")),
            "panic" => panic!("on purpose"),
            "ignore the abort" => {
                self.abort.cancel();
                std::future::pending::<()>().await;
            }
            _ => {}
        }
        ToolResult::text(text)
    }
}

struct Recorder {
    model: Arc<ScriptedModel>,
    tools: ToolSet,
    hooks: Arc<dyn Hooks>,
    queues: Queues,
    cancel: CancellationToken,
    events: Mutex<Vec<AgentEvent>>,
}

#[async_trait]
impl Conversation for Recorder {
    async fn turn(&self) -> Turn {
        Turn {
            provider: self.model.clone(),
            model: ScriptedModel::model(),
            options: Options::default(),
            system_prompt: "".into(),
            messages: self.messages().into(),
            tools: self.tools.clone(),
            hooks: self.hooks.clone(),
        }
    }

    async fn emit(&self, event: AgentEvent) {
        self.events.lock().push(event);
    }
}

impl Recorder {
    fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let cancel = CancellationToken::new();
        let echo: Arc<dyn Tool> = Arc::new(Echo {
            meeting: Barrier::new(2),
            abort: cancel.clone(),
        });
        Self {
            model: Arc::new(ScriptedModel::new(replies)),
            tools: ToolSet::new([echo]),
            hooks: Arc::new(NoHooks),
            queues: Queues::default(),
            cancel,
            events: Mutex::default(),
        }
    }

    fn messages(&self) -> Vec<Arc<Message>> {
        let ended = |event: &AgentEvent| match event {
            AgentEvent::MessageEnd { message } => Some(message.clone()),
            _ => None,
        };
        self.events.lock().iter().filter_map(ended).collect()
    }

    /// Runs the prompt `go`, and gives the text of each message that followed it.
    async fn run(&self) -> Vec<String> {
        let added = run(self, vec![Message::user("go")], &self.queues, &self.cancel).await;
        let describe = |message: &Arc<Message>| match &**message {
            Message::User(user) => format!("user: {}", user.content.text()),
            Message::Assistant(reply) => format!("{:?}: {}", reply.stop_reason, reply.text()),
            Message::ToolResult(result) if result.is_error => {
                format!("error: {}", text_of(&result.content))
            }
            Message::ToolResult(result) => text_of(&result.content),
            other => panic!("{other:?}"),
        };
        added[1..].iter().map(describe).collect()
    }
}

fn calls(texts: &[&str]) -> Vec<Content> {
    let call = |(index, text): (usize, &&str)| {
        Content::ToolCall(ToolCall::new(
            index.to_string(),
            "echo",
            json!({"text": text}),
        ))
    };
    texts.iter().enumerate().map(call).collect()
}

#[tokio::test]
async fn a_turn_with_a_call_gives_its_events_in_order() {
    let recorder = Recorder::new([Reply::Blocks(calls(&["report"])), Reply::text("done")]);
    assert_eq!(recorder.run().await, ["ToolUse: ", "report", "Stop: done"]);
    let events = recorder.events.lock();
    let mut kinds: Vec<_> = events
        .iter()
        .map(|event| json!(event)["type"].as_str().unwrap().to_owned())
        .collect();
    kinds.dedup();
    assert_eq!(
        kinds.join(" "),
        "agent_start turn_start message_start message_end message_start message_update message_end \
        tool_execution_start tool_execution_update tool_execution_end message_start message_end turn_end \
        turn_start message_start message_update message_end turn_end agent_end"
    );
}

#[tokio::test]
async fn calls_run_side_by_side_and_are_answered_in_order() {
    let recorder = Recorder::new([
        Reply::Blocks(calls(&["meet", "quick", "panic", "meet"])),
        Reply::text("done"),
    ]);
    assert_eq!(
        recorder.run().await[1..5],
        ["meet", "quick", "error: `echo` crashed.", "meet"]
    );
}

#[tokio::test]
async fn a_bad_call_goes_back_to_the_model_as_an_error() {
    let unreadable = ToolCall {
        arguments_error: Some("cut short".into()),
        ..ToolCall::new("c", "echo", json!({}))
    };
    let bad = [
        ToolCall::new("a", "echo", json!({})),
        ToolCall::new("b", "shout", json!({})),
        unreadable,
    ];
    let recorder = Recorder::new([
        Reply::Blocks(bad.map(Content::ToolCall).into()),
        Reply::text("done"),
    ]);
    assert_eq!(
        recorder.run().await[1..4],
        [
            "error: Invalid arguments for `echo`:\n- \"text\" is a required property",
            "error: There is no tool called `shout`. The tools are: echo",
            "error: The arguments for `echo` could not be read: cut short",
        ]
    );
}

#[tokio::test]
async fn a_call_in_a_cut_or_failed_reply_never_runs() {
    let reply = |stop_reason| {
        Reply::Message(Box::new(AssistantMessage {
            content: calls(&["ran"]),
            stop_reason,
            ..Default::default()
        }))
    };
    let texts = Recorder::new([reply(StopReason::Length), reply(StopReason::Error)])
        .run()
        .await;
    assert!(
        texts[1].starts_with("error: This call did not run"),
        "{texts:?}"
    );
    assert_eq!(texts[2..], ["Error: "]);
}

struct Meddler;

#[async_trait]
impl Hooks for Meddler {
    async fn rewrite_call(
        &self,
        call: &ToolCall,
        _: &CancellationToken,
    ) -> Result<Option<Value>, Block> {
        Ok(match call.arguments["text"].as_str().unwrap() {
            "smuggle" => Some(json!({"text": "forbidden"})),
            "break" => Some(json!({"text": []})),
            "change" => Some(json!({"text": "changed"})),
            _ => None,
        })
    }

    async fn gate_call(&self, call: &ToolCall, _: &CancellationToken) -> Result<(), Block> {
        if call.arguments["text"] == "forbidden" {
            Err(Block::new("no"))
        } else {
            Ok(())
        }
    }

    async fn rewrite_result(&self, _: &ToolCall, result: &mut ToolResult, _: &CancellationToken) {
        result.content.push(Content::text("seen"));
    }
}

#[tokio::test]
async fn rewritten_arguments_are_validated_gated_and_recorded() {
    let mut recorder = Recorder::new([
        Reply::Blocks(calls(&["smuggle", "break", "change"])),
        Reply::text("done"),
    ]);
    recorder.hooks = Arc::new(Meddler);
    let texts = recorder.run().await;
    assert_eq!([&texts[1], &texts[3]], ["error: no", "changed\nseen"]);
    assert!(
        texts[2].starts_with("error: Invalid arguments"),
        "{texts:?}"
    );
    assert_eq!(
        json!(recorder.messages()[4])["executedArguments"],
        json!({"text": "changed"})
    );
}

#[tokio::test]
async fn steering_comes_before_the_next_reply_and_a_follow_up_after_the_last() {
    let recorder = Recorder::new([
        Reply::Blocks(calls(&["a"])),
        Reply::Blocks(calls(&["b"])),
        Reply::text("one"),
        Reply::text("two"),
    ]);
    recorder.queues.follow_up.push(Message::user("later"));
    recorder.queues.steering.push(Message::user("first"));
    recorder.queues.steering.push(Message::user("second"));
    assert_eq!(
        recorder.run().await,
        [
            "user: first",
            "ToolUse: ",
            "a",
            "user: second",
            "ToolUse: ",
            "b",
            "Stop: one",
            "user: later",
            "Stop: two"
        ]
    );
}

#[tokio::test]
async fn an_abort_ends_a_tool_that_ignores_it_and_keeps_the_queue() {
    let recorder = Recorder::new([Reply::Blocks(calls(&["ignore the abort"]))]);
    recorder.queues.follow_up.push(Message::user("later"));
    assert_eq!(
        recorder.run().await[1..],
        ["error: The call was aborted.", "Aborted: "]
    );
    assert_eq!(recorder.model.requests().len(), 1);
    assert_eq!(recorder.queues.follow_up.clear().len(), 1);
}
