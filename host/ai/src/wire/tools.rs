//! Tool names and schemas in the form that every vendor takes, so that no one tool fails every request.
//!
//! Schemas are only ever loosened: the agent checks arguments against the original.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::ToolSpec;

const LONGEST_NAME: usize = 64;
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// `name` if every vendor allows it, or else a stable stand-in that no other name shares.
pub(crate) fn wire_name(name: &str) -> Cow<'_, str> {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_well && name.len() <= LONGEST_NAME && name.bytes().all(is_name_byte) {
        return name.into();
    }
    // FNV-1a, since the standard hasher may change between builds and spoil a provider's cache.
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    });
    let stem: String = name
        .bytes()
        .take(LONGEST_NAME - 11)
        .map(|byte| if is_name_byte(byte) { byte.into() } else { '_' })
        .collect();
    format!("{}{stem}_{hash:08x}", if starts_well { "" } else { "t_" }).into()
}

/// The tools to declare, each name once.
pub(crate) fn portable(tools: &[Arc<ToolSpec>]) -> Vec<ToolSpec> {
    let mut names = HashSet::new();
    let distinct = tools.iter().filter(|tool| names.insert(&tool.name));
    distinct
        .map(|tool| {
            let mut description = if tool.description.trim().is_empty() {
                tool.name.clone()
            } else {
                tool.description.clone()
            };
            let mut schema = tool.parameters.clone();
            loosen(&mut schema, &tool.parameters);
            let mut root = schema.as_object().cloned().unwrap_or_default();
            let odd = flatten_root(&mut root, &schema);
            if !odd.is_empty() {
                description = format!(
                    "{description}\nIt also takes these arguments: {}",
                    Value::Object(odd)
                );
            }
            ToolSpec::new(wire_name(&tool.name), description, root.into())
        })
        .collect()
}

/// Makes the root a plain object. Returns the properties whose names Anthropic refuses.
fn flatten_root(root: &mut Map<String, Value>, whole: &Value) -> Map<String, Value> {
    let mut branches: Vec<Value> = root
        .shift_remove("$ref")
        .map(|target| json!({"$ref": target}))
        .into_iter()
        .collect();
    for keyword in COMBINATORS {
        if let Some(Value::Array(more)) = root.shift_remove(keyword) {
            branches.extend(more);
        }
    }
    let mut properties = root
        .get("properties")
        .and_then(Value::as_object)
        .cloned()
        .unwrap_or_default();
    for branch in &branches {
        let branch = target(branch, whole).unwrap_or(branch);
        for (name, schema) in branch["properties"].as_object().into_iter().flatten() {
            let merged = properties.entry(name).or_insert_with(|| schema.clone());
            if merged != schema {
                *merged = json!({"anyOf": [merged.take(), schema]});
            }
        }
    }
    let allowed = |name: &str| {
        (1..=LONGEST_NAME).contains(&name.len())
            && name.bytes().all(|byte| is_name_byte(byte) || byte == b'.')
    };
    let (properties, odd): (Map<_, _>, Map<_, _>) =
        properties.into_iter().partition(|(name, _)| allowed(name));
    if let Some(Value::Array(required)) = root.get_mut("required") {
        required.retain(|name| {
            name.as_str()
                .is_some_and(|name| properties.contains_key(name))
        });
    }
    if !odd.is_empty() || !branches.is_empty() {
        root.shift_remove("additionalProperties");
    }
    root.retain(|keyword, _| !["enum", "not"].contains(&keyword.as_str()));
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    odd
}

fn target<'a>(schema: &Value, whole: &'a Value) -> Option<&'a Value> {
    whole.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// Rewrites what some vendor rejects, at every depth.
fn loosen(schema: &mut Value, whole: &Value) {
    let resolves = target(schema, whole).is_some();
    let Value::Object(keywords) = schema else {
        return;
    };
    keywords.retain(|keyword, value| match keyword.as_str() {
        "$schema" | "$id" => false,
        "$ref" => resolves,
        // Older drafts gave these other types.
        "required" => value.is_array(),
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        _ => true,
    });
    if let Some(only) = keywords.shift_remove("const") {
        keywords.insert("enum".into(), json!([only]));
    }
    if let Some(tuple) = keywords.get_mut("items").filter(|items| items.is_array()) {
        *tuple = json!({"anyOf": tuple.take()});
    }
    let is_array = |kind: &Value| {
        kind == "array"
            || kind
                .as_array()
                .is_some_and(|kinds| kinds.contains(&"array".into()))
    };
    if keywords.get("type").is_some_and(is_array) {
        keywords.entry("items").or_insert_with(|| json!({}));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            (
                "properties" | "patternProperties" | "$defs" | "definitions",
                Value::Object(named),
            ) => {
                for schema in named.values_mut() {
                    if schema.is_boolean() {
                        *schema = json!({});
                    }
                    loosen(schema, whole);
                }
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(list)) => {
                list.iter_mut().for_each(|schema| loosen(schema, whole))
            }
            ("items" | "additionalProperties" | "not" | "if" | "then" | "else", schema) => {
                loosen(schema, whole)
            }
            _ => {}
        }
    }
}
