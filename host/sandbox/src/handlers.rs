//! The exports of a guest: found and type-checked once, then called on each instance.

use pinfold_policy::Limit;
use serde::{Deserialize, Serialize};
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{
    ComponentExportIndex, ComponentNamedList, Instance, InstancePre, Lift, Lower,
};
use wasmtime::error::Context as _;
use wasmtime::{Result, Store, bail};

use crate::instance::State;
use crate::wit::{Call, Reply, Suggestion, ToolCall, ToolOutput, Verdict};

/// An interface that a guest may export, and the kind of call that it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Handler {
    Tool,
    Command,
    Completion,
    RewriteHook,
    GateHook,
    ResultHook,
    EventHook,
    Provider,
}

/// States each handler's names and types once, for finding, checking and calling it.
macro_rules! handlers {
    ($($case:ident: $interface:literal $function:literal $fields:pat => $arguments:expr, $parameters:ty => $answer:ty;)*) => {
        impl Handler {
            pub(crate) const ALL: [Self; 8] = [$(Self::$case),*];

            /// Its name in `wit/`.
            pub fn interface(self) -> &'static str {
                match self { $(Self::$case => $interface),* }
            }

            fn function(self) -> &'static str {
                match self { $(Self::$case => $function),* }
            }

            pub(crate) fn of_call(call: &Call) -> Self {
                match call { $(Call::$case(_) => Self::$case),* }
            }

            pub(crate) fn of_reply(reply: &Reply) -> Self {
                match reply { $(Reply::$case(_) => Self::$case),* }
            }

            fn check_type(self, function: &ComponentFunc, pre: &InstancePre<State>) -> Result<()> {
                match self {
                    $(Self::$case => function
                        .typecheck::<$parameters, (Result<$answer, String>,)>(&pre.instance_type())),*
                }
            }
        }

        /// Passes a call to its handler, which is at `export`.
        pub(crate) async fn dispatch(
            store: &mut Store<State>,
            instance: &Instance,
            export: &ComponentExportIndex,
            call: Call,
        ) -> Result<Result<Reply, String>> {
            match call {
                $(Call::$case($fields) => {
                    let answer = invoke::<$parameters, $answer>(store, instance, export, $arguments);
                    Ok(answer.await?.map(Reply::$case))
                })*
            }
        }
    };
}

handlers! {
    Tool: "tool" "run-tool" call => (call,), (ToolCall,) => ToolOutput;
    Command: "command" "run-command" pair => pair, (String, String) => Option<String>;
    Completion: "completion" "complete-command" pair => pair, (String, String) => Vec<Suggestion>;
    RewriteHook: "rewrite-hook" "rewrite-call" call => (call,), (ToolCall,) => Option<String>;
    GateHook: "gate-hook" "gate-call" call => (call,), (ToolCall,) => Verdict;
    ResultHook: "result-hook" "review-result" pair => pair, (ToolCall, ToolOutput) => Option<ToolOutput>;
    EventHook: "event-hook" "handle-event" pair => pair, (String, String) => Option<String>;
    Provider: "provider" "run-provider" pair => pair, (String, String) => String;
}

impl Handler {
    /// Its limits on CPU and on elapsed time.
    pub(crate) fn limits(self) -> (Limit, Limit) {
        match self {
            Self::Tool | Self::Command | Self::Provider => (Limit::ToolCpu, Limit::ToolTime),
            _ => (Limit::HookCpu, Limit::HookTime),
        }
    }
}

/// Where a component's functions are.
pub(crate) struct Exports {
    pub activate: ComponentExportIndex,
    /// Only a resident has it.
    pub run: Option<ComponentExportIndex>,
    pub handlers: Vec<(Handler, ComponentExportIndex)>,
}

impl Exports {
    pub fn find(pre: &InstancePre<State>) -> Result<Self> {
        let component = pre.component();
        let entry_point = |name: &str| match component.get_export(None, name) {
            Some((ComponentItem::ComponentFunc(function), export)) => function
                .typecheck::<(), (Result<(), String>,)>(&pre.instance_type())
                .map(|()| Some(export))
                .with_context(|| format!("`{name}` has the wrong type")),
            _ => Ok(None),
        };
        let mut handlers = Vec::new();
        for handler in Handler::ALL {
            let name = format!("pinfold:extension/{}@1.1.0", handler.interface());
            let Some(interface) = component.get_export_index(None, name.as_str()) else {
                continue;
            };
            let Some((ComponentItem::ComponentFunc(function), export)) =
                component.get_export(Some(&interface), handler.function())
            else {
                bail!("`{name}` lacks `{}`", handler.function());
            };
            handler
                .check_type(&function, pre)
                .with_context(|| format!("`{}` has the wrong type", handler.function()))?;
            handlers.push((handler, export));
        }
        Ok(Self {
            activate: entry_point("activate")?.context("it does not export `activate`")?,
            run: entry_point("run")?,
            handlers,
        })
    }

    pub fn handler(&self, wanted: Handler) -> Option<&ComponentExportIndex> {
        self.handlers
            .iter()
            .find_map(|(handler, export)| (*handler == wanted).then_some(export))
    }
}

/// Calls an export that returns `result<Answer, string>`.
pub(crate) async fn invoke<Parameters, Answer>(
    store: &mut Store<State>,
    instance: &Instance,
    export: &ComponentExportIndex,
    arguments: Parameters,
) -> Result<Result<Answer, String>>
where
    Parameters: ComponentNamedList + Lower + 'static,
    Answer: Lift + 'static,
{
    let function =
        instance.get_typed_func::<Parameters, (Result<Answer, String>,)>(&mut *store, export)?;
    Ok(function.call_async(store, arguments).await?.0)
}
