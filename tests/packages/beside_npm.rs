//! Dependencies come out as the real npm lays them out.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pinfold_test_support::{Home, Outcome, finish, node};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::git::commit;

type Versions = BTreeMap<String, String>;

fn npm(home: &Home, folder: &str, arguments: &[&str]) -> Outcome {
    let mut command = home.program("npm");
    command.args(arguments).args([
        "--no-audit",
        "--no-fund",
        "--no-update-notifier",
        "--ignore-scripts",
    ]);
    command
        .arg("--cache")
        .arg(home.path(folder).with_extension("cache"));
    finish(
        command
            .current_dir(home.path(folder))
            .env("PATH", node::path()),
        None,
    )
}

fn versions(folder: &Path, found: &mut Versions) {
    for entry in fs::read_dir(folder.join("node_modules"))
        .into_iter()
        .flatten()
        .flatten()
    {
        if let Ok(text) = fs::read_to_string(entry.path().join("package.json")) {
            let manifest: Value = serde_json::from_str(&text).unwrap();
            let [name, version] =
                ["name", "version"].map(|key| manifest[key].as_str().unwrap().to_owned());
            found.insert(name, version);
            versions(&entry.path(), found);
        }
    }
}

/// Installs with both, and holds both to these versions, the package's own included.
#[track_caller]
fn both_give(home: &Home, source: &str, expected: &[(&str, &str)]) {
    let expected: Versions = expected
        .iter()
        .map(|(a, b)| (a.to_string(), b.to_string()))
        .collect();
    _ = fs::remove_dir_all(home.path("~/app"));
    home.write("~/app/package.json", "{}");
    npm(
        home,
        "~/app",
        &[
            "install",
            &source.replace("npm:", "").replace("git:", "git+"),
        ],
    )
    .success();
    let mut theirs = Versions::new();
    versions(&home.path("~/app"), &mut theirs);
    assert_eq!(theirs, expected, "npm");
    only_pinfold_gives(home, source, &expected);
}

#[track_caller]
fn only_pinfold_gives(home: &Home, source: &str, expected: &Versions) {
    finish(
        home.command(["install", source]).env("PATH", node::path()),
        None,
    )
    .success();
    let mut ours = Versions::from([("kit".into(), version(home))]);
    versions(&stored(home)[0], &mut ours);
    assert_eq!(ours, *expected, "pinfold");
    home.run(["remove", "kit"]).success();
}

fn needing(name: &str, version: &str, dependencies: Value) -> Files {
    with(
        skill_package(name, version, &[]),
        "dependencies",
        dependencies,
    )
}

fn add_settings(home: &Home, lines: &str) {
    home.write("~/.npmrc", home.read("~/.npmrc") + lines + "\n");
}

/// `part` needs `screw`; the newest of each is 1.1.0, and the lock file has 1.0.0.
fn parts(home: &Home, registry: &Registry) -> (Files, Vec<u8>) {
    let kit = needing("kit", "1.0.0", json!({"part": "^1.0.0"}));
    let publish = |version| {
        registry.publish(needing("screw", version, json!({})));
        registry.publish(needing("part", version, json!({"screw": "^1.0.0"})));
    };
    publish("1.0.0");
    write_folder(home, "~/author", &kit);
    npm(home, "~/author", &["install", "--package-lock-only"]).success();
    publish("1.1.0");
    (kit, home.read("~/author/package-lock.json").into())
}

fn plus(files: &Files, name: &str, content: &[u8]) -> Files {
    [files.clone(), vec![(name.into(), content.into())]].concat()
}

#[test]
#[ignore = "needs Node"]
fn what_is_too_new_is_passed_over() {
    let home = Home::new();
    let registry = Registry::of(&home);
    for version in ["1.0.0", "1.1.0"] {
        registry.publish(needing("part", version, json!({})));
        registry.publish(needing("kit", version, json!({"part": "^1.0.0"})));
    }
    for name in ["kit", "part"] {
        let times =
            json!({"1.0.0": "2020-01-01T00:00:00.000Z", "1.1.0": "2999-01-01T00:00:00.000Z"});
        registry.edit(name, |document| document["time"] = times);
    }
    both_give(&home, "npm:kit", &[("kit", "1.1.0"), ("part", "1.1.0")]);
    for line in [
        "min-release-age = 7",
        "before=2021-06-30",
        "before=2021-06-30T10:00:00+02:00",
    ] {
        registry.serve(&home);
        add_settings(&home, line);
        both_give(&home, "npm:kit", &[("kit", "1.0.0"), ("part", "1.0.0")]);
        npm(&home, "~/app", &["install", "kit@1.1.0"]).failure();
        home.run(["install", "npm:kit@1.1.0"])
            .failure()
            .says("was published after");
    }
    home.write(".npmrc", "min-release-age=0");
    home.run(["install", "-l", "-a", "npm:kit@1.1.0"])
        .failure()
        .says("was published after");
    add_settings(&home, "before=soon");
    home.run(["install", "npm:kit"])
        .failure()
        .says("`before` is `soon`");
}

#[test]
#[ignore = "needs Node"]
fn a_shrinkwrap_holds_at_any_depth_and_a_published_package_lock_does_not() {
    let home = Home::new();
    let registry = Registry::of(&home);
    let (kit, lock) = parts(&home, &registry);
    registry.publish(plus(&kit, "package-lock.json", &lock));
    both_give(
        &home,
        "npm:kit",
        &[("kit", "1.0.0"), ("part", "1.1.0"), ("screw", "1.1.0")],
    );

    let wrapped = |files: Files| {
        with(
            plus(&files, "npm-shrinkwrap.json", &lock),
            "_hasShrinkwrap",
            json!(true),
        )
    };
    registry.publish(wrapped(with(kit.clone(), "version", json!("2.0.0"))));
    both_give(
        &home,
        "npm:kit@2",
        &[("kit", "2.0.0"), ("part", "1.0.0"), ("screw", "1.0.0")],
    );

    registry.publish(wrapped(with(kit.clone(), "name", json!("inner"))));
    registry.publish(needing("kit", "3.0.0", json!({"inner": "1"})));
    both_give(
        &home,
        "npm:kit@3",
        &[
            ("kit", "3.0.0"),
            ("inner", "1.0.0"),
            ("part", "1.0.0"),
            ("screw", "1.0.0"),
        ],
    );

    let mut forged: Value = serde_json::from_slice(&lock).unwrap();
    forged["packages"]["node_modules/screw"]["integrity"] =
        forged["packages"]["node_modules/part"]["integrity"].clone();
    registry.publish(plus(
        &with(kit, "version", json!("4.0.0")),
        "npm-shrinkwrap.json",
        forged.to_string().as_bytes(),
    ));
    home.run(["install", "npm:kit@4"])
        .failure()
        .says("screw@1.0.0 does not match its digest");
}

#[test]
#[ignore = "needs Node"]
fn a_repository_gets_what_npm_installs_in_a_clone_of_it() {
    let home = Home::new();
    let registry = Registry::of(&home);
    let (kit, lock) = parts(&home, &registry);
    let source = commit(
        &home,
        &plus(
            &with(kit, "bundledDependencies", json!(["part"])),
            "package-lock.json",
            &lock,
        ),
    );
    npm(&home, "repository", &["install"]).success();
    let mut theirs = Versions::from([("kit".into(), "1.0.0".into())]);
    versions(&home.path("repository"), &mut theirs);
    assert_eq!(theirs["screw"], "1.0.0");
    only_pinfold_gives(&home, &source, &theirs);
}

#[test]
#[ignore = "needs Node"]
fn an_optional_dependency_that_is_forbidden_is_left_out_with_what_only_it_needs() {
    let home = Home::new();
    let registry = Registry::of(&home);
    for name in ["free", "paid", "blocked", "helper"] {
        registry.publish(needing(name, "1.0.0", json!({})));
    }
    registry.publish(needing(
        "needy",
        "1.0.0",
        json!({"paid": "1", "helper": "1"}),
    ));
    registry.published.lock().unwrap().forbidden = vec!["/npm/paid".into(), "/files/2".into()];
    let optional = json!({"free": "1", "paid": "1", "blocked": "1", "needy": "1"});
    registry.publish(with(
        skill_package("kit", "1.0.0", &[]),
        "optionalDependencies",
        optional,
    ));
    both_give(&home, "npm:kit", &[("kit", "1.0.0"), ("free", "1.0.0")]);

    // What the lock went without stays out.
    home.run(["install", "npm:kit"])
        .success()
        .says("`paid` was left out");
    registry.publish(needing("kit", "2.0.0", json!({"paid": "1"})));
    home.run(["update"]).failure().says("403");
    registry.published.lock().unwrap().forbidden.clear();
    fs::remove_dir_all(&stored(&home)[0]).unwrap();
    home.run(["install"]).success();
}

#[test]
#[ignore = "needs Node"]
fn the_global_file_names_the_mirror_and_tarballs_move_to_it() {
    let (home, registry, public) = (Home::new(), Registry::start(), Registry::start());
    registry.publish(needing("kit", "1.0.0", json!({})));
    let address = format!("http://localhost:{}/files/0", public.server.port());
    registry.edit("kit", |document| {
        document["versions"]["1.0.0"]["dist"]["tarball"] = address.into()
    });
    home.write(
        "~/prefix/etc/npmrc",
        format!(
            "registry={}\nreplace-registry-host=localhost\n",
            registry.url()
        ),
    );
    // If the global file were missed, the proxy would keep either from asking the public registry.
    let proxy = format!(
        "https-proxy={}\nnoproxy=127.0.0.1,localhost",
        public.server.url()
    );
    home.write("~/.npmrc", format!("prefix=~/prefix\n{proxy}\n"));
    both_give(&home, "npm:kit", &[("kit", "1.0.0")]);
    assert_eq!(public.paths(), [""; 0]);
}

#[test]
fn a_lock_from_before_shrinkwraps_counted_still_restores() {
    let home = Home::new();
    let registry = Registry::of(&home);
    for version in ["1.0.0", "1.1.0"] {
        registry.publish(needing("part", version, json!({})));
    }
    let lock = json!({"dependencies": {"part": {"version": "1.0.0"}}}).to_string();
    registry.publish(plus(
        &needing("inner", "1.0.0", json!({"part": "1"})),
        "npm-shrinkwrap.json",
        lock.as_bytes(),
    ));
    registry.publish(needing("kit", "1.0.0", json!({"inner": "1"})));
    let part = || {
        let mut found = Versions::new();
        versions(&stored(&home)[0], &mut found);
        found.remove("part").unwrap()
    };
    // Until the registry owns up to it, the shrinkwrap goes unread, as it did in release 0.1.0.
    home.run(["install", "npm:kit"]).success();
    registry.edit("inner", |document| {
        document["versions"]["1.0.0"]["_hasShrinkwrap"] = true.into()
    });
    for folder in ["store/packages", "cache/npm"] {
        fs::remove_dir_all(home.agent.join(folder)).unwrap();
    }
    home.run(["install"]).success();
    assert_eq!(part(), "1.1.0");
    home.run(["update"]).success();
    assert_eq!(part(), "1.0.0");
}
