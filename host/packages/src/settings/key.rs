//! What is known of one setting at run time.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A setting's definition.
#[derive(Debug)]
pub struct Key {
    /// With a dot for each level of nesting.
    pub name: &'static str,
    doc: &'static str,
    /// Whether a trusted project may set it.
    pub is_for_projects: bool,
    /// Whether any package may read it.
    pub is_for_packages: bool,
    default: fn() -> Value,
    schema: fn() -> Value,
    fits: fn(&Value) -> bool,
}

impl Key {
    pub(super) const fn new<T: DeserializeOwned + JsonSchema>(
        name: &'static str,
        doc: &'static str,
    ) -> Self {
        Self {
            name,
            doc,
            is_for_projects: false,
            is_for_packages: false,
            default: || Value::Null,
            schema: || {
                let whole = SchemaSettings::draft07().with(|how| how.inline_subschemas = true);
                whole.into_generator().subschema_for::<T>().into()
            },
            fits: |value| T::deserialize(value).is_ok(),
        }
    }

    pub(super) const fn with_default(mut self, default: fn() -> Value) -> Self {
        self.default = default;
        self
    }

    pub(super) const fn project(mut self) -> Self {
        self.is_for_projects = true;
        self
    }

    pub(super) const fn packages(mut self) -> Self {
        self.is_for_packages = true;
        self
    }

    /// What it means, in Markdown.
    pub fn meaning(&self) -> &'static str {
        self.doc.trim()
    }

    /// Null if it has none that can be written.
    pub fn default_value(&self) -> Value {
        (self.default)()
    }

    /// The JSON Schema of its value.
    pub fn schema(&self) -> Value {
        (self.schema)()
    }

    /// Whether a value is of its type.
    pub fn fits(&self, value: &Value) -> bool {
        (self.fits)(value)
    }

    /// Its type, in words that follow "must be".
    pub fn shape(&self) -> String {
        let kinds = kinds(&self.schema());
        let mut words: Vec<_> = kinds.iter().map(Kind::words).collect();
        let last = words.pop().unwrap_or_default();
        match words.is_empty() {
            true => last,
            false => format!("{} or {last}", words.join(", ")),
        }
    }

    /// All its values, if they are few.
    pub fn choices(&self) -> Option<Vec<Value>> {
        let exactly = |kind| match kind {
            Kind::Exactly(value) => Some(value),
            Kind::Any(_) => None,
        };
        kinds(&self.schema()).into_iter().map(exactly).collect()
    }
}

enum Kind {
    Exactly(Value),
    Any(&'static str),
}

impl Kind {
    fn words(&self) -> String {
        match self {
            Self::Exactly(Value::String(word)) => format!("`{word}`"),
            Self::Exactly(value) => value.to_string(),
            Self::Any(words) => (*words).into(),
        }
    }
}

/// What a schema allows, besides null.
fn kinds(schema: &Value) -> Vec<Kind> {
    if let Some(parts) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return parts.iter().flat_map(kinds).collect();
    }
    if let Some(value) = schema.get("const") {
        return vec![Kind::Exactly(value.clone())];
    }
    if let Some(values) = schema["enum"].as_array() {
        return values.iter().cloned().map(Kind::Exactly).collect();
    }
    let words = match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("boolean") => return [true, false].map(|one| Kind::Exactly(one.into())).into(),
        Some("integer") => "a whole number",
        Some("string") => "text",
        Some("array") if schema["items"]["type"] == "string" => "a list of texts",
        Some("array") => "a list",
        _ => "an object",
    };
    vec![Kind::Any(words)]
}
