//! Tools' schemas in the form that MCP takes.

use serde_json::{Value, json};

/// JSON Schema allows `true` and `false` wherever a schema goes, and MCP only objects. A strict
/// client rejects the whole list over one.
pub fn spell_out_booleans(schema: &mut Value) {
    if let Value::Bool(allows) = *schema {
        *schema = if allows {
            json!({})
        } else {
            json!({"not": {}})
        };
    }
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            (
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                Value::Object(named),
            ) => {
                named.values_mut().for_each(spell_out_booleans);
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(list)) => {
                list.iter_mut().for_each(spell_out_booleans);
            }
            // Every client takes a boolean for these two.
            ("additionalProperties" | "unevaluatedProperties", inner @ Value::Object(_))
            | ("items" | "contains" | "propertyNames" | "not" | "if" | "then" | "else", inner) => {
                spell_out_booleans(inner)
            }
            _ => {}
        }
    }
}
