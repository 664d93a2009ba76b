//! From files to running code, and what `install` and `inspect` say about it.

use pinfold_test_support::{ModelServer, Reply, Rpc, repository};
use serde_json::json;

use crate::user::{User, fixture, shell};

fn script(name: &str) -> String {
    fixture(&format!("loading/{name}"))
}

fn drop_in(user: &User, files: &[(&str, &str)]) {
    for (name, text) in files {
        user.write(format!("~/.pinfold/extensions/{name}"), text);
    }
}

/// Drops a script in as a folder of its own, beside the helper that makes its tool.
fn drop_tool(user: &User, name: &str, text: &str) {
    let [index, offer] = ["index.ts", "offer.ts"].map(|file| format!("{name}/{file}"));
    drop_in(user, &[(&index, text), (&offer, &script("offer.ts"))]);
}

#[test]
fn every_kind_of_module_loads() {
    let user = User::new();
    let kinds = repository().join("tests/pi_compat/extensions/loading/kinds");
    drop_tool(&user, "kit", "");
    let copy =
        format!("cd ~/.pinfold/extensions/kit; cp -r {kinds:?}/. .; mv modules node_modules");
    shell(&user, &copy);
    for name in ["types.ts", "data.json"] {
        let as_saved = format!(
            "\u{feff}{}",
            script(&format!("kinds/{name}")).replace('\n', "\r\n")
        );
        drop_in(&user, &[(&format!("kit/{name}"), &as_saved)]);
    }
    let expected = json!([[1, 3, 2, 2, [1]], ["plain", {"named": true}, "compiled", "import", "require", "late"], ["anonymous", "*", "*", [1]]]);
    // The second run is from bytecode.
    for _ in 0..2 {
        assert_eq!(user.result_of("value", json!({})), expected.to_string());
    }
}

#[test]
fn nothing_outside_the_package_resolves_even_where_it_may_read() {
    let user = User::with("evaluate.ts", &[]);
    let outside = user.write(
        user.root.join("packages/node_modules/above/index.js"),
        "module.exports = 'outside'",
    );
    user.grant(&format!("read:{}", user.root.join("packages").display()));
    let evaluate = |code: String| user.result_of("evaluate", json!({"code": code}));
    assert!(evaluate(format!("require('fs').readFileSync({outside:?})")).contains("outside"));
    for specifier in [
        "above",
        "../../node_modules/above",
        outside.to_str().unwrap(),
    ] {
        assert!(
            evaluate(format!("require({specifier:?})")).starts_with("MODULE_NOT_FOUND"),
            "{specifier}"
        );
    }
}

#[test]
fn a_dropped_file_works_after_a_reload_and_so_does_a_change_to_it() {
    let user = User::new();
    drop_in(&user, &[("reload.ts", &script("reload.ts"))]);
    user.run(["grant", "reload", "steer"]).success();
    let call = || [Reply::call("value", json!({})), Reply::text("done")];
    let server = ModelServer::script(call().into_iter().chain(call()));
    user.use_model(&server);
    let mut rpc = Rpc::start(user.command([""; 0]), []);
    for value in ["1", "2"] {
        drop_tool(&user, "late", &script("late.ts").replace('1', value));
        rpc.command("/again");
        rpc.run("go");
    }
    assert_eq!(server.tool_results(), ["1", "2"]);
}

#[test]
fn a_damaged_bytecode_cache_is_rebuilt() {
    let user = User::with("neighbour.ts", &[]);
    assert_eq!(user.result_of("neighbour", json!({})), "call 1");
    let cache = user.pi_stand_in().with_file_name(".modules");
    let whole = std::fs::read(&cache).unwrap();
    let scribbled = [&whole[..whole.len() / 2], &vec![7; whole.len() / 2]].concat();
    for damaged in [&whole[..20], &scribbled] {
        user.write(&cache, damaged);
        assert_eq!(user.result_of("neighbour", json!({})), "call 1");
    }
}

#[test]
fn a_script_that_cannot_load_is_named_with_its_line_and_skipped() {
    let user = User::new();
    drop_in(
        &user,
        &[
            ("broken.ts", "const a = 1;\n\nconst = ;"),
            ("empty.ts", &script("empty.ts")),
            ("fine.ts", &fixture("neighbour.ts")),
        ],
    );
    let (outcome, server) = user.converse("go", [Reply::call("neighbour", json!({}))]);
    outcome
        .success()
        .says("broken.ts:3: ")
        .says("empty.ts: its default export is not a function");
    assert_eq!(server.tool_results(), ["call 1"]);
}

#[test]
fn what_we_lack_imports_cleanly_throws_when_used_and_is_listed() {
    let user = User::new();
    drop_tool(&user, "needy", &script("needy.ts"));
    let messages = [
        "dgram.createSocket is not available in Pinfold",
        "child_process.fork is not available in Pinfold",
        "Cannot find module 'absent'",
    ];
    assert_eq!(
        user.result_of("value", json!({})),
        json!(messages).to_string()
    );
    user.run(["inspect", "~/.pinfold/extensions/needy/index.ts"])
        .success()
        .says("child_process.fork, node:dgram");
}

#[test]
fn a_proposal_is_made_only_where_nothing_is_declared() {
    for (manifest, is_proposed) in [
        (json!({}), true),
        (json!({"pinfold": {"capabilities": []}}), false),
    ] {
        let user = User::new();
        user.write("a.txt", "inside");
        user.write("~/kit/package.json", manifest.to_string());
        user.write("~/kit/index.ts", script("proposed/index.ts"));
        user.write("~/kit/git.ts", script("proposed/git.ts"));
        user.write("~/kit/offer.ts", script("offer.ts"));
        let said = user.install("~/kit", &[""; 0]).output();
        assert_eq!(
            ["read:.", "exec:git", "inferred"].map(|text| said.contains(text)),
            [is_proposed; 3],
            "{said}"
        );
        assert_eq!(
            user.result_of("value", json!({})).contains("inside"),
            is_proposed
        );
    }
}

#[test]
fn the_pinned_libraries_are_those_of_the_lock_file() {
    let read = |name: &str| {
        std::fs::read_to_string(repository().join("guest-sdk/pi-compat").join(name)).unwrap()
    };
    let lock: serde_json::Value = serde_json::from_str(&read("package-lock.json")).unwrap();
    let wanted = lock["packages"][""]["dependencies"].as_object().unwrap();
    let pins = wanted.iter().map(|(name, version)| {
        let integrity = lock["packages"][format!("node_modules/{name}")]["integrity"]
            .as_str()
            .unwrap();
        format!("{name}@{} {integrity}\n", version.as_str().unwrap())
    });
    assert_eq!(read("libraries.txt"), pins.collect::<String>());
}
