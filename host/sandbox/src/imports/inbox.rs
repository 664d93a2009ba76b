//! `inbox`: a resident's side of its calls.

use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime::{Result, bail};
use wasmtime_wasi::p2::{DynPollable, Pollable, subscribe};

use super::Pending;
use crate::instance::{Phase, State};
use crate::resident::Inbox;
use crate::wit::Reply;
use crate::wit::generated::pinfold::extension::inbox::{Host, Message};

struct Arrival(Arc<Inbox>);

#[async_trait::async_trait]
impl Pollable for Arrival {
    async fn ready(&mut self) {
        self.0.ready().await;
    }
}

impl State {
    fn inbox(&self) -> Result<&Arc<Inbox>> {
        match &self.phase {
            Phase::Resident(inbox) => Ok(inbox),
            _ => bail!("only a resident has an inbox"),
        }
    }
}

impl Host for State {
    fn subscribe(&mut self) -> Result<Resource<DynPollable>> {
        let arrival = Arrival(self.inbox()?.clone());
        let arrival = self.table.push(arrival)?;
        subscribe(&mut self.table, arrival)
    }

    fn subscribe_to(&mut self, request: Resource<Pending>) -> Result<Resource<DynPollable>> {
        subscribe(&mut self.table, request)
    }

    fn receive(&mut self) -> Result<Option<Message>> {
        let message = self.inbox()?.receive();
        // A backlog of calls is not one long stretch.
        if matches!(message, Some(Message::Call(_))) {
            self.cpu.reset();
        }
        Ok(message)
    }

    fn update(&mut self, id: u64, value: String) -> Result<()> {
        self.inbox()?.update(id, value);
        Ok(())
    }

    fn respond(&mut self, id: u64, outcome: Result<Reply, String>) -> Result<()> {
        // What a tool used must not count against the smaller limit that applies without it.
        if self.inbox()?.respond(id, outcome) {
            self.cpu.reset();
        }
        Ok(())
    }
}
