//! Components that know nothing of Pinfold: each typed export is a tool, and so is a program.

mod docs;
mod program;
mod schema;
mod service;
mod values;

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;
use wasmtime::Store;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Type, Val};

use self::docs::Docs;
pub(crate) use self::program::Label;
pub use self::service::{Program, Streams};
use crate::instance::State;
use crate::wit::{Content, ToolCall, ToolDefinition, ToolOutput};
use crate::{Failure, Guest, Registration};

const RUN_INTERFACE: &str = "wasi:cli/run@0.2.";
const LONGEST_NAME: usize = 64;
const ROOM_FOR_SCHEMAS: usize = 16 << 20;

/// What such a component exports.
#[derive(Default)]
pub(crate) struct Foreign {
    functions: Vec<Function>,
    run: Option<ComponentExportIndex>,
    /// The functions that JSON cannot call.
    pub left_out: Vec<String>,
}

struct Function {
    tool: String,
    /// Without its package and version; empty for a function of the world itself.
    interface: String,
    name: String,
    export: ComponentExportIndex,
    signature: ComponentFunc,
}

impl Foreign {
    /// None if it exports no function at all.
    pub fn find(component: &Component) -> Option<Self> {
        let mut found = Self::default();
        let mut room = ROOM_FOR_SCHEMAS;
        let engine = component.engine();
        for (name, export) in component.component_type().exports(engine) {
            let index = component.get_export_index(None, name)?;
            let instance = match export.ty {
                ComponentItem::ComponentFunc(signature) => {
                    found.add("", name, index, signature, &mut room);
                    continue;
                }
                ComponentItem::ComponentInstance(instance) => instance,
                _ => continue,
            };
            let short = name.rsplit('/').next()?.split('@').next()?;
            for (function, export) in instance.exports(engine) {
                let ComponentItem::ComponentFunc(signature) = export.ty else {
                    continue;
                };
                let index = component.get_export_index(Some(&index), function)?;
                if name.starts_with(RUN_INTERFACE) && function == "run" {
                    found.run = Some(index);
                } else {
                    found.add(short, function, index, signature, &mut room);
                }
            }
        }
        found.tell_namesakes_apart();
        (!found.is_useless() || !found.left_out.is_empty()).then_some(found)
    }

    fn add(
        &mut self,
        interface: &str,
        name: &str,
        export: ComponentExportIndex,
        signature: ComponentFunc,
        room: &mut usize,
    ) {
        // componentize-py leaves this in what it builds, having called it once itself.
        if (interface, name) == ("exports", "init") {
            return;
        }
        let parameters = signature.params().map(|(_, kind)| kind);
        let mut kinds = parameters.chain(signature.results());
        // What has brackets belongs to a resource, even if it takes none.
        if name.starts_with('[')
            || name.len() > LONGEST_NAME
            || !kinds.all(|kind| schema::fits(&kind, room) && schema::of(&kind).is_some())
        {
            return self
                .left_out
                .push(name[..name.len().min(LONGEST_NAME)].to_owned());
        }
        drop(kinds);
        self.functions.push(Function {
            tool: name.to_owned(),
            interface: interface.to_owned(),
            name: name.to_owned(),
            export,
            signature,
        });
    }

    fn tell_namesakes_apart(&mut self) {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for function in &self.functions {
            *uses.entry(function.name.clone()).or_default() += 1;
        }
        for function in &mut self.functions {
            if uses[&function.name] > 1 && !function.interface.is_empty() {
                function.tool = format!("{}_{}", function.interface, function.name);
                function.tool.truncate(LONGEST_NAME);
            }
        }
    }

    pub fn is_useless(&self) -> bool {
        self.functions.is_empty() && self.run.is_none()
    }

    /// Its tools, and the package's files that their descriptions depend on.
    pub fn registrations(
        &self,
        guest: &Guest,
    ) -> Result<(Vec<Registration>, Vec<PathBuf>), Failure> {
        let bytes = guest.source.read(&guest.package.limits)?;
        let docs = Docs::find(&bytes, guest.package.own_files());
        let typed = self.functions.iter().map(|function| {
            let Function {
                interface, name, ..
            } = function;
            let plain = || format!("Call `{name}` of `{}`", guest.package.name());
            ToolDefinition {
                name: function.tool.clone(),
                description: docs.of(interface, name).unwrap_or_else(plain),
                parameters: (schema::object(function.signature.params()).unwrap_or_default())
                    .to_string(),
                options: None,
            }
        });
        let program = self.run.map(|_| program::definition(guest.source.label()));
        let tools = typed.chain(program).map(Registration::Tool).collect();
        Ok((tools, docs.files))
    }

    pub async fn call(
        &self,
        store: &mut Store<State>,
        pre: &InstancePre<State>,
        label: &Label,
        call: ToolCall,
    ) -> Result<ToolOutput, Failure> {
        let arguments: Value = serde_json::from_str(&call.arguments).map_err(unusable)?;
        let function = self.functions.iter().find(|one| one.tool == call.name);
        match (function, &self.run) {
            (Some(function), _) => function.call(store, pre, &arguments).await,
            (None, Some(export)) => program::run(store, pre, export, label, arguments).await,
            (None, None) => Err(unusable(format!("there is no tool `{}`", call.name))),
        }
    }
}

impl Function {
    async fn call(
        &self,
        store: &mut Store<State>,
        pre: &InstancePre<State>,
        arguments: &Value,
    ) -> Result<ToolOutput, Failure> {
        let fields = values::fields(self.signature.params(), arguments).map_err(unusable)?;
        let parameters: Vec<Val> = fields.into_iter().map(|(_, value)| value).collect();
        let mut results = vec![Val::Bool(false); self.signature.results().len()];
        let called = async {
            let instance = pre.instantiate_async(&mut *store).await?;
            let function = instance.get_func(&mut *store, self.export);
            let function = function.ok_or_else(|| wasmtime::format_err!("the export is gone"))?;
            (function.call_async(&mut *store, &parameters, &mut results)).await
        };
        (called.await).map_err(|error| store.data().failure(&error))?;
        let text = match results.pop().zip(self.signature.results().next()) {
            Some((Val::Result(Ok(value)), Type::Result(kind))) => {
                words(value.map(|value| *value).zip(kind.ok()), "Done.")
            }
            Some((Val::Result(Err(value)), Type::Result(kind))) => {
                let error = value.map(|value| *value).zip(kind.err());
                return Err(Failure::Reported(words(
                    error,
                    "It failed, and gave no reason.",
                )));
            }
            other => words(other, "Done."),
        };
        Ok(ToolOutput {
            content: vec![Content::Text(text)],
            details: None,
            is_error: false,
        })
    }
}

/// Text stays as it is, and all else is JSON.
fn words(value: Option<(Val, Type)>, if_none: &str) -> String {
    match value.map(|(value, kind)| values::to_json(value, &kind)) {
        Some(Value::String(text)) => text,
        Some(json) => json.to_string(),
        None => if_none.to_owned(),
    }
}

fn unusable(cause: impl std::fmt::Display) -> Failure {
    Failure::Reported(format!("The arguments cannot be used: {cause}"))
}
