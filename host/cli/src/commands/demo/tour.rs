//! What the scripted model of `pinfold demo --web` says and does.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use pinfold_ai::{
    AssistantMessage, Content, EventStream, Message, Model, Prices, Provider, Rates, Reply,
    Request, ScriptedModel, StopReason, StreamEvent, ToolCall,
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub const TASK: &str = "The fine for strays comes out wrong. Can you mend it?";

pub const FILES: [(&str, &str); 3] = [
    (
        "fine.sh",
        "#!/bin/sh\n# Threepence for each animal, for each day.\nanimals=$1\ndays=$2\necho $((animals * 3 + days))\n",
    ),
    (
        "test.sh",
        "#!/bin/sh\nfor row in '1 1 3' '2 3 18' '5 2 30'; do\n  set -- $row\n  [ \"$(sh fine.sh $1 $2)\" = $3 ] || exit 1\n  echo \"ok: $1 for $2 days is $3\"\n  sleep 0.4\ndone\n",
    ),
    ("drafts/fine.old", "echo 3\n"),
];

/// The prompts and answers of the earlier session.
pub const EARLIER: [(&str, &str); 5] = [
    (
        "Where should the village build its pen?",
        "By the river, for water, or on the green, where it is seen.",
    ),
    (
        "Try the river.",
        "The bank floods each spring, so the walls would not last.",
    ),
    (
        "Try the green.",
        "The green is dry, and the keeper lives beside it. Build there.",
    ),
    (
        "How high must the walls be?",
        "Six feet of dry stone will hold a goat, and so will hold anything else that strays.",
    ),
    (
        "And the gate?",
        "Oak, with a lock. Only the keeper gets a key.",
    ),
];

const SUMMARY: &str = "The pen will be built on the green, which is dry and close to the keeper.";

const ENDING: &str = "The days were **added** to the fine, where they should multiply it:\n\n\
    ```sh\necho $((animals * 3 * days))\n```\n\n\
    | Animals | Days | Before | Now |\n|--:|--:|--:|--:|\n| 2 | 3 | 9 | 18 |\n| 5 | 2 | 17 | 30 |\n\n\
    That was a script, but the tools and packages were real. Have a look around:\n\n\
    - **Timeline** has each request, hook, call and decision. If you refused the diary, you can grant it there.\n\
    - **Sessions** has an earlier one to resume, whose **Tree** has a branch and a compaction.\n\
    - **Packages** shows what each holds beside what it has used. Try installing `builtin:web-fetch`.";

const OFF_SCRIPT: &str = "I am a script, and know only one task. Type `/` for commands, `@` for files or `!ls` for a shell, \
    or run `pinfold web` in your own project to work with a real model.";

fn call(name: &str, arguments: Value) -> Content {
    Content::ToolCall(ToolCall::new(
        uuid::Uuid::new_v4().to_string(),
        name,
        arguments,
    ))
}

fn work(turn: usize) -> Vec<Content> {
    match turn {
        0 => vec![
            Content::thinking(
                "The fine is worked out in fine.sh. I should read it, mend it, and then run the tests.",
            ),
            Content::text("I'll start with the script and the notes."),
            call("todo", json!({"add": ["Mend the fine", "Tidy up"]})),
            call("read", json!({"path": "fine.sh"})),
            call("word_count", json!({"path": "notes.txt"})),
        ],
        1 => {
            let edit = json!({"oldText": "3 + days", "newText": "3 * days"});
            vec![call("edit", json!({"path": "fine.sh", "edits": [edit]}))]
        }
        2 => vec![
            call("bash", json!({"command": "sh test.sh"})),
            call("todo", json!({"done": [1]})),
        ],
        3 => vec![
            Content::text("The tests pass. The diary may say more, but it is outside the project."),
            call("word_count", json!({"path": "../diary.txt"})),
        ],
        4 => vec![
            call("bash", json!({"command": "rm -rf drafts"})),
            call("todo", json!({"done": [2]})),
        ],
        _ => vec![Content::text(ENDING)],
    }
}

fn script(request: &Request) -> Reply {
    let messages = &request.context.messages;
    let mut turn = 0;
    let prompt = messages.iter().rev().find_map(|message| {
        turn += usize::from(message.as_assistant().is_some());
        let Message::User(user) = &**message else {
            return None;
        };
        Some(user.content.text())
    });
    let prompt = prompt.unwrap_or_default();
    let content = match EARLIER.iter().find(|(asked, _)| *asked == prompt) {
        _ if request.context.tools.is_empty() => vec![Content::text(SUMMARY)],
        Some((_, answer)) => vec![Content::text(*answer)],
        None if prompt == TASK => work(turn),
        None => vec![Content::text(OFF_SCRIPT)],
    };
    let mut reply = AssistantMessage {
        content,
        ..AssistantMessage::pending(&request.model)
    };
    let has_calls = reply.tool_calls().next().is_some();
    reply.stop_reason = if has_calls {
        StopReason::ToolUse
    } else {
        StopReason::Stop
    };
    let estimate = |text: Value| text.to_string().len() as u64 / 4;
    reply.usage.input = estimate(json!([request.context.system_prompt, **messages]));
    reply.usage.output = estimate(json!(reply.content));
    reply.usage.price(&request.model.cost);
    Reply::Message(reply.into())
}

/// Follows the script, a word at a time.
pub struct Guide {
    pause: Duration,
}

impl Guide {
    pub fn paced() -> Self {
        Self {
            pause: Duration::from_millis(25),
        }
    }

    pub fn instant() -> Self {
        Self {
            pause: Duration::ZERO,
        }
    }

    /// Its prices are made up, so that there is a cost to show.
    pub fn model() -> Arc<Model> {
        let rates = Rates {
            input: 1.0,
            output: 5.0,
            ..Rates::default()
        };
        Arc::new(Model {
            reasoning: true,
            cost: Prices {
                rates,
                ..Prices::default()
            },
            ..Model::clone(&ScriptedModel::model())
        })
    }
}

impl Provider for Guide {
    fn stream(&self, request: Request, cancel: CancellationToken) -> EventStream {
        let (events, pause) = (
            ScriptedModel::from_fn(script).stream(request, cancel.clone()),
            self.pause,
        );
        let words = events.flat_map(|event| {
            stream::iter(match event {
                StreamEvent::TextDelta {
                    content_index,
                    delta,
                } => (delta.split_inclusive(' '))
                    .map(|word| StreamEvent::TextDelta {
                        content_index,
                        delta: word.into(),
                    })
                    .collect(),
                event => vec![event],
            })
        });
        let paced = words.then(move |event| {
            let cancel = cancel.clone();
            async move {
                cancel.run_until_cancelled(tokio::time::sleep(pause)).await;
                event
            }
        });
        paced.boxed()
    }
}
