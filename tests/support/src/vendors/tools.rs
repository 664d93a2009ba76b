//! Checks tool declarations against the strictest vendor's rules.

use std::collections::HashSet;

use serde_json::Value;

use super::{Checked, Vendor, ensure, is_name, list, words};

impl Vendor {
    /// Checks the tools in a request's body, and counts them.
    pub fn check_tools(self, body: &Value) -> Checked<usize> {
        let (tools, inner, schema) = match self {
            Self::Chat => ("/tools", "/function", "/parameters"),
            Self::Responses => ("/tools", "", "/parameters"),
            Self::Anthropic => ("/tools", "", "/input_schema"),
            Self::Gemini => ("/tools/0/functionDeclarations", "", "/parametersJsonSchema"),
            Self::Bedrock => ("/toolConfig/tools", "/toolSpec", "/inputSchema/json"),
        };
        let mut names = HashSet::new();
        for tool in list(body.pointer(tools).ok_or("no tools")?)? {
            let tool = tool.pointer(inner).ok_or("a tool's shape")?;
            let (name, schema) = (
                words(&tool["name"])?,
                tool.pointer(schema).ok_or("no schema")?,
            );
            words(&tool["description"])?;
            ensure(
                self != Self::Responses || tool["strict"] == false,
                "strict is the default",
            )?;
            ensure(
                is_name(&name, 64) && !name.starts_with(char::is_numeric) && names.insert(name),
                "a tool's name",
            )?;
            ensure(
                schema["type"] == "object"
                    && ["anyOf", "oneOf", "allOf"]
                        .iter()
                        .all(|key| schema[key].is_null()),
                "the root must be a plain object",
            )?;
            let mut properties = schema["properties"]
                .as_object()
                .ok_or("no properties")?
                .keys();
            ensure(
                properties.all(|name| is_name(&name.replace('.', "_"), 64)),
                "a property's name",
            )?;
            check_schema(schema, schema)?;
        }
        Ok(names.len())
    }
}

fn check_schema(schema: &Value, root: &Value) -> Checked {
    let dangling = schema["$ref"]
        .as_str()
        .is_some_and(|target| root.pointer(&target[1..]).is_none());
    ensure(
        !dangling && schema["const"].is_null() && schema["$schema"].is_null(),
        "a keyword",
    )?;
    ensure(
        schema["type"] != "array" || schema["items"].is_object(),
        "an array needs items",
    )?;
    let named = ["properties", "$defs"]
        .into_iter()
        .filter_map(|key| schema[key].as_object())
        .flat_map(|named| named.values());
    let listed = ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .filter_map(|key| schema[key].as_array())
        .flatten();
    named
        .chain(listed)
        .chain(schema.get("items"))
        .try_for_each(|inner| check_schema(inner, root))
}
