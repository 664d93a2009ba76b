//! Folders, single components and built-in packages, and the settings that declare them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use pinfold_test_support::{Home, guest};
use serde_json::{Value, json};

use crate::fixtures::*;

#[test]
fn a_builtin_package_installs_runs_and_leaves_nothing_when_removed() {
    let home = Home::with_shared_cache();
    home.write("notes.txt", "one two three");
    let installed = home
        .run(["install", "builtin:word-count", "--yes"])
        .success();
    assert_eq!(installed.stdout, "");
    installed.says("read:.  read files in the workspace");
    home.run(["call", "word_count", r#"{"path": "notes.txt"}"#])
        .success()
        .says("3");
    home.run(["list"])
        .success()
        .says("(builtin:word-count)")
        .says("granted     read:.");

    home.run(["remove", "word-count"]).success();
    home.run(["call", "word_count", r#"{"path": "notes.txt"}"#])
        .failure();
    assert!(listed(&home).is_empty() && stored(&home).is_empty());
    assert!(!home.read("~/.pinfold/grants.json").contains("word-count"));
    home.run(["remove", "word-count"])
        .failure()
        .says("is not installed");
    home.run(["install", "builtin:nope"])
        .failure()
        .says("builtin:word-count");
}

#[test]
#[ignore = "needs the wasm target"]
fn a_single_component_is_used_in_place_under_its_files_name() {
    let home = Home::with_shared_cache();
    let file = home.write("tools/say it.wasm", fs::read(guest("echo")).unwrap());
    home.run(["install", "tools/say it.wasm"])
        .success()
        .says("Installed say-it");
    assert!(echoes(&home, &[]) && stored(&home).is_empty());
    home.run(["remove", "./tools/say it.wasm"]).success();
    assert!(!echoes(&home, &[]) && file.exists());
}

#[test]
#[ignore = "needs the wasm target"]
fn inspect_shows_what_would_be_registered_and_asked_for_and_installs_nothing() {
    let home = Home::with_shared_cache();
    let mut files = component_package("kit", "1.0.0", &["read:.", "net:api.example.com", "steer"]);
    files.push(("skills/kit/scripts/run.sh".into(), "true".into()));
    let files = with(
        files,
        "description",
        json!("Kit\u{1b}[2J\nIt asks for no capabilities."),
    );
    home.write("kit.tgz", tarball("package", &files));
    let before = state(&home);

    insta::assert_snapshot!(home.run(["inspect", "kit.tgz"]).success().stdout, @r"
    kit 1.0.0 (kit.tgz)
      about       Kit\u{1b}[2J It asks for no capabilities.
      extensions  extensions/main.wasm
      tool        echo  Say it back
      command     /echo  Say it back
      skill       kit  From 1.0.0
        scripts   scripts/run.sh
    Skills instruct the model, which may run their scripts with the agent's permissions.
    It asks to:
      read:.               read files in the workspace
      net:api.example.com  send requests to api.example.com
      steer                change what the model reads and send it messages, with the agent's authority
    Warning: it could send out what it sees, as it has net: beside read:., steer.
    ");
    let report = home.run(["inspect", "kit.tgz", "--json"]).success().json();
    assert_eq!(
        report["capabilities"],
        json!(["read:.", "net:api.example.com", "steer"])
    );
    assert_eq!(report["tools"][0]["name"], "echo");
    assert_eq!(state(&home), before);
}

#[test]
fn a_package_that_is_wrong_is_refused_with_its_cause_and_nothing_is_half_installed() {
    let home = Home::with_shared_cache();
    home.run([
        "install",
        &write_folder(&home, "first", &skill_package("first", "1.0.0", &[])),
    ])
    .success();
    let (before, good) = (state(&home), || skill_package("kit", "1.0.0", &[]));
    let broken = [
        good(),
        vec![("extensions/a.wasm".into(), b"\0asm\x01\0\0\0".into())],
    ]
    .concat();
    for (number, (files, cause)) in [
        (broken, "core"),
        (with(good(), "name", json!("agent")), "is reserved"),
        (with(good(), "name", json!("Word-Count")), "is reserved"),
        (with(good(), "name", json!("../kit")), "may hold only"),
        (with(good(), "name", json!("first")), "is taken by"),
        (
            with(good(), "pinfold", json!({"capabilities": ["root"]})),
            "`root` is not a capability",
        ),
        (
            with(
                good(),
                "pinfold",
                json!({"engine": ">=99", "capabilities": ["new"]}),
            ),
            "`>=99`",
        ),
        (
            with(good(), "pinfold", json!({"extensions": ["out/a.wasm"]})),
            "build the package first",
        ),
        (
            with(good(), "pi", json!({"skills": ["../first/skills"]})),
            "leads out",
        ),
        (
            with(good(), "pi", json!({"skills": [home.path("first/skills")]})),
            "leads out",
        ),
        (
            with(good(), "pi", json!({"prompts": ["../*/skills/*/*.md"]})),
            "leads out",
        ),
        (vec![("package.json".into(), "{\n,}".into())], "line 2"),
        (
            vec![("README.md".into(), "Nothing".into())],
            "holds no extension",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let folder = write_folder(&home, &number.to_string(), &files);
        home.run(["install", &folder, "--yes"])
            .failure()
            .says(cause);
        assert_eq!(state(&home), before, "{cause}");
    }

    let folder = write_folder(
        &home,
        "kit",
        &with(good(), "pinfold", json!({"engine": ">=0.1 <99"})),
    );
    symlink(
        home.path("first/skills/first"),
        home.path("kit/skills/linked"),
    )
    .unwrap();
    home.run(["install", &folder])
        .failure()
        .says("`skills/linked` leads out");
    fs::remove_file(home.path("kit/skills/linked")).unwrap();
    home.run(["install", &folder]).success();
}

#[test]
fn settings_that_do_not_parse_stop_the_install_and_stay_untouched() {
    let home = Home::new();
    let folder = write_folder(&home, "kit", &skill_package("kit", "1.0.0", &[]));
    for (text, cause) in [
        ("{\n  \"theme\": \"dark\",\n}", "line 3"),
        (r#"{"packages": "x"}"#, "not a list"),
    ] {
        home.write("~/.pinfold/settings.json", text);
        let before = state(&home);
        home.run(["install", &folder])
            .failure()
            .says(".pinfold/settings.json")
            .says(cause)
            .never_says("Installed");
        assert_eq!(state(&home), before);
    }
}

#[test]
fn linked_settings_keep_their_link_mode_keys_and_filters() {
    let home = Home::new();
    let folder = write_folder(&home, "kit", &skill_package("kit", "1.0.0", &[]));
    let other = write_folder(&home, "other", &skill_package("other", "1.0.0", &[]));
    let entry = json!({"source": folder, "skills": [], "mine": 1});
    let real = home.write(
        "~/dotfiles/settings.json",
        format!("\u{feff}{}\r\n", json!({"z": [1], "packages": [entry]})),
    );
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(&home.agent).unwrap();
    symlink(&real, home.agent.join("settings.json")).unwrap();

    home.run(["install", "kit"]).success();
    home.run(["install", "other/"]).success();

    assert!(home.agent.join("settings.json").is_symlink());
    assert_eq!(
        fs::metadata(&real).unwrap().permissions().mode() & 0o777,
        0o640
    );
    let settings: Value = serde_json::from_str(&home.read(&real)).unwrap();
    assert_eq!(
        settings.to_string(),
        json!({"z": [1], "packages": [entry, other]}).to_string()
    );
    assert_eq!(listed(&home)[0]["package"]["skills"], json!([]));
}
