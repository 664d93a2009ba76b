//! A tool for each typed export.

use std::fs;

use pinfold_test_support::{Home, ModelServer, Reply, guest, repository};
use serde_json::{Value, json};

use crate::{answer, call};

fn installed() -> Home {
    let home = Home::with_shared_cache();
    home.run(["install", guest("typed").to_str().unwrap()])
        .success()
        .says("It asks for no capabilities")
        .says("or being too large for a tool: `[constructor]canvas`, `paint`");
    home
}

fn description(home: &Home, source: &str, tool: &str) -> Value {
    let package = home.run(["inspect", source, "--json"]).success().json();
    let mut tools = package["tools"].as_array().unwrap().iter();
    tools.find(|one| one["name"] == tool).unwrap()["description"].clone()
}

#[test]
#[ignore = "needs the wasm target"]
fn the_agent_gets_a_schema_for_each_function_and_calls_it() {
    let home = installed();
    let shapes = json!([
        {"outline": {"box": [2, 3]}, "unit": "foot", "finish": ["rough"], "label": "crate"},
        {"outline": "point", "unit": "metre", "finish": []},
    ]);
    let model = ModelServer::script([
        Reply::call("reverse", json!({"shapes": shapes})),
        Reply::call("halve", json!({"number": 3})),
        Reply::text("Done."),
    ]);
    home.use_model(&model);
    home.run(["-p", "go"]).success();

    let request = &model.requests()[0];
    let mut tools = request["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| &tool["function"]);
    assert_eq!(
        tools.find(|tool| tool["name"] == "halve").unwrap()["parameters"]["properties"],
        json!({"number": {"type": "integer", "minimum": 0, "maximum": 255}})
    );
    let results = model.tool_results();
    assert_eq!(
        serde_json::from_str::<Value>(&results[0]).unwrap(),
        json!([{"outline": "point", "unit": "metre", "finish": [], "label": null}, shapes[0]])
    );
    assert_eq!(results[1], "3 is odd");
}

#[test]
#[ignore = "needs the wasm target"]
fn an_err_is_an_error_and_a_number_out_of_range_is_refused() {
    let home = installed();
    assert_eq!(answer(&home, "halve", json!({"number": 254})), "127");
    call(&home, "halve", json!({"number": 3}))
        .failure()
        .says("3 is odd");
    call(&home, "halve", json!({"number": 256}))
        .failure()
        .says("255");
    let huge = json!([{"outline": {"circle": 1e39}, "unit": "foot", "finish": []}]);
    (call(&home, "reverse", json!({"shapes": huge})).failure())
        .says("`shapes.0.outline.circle` must be");
}

#[test]
#[ignore = "needs the wasm target"]
fn namesakes_are_told_apart_and_a_tool_of_pinfolds_is_taken_only_with_a_grant() {
    let home = installed();
    assert_eq!(answer(&home, "name", json!({})), "the world's");
    assert_eq!(answer(&home, "shapes_name", json!({})), "the interface's");
    assert_eq!(
        answer(&home, "bash", json!({"command": "echo the shell"})),
        "the shell"
    );
    home.run(["inspect", "typed"])
        .success()
        .says("pinfold grant typed tool:bash");
    home.run(["grant", "typed", "tool:bash"]).success();
    assert_eq!(answer(&home, "bash", json!({})), "the component's");
}

#[test]
#[ignore = "needs the wasm target"]
fn files_need_the_usual_grants_and_a_relative_path_starts_at_the_workspace() {
    let home = installed();
    let load = |path: &str| call(&home, "load", json!({"path": path}));
    let inside = home.write("etc/passwd", "the workspace's");
    let outside = home.write("../outside.txt", "outside");
    load("etc/passwd")
        .failure()
        .says("pinfold grant typed read:.");
    home.run(["grant", "typed", "read:."]).success();
    for path in ["etc/passwd", "./etc/passwd", inside.to_str().unwrap()] {
        load(path).success().says("the workspace's");
    }
    // A folder of the same name in the workspace does not draw a granted path there.
    let top = outside.iter().nth(1).unwrap();
    for path in ["../outside.txt", outside.to_str().unwrap()] {
        load(path).failure().says("denied").says("outside.txt");
    }
    fs::create_dir_all(home.path(top)).unwrap();
    let outside = outside.canonicalize().unwrap();
    (load(outside.to_str().unwrap()).failure()).says("was taken from the workspace");
    home.run(["grant", "typed", &format!("read:{}", outside.display())])
        .success();
    load(outside.to_str().unwrap()).success().says("outside");

    let save = || call(&home, "save", json!({"path": "made.txt", "text": "made"}));
    save().failure().says("pinfold grant typed write:.");
    home.run(["grant", "typed", "write:."]).success();
    save().success();
    assert_eq!(home.read("made.txt"), "made");
    home.run(["audit"])
        .success()
        .says("allowed      1  write:.");
}

#[test]
#[ignore = "needs the wasm target"]
fn it_is_held_to_the_limits() {
    let home = installed();
    home.set("limits", json!({"typed": {"toolCpuSeconds": 0.2}}));
    call(&home, "spin", json!({})).failure().says("limit");
}

#[test]
#[ignore = "needs the wasm target"]
fn wasi_config_reads_the_packages_own_config() {
    let home = installed();
    assert_eq!(answer(&home, "setting", json!({"key": "town"})), "null");
    home.write(
        "~/.pinfold/config/typed.json",
        r#"{"town": "Leeds", "days": 3}"#,
    );
    home.write("~/.pinfold/config/other.json", r#"{"secret": "other's"}"#);
    assert_eq!(answer(&home, "setting", json!({"key": "town"})), "Leeds");
    assert_eq!(
        answer(&home, "setting", json!({})),
        r#"[("town", "Leeds"), ("days", "3")]"#
    );
}

#[test]
#[ignore = "needs the wasm target"]
fn descriptions_come_from_the_wit_beside_it_or_inside_it() {
    let home = Home::with_shared_cache();
    let package = home.package("described", "typed", &[]);
    let wit = home.read(repository().join("tests/guests/typed/wit/world.wit"));
    std::os::unix::fs::symlink(
        home.write("~/wit/world.wit", &wit).parent().unwrap(),
        format!("{package}/wit"),
    )
    .unwrap();
    assert_eq!(
        description(&home, &package, "say"),
        "Call `say` of `described`"
    );

    fs::remove_file(format!("{package}/wit")).unwrap();
    home.write(
        format!("{package}/wit/world.wit"),
        format!("\u{feff}{}", wit.replace('\n', "\r\n")),
    );
    assert_eq!(description(&home, &package, "say"), "Say it back.");
    assert_eq!(
        description(&home, &package, "reverse"),
        "Give the shapes in reverse order."
    );

    let docs = json!({"worlds": {"typed": {"func_exports": {"say": {"docs": "From inside."}}}}});
    let section = [b"\x0cpackage-docs\x01", docs.to_string().as_bytes()].concat();
    let component = [
        &fs::read(guest("typed")).unwrap()[..],
        &[0, section.len() as u8],
        &section,
    ]
    .concat();
    home.write("alone.wasm", component);
    assert_eq!(description(&home, "./alone.wasm", "say"), "From inside.");
}

#[test]
fn an_import_that_pinfold_lacks_is_named() {
    let home = Home::new();
    for (text, named) in [
        (
            r#"(component (import "wasi:keyvalue/store@0.2.0" (instance (export "open" (func)))))"#,
            "wasi:keyvalue/store",
        ),
        (
            r#"(module (import "env" "draw" (func)) (memory (export "memory") 1) (func (export "_start")))"#,
            "draw",
        ),
    ] {
        home.write("needy.wasm", wat::parse_str(text).unwrap());
        home.run(["install", "./needy.wasm"])
            .failure()
            .says(named)
            .says("Pinfold offers");
    }
}

#[test]
fn a_type_that_unfolds_without_end_is_left_out() {
    let doubled = (1..=17).map(|n| format!("(type $t{n} (tuple $t{0} $t{0}))", n - 1));
    let text = format!(
        r#"(component (type $e (enum "{}")) (export $t0 "e" (type $e)) {}
            (core module $m (memory (export "memory") 1) (func (export "f") (param i32))
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 0))
            (core instance $i (instantiate $m))
            (func (export "huge") (param "it" $t17)
                (canon lift (core func $i "f") (memory (core memory $i "memory")) (realloc (core func $i "realloc"))))
            (func (export "small") (param "it" u8) (canon lift (core func $i "f"))))"#,
        "a".repeat(1000),
        String::from_iter(doubled)
    );
    let home = Home::new();
    home.write("odd.wasm", wat::parse_str(text).unwrap());
    (home.run(["install", "./odd.wasm"]).success()).says("too large for a tool: `huge`");
    assert_eq!(answer(&home, "small", json!({"it": 1})), "Done.");
}
