//! Registrations and requests: the imports that every extension has.

use rquickjs::prelude::List;
use rquickjs::{Ctx, Object, Result};

use super::failure;
use super::waiting::{self, Source};
use crate::bindings::pinfold::extension::host::{self, Pending, Step};
use crate::bindings::pinfold::extension::registry::{self, FlagKind};
use crate::bindings::pinfold::extension::types::Error;
use crate::bindings::pinfold::extension::{config, inbox};

pub fn install(native: &Object<'_>) -> Result<()> {
    native.set("packageName", host::package_name())?;
    native.set("packageFolder", host::package_folder())?;
    native.set("privateFolder", host::private_folder())?;
    expose!(native, {
        "workspace" => host::workspace_folder,
        "registerTool" => |name, description, parameters, options| {
            registry::register_tool(&registry::ToolDefinition { name, description, parameters, options });
        },
        "registerCommand" => |name, description, completes| {
            registry::register_command(&registry::CommandDefinition { name, description, completes });
        },
        "registerSwitch" => |name, description, default| register_flag(name, description, FlagKind::Switch(default)),
        "registerTextFlag" => |name, description, default| register_flag(name, description, FlagKind::Text(default)),
        "registerHook" => |name: String, tools: Vec<String>| registry::register_hook(&name, &tools),
        "registerProvider" => |name: String, config: String| registry::register_provider(&name, &config),
        "flag" => |name: String| config::flag(&name),
        "request" => |ctx: Ctx<'_>, method: String, parameters: String| {
            host::request(&method, &parameters).map_err(|error| throw(&ctx, error))
        },
        "start" => start,
        "step" => step,
        "send" => |ctx: Ctx<'_>, id: u32, value: String| {
            with_pending(&ctx, id, |pending| pending.send(&value))
        },
    });
    Ok(())
}

fn register_flag(name: String, description: String, kind: FlagKind) {
    registry::register_flag(&registry::FlagDefinition {
        name,
        description,
        kind,
    });
}

fn throw(ctx: &Ctx<'_>, error: Error) -> rquickjs::Error {
    match error {
        Error::Denied(denial) => failure(ctx, "EACCES", &denial.message),
        Error::Invalid(message) => failure(ctx, "EINVAL", &message),
        Error::Limit(message) => failure(ctx, "EDQUOT", &message),
        Error::Unavailable(message) => failure(ctx, "ENOSYS", &message),
        Error::Cancelled => failure(ctx, "ECANCELED", "The operation was cancelled"),
        Error::Failed(message) => failure(ctx, "EIO", &message),
    }
}

fn with_pending<T>(
    ctx: &Ctx<'_>,
    id: u32,
    act: impl FnOnce(&Pending) -> std::result::Result<T, Error>,
) -> Result<T> {
    let outcome = waiting::with(id, |source| match source {
        Some(Source::Request(pending)) => act(pending),
        _ => Err(Error::Cancelled),
    });
    outcome.map_err(|error| throw(ctx, error))
}

fn start(method: String, parameters: String) -> u32 {
    let pending = host::start(&method, &parameters);
    waiting::add(inbox::subscribe_to(&pending), Source::Request(pending))
}

/// The next step, as whether it is the last and its JSON. Throws if the request failed.
fn step(ctx: Ctx<'_>, id: u32, block: bool) -> Result<Option<List<(bool, String)>>> {
    with_pending(&ctx, id, |pending| {
        Ok(
            match if block {
                Some(pending.wait())
            } else {
                pending.next()
            } {
                None => None,
                Some(Step::Update(value)) => Some(List((false, value))),
                Some(Step::Done(outcome)) => Some(List((true, outcome?))),
            },
        )
    })
}
