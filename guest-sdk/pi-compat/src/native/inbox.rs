//! The host's calls as plain objects, and the runtime's answers as typed replies.

use rquickjs::{Ctx, Object, Result, Value};

use crate::bindings::pinfold::extension::inbox::{self, Call, Message, Reply};
use crate::bindings::pinfold::extension::types::{
    Content, Image, Suggestion, ToolCall, ToolOutput, Verdict,
};

pub fn install(native: &Object<'_>) -> Result<()> {
    expose!(native, {
        "receive" => receive,
        "update" => |id: u64, value: String| inbox::update(id, &value),
        "respond" => respond,
        "fail" => |id: u64, message: String| inbox::respond(id, Err(&message)),
    });
    Ok(())
}

fn receive(ctx: Ctx<'_>) -> Result<Option<Object<'_>>> {
    let Some(message) = inbox::receive() else {
        return Ok(None);
    };
    let object = Object::new(ctx)?;
    let (kind, id) = match message {
        Message::Call((id, call)) => (describe_call(&object, call)?, id),
        Message::Cancel(id) => ("cancel", id),
        Message::Shutdown => ("shutdown", 0),
    };
    object.set("kind", kind)?;
    object.set("id", id)?;
    Ok(Some(object))
}

/// Every call is a `name` and a `text`; those about a tool add `callId`, and one adds `output`.
fn describe_call(object: &Object<'_>, call: Call) -> Result<&'static str> {
    let about_tool = |call: ToolCall| {
        object
            .set("callId", call.id)
            .map(|()| (call.name, call.arguments))
    };
    let (kind, (name, text)) = match call {
        Call::Tool(call) => ("tool", about_tool(call)?),
        Call::RewriteHook(call) => ("rewrite", about_tool(call)?),
        Call::GateHook(call) => ("gate", about_tool(call)?),
        Call::ResultHook((call, output)) => {
            object.set("output", describe_output(object.ctx(), output)?)?;
            ("result", about_tool(call)?)
        }
        Call::Command(pair) => ("command", pair),
        Call::Completion(pair) => ("completion", pair),
        Call::EventHook(pair) => ("event", pair),
        Call::Provider(pair) => ("provider", pair),
    };
    object.set("name", name)?;
    object.set("text", text)?;
    Ok(kind)
}

fn describe_output<'js>(ctx: &Ctx<'js>, output: ToolOutput) -> Result<Object<'js>> {
    let content = output.content.into_iter().map(|content| {
        let part = Object::new(ctx.clone())?;
        match content {
            Content::Text(text) => {
                part.set("type", "text")?;
                part.set("text", text)?;
            }
            Content::Image(image) => {
                part.set("type", "image")?;
                part.set("data", image.data)?;
                part.set("mimeType", image.mime_type)?;
            }
        }
        Ok(part)
    });
    let object = Object::new(ctx.clone())?;
    object.set("content", content.collect::<Result<Vec<_>>>()?)?;
    object.set("details", output.details)?;
    object.set("isError", output.is_error)?;
    Ok(object)
}

fn parse_output(object: Object<'_>) -> Result<ToolOutput> {
    let content = object
        .get::<_, Vec<Object>>("content")?
        .into_iter()
        .map(|part| {
            Ok(if part.get::<_, String>("type")? == "image" {
                Content::Image(Image {
                    data: part.get("data")?,
                    mime_type: part.get("mimeType")?,
                })
            } else {
                Content::Text(part.get("text")?)
            })
        });
    Ok(ToolOutput {
        content: content.collect::<Result<_>>()?,
        details: object.get("details")?,
        is_error: object.get("isError")?,
    })
}

fn parse_suggestion(object: Object<'_>) -> Result<Suggestion> {
    Ok(Suggestion {
        value: object.get("value")?,
        label: object.get("label")?,
        description: object.get("description")?,
    })
}

fn respond(id: u64, kind: String, value: Value<'_>) -> Result<()> {
    let reply = match kind.as_str() {
        "tool" => Reply::Tool(parse_output(value.get()?)?),
        "rewrite" => Reply::RewriteHook(value.get()?),
        "gate" => Reply::GateHook(
            value
                .get::<Option<String>>()?
                .map_or(Verdict::Allow, Verdict::Block),
        ),
        "result" => Reply::ResultHook(
            value
                .get::<Option<Object>>()?
                .map(parse_output)
                .transpose()?,
        ),
        "command" => Reply::Command(value.get()?),
        "completion" => Reply::Completion(
            value
                .get::<Vec<Object>>()?
                .into_iter()
                .map(parse_suggestion)
                .collect::<Result<_>>()?,
        ),
        "provider" => Reply::Provider(value.get()?),
        _ => Reply::EventHook(value.get()?),
    };
    inbox::respond(id, Ok(&reply));
    Ok(())
}
