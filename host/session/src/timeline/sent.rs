//! What each request held. Requests of one conversation share their messages, so keeping them costs little.

use std::collections::VecDeque;
use std::sync::Arc;

use pinfold_ai::{Context, Message, ToolSpec};

/// A compaction, a branch or a hook that rewrites the context each begins another.
const MOST_CONVERSATIONS: usize = 64;

/// A request's context, with its messages as the start of a kept conversation.
pub(super) struct Sent {
    system_prompt: Arc<str>,
    tools: Vec<Arc<ToolSpec>>,
    conversation: u64,
    length: usize,
}

/// The most recently used last. These are copies of the lists, since holding a `History` would make
/// the session copy its own at every turn.
#[derive(Default)]
pub(super) struct Conversations(VecDeque<(u64, Vec<Arc<Message>>)>);

impl Conversations {
    /// `step` names the conversation if it is a new one.
    pub(super) fn keep(&mut self, step: u64, context: &Context) -> Sent {
        let messages = &context.messages;
        let grows = |kept: &[Arc<Message>]| {
            kept.len() <= messages.len()
                && (kept.iter().zip(messages.iter())).all(|(old, new)| Arc::ptr_eq(old, new))
        };
        let known = self.0.iter().rposition(|(_, kept)| grows(kept));
        let (conversation, mut kept) =
            (known.and_then(|index| self.0.remove(index))).unwrap_or((step, Vec::new()));
        kept.extend_from_slice(&messages[kept.len()..]);
        if self.0.len() == MOST_CONVERSATIONS {
            self.0.pop_front();
        }
        self.0.push_back((conversation, kept));
        Sent {
            system_prompt: context.system_prompt.clone(),
            tools: context.tools.clone(),
            conversation,
            length: messages.len(),
        }
    }

    pub(super) fn recall(&self, sent: &Sent) -> Option<Context> {
        let (_, kept) = self.0.iter().find(|(id, _)| *id == sent.conversation)?;
        Some(Context {
            system_prompt: sent.system_prompt.clone(),
            messages: kept[..sent.length].to_vec().into(),
            tools: sent.tools.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_recalled_as_it_was_while_its_conversation_is_in_use() {
        let say = |context: &mut Context| context.messages.push(Message::user("more").into());
        let (mut all, mut context) = (Conversations::default(), Context::default());
        say(&mut context);
        let first = all.keep(0, &context);
        let asides: Vec<_> = (1..100)
            .map(|step| {
                say(&mut context);
                all.keep(2 * step, &context);
                let mut aside = Context::default();
                say(&mut aside);
                all.keep(2 * step + 1, &aside)
            })
            .collect();
        assert_eq!(all.recall(&first).unwrap().messages.len(), 1);
        assert!(all.recall(&asides[0]).is_none() && all.recall(&asides[98]).is_some());
    }
}
