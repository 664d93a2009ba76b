//! Request bodies. What a conversation has already sent is kept encoded, so a turn encodes only what is new.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::repair::{Exchange, sendable_reply};
use crate::api::Protocol;
use crate::history::Lineage;
use crate::{Model, Request, ToolSpec};

/// A session and its subagents.
const CONVERSATIONS_KEPT: usize = 9;

/// Tokens for what a server puts around the messages. Many models may fill their whole window with output.
const TEMPLATE_TOKENS: u64 = 4_096;

/// The conversations that were sent last.
#[derive(Default)]
pub(crate) struct Encoder(Mutex<VecDeque<Encoded>>);

/// The exchanges of one conversation that can no longer grow, and its tools.
struct Encoded {
    model: Arc<Model>,
    tools: Vec<Arc<ToolSpec>>,
    tools_field: Vec<u8>,
    lineage: Lineage,
    /// How many of its messages are in `history`.
    count: usize,
    /// JSON values, each followed by a comma.
    history: Vec<u8>,
    call_ids: HashSet<String>,
    tokens: u64,
}

impl Encoder {
    pub fn encode(&self, protocol: &dyn Protocol, request: &Request) -> Vec<u8> {
        let found = {
            let mut kept = self.0.lock();
            kept.iter()
                .position(|encoded| encoded.begins(request))
                .and_then(|position| kept.remove(position))
        };
        let mut encoded = found.unwrap_or_else(|| Encoded::new(protocol, request));
        let last = encoded.advance(protocol, request);
        let body = encoded.body(protocol, request, &last);
        if encoded.count > 0 {
            let mut kept = self.0.lock();
            // An older state of this conversation is of no more use.
            kept.retain(|other| {
                !other.lineage.has_ended() && !other.lineage.includes(&request.context.messages)
            });
            kept.truncate(CONVERSATIONS_KEPT - 1);
            kept.push_front(encoded);
        }
        body
    }
}

impl Encoded {
    fn new(protocol: &dyn Protocol, request: &Request) -> Self {
        let tools = request.context.tools.clone();
        let mut tools_field = Vec::new();
        if !tools.is_empty() {
            let (name, declared) = protocol.tools(super::tools::portable(&tools), &request.model);
            if !declared.is_null() {
                push_field(&mut tools_field, name, &declared);
            }
        }
        let tokens = tools_field.len() as u64 / 3;
        Self {
            model: request.model.clone(),
            tools,
            tools_field,
            lineage: request.context.messages.lineage(),
            count: 0,
            history: Vec::new(),
            call_ids: HashSet::new(),
            tokens,
        }
    }

    fn begins(&self, request: &Request) -> bool {
        self.lineage.includes(&request.context.messages)
            && self.model == request.model
            && self.tools.len() == request.context.tools.len()
            && self
                .tools
                .iter()
                .zip(&request.context.tools)
                .all(|(old, new)| Arc::ptr_eq(old, new) || old == new)
    }

    /// Encodes every exchange but the last, which it returns.
    fn advance<'a>(&mut self, protocol: &dyn Protocol, request: &'a Request) -> Exchange<'a> {
        let messages = &request.context.messages;
        let mut start = self.count;
        // A history that begins with a reply gets an exchange before it, since the user must speak first.
        let first = if start == 0 { 0 } else { start + 1 };
        for end in
            (first..messages.len()).filter(|index| sendable_reply(&messages[*index]).is_some())
        {
            let exchange = Exchange::new(&messages[start..end], &self.model, &self.call_ids);
            push_items(
                &mut self.history,
                protocol.exchange(&exchange, request, false),
            );
            self.tokens += exchange.tokens();
            self.call_ids
                .extend(exchange.answers.into_iter().map(|answer| answer.id));
            start = end;
        }
        self.count = start;
        Exchange::new(&messages[start..], &self.model, &self.call_ids)
    }

    fn body(&self, protocol: &dyn Protocol, request: &Request, last: &Exchange) -> Vec<u8> {
        let system = &request.context.system_prompt;
        let window = self.model.context_window;
        let room = window.saturating_sub(
            TEMPLATE_TOKENS + self.tokens + last.tokens() + system.len() as u64 / 3,
        );
        // The guess is generous, so it never takes the cap below a useful size.
        let room = room.max(window / 16).max(2_048);
        let cap = request
            .options
            .max_tokens
            .unwrap_or(u64::MAX)
            .min(self.model.max_tokens)
            .min(room);

        let mut body = Vec::with_capacity(
            self.history.len() + self.tools_field.len() + system.len() * 2 + 8_192,
        );
        body.push(b'{');
        for (name, value) in protocol
            .fields(request, cap)
            .as_object()
            .into_iter()
            .flatten()
        {
            if !value.is_null() && name != protocol.history_field() {
                push_field(&mut body, name, value);
            }
        }
        if let Some(name) = protocol.envelope() {
            body.extend_from_slice(format!("\"{name}\":{{").as_bytes());
        }
        body.extend_from_slice(&self.tools_field);
        body.extend_from_slice(format!("\"{}\":[", protocol.history_field()).as_bytes());
        push_items(&mut body, protocol.opening(request));
        body.extend_from_slice(&self.history);
        push_items(&mut body, protocol.exchange(last, request, true));
        body.pop();
        body.extend_from_slice(b"]}");
        body.extend(protocol.envelope().map(|_| b'}'));
        body
    }
}

fn push_field(buffer: &mut Vec<u8>, name: &str, value: &Value) {
    push_value(buffer, &name.into(), b':');
    push_value(buffer, value, b',');
}

fn push_items(buffer: &mut Vec<u8>, items: impl IntoIterator<Item = Value>) {
    for item in items {
        push_value(buffer, &item, b',');
    }
}

fn push_value(buffer: &mut Vec<u8>, value: &Value, separator: u8) {
    // Writing a `Value` to memory cannot fail.
    let _ = serde_json::to_writer(&mut *buffer, value);
    buffer.push(separator);
}
