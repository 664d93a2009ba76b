//! The plain data types of `pinfold:extension`, generated from `wit/`.

pub(crate) mod generated {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "resident",
        imports: {
            "pinfold:extension/host.request": async | trappable,
            "pinfold:extension/host.[method]pending.wait": async | trappable,
            "pinfold:extension/ui": async | trappable,
            "pinfold:extension/state": async | trappable,
            "pinfold:extension/config": async | trappable,
            "pinfold:extension/model": async | trappable,
            "pinfold:extension/process": async | trappable,
            "pinfold:extension/agent": async | trappable,
            "pinfold:extension/subagent": async | trappable,
            "pinfold:extension/session": async | trappable,
            "pinfold:extension/grants": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        with: {
            "wasi:io/poll": wasmtime_wasi::p2::bindings::io::poll,
            "pinfold:extension/host.pending": crate::imports::Pending,
        },
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

pub use generated::pinfold::extension::inbox::{Call, Reply};
pub use generated::pinfold::extension::registry::{
    CommandDefinition, FlagDefinition, FlagKind, ToolDefinition,
};
pub use generated::pinfold::extension::types::{
    Content, Denial, Error, Image, Suggestion, ToolCall, ToolOutput, Verdict,
};
