//! The definitions, read from their schemas into the few forms that every language can write.

use pinfold_interface::events::{self, Rule};
use pinfold_interface::{Describe, requests};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    Null,
    Bool,
    Integer { is_signed: bool },
    Number,
    Text,
    List(Box<Type>),
    Map(Box<Type>),
    Named(String),
    Nullable(Box<Type>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub doc: String,
    pub kind: Type,
    pub is_required: bool,
}

pub enum Shape {
    Object(Vec<Field>),
    Choice(Vec<String>),
    /// An object of Pi's.
    Opaque,
    Either(Vec<Type>),
}

pub struct Named {
    pub name: String,
    pub doc: String,
    pub shape: Shape,
    pub is_sent_by_guests: bool,
    pub is_read_by_guests: bool,
}

pub struct Request {
    pub group: &'static str,
    pub name: &'static str,
    pub needs: Option<String>,
    pub parameters: String,
    pub result: Type,
    pub update: Option<Type>,
    pub input: Option<Type>,
}

pub struct Event {
    pub group: &'static str,
    pub name: &'static str,
    pub rule: Rule,
    pub payload: String,
    pub answer: Option<Type>,
}

pub struct Interface {
    pub requests: Vec<Request>,
    pub events: Vec<Event>,
    pub types: Vec<Named>,
    pub schema: Value,
}

impl Interface {
    pub fn read() -> Self {
        let settings = SchemaSettings::draft2020_12();
        let mut to_host = settings.clone().for_deserialize().into_generator();
        let mut to_guest = settings.for_serialize().into_generator();
        let mut sent = |describe: Describe| Value::from(describe(&mut to_host));
        let mut read = |describe: Describe| Value::from(describe(&mut to_guest));
        let optional = |schema: &Value| (!schema.is_null()).then(|| kind(schema));

        let (mut requests, mut request_schemas) = (Vec::new(), Map::new());
        for (group, methods) in requests::definitions() {
            for method in methods {
                let schema = json!({
                    "needs": method.needs,
                    "parameters": sent(method.parameters),
                    "result": read(method.result),
                    "update": method.update.map(&mut read),
                    "input": method.input.map(&mut sent),
                });
                requests.push(Request {
                    group,
                    name: method.name,
                    needs: method.needs,
                    parameters: name_in(&schema["parameters"]).unwrap(),
                    result: kind(&schema["result"]),
                    update: optional(&schema["update"]),
                    input: optional(&schema["input"]),
                });
                request_schemas.insert(method.name.into(), without_nulls(schema));
            }
        }
        let (mut events, mut event_schemas) = (Vec::new(), Map::new());
        for (group, all) in events::definitions() {
            for event in all {
                let schema = json!({
                    "needs": event.rule.describe(),
                    "payload": read(event.payload),
                    "answer": event.answer.map(&mut sent),
                });
                events.push(Event {
                    group,
                    name: event.name,
                    rule: event.rule,
                    payload: name_in(&schema["payload"]).unwrap(),
                    answer: optional(&schema["answer"]),
                });
                event_schemas.insert(event.name.into(), without_nulls(schema));
            }
        }

        let (sent, read) = (
            to_host.take_definitions(true),
            to_guest.take_definitions(true),
        );
        let mut definitions = sent.clone();
        for (name, schema) in &read {
            let other = definitions.insert(name.clone(), schema.clone());
            assert!(
                other.is_none_or(|other| other == *schema),
                "two types are named {name}"
            );
        }
        // A package without `conversation` gets only the outline.
        for event in &events {
            if let (Rule::Outline(shown), Some(Value::Array(required))) =
                (event.rule, definitions[&event.payload].get_mut("required"))
            {
                required.retain(|name| shown.iter().any(|one| name == one));
            }
        }
        let mut types = Vec::new();
        for (name, schema) in &definitions {
            let named = |(name, doc, shape)| Named {
                name,
                doc,
                shape,
                is_sent_by_guests: false,
                is_read_by_guests: false,
            };
            let (shape, tag) = shape(name, schema);
            for mut one in [(name.clone(), doc(schema), shape)]
                .into_iter()
                .chain(tag)
                .map(named)
            {
                (one.is_sent_by_guests, one.is_read_by_guests) =
                    (sent.contains_key(name), read.contains_key(name));
                types.push(one);
            }
        }
        let schema = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "Pinfold's requests and events",
            "description": crate::NOTE,
            "requests": request_schemas,
            "events": event_schemas,
            "$defs": definitions,
        });
        Self {
            requests,
            events,
            types,
            schema,
        }
    }

    pub fn named(&self, name: &str) -> &Named {
        self.types.iter().find(|one| one.name == name).unwrap()
    }
}

impl Named {
    pub fn fields(&self) -> &[Field] {
        match &self.shape {
            Shape::Object(fields) => fields,
            _ => &[],
        }
    }
}

/// `nextTurn` as `NextTurn`.
pub fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn without_nulls(mut object: Value) -> Value {
    (object.as_object_mut().unwrap()).retain(|_, value| !value.is_null());
    object
}

fn name_in(schema: &Value) -> Option<String> {
    Some(schema["$ref"].as_str()?.rsplit_once('/')?.1.into())
}

fn doc(schema: &Value) -> String {
    (schema["description"].as_str().unwrap_or_default()).replace('\n', " ")
}

fn kind(schema: &Value) -> Type {
    if let Some(name) = name_in(schema) {
        return Type::Named(name);
    }
    if let Some([some, none]) = schema["anyOf"].as_array().map(Vec::as_slice) {
        assert_eq!(none["type"], "null", "give this union a name: {schema}");
        return Type::Nullable(kind(some).into());
    }
    let plain = match schema["type"].as_str().or(schema["type"][0].as_str()) {
        None => Type::Any,
        Some("null") => Type::Null,
        Some("boolean") => Type::Bool,
        Some("integer") => Type::Integer {
            is_signed: schema["minimum"].is_null(),
        },
        Some("number") => Type::Number,
        Some("string") => Type::Text,
        Some("array") => Type::List(kind(&schema["items"]).into()),
        Some(_) => Type::Map(kind(&schema["additionalProperties"]).into()),
    };
    match schema["type"][1] == "null" {
        true => Type::Nullable(plain.into()),
        false => plain,
    }
}

fn fields(schema: &Value) -> Vec<Field> {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let field = |(name, schema): (&String, &Value)| Field {
        name: name.clone(),
        doc: doc(schema),
        kind: kind(schema),
        is_required: required.contains(&json!(name)),
    };
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(field)
        .collect()
}

fn words(schema: &Value) -> Vec<String> {
    let listed = schema["enum"].as_array().into_iter().flatten();
    let words = listed.chain([&schema["const"]]).filter_map(Value::as_str);
    words.map(str::to_owned).collect()
}

/// A type's shape, and the type of its tag if it has one.
fn shape(name: &str, schema: &Value) -> (Shape, Option<(String, String, Shape)>) {
    if let Some(parts) = schema["anyOf"].as_array() {
        return (Shape::Either(parts.iter().map(kind).collect()), None);
    }
    let cases = schema["oneOf"]
        .as_array()
        .cloned()
        .unwrap_or(vec![schema.clone()]);
    if cases[0]["type"] == "string" {
        return (Shape::Choice(cases.iter().flat_map(words).collect()), None);
    }
    if schema["additionalProperties"] == true {
        return (Shape::Opaque, None);
    }
    // The cases of a union become one object, whose fields are optional but for the tag.
    let (mut all, mut tags, mut tag_name) = (Vec::<Field>::new(), Vec::new(), None);
    for case in &cases {
        for mut field in fields(case) {
            let tag = words(&case["properties"][&field.name]);
            if !tag.is_empty() {
                let name = tag_name.insert(format!("{name}{}", capitalised(&field.name)));
                field.kind = Type::Named(name.clone());
            }
            field.is_required &= cases.len() == 1 || !tag.is_empty();
            tags.extend(tag);
            if all.iter().all(|known| known.name != field.name) {
                all.push(field);
            }
        }
    }
    let tag = tag_name.map(|tag| (tag, format!("The kinds of `{name}`."), Shape::Choice(tags)));
    (Shape::Object(all), tag)
}
