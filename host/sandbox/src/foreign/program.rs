//! `wasi:cli/run` as a tool: arguments and input go in, output and a status come out.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasmtime::Store;
use wasmtime::component::{ComponentExportIndex, InstancePre};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;

use super::unusable;
use crate::Failure;
use crate::instance::{State, wasi_builder};
use crate::output::Output;
use crate::wit::{Content, ToolDefinition, ToolOutput};
use pinfold_policy::Limit;

/// What a program is called, and what the model is told of it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Label {
    pub name: String,
    pub description: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Invocation {
    args: Vec<String>,
    stdin: String,
}

pub(super) fn definition(Label { name, description }: &Label) -> ToolDefinition {
    let plain = || format!("Run the program `{name}`. `--help` may say what it takes");
    let parameters = json!({
        "type": "object",
        "properties": {
            "args": {"type": "array", "items": {"type": "string"}, "description": "Its arguments, which no shell reads"},
            "stdin": {"type": "string", "description": "Its standard input"},
        },
        "additionalProperties": false,
    });
    ToolDefinition {
        name: name.clone(),
        description: description.clone().unwrap_or_else(plain),
        parameters: parameters.to_string(),
        options: None,
    }
}

pub(super) async fn run(
    store: &mut Store<State>,
    pre: &InstancePre<State>,
    export: &ComponentExportIndex,
    label: &Label,
    arguments: Value,
) -> Result<ToolOutput, Failure> {
    let Invocation { args, stdin } = serde_json::from_value(arguments).map_err(unusable)?;
    let state = store.data_mut();
    let stdout = Output::keeping(state.package.limits.get(Limit::Value) as usize);
    state.arguments = [label.name.clone()].into_iter().chain(args).collect();
    state.wasi = (wasi_builder(&state.output).stdout(stdout.clone()))
        .stdin(MemoryInputPipe::new(stdin))
        .build();
    let status = run_to_end(store, pre, export).await?;
    let (stdout, stderr) = (stdout.take(), store.data().output.take());
    let parts = [
        stdout.strip_suffix('\n').unwrap_or(&stdout).to_owned(),
        match stderr.trim_end() {
            "" => String::new(),
            text => format!("Standard error:\n{text}"),
        },
        match status {
            0 if !stdout.is_empty() => String::new(),
            _ => format!("It exited with status {status}."),
        },
    ];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    Ok(ToolOutput {
        content: vec![Content::Text(parts.join("\n\n"))],
        details: Some(json!({"status": status}).to_string()),
        is_error: status != 0,
    })
}

/// Instantiates a program, runs it, and gives its status.
pub(super) async fn run_to_end(
    store: &mut Store<State>,
    pre: &InstancePre<State>,
    export: &ComponentExportIndex,
) -> Result<i32, Failure> {
    let ran = async {
        let instance = pre.instantiate_async(&mut *store).await?;
        let run = instance.get_typed_func::<(), (Result<(), ()>,)>(&mut *store, export)?;
        run.call_async(&mut *store, ()).await
    };
    match ran.await {
        Ok((ended,)) => Ok(i32::from(ended.is_err())),
        Err(error) => match error.downcast_ref::<I32Exit>() {
            Some(exit) => Ok(exit.0),
            None => Err(store.data().failure(&error)),
        },
    }
}
