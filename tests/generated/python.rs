//! The Python SDK's `interface` and `requests` modules.

use crate::interface::{Field, Interface, Named, Shape, Type};
use crate::{NOTE, wrapped};

const WIDTH: usize = 100;

/// Those that a field could be called, and that a class cannot have.
const KEYWORDS: [&str; 8] = [
    "async", "class", "continue", "from", "global", "import", "in", "return",
];

pub fn types(interface: &Interface) -> String {
    let mut head = format!(
        "\"\"\"The parameters and results of requests, and the payloads and answers of events.\"\"\"\n\n\
         # {NOTE}\n\n\
         from __future__ import annotations\n\n\
         from typing import Any, Literal, NotRequired, TypedDict\n\n"
    );
    // An alias is evaluated at once, so those that name others come last.
    let mut sorted: Vec<_> = interface.types.iter().collect();
    sorted.sort_by_key(|one| matches!(one.shape, Shape::Either(_)));
    let mut classes = Vec::new();
    for Named {
        name, doc, shape, ..
    } in sorted
    {
        let alias = match shape {
            Shape::Opaque => "dict[str, Any]".into(),
            Shape::Choice(words) => format!("Literal{words:?}"),
            Shape::Either(kinds) => {
                Vec::from_iter(kinds.iter().map(|one| kind(one, ""))).join(" | ")
            }
            Shape::Object(fields) if fields.iter().any(|one| KEYWORDS.contains(&&*one.name)) => {
                let entry =
                    |one: &Field| format!("        {:?}: {:?},\n", one.name, annotation(one));
                let entries = String::from_iter(fields.iter().map(entry));
                classes.push(format!(
                    "{}{name} = TypedDict(\n    {name:?},\n    {{\n{entries}    }},\n)\n",
                    wrapped("# ", doc, WIDTH)
                ));
                continue;
            }
            Shape::Object(fields) => {
                let fields = String::from_iter(fields.iter().map(field));
                let gap = if fields.is_empty() { "" } else { "\n" };
                classes.push(format!(
                    "class {name}(TypedDict):\n{}{gap}{fields}",
                    docstring(doc)
                ));
                continue;
            }
        };
        head += &format!("{}{name} = {alias}\n", wrapped("# ", doc, WIDTH));
    }
    format!("{head}\n\n{}", classes.join("\n\n"))
}

pub fn requests(interface: &Interface) -> String {
    let mut parts = vec![format!(
        "\"\"\"A function for each request. Each waits for its answer.\"\"\"\n\n\
         # {NOTE}\n\n\
         from typing import Any, Unpack\n\n\
         from . import interface\n\
         from .services import host\n"
    )];
    for request in &interface.requests {
        let (name, result) = (request.name, kind(&request.result, "interface."));
        let parameters = interface.named(&request.parameters);
        let needs = request
            .needs
            .as_ref()
            .map(|needs| format!(" Needs {needs}."));
        let doc = docstring(&format!("{}{}", parameters.doc, needs.unwrap_or_default()));
        let (taken, passed) = match parameters.fields() {
            [] => (String::new(), ""),
            _ => (
                format!(
                    "\n    **parameters: Unpack[interface.{}],\n",
                    parameters.name
                ),
                ", **parameters",
            ),
        };
        let call = format!("host.request({name:?}{passed})");
        let body = match request.result {
            Type::Null => format!("    {call}\n"),
            _ => format!("    result: {result} = {call}\n    return result\n"),
        };
        parts.push(format!(
            "def {}({taken}) -> {result}:\n{doc}{body}",
            name.replace('.', "_")
        ));
    }
    parts.join("\n\n")
}

fn docstring(doc: &str) -> String {
    match wrapped("    ", doc, WIDTH - 6).trim() {
        text if text.contains('\n') => format!("    \"\"\"{text}\n    \"\"\"\n"),
        text => format!("    \"\"\"{text}\"\"\"\n"),
    }
}

fn annotation(field: &Field) -> String {
    match field.is_required {
        true => kind(&field.kind, ""),
        false => format!("NotRequired[{}]", kind(&field.kind, "")),
    }
}

fn field(field: &Field) -> String {
    let doc = wrapped("    # ", &field.doc, WIDTH);
    format!("{doc}    {}: {}\n", field.name, annotation(field))
}

fn kind(given: &Type, module: &str) -> String {
    match given {
        Type::Any => "Any".into(),
        Type::Null => "None".into(),
        Type::Bool => "bool".into(),
        Type::Integer { .. } => "int".into(),
        Type::Number => "float".into(),
        Type::Text => "str".into(),
        Type::List(item) => format!("list[{}]", kind(item, module)),
        Type::Map(value) => format!("dict[str, {}]", kind(value, module)),
        Type::Named(name) => format!("{module}{name}"),
        Type::Nullable(some) => format!("{} | None", kind(some, module)),
    }
}
