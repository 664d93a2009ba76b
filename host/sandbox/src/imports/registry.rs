//! `registry`: what a guest offers.

use std::path::PathBuf;

use serde_json::Value;

use crate::instance::{Phase, State};
use crate::wit::generated::pinfold::extension::registry;
use crate::{Registration, wit};
use pinfold_policy::Limit;

/// What one run of `activate` registered, and what it read to do so.
#[derive(Default)]
pub(crate) struct Recording {
    pub registrations: Vec<Registration>,
    pub config: Option<Result<Value, wit::Error>>,
    pub files: std::collections::BTreeSet<PathBuf>,
    bytes: usize,
}

impl State {
    fn register(&mut self, registration: Registration) -> wasmtime::Result<()> {
        match &mut self.phase {
            Phase::Describing(recording) => {
                recording.bytes +=
                    size_of::<Registration>() + serde_json::to_vec(&registration)?.len();
                if recording.bytes as u64 > self.package.limits.get(Limit::Value) {
                    return Err(self.package.limits.exceeded(Limit::Value).into());
                }
                recording.registrations.push(registration);
            }
            Phase::Resident(_) => self.services.register(registration),
            // The host has these from the description already.
            Phase::Activating | Phase::Serving => {}
        }
        Ok(())
    }
}

impl registry::Host for State {
    fn register_tool(&mut self, definition: wit::ToolDefinition) -> wasmtime::Result<()> {
        self.register(Registration::Tool(definition))
    }

    fn register_command(&mut self, definition: wit::CommandDefinition) -> wasmtime::Result<()> {
        self.register(Registration::Command(definition))
    }

    fn register_hook(&mut self, name: String, tools: Vec<String>) -> wasmtime::Result<()> {
        self.register(Registration::Hook { name, tools })
    }

    fn register_flag(&mut self, definition: wit::FlagDefinition) -> wasmtime::Result<()> {
        self.register(Registration::Flag(definition))
    }

    fn register_provider(&mut self, name: String, config: String) -> wasmtime::Result<()> {
        self.register(Registration::Provider { name, config })
    }
}
