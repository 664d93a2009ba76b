//! Reads the terminal on a thread of its own, so that a hang-up can never stall the rest.

use std::thread::JoinHandle;

use crossterm::event::{Event, EventStream};
use futures::StreamExt;
use tokio::sync::{mpsc, oneshot};

/// Keys, pastes, the mouse and resizes.
pub struct Keyboard {
    /// Closes if the terminal fails.
    pub events: mpsc::UnboundedReceiver<Event>,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Keyboard {
    /// Starts reading.
    pub fn listen() -> Self {
        let (sender, events) = mpsc::unbounded_channel();
        let (stop, stopped) = oneshot::channel();
        // Made here, so that resizes are heard from now on.
        let stream = EventStream::new().take_until(stopped);
        let thread = std::thread::spawn(move || {
            for event in futures::executor::block_on_stream(stream).map_while(Result::ok) {
                _ = sender.send(match event {
                    Event::Key(key) => Event::Key(crate::keys::in_latin(key)),
                    other => other,
                });
            }
        });
        Self {
            events,
            stop,
            thread,
        }
    }

    /// Stops reading, so that another program gets every key.
    pub fn release(self) {
        drop(self.stop);
        _ = self.thread.join();
    }
}
