//! The one door through which images enter a conversation, and the way out for one that a vendor refuses.
//!
//! An image that stays in the conversation is sent with every later request, so a bad one would fail them all.

use std::sync::Arc;

use pinfold_ai::{AssistantMessage, Content, Message, UserContent, is_image_refusal};
use pinfold_base::Diagnostic;
use pinfold_tools::Picture;

use super::Core;
use crate::tree::{Body, Entry, Replacement};

const REFUSED: &str = "(an image that the provider refused)";

fn is_image(block: &Content) -> bool {
    matches!(block, Content::Image(_))
}

fn has_image(message: &Message) -> bool {
    message.shown_blocks().iter().any(is_image)
}

impl Core {
    /// Checks each image of `message`, and converts or scales it to what every vendor takes. One that
    /// cannot be read becomes a note, and makes a tool's result an error.
    pub(crate) async fn admit_images(&self, message: Message) -> Message {
        if !has_image(&message) {
            return message;
        }
        let (session, unchecked) = (self.shared(), message.clone());
        let mending = tokio::task::spawn_blocking(move || session.mend_images(unchecked));
        mending.await.unwrap_or(message)
    }

    /// [`Self::admit_images`] on this thread, which it may hold for a while.
    pub(crate) fn mend_images(&self, mut message: Message) -> Message {
        match &mut message {
            Message::ToolResult(result) => {
                result.is_error |= !self.mend_blocks(&mut result.content).is_empty()
            }
            Message::User(user) => self.mend_content(&mut user.content),
            Message::Custom(custom) => self.mend_content(&mut custom.content),
            _ => {}
        }
        message
    }

    /// The same for an entry that a package writes.
    pub(crate) fn mend_entry(&self, mut body: Body) -> Body {
        match &mut body {
            Body::Message { message } if has_image(message) => {
                *message = self.mend_images((**message).clone()).into()
            }
            Body::CustomMessage {
                content: Some(content),
                ..
            }
            | Body::ContextEdit {
                replacement: Some(Replacement { content }),
                ..
            } => self.mend_content(content),
            _ => {}
        }
        body
    }

    fn mend_content(&self, content: &mut UserContent) {
        let UserContent::Blocks(blocks) = content else {
            return;
        };
        for note in self.mend_blocks(blocks) {
            self.audience.warn([
                &Diagnostic::new(note).with_hint("use a PNG, JPEG, GIF, WebP or BMP image")
            ]);
        }
    }

    /// Gives the note for each image that was left out.
    fn mend_blocks(&self, blocks: &mut [Content]) -> Vec<String> {
        let resize = self.equipment.resources().settings.auto_resize_images();
        let mend = |block: &mut Content| {
            let Content::Image(image) = block else {
                return None;
            };
            let cause = Picture::mend(image, resize).err()?;
            let note = format!("an image was left out, because it cannot be read: {cause}");
            *block = Content::text(format!("({note})"));
            Some(note)
        };
        blocks.iter_mut().filter_map(mend).collect()
    }

    /// If `reply` refuses an image, keeps the likely ones out of later requests, and says whether there were any.
    /// Vendors rarely say which: those that no reply has followed go first, and then all.
    pub(crate) fn withdraw_images(&self, reply: &AssistantMessage) -> bool {
        if !is_image_refusal(reply) {
            return false;
        }
        let edits: Vec<_> = self.history.look(|tree| {
            let conversation = tree.conversation();
            let messages = conversation.messages();
            let is_answer = |message: &Message| {
                message
                    .as_assistant()
                    .is_some_and(|reply| !reply.stop_reason.is_failure())
            };
            let unseen = messages.iter().rposition(|message| is_answer(message));
            let from = unseen.filter(|at| messages[*at..].iter().any(|message| has_image(message)));
            let suspects = messages
                .iter()
                .zip(conversation.sources())
                .skip(from.unwrap_or(0));
            let edit = |(message, entry): (&Arc<Message>, &Arc<Entry>)| {
                let blocks = message.shown_blocks().iter();
                let blocks = blocks.map(|block| {
                    if is_image(block) {
                        Content::text(REFUSED)
                    } else {
                        block.clone()
                    }
                });
                Body::ContextEdit {
                    target_id: entry.id().into(),
                    replacement: Some(Replacement {
                        content: blocks.collect::<Vec<_>>().into(),
                    }),
                }
            };
            suspects
                .filter(|(message, _)| has_image(message))
                .map(edit)
                .collect()
        });
        if edits.is_empty() {
            return false;
        }
        self.history.hide_last_reply();
        edits
            .into_iter()
            .for_each(|edit| self.history.append_announced(edit));
        self.audience.warn([&Diagnostic::new(format!(
            "`{}` refused an image, so the conversation goes on without it; the session's file still has it",
            reply.provider
        ))]);
        true
    }
}
