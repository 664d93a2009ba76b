//! A conversation's messages, shared so that a turn costs the same however long it has become.

use std::ops::Deref;
use std::sync::{Arc, Weak};

use crate::Message;

/// Messages, oldest first. It can only grow, and a clone copies nothing.
#[derive(Clone, Debug, Default)]
pub struct History {
    messages: Arc<Vec<Arc<Message>>>,
    identity: Arc<()>,
}

/// Recognises a history, and whatever it grows into, without keeping its messages alive.
pub(crate) struct Lineage(Weak<()>);

impl History {
    /// Adds a message. While a clone is alive, this copies the list and leaves the clone as it is.
    pub fn push(&mut self, message: Arc<Message>) {
        match Arc::get_mut(&mut self.messages) {
            Some(messages) => messages.push(message),
            None => *self = self.iter().cloned().chain([message]).collect(),
        }
    }

    pub(crate) fn lineage(&self) -> Lineage {
        Lineage(Arc::downgrade(&self.identity))
    }
}

impl Lineage {
    pub fn includes(&self, history: &History) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&history.identity)
    }

    pub fn has_ended(&self) -> bool {
        self.0.strong_count() == 0
    }
}

impl Deref for History {
    type Target = [Arc<Message>];

    fn deref(&self) -> &Self::Target {
        &self.messages
    }
}

impl From<Vec<Arc<Message>>> for History {
    fn from(messages: Vec<Arc<Message>>) -> Self {
        Self {
            messages: messages.into(),
            identity: Arc::new(()),
        }
    }
}

impl FromIterator<Arc<Message>> for History {
    fn from_iter<I: IntoIterator<Item = Arc<Message>>>(messages: I) -> Self {
        Vec::from_iter(messages).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lineage_lasts_through_growth_and_ends_where_clones_part() {
        let say = |history: &mut History| history.push(Message::user("more").into());
        let mut history = History::default();
        let lineage = history.lineage();
        say(&mut history);
        let clone = history.clone();
        assert!(lineage.includes(&history) && lineage.includes(&clone));

        say(&mut history);
        assert_eq!((history.len(), clone.len()), (2, 1));
        assert!(!lineage.includes(&history) && !lineage.has_ended());
        drop(clone);
        assert!(lineage.has_ended());
    }
}
