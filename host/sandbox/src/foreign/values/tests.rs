use fastrand::Rng;
use wasmtime::Engine;
use wasmtime::component::Component;
use wasmtime::component::types::ComponentItem;

use super::*;

const SCALARS: [&str; 13] = [
    "bool", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f32", "f64", "char", "string",
];

/// Defines a type in the text of a component, and gives the name that it goes by.
fn define(rng: &mut Rng, depth: u32, text: &mut String) -> String {
    if depth == 0 {
        return SCALARS[rng.usize(..SCALARS.len())].to_owned();
    }
    let [a, b] = [(); 2].map(|()| {
        let depth = rng.u32(..depth);
        define(rng, depth, text)
    });
    let forms = [
        format!("(list {a})"),
        format!("(option {a})"),
        format!("(tuple {a} {b})"),
        format!(r#"(record (field "one" {a}) (field "the-other" {b}))"#),
        format!(r#"(variant (case "some" {a}) (case "none") (case "ok" {b}))"#),
        format!("(result {a} (error {b}))"),
        format!("(result {a})"),
        format!("(result (error {b}))"),
        "(result)".into(),
        r#"(enum "ok" "null" "inf")"#.into(),
        r#"(flags "read" "write")"#.into(),
    ];
    let (form, id) = (&forms[rng.usize(..forms.len())], text.len());
    *text += &format!("(type $d{id} {form}) (import \"t{id}\" (type $t{id} (eq $d{id})))\n");
    format!("$t{id}")
}

fn compiled(engine: &Engine, definitions: &str, name: &str) -> Type {
    let text = format!("(component {definitions} (import \"f\" (func (param \"it\" {name}))))");
    let component = Component::new(engine, wat::parse_str(text).unwrap()).unwrap();
    let whole = component.component_type();
    let ComponentItem::ComponentFunc(function) = whole.get_import(engine, "f").unwrap().ty else {
        panic!("`f` is a function");
    };
    function.params().next().unwrap().1
}

fn arbitrary(rng: &mut Rng, kind: &Type) -> Val {
    let bits = [0, u64::MAX, 1 << 63, rng.u64(..), rng.u64(..)][rng.usize(..5)];
    let mut boxed = |kind: Option<Type>| kind.map(|kind| Box::new(arbitrary(rng, &kind)));
    let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0, 0.1][(bits % 5) as usize];
    match kind {
        Type::Bool => Val::Bool(bits & 1 == 1),
        Type::U8 => Val::U8(bits as u8),
        Type::U16 => Val::U16(bits as u16),
        Type::U32 => Val::U32(bits as u32),
        Type::U64 => Val::U64(bits),
        Type::S8 => Val::S8((bits >> 56) as i8),
        Type::S16 => Val::S16((bits >> 48) as i16),
        Type::S32 => Val::S32((bits >> 32) as i32),
        Type::S64 => Val::S64(bits as i64),
        Type::Float32 if bits & 7 == 1 => Val::Float32(odd as f32),
        Type::Float32 => Val::Float32(f32::from_bits((bits >> 32) as u32)),
        Type::Float64 if bits & 7 == 1 => Val::Float64(odd),
        Type::Float64 => Val::Float64(f64::from_bits(bits)),
        Type::Option(option) => Val::Option(boxed((bits & 1 == 1).then(|| option.ty()))),
        Type::Result(result) if bits & 1 == 1 => Val::Result(Ok(boxed(result.ok()))),
        Type::Result(result) => Val::Result(Err(boxed(result.err()))),
        Type::Variant(variant) => {
            let case = variant.cases().nth((bits % 3) as usize).unwrap();
            Val::Variant(case.name.into(), boxed(case.ty))
        }
        Type::Char => Val::Char(rng.char(..)),
        Type::String => Val::String((0..bits % 4).map(|_| rng.char(..)).collect()),
        Type::Enum(cases) => Val::Enum(cases.names().nth((bits % 3) as usize).unwrap().into()),
        Type::Flags(flags) => Val::Flags(
            flags
                .names()
                .filter(|_| rng.bool())
                .map(Into::into)
                .collect(),
        ),
        Type::List(list) => Val::List((0..bits % 4).map(|_| arbitrary(rng, &list.ty())).collect()),
        Type::Tuple(tuple) => Val::Tuple(tuple.types().map(|item| arbitrary(rng, &item)).collect()),
        Type::Record(record) => Val::Record(
            (record
                .fields()
                .map(|field| (field.name.into(), arbitrary(rng, &field.ty))))
            .collect(),
        ),
        other => panic!("{other:?} is not generated"),
    }
}

#[test]
fn every_value_goes_to_json_and_back_and_fits_its_schema() {
    let (engine, mut rng) = (Engine::default(), Rng::with_seed(1));
    for round in 0..400 {
        let mut definitions = String::new();
        let name = define(&mut rng, round % 5, &mut definitions);
        let kind = compiled(&engine, &definitions, &name);
        let schema = jsonschema::validator_for(&schema::of(&kind).unwrap()).unwrap();
        for _ in 0..20 {
            let value = arbitrary(&mut rng, &kind);
            let text = to_json(value.clone(), &kind).to_string();
            let json = serde_json::from_str(&text).unwrap();
            assert_eq!(
                from_json(&kind, &json).unwrap(),
                value,
                "{definitions}{text}"
            );
            let is_finite = !text.contains("inf\"") && !text.contains("NaN");
            assert!(!is_finite || schema.is_valid(&json), "{definitions}{text}");
        }
    }
}

#[test]
fn a_number_out_of_range_is_refused() {
    let engine = Engine::default();
    for (name, fitting, beyond) in [
        ("u8", "[0, 255, 7.0]", "[-1, 256, 0.5, \"1\"]"),
        ("s8", "[-128, 127]", "[-129, 128]"),
        ("u16", "[65535]", "[-1, 65536]"),
        ("s16", "[-32768, 32767]", "[-32769, 32768]"),
        ("u32", "[4294967295]", "[-1, 4294967296]"),
        ("s32", "[-2147483648]", "[-2147483649, 2147483648]"),
        (
            "u64",
            "[18446744073709551615]",
            "[-1, 18446744073709551616, 1e19]",
        ),
        (
            "s64",
            "[-9223372036854775808]",
            "[-9223372036854775809, 9223372036854775808]",
        ),
        ("f32", "[3.4e38, 1]", "[3.5e38, -1e39, null]"),
        ("char", "[\"🦀\"]", "[\"\", \"ab\", 65]"),
    ] {
        let kind = compiled(&engine, "", name);
        for (values, fits) in [(fitting, true), (beyond, false)] {
            for json in serde_json::from_str::<Vec<Value>>(values).unwrap() {
                assert_eq!(from_json(&kind, &json).is_ok(), fits, "{json} as {name}");
            }
        }
    }
}
