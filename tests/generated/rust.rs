//! The Rust SDK's `interface` module.

use crate::interface::{Field, Interface, Named, Shape, Type, capitalised};
use crate::{NOTE, wrapped};

pub fn types(interface: &Interface) -> String {
    let mut parts = vec![format!(
        "//! Every request and event, for [`host::call`](crate::host::call) and\n\
         //! [`Registry::handle`](crate::Registry::handle). A request may gain optional fields, so end one\n\
         //! with `..Default::default()`.\n\
         // {NOTE}\n\
         #![allow(missing_docs, reason = \"a field without one says what it is\")]\n\n\
         use std::collections::BTreeMap;\n\n\
         use serde::{{Deserialize, Serialize}};\n\
         use serde_json::Value;\n\n\
         use crate::{{Event, Request}};\n"
    )];
    parts.extend(interface.types.iter().map(definition));
    for request in &interface.requests {
        let (name, result) = (request.name, kind(&request.result));
        parts.push(format!(
            "impl Request for {} {{\n    const NAME: &str = {name:?};\n    type Result = {result};\n}}\n",
            request.parameters
        ));
    }
    for event in &interface.events {
        let answer =
            (event.answer.as_ref()).map_or("()".into(), |one| format!("Option<{}>", kind(one)));
        parts.push(format!(
            "impl Event for {} {{\n    const NAME: &str = {:?};\n    type Answer = {answer};\n}}\n",
            event.payload, event.name
        ));
    }
    parts.join("\n")
}

fn definition(named: &Named) -> String {
    let (name, doc) = (&named.name, wrapped("/// ", &named.doc, 100));
    let mut traits = vec!["Clone", "Debug", "PartialEq"];
    if named.is_sent_by_guests {
        traits.extend(["Default", "Serialize"]);
    }
    traits.extend(named.is_read_by_guests.then_some("Deserialize"));
    let traits = traits.join(", ");
    match &named.shape {
        Shape::Opaque | Shape::Either(_) => format!("{doc}pub type {name} = Value;\n"),
        Shape::Choice(words) => {
            let case = |word: &String| {
                format!(
                    "    #[serde(rename = {word:?})]\n    {},\n",
                    capitalised(word)
                )
            };
            let first = if named.is_sent_by_guests {
                "    #[default]\n"
            } else {
                ""
            };
            let cases: String = words.iter().map(case).collect();
            format!(
                "{doc}#[derive(Copy, Eq, {traits})]\n#[non_exhaustive]\npub enum {name} {{\n{first}{cases}}}\n"
            )
        }
        Shape::Object(fields) => {
            let open = if named.is_sent_by_guests {
                ""
            } else {
                "#[non_exhaustive]\n"
            };
            let body: String = fields
                .iter()
                .map(|one| field(one, named.is_sent_by_guests))
                .collect();
            let body = if body.is_empty() {
                body
            } else {
                format!("\n{body}")
            };
            format!("{doc}#[derive({traits})]\n{open}pub struct {name} {{{body}}}\n")
        }
    }
}

fn field(field: &Field, is_sent: bool) -> String {
    let mut name = String::new();
    for (before, letter) in " "
        .chars()
        .chain(field.name.chars())
        .zip(field.name.chars())
    {
        name.extend((before.is_lowercase() && letter.is_uppercase()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    let is_nullable = matches!(field.kind, Type::Nullable(_));
    let mut text = wrapped("    /// ", &field.doc, 100);
    if name != field.name {
        text += &format!("    #[serde(rename = {:?})]\n", field.name);
    }
    if is_sent && !field.is_required {
        text += "    #[serde(skip_serializing_if = \"Option::is_none\")]\n";
    }
    let kind = match field.is_required || is_nullable {
        true => kind(&field.kind),
        false => format!("Option<{}>", kind(&field.kind)),
    };
    let is_keyword = ["continue", "type"].contains(&name.as_str());
    let name = format!("{}{name}", if is_keyword { "r#" } else { "" });
    format!("{text}    pub {name}: {kind},\n")
}

fn kind(given: &Type) -> String {
    match given {
        Type::Any => "Value".into(),
        Type::Null => "()".into(),
        Type::Bool => "bool".into(),
        Type::Integer { is_signed } => if *is_signed { "i64" } else { "u64" }.into(),
        Type::Number => "f64".into(),
        Type::Text => "String".into(),
        Type::List(item) => format!("Vec<{}>", kind(item)),
        Type::Map(value) => format!("BTreeMap<String, {}>", kind(value)),
        Type::Named(name) => name.clone(),
        Type::Nullable(some) => format!("Option<{}>", kind(some)),
    }
}
