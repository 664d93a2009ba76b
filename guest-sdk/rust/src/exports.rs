//! The component's exports, which pass each call to the registry.

use std::cell::OnceCell;
use std::marker::PhantomData;

use crate::bindings::exports::pinfold::extension as exports;
use crate::bindings::pinfold::extension::types::{ToolCall, ToolOutput};
use crate::error::describe;
use crate::{Call, Output, Registry, Result, Suggestion, Verdict, host};

thread_local! {
    static REGISTRY: OnceCell<Registry> = const { OnceCell::new() };
}

/// Implemented by [`extension!`](crate::extension).
pub trait Activate {
    /// Runs the author's `activate`.
    fn activate() -> Result<Registry>;
}

/// Exported by [`extension!`](crate::extension).
pub struct Exports<T>(PhantomData<T>);

fn with_registry<R>(run: impl FnOnce(&Registry) -> Result<R>) -> Result<R, String> {
    // Rust starts in `/`, whatever the host says.
    std::env::set_current_dir(host::workspace())
        .map_err(|error| format!("cannot enter the workspace: {error}"))?;
    REGISTRY
        .with(|registry| run(registry.get().ok_or("the extension is not active")?))
        .map_err(describe)
}

impl<T: Activate> crate::bindings::Guest for Exports<T> {
    fn activate() -> Result<(), String> {
        let activated = T::activate().map_err(describe)?;
        REGISTRY.with(|registry| registry.get_or_init(|| activated).publish());
        Ok(())
    }
}

impl<T> exports::tool::Guest for Exports<T> {
    fn run_tool(call: ToolCall) -> Result<ToolOutput, String> {
        with_registry(|registry| {
            Ok(registry
                .run_tool(&call.name, serde_json::from_str(&call.arguments)?)?
                .into())
        })
    }
}

impl<T> exports::command::Guest for Exports<T> {
    fn run_command(name: String, arguments: String) -> Result<Option<String>, String> {
        with_registry(|registry| {
            Ok(Some(registry.run_command(&name, &arguments)?).filter(|text| !text.is_empty()))
        })
    }
}

impl<T> exports::completion::Guest for Exports<T> {
    fn complete_command(name: String, prefix: String) -> Result<Vec<Suggestion>, String> {
        with_registry(|registry| registry.run_completion(&name, &prefix))
    }
}

impl<T> exports::rewrite_hook::Guest for Exports<T> {
    fn rewrite_call(call: ToolCall) -> Result<Option<String>, String> {
        with_registry(|registry| {
            let mut call = Call::try_from(call)?;
            let before = call.arguments.clone();
            registry.run_rewrites(&mut call)?;
            Ok((call.arguments != before).then(|| call.arguments.to_string()))
        })
    }
}

impl<T> exports::gate_hook::Guest for Exports<T> {
    fn gate_call(call: ToolCall) -> Result<Verdict, String> {
        with_registry(|registry| registry.run_gates(&call.try_into()?))
    }
}

impl<T> exports::result_hook::Guest for Exports<T> {
    fn review_result(call: ToolCall, output: ToolOutput) -> Result<Option<ToolOutput>, String> {
        with_registry(|registry| {
            let before = Output::from(output);
            let mut output = before.clone();
            registry.run_result_hooks(&call.try_into()?, &mut output)?;
            Ok((output != before).then(|| output.into()))
        })
    }
}

impl<T> exports::event_hook::Guest for Exports<T> {
    fn handle_event(name: String, payload: String) -> Result<Option<String>, String> {
        with_registry(|registry| {
            let answer = registry.run_event(&name, &serde_json::from_str(&payload)?)?;
            Ok(answer.map(|answer| answer.to_string()))
        })
    }
}

impl<T> exports::provider::Guest for Exports<T> {
    fn run_provider(name: String, request: String) -> Result<String, String> {
        with_registry(|registry| {
            Ok(registry
                .run_provider(&name, serde_json::from_str(&request)?)?
                .to_string())
        })
    }
}
