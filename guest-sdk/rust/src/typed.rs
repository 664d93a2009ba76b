//! What the types of [`interface`](crate::interface) have in common.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Registry, Result};

/// The parameters of one of the host's methods.
pub trait Request: Serialize {
    /// The method.
    const NAME: &str;
    /// What it gives.
    type Result: DeserializeOwned;
}

/// The payload of one of the host's events.
pub trait Event: DeserializeOwned {
    /// The event.
    const NAME: &str;
    /// What a handler gives back.
    type Answer: Serialize;
}

impl Registry {
    /// Handles the event whose payload `handle` takes.
    pub fn handle<E: Event>(&mut self, handle: impl Fn(E) -> Result<E::Answer> + 'static) {
        self.on(E::NAME, move |payload| {
            let answer = serde_json::to_value(handle(serde_json::from_value(payload)?)?)?;
            Ok(Some(answer).filter(|answer| !answer.is_null()))
        });
    }
}
