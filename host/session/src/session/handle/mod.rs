//! [`AgentSession`], the handle that front ends hold. Each method passes its call to one part.

mod history;
mod model;
mod resources;
mod run;

use std::sync::Arc;

use pinfold_extensions::Ui;
use tokio::sync::mpsc;

use super::Core;
use crate::front::{Attachment, Audience};
use crate::{SessionError, SessionEvent, SessionOptions};

/// An agent with its conversation, tools and extensions. Clones are handles to the same one.
#[derive(Clone)]
pub struct AgentSession {
    pub(crate) core: Arc<Core>,
}

impl AgentSession {
    /// Loads settings, packages and the conversation. It needs no model or key yet, and makes no request.
    pub async fn open(options: SessionOptions, ui: Arc<dyn Ui>) -> Result<Self, SessionError> {
        let core = Core::open(options, Audience::around(ui)).await?;
        Ok(Self { core })
    }

    /// The same for a session whose front ends all [attach](Self::attach). The first hears all that was said before it came.
    pub async fn open_remote(options: SessionOptions) -> Result<Self, SessionError> {
        let core = Core::open(options, Audience::awaited()).await?;
        Ok(Self { core })
    }

    /// Tells the extensions that the session has begun. Call it once, when the front end can answer dialogs.
    pub async fn start(&self) {
        self.core.start().await;
    }

    /// Waits until whoever opened the session has finished [`Self::start`].
    #[doc(hidden)]
    pub async fn wait_started(&self) {
        self.core.wait_started().await;
    }

    /// Aborts what is under way, tells the extensions, and ends every process that the session started.
    pub async fn close(&self) {
        self.core.close().await;
    }

    /// Every event from now on, in order. The agent never waits for a subscriber, so keep reading.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<SessionEvent> {
        self.core.audience.subscribe()
    }

    /// Adds a front end, at any time. It gets the session as it is now, and then every event and question.
    pub fn attach(&self) -> Attachment {
        self.core.attach()
    }

    /// All the front ends as one. A question goes to each, and the first answer settles it.
    pub fn ui(&self) -> Arc<dyn Ui> {
        self.core.audience.clone()
    }
}
