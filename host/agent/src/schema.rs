//! Checking a tool's arguments against its JSON Schema.

use serde_json::Value;

const MOST_FAULTS: usize = 8;
const LONGEST_FAULT: usize = 300;

/// Why a schema cannot describe a tool's arguments.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SchemaError {
    /// Arguments are always an object.
    #[error("its schema must describe an object, as in {{\"type\": \"object\"}}")]
    NotAnObject,
    /// It breaks the rules of JSON Schema, or refers to something outside itself.
    #[error("its schema is not valid JSON Schema: {0}")]
    Invalid(String),
}

/// Whether a schema can be offered to a model and used to validate arguments.
pub fn check_schema(schema: &Value) -> Result<(), SchemaError> {
    Schema::compile(schema).map(drop)
}

pub(crate) struct Schema(jsonschema::Validator);

impl Schema {
    pub fn compile(schema: &Value) -> Result<Self, SchemaError> {
        if !schema.is_object() {
            return Err(SchemaError::NotAnObject);
        }
        // Patterns come from guests and run in the host, so they get the linear-time engine.
        let options =
            jsonschema::options().with_pattern_options(jsonschema::PatternOptions::regex());
        let validator = options
            .build(schema)
            .map_err(|error| SchemaError::Invalid(shorten(error.to_string())))?;
        if schema.get("type").is_some() && !allows(schema, "object") {
            return Err(SchemaError::NotAnObject);
        }
        Ok(Self(validator))
    }

    /// Repairs the slips that models often make, where the arguments do not fit as they are.
    pub fn coerce(&self, schema: &Value, arguments: &mut Value) {
        if !self.0.is_valid(arguments) {
            coerce(schema, arguments);
        }
    }

    /// The faults, one to a line.
    pub fn validate(&self, arguments: &Value) -> Result<(), String> {
        if !arguments.is_object() {
            return Err("- the arguments must be a JSON object".into());
        }
        if self.0.is_valid(arguments) {
            return Ok(());
        }
        let describe = |fault: jsonschema::ValidationError<'_>| {
            let place = fault.instance_path().to_string();
            match place.strip_prefix('/') {
                Some(place) => shorten(format!("- {place}: {}", fault.masked())),
                None => shorten(format!("- {}", fault.masked())),
            }
        };
        Err(self
            .0
            .iter_errors(arguments)
            .take(MOST_FAULTS)
            .map(describe)
            .collect::<Vec<_>>()
            .join("\n"))
    }
}

fn shorten(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(LONGEST_FAULT));
    text
}

fn allows(schema: &Value, kind: &str) -> bool {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().any(|listed| listed == kind),
        listed => listed == kind,
    }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn fits(schema: &Value, value: &Value) -> bool {
    allows(schema, kind_of(value)) || value.is_number() && allows(schema, "integer")
}

/// Unquotes JSON that was sent as a string, quotes a scalar that should be one, and drops a `null`
/// that stands for a missing option.
fn coerce(schema: &Value, value: &mut Value) {
    if !fits(schema, value) {
        let repaired = match &*value {
            Value::String(text) => serde_json::from_str(text).ok(),
            Value::Number(_) | Value::Bool(_) => Some(Value::String(value.to_string())),
            _ => None,
        };
        if let Some(repaired) = repaired.filter(|repaired| fits(schema, repaired)) {
            *value = repaired;
        }
    }
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| coerce(&schema["items"], item)),
        Value::Object(fields) => fields.retain(|name, field| {
            let field_schema = &schema["properties"][name];
            coerce(field_schema, field);
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|names| names.iter().any(|listed| listed == name));
            !field.is_null()
                || is_required
                || field_schema.is_null()
                || allows(field_schema, "null")
        }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn common_slips_are_repaired_and_real_strings_are_left() {
        let source = json!({"type": "object", "required": ["path"], "properties": {
            "path": {"type": "string"}, "name": {"type": "string"}, "limit": {"type": "integer"},
            "offset": {"type": "integer"}, "tags": {"type": "array", "items": {"type": "boolean"}},
        }});
        let schema = Schema::compile(&source).unwrap();
        let mut arguments =
            json!({"path": "12", "name": 7, "limit": "5", "offset": null, "tags": "[\"true\"]"});
        schema.coerce(&source, &mut arguments);
        assert_eq!(
            arguments,
            json!({"path": "12", "name": "7", "limit": 5, "tags": [true]})
        );
        assert_eq!(schema.validate(&arguments), Ok(()));
    }

    #[test]
    fn a_schema_may_not_fetch_or_describe_a_scalar() {
        let outside = json!({"properties": {"a": {"$ref": "file:///nowhere/schema.json"}}});
        assert!(matches!(
            check_schema(&outside),
            Err(SchemaError::Invalid(_))
        ));
        assert!(matches!(
            check_schema(&json!({"type": "nonsense"})),
            Err(SchemaError::Invalid(_))
        ));
        assert_eq!(
            check_schema(&json!({"type": "string"})),
            Err(SchemaError::NotAnObject)
        );
        assert_eq!(check_schema(&json!({"type": "object"})), Ok(()));
    }
}
