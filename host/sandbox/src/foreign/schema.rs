//! The JSON Schema of a WIT type, as `values` reads and writes it.

use serde_json::{Map, Value, json};
use wasmtime::component::Type;

const BYTES_PER_PART: usize = 256;

/// The least and the greatest value of an integer type.
pub(super) fn range(kind: &Type) -> Option<(i64, u64)> {
    Some(match kind {
        Type::U8 => (0, u8::MAX.into()),
        Type::U16 => (0, u16::MAX.into()),
        Type::U32 => (0, u32::MAX.into()),
        Type::U64 => (0, u64::MAX),
        Type::S8 => (i8::MIN.into(), i8::MAX as u64),
        Type::S16 => (i16::MIN.into(), i16::MAX as u64),
        Type::S32 => (i32::MIN.into(), i32::MAX as u64),
        Type::S64 => (i64::MIN, i64::MAX as u64),
        _ => return None,
    })
}

/// Whether the schema of a type fits in `room`, which it then takes up. Types can nest each other
/// so that a few bytes of a component stand for gigabytes.
pub(super) fn fits(kind: &Type, room: &mut usize) -> bool {
    let parts: Vec<(&str, Option<Type>)> = match kind {
        Type::List(list) => vec![("", Some(list.ty()))],
        Type::Option(option) => vec![("", Some(option.ty()))],
        Type::Result(result) => vec![("", result.ok()), ("", result.err())],
        Type::Tuple(tuple) => tuple.types().map(|item| ("", Some(item))).collect(),
        Type::Record(record) => record
            .fields()
            .map(|one| (one.name, Some(one.ty)))
            .collect(),
        Type::Variant(variant) => variant.cases().map(|one| (one.name, one.ty)).collect(),
        Type::Enum(cases) => cases.names().map(|name| (name, None)).collect(),
        Type::Flags(flags) => flags.names().map(|name| (name, None)).collect(),
        _ => Vec::new(),
    };
    parts.into_iter().all(|(name, kind)| {
        *room = room.saturating_sub(BYTES_PER_PART + name.len());
        *room > 0 && kind.is_none_or(|kind| fits(&kind, room))
    })
}

/// None for a type that holds a handle, which means nothing outside its instance.
pub(super) fn of(kind: &Type) -> Option<Value> {
    Some(match kind {
        Type::Bool => json!({"type": "boolean"}),
        // Some vendors read a schema's numbers as doubles, and refuse bounds that do not fit.
        Type::U64 => json!({"type": "integer", "minimum": 0}),
        Type::S64 => json!({"type": "integer"}),
        Type::Float32 | Type::Float64 => json!({"type": "number"}),
        Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Type::String => json!({"type": "string"}),
        Type::List(list) => json!({"type": "array", "items": of(&list.ty())?}),
        Type::Record(record) => object(record.fields().map(|field| (field.name, field.ty)))?,
        Type::Tuple(tuple) => {
            let items: Vec<_> = tuple.types().map(|item| of(&item)).collect::<Option<_>>()?;
            let length = items.len();
            json!({"type": "array", "prefixItems": items, "items": {}, "minItems": length, "maxItems": length})
        }
        Type::Enum(cases) => words(cases.names()),
        Type::Flags(flags) => json!({"type": "array", "items": words(flags.names())}),
        Type::Variant(variant) => cases(variant.cases().map(|case| (case.name, case.ty)))?,
        Type::Result(result) => cases([("ok", result.ok()), ("err", result.err())].into_iter())?,
        Type::Option(option) => {
            let some = match option.ty() {
                inner @ Type::Option(_) => tagged("some", &inner)?,
                inner => of(&inner)?,
            };
            json!({"anyOf": [some, {"type": "null"}]})
        }
        _ => {
            let (least, greatest) = range(kind)?;
            json!({"type": "integer", "minimum": least, "maximum": greatest})
        }
    })
}

/// For a record, or a function's parameters. An option may be left out.
pub(super) fn object<'a>(fields: impl Iterator<Item = (&'a str, Type)>) -> Option<Value> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, kind) in fields {
        properties.insert(name.to_owned(), of(&kind)?);
        if !matches!(kind, Type::Option(_)) {
            required.push(name);
        }
    }
    Some(
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
    )
}

fn words<'a>(names: impl Iterator<Item = &'a str>) -> Value {
    json!({"type": "string", "enum": Vec::from_iter(names)})
}

fn tagged(name: &str, kind: &Type) -> Option<Value> {
    let properties = json!({name: of(kind)?});
    Some(
        json!({"type": "object", "properties": properties, "required": [name], "additionalProperties": false}),
    )
}

fn cases<'a>(cases: impl Iterator<Item = (&'a str, Option<Type>)>) -> Option<Value> {
    let (mut bare, mut forms) = (Vec::new(), Vec::new());
    for (name, payload) in cases {
        match payload {
            Some(kind) => forms.push(tagged(name, &kind)?),
            None => bare.push(name),
        }
    }
    if !bare.is_empty() {
        forms.push(words(bare.into_iter()));
    }
    Some(json!({"anyOf": forms}))
}
