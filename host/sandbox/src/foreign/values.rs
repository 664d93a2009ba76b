//! Between JSON and the values of WIT. What does not fit its type is refused, never wrapped or cut.

use serde_json::{Map, Value, json};
use wasmtime::component::{Type, Val};

use super::schema;

/// Up to here, a double holds every whole number.
const EXACT_DOUBLES: f64 = (1_u64 << 53) as f64;
/// JSON has no number for these, so they are written as Rust prints them.
const NOT_FINITE: [&str; 3] = ["NaN", "inf", "-inf"];

/// A value that does not fit, and where it is.
#[derive(Debug, thiserror::Error)]
#[error("`{}` must be {wanted}", place.trim_start_matches('.'))]
pub(super) struct Misfit {
    place: String,
    wanted: String,
}

fn misfit(wanted: impl Into<String>) -> Misfit {
    Misfit {
        place: String::new(),
        wanted: wanted.into(),
    }
}

fn inside(step: impl std::fmt::Display, kind: &Type, json: &Value) -> Result<Val, Misfit> {
    from_json(kind, json).map_err(|inner| Misfit {
        place: format!(".{step}{}", inner.place),
        ..inner
    })
}

pub(super) fn from_json(kind: &Type, json: &Value) -> Result<Val, Misfit> {
    let text = || json.as_str().ok_or_else(|| misfit("a string"));
    let items = || json.as_array().ok_or_else(|| misfit("an array"));
    Ok(match kind {
        Type::Bool => Val::Bool(json.as_bool().ok_or_else(|| misfit("true or false"))?),
        Type::U8 => Val::U8(integer(kind, json)?),
        Type::U16 => Val::U16(integer(kind, json)?),
        Type::U32 => Val::U32(integer(kind, json)?),
        Type::U64 => Val::U64(integer(kind, json)?),
        Type::S8 => Val::S8(integer(kind, json)?),
        Type::S16 => Val::S16(integer(kind, json)?),
        Type::S32 => Val::S32(integer(kind, json)?),
        Type::S64 => Val::S64(integer(kind, json)?),
        Type::Float32 => match float::<f32>(json)? {
            number if number.is_infinite() && json.is_number() => {
                return Err(misfit(format!("a number within ±{:e}", f32::MAX)));
            }
            number => Val::Float32(number),
        },
        Type::Float64 => Val::Float64(float(json)?),
        Type::Char => Val::Char(text()?.parse().map_err(|_| misfit("one character"))?),
        Type::String => Val::String(text()?.to_owned()),
        Type::List(list) => Val::List(each(std::iter::repeat(list.ty()), items()?)?),
        Type::Tuple(tuple) if items()?.len() == tuple.types().len() => {
            Val::Tuple(each(tuple.types(), items()?)?)
        }
        Type::Tuple(tuple) => return Err(misfit(format!("{} items", tuple.types().len()))),
        Type::Record(record) => Val::Record(fields(
            record.fields().map(|field| (field.name, field.ty)),
            json,
        )?),
        Type::Enum(cases) => Val::Enum(case(cases.names().map(|name| (name, None)), json)?.0),
        Type::Flags(flags) => {
            let flag = |item| Ok(case(flags.names().map(|name| (name, None)), item)?.0);
            Val::Flags(items()?.iter().map(flag).collect::<Result<_, _>>()?)
        }
        Type::Variant(variant) => {
            let (name, payload) = case(variant.cases().map(|case| (case.name, case.ty)), json)?;
            Val::Variant(name, payload)
        }
        Type::Result(result) => {
            let (name, payload) = case([("ok", result.ok()), ("err", result.err())], json)?;
            Val::Result(if name == "ok" {
                Ok(payload)
            } else {
                Err(payload)
            })
        }
        Type::Option(_) if json.is_null() => Val::Option(None),
        Type::Option(option) => Val::Option(match option.ty() {
            inner @ Type::Option(_) => case([("some", Some(inner))], json)?.1,
            inner => Some(Box::new(from_json(&inner, json)?)),
        }),
        _ => return Err(misfit("a handle, which JSON cannot hold")),
    })
}

/// The fields of a record, or a function's parameters.
pub(super) fn fields<'a>(
    wanted: impl Iterator<Item = (&'a str, Type)>,
    json: &Value,
) -> Result<Vec<(String, Val)>, Misfit> {
    let given = json.as_object().ok_or_else(|| misfit("an object"))?;
    let field =
        |(name, kind): (&str, Type)| Ok((name.to_owned(), inside(name, &kind, &json[name])?));
    let fields: Vec<_> = wanted.map(field).collect::<Result<_, _>>()?;
    match (given.keys()).find(|key| !fields.iter().any(|(name, _)| name == *key)) {
        Some(stray) => Err(Misfit {
            place: format!(".{stray}"),
            wanted: "left out".into(),
        }),
        None => Ok(fields),
    }
}

fn each(kinds: impl Iterator<Item = Type>, items: &[Value]) -> Result<Vec<Val>, Misfit> {
    let item = |(index, (kind, item))| inside(index, &kind, item);
    kinds.zip(items).enumerate().map(item).collect()
}

/// A case is its name, or an object with its payload under that name.
fn case<'a>(
    cases: impl IntoIterator<Item = (&'a str, Option<Type>)>,
    json: &Value,
) -> Result<(String, Option<Box<Val>>), Misfit> {
    let sole = json.as_object().filter(|object| object.len() == 1);
    let mut forms = Vec::new();
    for (name, kind) in cases {
        match (&kind, sole.and_then(|object| object.get(name))) {
            (None, _) if json == name => return Ok((name.to_owned(), None)),
            (Some(kind), Some(payload)) => {
                return Ok((name.to_owned(), Some(inside(name, kind, payload)?.into())));
            }
            (None, _) => forms.push(format!("\"{name}\"")),
            (Some(_), None) => forms.push(format!("{{\"{name}\": …}}")),
        }
    }
    Err(misfit(format!("one of {}", forms.join(", "))))
}

fn integer<T: TryFrom<i128>>(kind: &Type, json: &Value) -> Result<T, Misfit> {
    let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() < EXACT_DOUBLES;
    let exact = json.as_number().and_then(|number| number.as_i128());
    let whole = exact.or_else(|| Some(json.as_f64().filter(is_whole)? as i128));
    (whole.and_then(|whole| whole.try_into().ok())).ok_or_else(|| {
        let (least, greatest) = schema::range(kind).unwrap_or_default();
        misfit(format!("a whole number from {least} to {greatest}"))
    })
}

/// Read from its digits, since going through a double would round a single twice.
fn float<T: std::str::FromStr>(json: &Value) -> Result<T, Misfit> {
    let digits = match json {
        Value::Number(number) => number.to_string(),
        Value::String(word) if NOT_FINITE.contains(&word.as_str()) => word.clone(),
        _ => String::new(),
    };
    digits.parse().map_err(|_| misfit("a number"))
}

fn float_to_json(digits: String) -> Value {
    match digits.parse::<f64>() {
        Ok(number) if number.is_finite() => json!(number),
        _ => digits.into(),
    }
}

pub(super) fn to_json(value: Val, kind: &Type) -> Value {
    let case = |name: &str, payload: Option<Box<Val>>, kind: Option<Type>| match payload.zip(kind) {
        Some((payload, kind)) => {
            Map::from_iter([(name.to_owned(), to_json(*payload, &kind))]).into()
        }
        None => json!(name),
    };
    match (value, kind) {
        (Val::Bool(value), _) => value.into(),
        (Val::U8(number), _) => number.into(),
        (Val::U16(number), _) => number.into(),
        (Val::U32(number), _) => number.into(),
        (Val::U64(number), _) => number.into(),
        (Val::S8(number), _) => number.into(),
        (Val::S16(number), _) => number.into(),
        (Val::S32(number), _) => number.into(),
        (Val::S64(number), _) => number.into(),
        (Val::Float32(number), _) => float_to_json(format!("{number:e}")),
        (Val::Float64(number), _) => float_to_json(format!("{number:e}")),
        (Val::Char(letter), _) => letter.to_string().into(),
        (Val::String(text) | Val::Enum(text), _) => text.into(),
        (Val::Flags(names), _) => names.into(),
        (Val::List(items), Type::List(list)) => {
            let kind = list.ty();
            items.into_iter().map(|item| to_json(item, &kind)).collect()
        }
        (Val::Tuple(items), Type::Tuple(tuple)) => (items.into_iter().zip(tuple.types()))
            .map(|(item, kind)| to_json(item, &kind))
            .collect(),
        (Val::Record(fields), Type::Record(record)) => (fields.into_iter().zip(record.fields()))
            .map(|((name, value), field)| (name, to_json(value, &field.ty)))
            .collect(),
        (Val::Variant(name, payload), Type::Variant(variant)) => {
            let kind = variant.cases().find(|case| case.name == name);
            case(&name, payload, kind.and_then(|case| case.ty))
        }
        (Val::Result(Ok(payload)), Type::Result(result)) => case("ok", payload, result.ok()),
        (Val::Result(Err(payload)), Type::Result(result)) => case("err", payload, result.err()),
        (Val::Option(Some(payload)), Type::Option(option)) => match option.ty() {
            inner @ Type::Option(_) => case("some", Some(payload), Some(inner)),
            inner => to_json(*payload, &inner),
        },
        _ => Value::Null,
    }
}

#[cfg(test)]
mod tests;
