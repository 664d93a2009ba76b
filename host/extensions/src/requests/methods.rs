//! The table of methods. A method cannot be listed without saying what gates it.

use futures::FutureExt;
use futures::future::BoxFuture;
use pinfold_policy::Capability::{self, Conversation, Model, Steer, Subagent, Terminal};
use pinfold_sandbox::wit::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Gate::{self, Open};
use super::{
    Answer, Exchange, agent, model, network, process, screen, session, settings, state, subagent,
    ui,
};
use crate::caller::Caller;
use crate::convert::clip;

type Handler = Box<dyn FnOnce(Exchange, Value) -> BoxFuture<'static, Answer<Value>> + Send>;

pub(super) struct Method {
    pub gate: Gate,
    pub serve: Handler,
    /// Whether it waits for the user or another agent, whose time is not the guest's.
    pub waits: bool,
}

pub(super) fn find(name: &str, parameters: &Value, caller: &Caller) -> Option<Method> {
    let text = |field: &str| parameters[field].as_str().unwrap_or_default();
    Some(match name {
        "ui.notify" => method(Open, screen::notify),
        "ui.status" => method(Open, screen::status),
        "ui.widget" => method(Open, screen::widget),
        "ui.title" => method(Open, screen::title),
        "ui.working" => method(Open, screen::working),
        "ui.info" => method(Open, screen::info),
        "ui.theme" => method(Open, screen::theme),
        "ui.confirm" => waiting(Open, ui::confirm),
        "ui.select" => waiting(Open, ui::select),
        "ui.input" => waiting(Open, ui::input),
        "ui.editor" => waiting(Open, ui::editor),
        "ui.custom" => waiting(Open, ui::custom),
        "ui.get_editor_text" => method(needs(Terminal, "read the editor's text"), ui::editor_text),
        "ui.set_editor_text" => method(
            needs(Terminal, "change the editor's text"),
            ui::set_editor_text,
        ),

        "state.get" => method(Open, state::get),
        "state.set" => method(Open, state::set),
        "state.keys" => method(Open, state::keys),
        "config.get" => method(Open, settings::config),
        "config.flag" => method(Open, settings::flag),
        "grants.has" => method(Open, settings::has_grant),
        "grants.list" => method(Open, settings::list_grants),
        "grants.require" => {
            let gate = |capability: Capability| {
                let purpose = capability.describe();
                Gate::Needs(capability, purpose)
            };
            method(
                text("capability").parse().map_or(Open, gate),
                settings::require_grant,
            )
        }
        "registry.remove" => method(Open, settings::unregister),

        "model.complete" => method(needs(Model, "ask a model"), model::complete),
        "model.list" => method(Open, model::list),
        "net.lookup" => method(
            network::lookup_gate(&caller.account, text("host")),
            network::lookup,
        ),
        "process.exec" => method(Gate::Program(text("program").into()), process::exec),
        "process.spawn" => method(Gate::Program(text("program").into()), process::spawn),

        "agent.send_message" => method(needs(Steer, "send a message"), agent::send_message),
        "agent.send_custom" => method(needs(Steer, "send a message"), agent::send_custom),
        "agent.call_tool" => waiting(agent::call_gate(caller, text("name")), agent::call_tool),
        "agent.tools" => method(Open, agent::tools),
        "agent.set_tools" => method(agent::set_tools_gate(caller, parameters), agent::set_tools),
        "agent.commands" => method(Open, agent::commands),
        "agent.system_prompt" => method(
            needs(Conversation, "read the system prompt"),
            agent::system_prompt,
        ),
        "agent.set_model" => method(needs(Steer, "switch the model"), agent::set_model),
        "agent.set_thinking" => method(
            needs(Steer, "change the thinking level"),
            agent::set_thinking,
        ),
        "agent.abort" => method(needs(Steer, "stop the agent"), agent::abort),
        "agent.shutdown" => method(needs(Steer, "quit"), agent::shutdown),
        "agent.reload" => waiting(needs(Steer, "reload"), agent::reload),
        "agent.compact" => waiting(needs(Steer, "compact the conversation"), agent::compact),
        "agent.wait_idle" => {
            // A tool or hook that waited for the run it is part of would stop it for good.
            let mut method = method(Open, agent::wait_idle);
            method.waits = caller.occasion.is_command;
            method
        }

        "session.info" => method(Open, session::info),
        "session.entries" => method(Open, session::entries),
        "session.append" => method(Open, session::append),
        "session.set_name" => method(Open, session::set_name),
        "session.set_label" => method(Open, session::set_label),
        "session.new" => waiting(needs(Steer, "start a new session"), session::new),
        "session.fork" => waiting(needs(Steer, "fork the session"), session::fork),
        "session.navigate" => waiting(needs(Steer, "move in the session"), session::navigate),
        "session.switch" => waiting(needs(Steer, "switch the session"), session::switch),

        "subagent.definitions" => method(needs(Subagent, "list the agents"), subagent::definitions),
        "subagent.start" => method(needs(Subagent, "start a subagent"), subagent::start),
        "subagent.resume" => method(needs(Subagent, "resume a subagent"), subagent::resume),
        "subagent.steer" => method(needs(Subagent, "steer a subagent"), subagent::steer),
        "subagent.abort" => method(needs(Subagent, "abort a subagent"), subagent::abort),
        "subagent.watch" => waiting(needs(Subagent, "watch a subagent"), subagent::watch),
        _ => return None,
    })
}

pub(super) fn needs(capability: Capability, purpose: &str) -> Gate {
    Gate::Needs(capability, purpose.to_owned())
}

fn method<Parameters, Reply, Work>(gate: Gate, handler: fn(Exchange, Parameters) -> Work) -> Method
where
    Parameters: DeserializeOwned + Send + 'static,
    Reply: Serialize,
    Work: Future<Output = Answer<Reply>> + Send + 'static,
{
    let serve = move |exchange, parameters: Value| {
        async move {
            // Gates read parameters by name, so a list must not be read here by position.
            if !parameters.is_object() {
                return Err(Error::Invalid("the parameters must be an object".into()));
            }
            Ok(json!(handler(exchange, read(parameters)?).await?))
        }
        .boxed()
    };
    Method {
        gate,
        serve: Box::new(serve),
        waits: false,
    }
}

fn waiting<Parameters, Reply, Work>(gate: Gate, handler: fn(Exchange, Parameters) -> Work) -> Method
where
    Parameters: DeserializeOwned + Send + 'static,
    Reply: Serialize,
    Work: Future<Output = Answer<Reply>> + Send + 'static,
{
    Method {
        waits: true,
        ..method(gate, handler)
    }
}

pub(super) fn read<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value)
        .map_err(|error| Error::Invalid(format!("bad parameters: {}", clip(&error.to_string()))))
}
