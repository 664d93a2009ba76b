//! `interface.d.ts`. Its folder's `shapes.d.ts` says what Pi's own objects are there.

use crate::NOTE;
use crate::interface::{Field, Interface, Named, Shape, Type};

pub fn types(interface: &Interface) -> String {
    let mut parts = vec![format!(
        "// {NOTE}\n\nimport type * as shapes from \"./shapes.d.ts\";\n"
    )];
    let member = |name: &str, value: Option<String>| {
        format!("    {name}: {};\n", value.unwrap_or("never".into()))
    };
    let requests = interface.requests.iter().map(|request| {
        let members = [
            member("parameters", Some(request.parameters.clone())),
            member("result", Some(kind(&request.result))),
            member("update", request.update.as_ref().map(kind)),
            member("input", request.input.as_ref().map(kind)),
        ];
        let needs = request
            .needs
            .as_ref()
            .map(|needs| format!("Needs {needs}."));
        let doc = comment("  ", &needs.unwrap_or_default());
        format!("{doc}  {:?}: {{\n{}  }};\n", request.name, members.concat())
    });
    parts.push(format!(
        "export interface Requests {{\n{}}}\n",
        String::from_iter(requests)
    ));
    let events = interface.events.iter().map(|event| {
        let payload = member("payload", Some(event.payload.clone()));
        let answer = member("answer", event.answer.as_ref().map(kind));
        let needs = event.rule.describe().map(|needs| format!("Needs {needs}."));
        let doc = comment("  ", &needs.unwrap_or_default());
        format!("{doc}  {}: {{\n{payload}{answer}  }};\n", event.name)
    });
    parts.push(format!(
        "export interface Events {{\n{}}}\n",
        String::from_iter(events)
    ));
    parts.extend(interface.types.iter().map(definition));
    parts.join("\n")
}

fn comment(indent: &str, doc: &str) -> String {
    match doc {
        "" => String::new(),
        doc => format!("{indent}/** {} */\n", doc.replace("*/", "*\\/")),
    }
}

fn definition(
    Named {
        name, doc, shape, ..
    }: &Named,
) -> String {
    let body = match shape {
        Shape::Opaque => format!("shapes.{name}"),
        Shape::Either(kinds) => Vec::from_iter(kinds.iter().map(kind)).join(" | "),
        Shape::Choice(words) => {
            Vec::from_iter(words.iter().map(|word| format!("{word:?}"))).join(" | ")
        }
        Shape::Object(fields) if fields.is_empty() => "Record<string, never>".into(),
        Shape::Object(fields) => format!("{{\n{}}}", String::from_iter(fields.iter().map(field))),
    };
    format!("{}export type {name} = {body};\n", comment("", doc))
}

fn field(field: &Field) -> String {
    let (doc, mark) = (
        comment("  ", &field.doc),
        if field.is_required { "" } else { "?" },
    );
    format!("{doc}  {}{mark}: {};\n", field.name, kind(&field.kind))
}

pub fn kind(given: &Type) -> String {
    match given {
        Type::Any => "shapes.Json".into(),
        Type::Null => "null".into(),
        Type::Bool => "boolean".into(),
        Type::Integer { .. } | Type::Number => "number".into(),
        Type::Text => "string".into(),
        Type::List(item) => format!("{}[]", kind(item)),
        Type::Map(value) => format!("Record<string, {}>", kind(value)),
        Type::Named(name) => name.clone(),
        Type::Nullable(some) => format!("{} | null", kind(some)),
    }
}
