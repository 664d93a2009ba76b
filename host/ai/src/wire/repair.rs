//! Turns any history into one that every provider accepts. The history itself is never changed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::tools::wire_name;
use crate::{AssistantMessage, Content, Image, Message, Model, StopReason, ToolCall, UserContent};

const NO_RESULT: &str = "This call was interrupted and gave no result.";
const BLANK_RESULT: &str = "(no output)";
const IMAGE_RESULT: &str = "(see the image)";
pub(crate) const UNSEEN_IMAGE: &str = "(an image that this model cannot see)";
const NOTHING_SAID: &str = "Continue.";
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// A reply and all that came before the next: one answer for each call, then what the user said.
/// The first exchange has no reply. None is without both answers and user messages, so roles alternate.
#[derive(Default)]
pub(crate) struct Exchange<'a> {
    pub reply: Vec<Part<'a>>,
    pub answers: Vec<Answer<'a>>,
    pub user: Vec<Vec<Piece<'a>>>,
}

/// A block of a reply. Thinking and signatures are present only if the model asked now made them.
pub(crate) enum Part<'a> {
    Text {
        text: &'a str,
        signature: Option<&'a str>,
    },
    Thinking {
        text: &'a str,
        signature: Option<&'a str>,
        redacted: bool,
    },
    Call(Call<'a>),
}

pub(crate) struct Call<'a> {
    pub id: String,
    /// The Responses API's id of the item, which follows a `|` in the stored id.
    pub item_id: Option<&'a str>,
    pub name: Cow<'a, str>,
    pub arguments: Cow<'a, Value>,
    pub signature: Option<&'a str>,
}

pub(crate) struct Answer<'a> {
    pub id: String,
    pub name: Cow<'a, str>,
    /// Never blank.
    pub text: String,
    pub images: Vec<&'a Image>,
    pub is_error: bool,
}

impl<'a> Answer<'a> {
    /// Its images, for Claude, which refuses an error that holds one. See [`Exchange::images_of_errors`].
    pub fn own_images(&self) -> &[&'a Image] {
        if self.is_error { &[] } else { &self.images }
    }
}

pub(crate) enum Piece<'a> {
    Text(Cow<'a, str>),
    Image(&'a Image),
}

/// The reply in `message`, if it is one that is sent back and so begins an exchange.
pub(crate) fn sendable_reply(message: &Message) -> Option<&AssistantMessage> {
    let reply = message.as_assistant()?;
    let says = |block: &Content| {
        block.as_tool_call().is_some() || block.as_text().is_some_and(|text| !is_blank(text))
    };
    let finished = !reply.stop_reason.is_failure() && reply.stop_reason != StopReason::Pending;
    (finished && reply.content.iter().any(says)).then_some(reply)
}

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

impl<'a> Exchange<'a> {
    /// Repairs `messages`, of which only the first may be a sendable reply. `taken` holds the ids of earlier calls.
    pub fn new(messages: &'a [Arc<Message>], model: &Model, taken: &HashSet<String>) -> Self {
        let mut exchange = Self::default();
        if let Some(reply) = messages.first().and_then(|first| sendable_reply(first)) {
            exchange.add_reply(reply, messages, model, taken);
        }
        let said = messages.iter().map(|message| user_pieces(message, model));
        exchange.user = said.filter(|pieces| !pieces.is_empty()).collect();
        if exchange.answers.is_empty() && exchange.user.is_empty() {
            exchange.user.push(vec![Piece::Text(NOTHING_SAID.into())]);
        }
        exchange
    }

    fn add_reply(
        &mut self,
        reply: &'a AssistantMessage,
        messages: &'a [Arc<Message>],
        model: &Model,
        taken: &HashSet<String>,
    ) {
        let native =
            reply.provider == model.provider && reply.api == model.api && reply.model == model.id;
        let own = |signature: &'a Option<String>| {
            signature
                .as_deref()
                .filter(|text| native && !text.is_empty())
        };
        let mut results: Vec<_> = messages
            .iter()
            .filter_map(|message| match &**message {
                Message::ToolResult(result) => Some(result),
                _ => None,
            })
            .collect();
        for block in &reply.content {
            let part = match block {
                Content::Text(block) => Part::Text {
                    text: &block.text,
                    signature: own(&block.text_signature),
                },
                Content::Thinking(block) if native => Part::Thinking {
                    text: &block.thinking,
                    signature: own(&block.thinking_signature),
                    redacted: block.redacted == Some(true),
                },
                Content::ToolCall(call) => {
                    let (id, item_id) = self.wire_id(call, native, model, taken);
                    let position = results
                        .iter()
                        .position(|result| result.tool_call_id == call.id);
                    let result = position.map(|position| results.remove(position));
                    let content = result.map(|result| (&result.content[..], result.is_error));
                    self.answers.push(answer(id.clone(), call, content, model));
                    let arguments = if call.arguments.is_object() {
                        Cow::Borrowed(&call.arguments)
                    } else {
                        Cow::Owned(json!({}))
                    };
                    Part::Call(Call {
                        id,
                        item_id,
                        name: wire_name(&call.name),
                        arguments,
                        signature: own(&call.thought_signature),
                    })
                }
                _ => continue,
            };
            if !matches!(part, Part::Text { text, signature: None } if is_blank(text)) {
                self.reply.push(part);
            }
        }
    }

    /// A model gets its own ids back. Another's are kept where every vendor would take them.
    fn wire_id(
        &self,
        call: &'a ToolCall,
        native: bool,
        model: &Model,
        taken: &HashSet<String>,
    ) -> (String, Option<&'a str>) {
        let (id, item_id) = match call.id.split_once('|') {
            Some((id, item_id)) if !native || model.api.ends_with(crate::api::RESPONSES) => {
                (id, Some(item_id).filter(|_| native))
            }
            _ => (call.id.as_str(), None),
        };
        let repeated = |id: &str| self.answers.iter().any(|answer| answer.id == id);
        let portable = if model.provider == "mistral" {
            id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        } else {
            id.len() <= 40 && id.bytes().all(super::tools::is_name_byte)
        };
        if !id.is_empty() && !repeated(id) && (native || portable && !taken.contains(id)) {
            return (id.to_owned(), item_id);
        }
        // Nine letters and digits suit the strictest vendor, and counting keeps the cached prefix stable.
        let mut fresh = (taken.len()..).map(|number| format!("c{number:08}"));
        (
            fresh
                .find(|id| !repeated(id) && !taken.contains(id))
                .unwrap_or_default(),
            None,
        )
    }

    /// What [`Answer::own_images`] leaves out, to follow the answers.
    pub fn images_of_errors(&self) -> Vec<Piece<'a>> {
        let failed = self
            .answers
            .iter()
            .filter(|answer| answer.is_error && !answer.images.is_empty());
        let pieces = failed.flat_map(|answer| {
            let caption =
                Piece::Text(format!("This came with the error of call {}.", answer.id).into());
            std::iter::once(caption).chain(answer.images.iter().map(|image| Piece::Image(image)))
        });
        pieces.collect()
    }

    /// A generous guess at the tokens, to keep the output cap inside the context window.
    pub fn tokens(&self) -> u64 {
        const IMAGE_BYTES: usize = 5_000;
        let reply = self.reply.iter().map(|part| match part {
            Part::Text { text, .. } | Part::Thinking { text, .. } => text.len(),
            Part::Call(call) => call.arguments.to_string().len(),
        });
        let answers = self
            .answers
            .iter()
            .map(|answer| answer.text.len() + answer.images.len() * IMAGE_BYTES);
        let user = self.user.iter().flatten().map(|piece| match piece {
            Piece::Text(text) => text.len(),
            Piece::Image(_) => IMAGE_BYTES,
        });
        reply.chain(answers).chain(user).sum::<usize>() as u64 / 3
    }
}

fn answer<'a>(
    id: String,
    call: &'a ToolCall,
    result: Option<(&'a [Content], bool)>,
    model: &Model,
) -> Answer<'a> {
    let (mut lines, mut images) = (Vec::new(), Vec::new());
    for piece in pieces(result.map_or(&[], |(content, _)| content), model) {
        match piece {
            Piece::Text(text) => lines.push(text),
            Piece::Image(image) => images.push(image),
        }
    }
    let text = match result {
        None => NO_RESULT.into(),
        Some(_) if !lines.is_empty() => lines.join("\n"),
        Some(_) if images.is_empty() => BLANK_RESULT.into(),
        Some(_) => IMAGE_RESULT.into(),
    };
    Answer {
        id,
        name: wire_name(&call.name),
        text,
        images,
        is_error: result.is_none_or(|(_, is_error)| is_error),
    }
}

fn pieces<'a>(blocks: &'a [Content], model: &Model) -> Vec<Piece<'a>> {
    let visible = |image: &Image| {
        model.takes_images()
            && !image.data.is_empty()
            && IMAGE_TYPES.contains(&image.mime_type.as_str())
    };
    let piece = |block: &'a Content| match block {
        Content::Text(block) if !is_blank(&block.text) => {
            Some(Piece::Text(block.text.as_str().into()))
        }
        Content::Image(image) if visible(image) => Some(Piece::Image(image)),
        Content::Image(_) => Some(Piece::Text(UNSEEN_IMAGE.into())),
        _ => None,
    };
    blocks.iter().filter_map(piece).collect()
}

/// What `message` says in the user's role, if anything.
fn user_pieces<'a>(message: &'a Message, model: &Model) -> Vec<Piece<'a>> {
    let said = |content: &'a UserContent| match content {
        UserContent::Text(text) if is_blank(text) => Vec::new(),
        UserContent::Text(text) => vec![Piece::Text(text.as_str().into())],
        UserContent::Blocks(blocks) => pieces(blocks, model),
    };
    let text = match message {
        Message::User(message) => return said(&message.content),
        Message::Custom(message) => return said(&message.content),
        Message::CompactionSummary(message) => {
            format!(
                "This summary replaces the earlier part of the conversation.\n\n<summary>\n{}\n</summary>",
                message.summary
            )
        }
        Message::BranchSummary(message) => {
            format!(
                "The conversation took another path from here and came back. This is what happened there.\n\n<summary>\n{}\n</summary>",
                message.summary
            )
        }
        Message::BashExecution(run) if run.exclude_from_context != Some(true) => {
            let ending = match run.exit_code {
                _ if run.cancelled => "\nIt was cancelled.".to_owned(),
                None | Some(0) => String::new(),
                Some(code) => format!("\nIt exited with code {code}."),
            };
            let rest = run.full_output_path.as_ref().filter(|_| run.truncated);
            let rest = rest
                .map(|path| format!("\nThe output was cut; all of it is in {path}"))
                .unwrap_or_default();
            format!(
                "I ran a command.\n<command>\n{}\n</command>\n<output>\n{}\n</output>{ending}{rest}",
                run.command, run.output
            )
        }
        _ => return Vec::new(),
    };
    vec![Piece::Text(text.into())]
}
