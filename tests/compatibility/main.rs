//! What each release built and stored still works.
//!
//! A folder in `releases` is a whole user as that release left it: a component of each world, installed,
//! and a file of each stored format. Stored files hold real paths, so the user is mounted at `/mnt`.
//! Never change such a folder. For a new release, run the ignored test here and commit what it writes.
#![expect(clippy::unwrap_used, reason = "tests")]

use std::fs;
use std::path::{Path, PathBuf};

use pinfold_test_support::{Home, ModelServer, Mounts, Outcome, Reply, repository};
use serde_json::{Value, json};

fn releases() -> PathBuf {
    repository().join("tests/compatibility/releases")
}

struct User<'a>(Mounts<'a>);

impl<'a> User<'a> {
    fn new(home: &'a Home) -> Self {
        let mounts = Mounts::new(home);
        mounts.run("mount --bind .. /mnt").success();
        Self(mounts)
    }

    fn run(&self, script: &str) -> Outcome {
        self.0
            .run(&format!("cd /mnt/work; HOME=/mnt/home; {script}"))
    }

    /// Has the `probe` guest take steps.
    fn probe(&self, steps: &Value) -> Outcome {
        self.run(&format!("pinfold call probe '{}'", json!({"steps": steps})))
    }
}

fn state(method: &str, scope: &str) -> Value {
    json!([method, {"scope": scope, "key": "kept", "value": format!("{scope} state")}])
}

/// Only the address of the server changes.
fn point_at(home: &Home, server: &ModelServer) {
    let mut models: Value = serde_json::from_str(&home.read("~/.pinfold/models.json")).unwrap();
    models["providers"]["test"]["baseUrl"] = server.provider()["baseUrl"].take();
    home.write("~/.pinfold/models.json", models.to_string());
}

fn check(release: &Path) {
    let home = Home::new();
    let mut copy = home.program("cp");
    assert!(
        copy.arg("-r")
            .arg(release.join("."))
            .arg(&home.root)
            .status()
            .unwrap()
            .success()
    );
    let recall = json!({"steps": [state("state.get", "session")]});
    let server = ModelServer::script([Reply::call("probe", recall), Reply::text("done")]);
    point_at(&home, &server);
    let user = User::new(&home);

    let listed = user.run("pinfold list").success();
    assert_eq!(listed.stderr, "");
    listed.says("probe").says("lodger").says("read:.");
    user.run("pinfold audit probe").success().says("notes.txt");

    let steps = json!([
        ["read", {"path": "notes.txt"}],
        state("state.get", "user"),
        state("state.get", "workspace"),
        ["config.get", {}],
        ["write", {"path": "granted-here.txt", "text": ""}],
    ]);
    let said = user.probe(&steps).success();
    let expected = "a note\nuser state\nworkspace state\n{\"flag\":\"colour\"}\nwritten\n";
    assert_eq!(said.stdout, expected);
    user.probe(&json!([["write", {"path": "other.txt", "text": ""}]]))
        .failure()
        .says("pinfold grant probe write:");

    // The resident is the project's, so this needs the saved trust and the project's lock too.
    user.run("pinfold -p '/lodger count' '/lodger count'")
        .success()
        .says("count 2");

    assert_eq!(user.run("pinfold -c -p again").success().stderr, "");
    let sent = server.server().requests().remove(0);
    assert_eq!(sent.header("authorization"), Some("Bearer a-stored-key"));
    assert!(sent.json().to_string().contains("the first answer"));
    assert_eq!(server.tool_results().last().unwrap(), "session state");

    // Cleaning the store must keep what the project uses.
    user.run("cd ~; pinfold remove probe").success();
    user.run("pinfold -p '/lodger count'")
        .success()
        .says("count 1");
}

#[test]
fn what_each_release_built_and_stored_still_works() {
    let folders = fs::read_dir(releases())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    assert!(folders.inspect(|release| check(release)).count() > 0);
}

#[test]
#[ignore = "writes this version's folder in the repository"]
fn record_this_release() {
    let (home, folder) = (Home::new(), releases().join(env!("CARGO_PKG_VERSION")));
    assert!(!folder.exists(), "a release is recorded once");
    let remember = json!({"steps": [state("state.set", "session")]});
    let server = ModelServer::script([
        Reply::call("probe", remember),
        Reply::text("the first answer"),
    ]);
    home.use_model(&server);
    home.package("probe", "probe", &["read:."]);
    home.package("lodger", "lodger", &["conversation"]);
    home.write("notes.txt", "a note");
    home.write("~/.pinfold/config/probe.json", r#"{"flag":"colour"}"#);
    home.write("~/.pinfold/trust.json", r#"{"/mnt/work":true}"#);
    let user = User::new(&home);
    user.run(
        "tar -C ../packages -czf ../probe.tgz probe; tar -C ../packages -czf lodger.tgz lodger
        pinfold install ../probe.tgz --yes; pinfold install -l ./lodger.tgz --yes
        pinfold grant --local probe write:granted-here.txt
        echo a-stored-key | pinfold auth login test
        pinfold -p first",
    )
    .success();
    let steps = json!([["read", {"path": "notes.txt"}], state("state.set", "user"), state("state.set", "workspace")]);
    user.probe(&steps).success();
    user.run("rm -r lodger.tgz ~/.pinfold/cache; find /mnt -name '.*.lock' -delete")
        .success();
    fs::create_dir_all(&folder).unwrap();
    let mut copy = home.program("cp");
    copy.args(["-r", "--no-preserve=mode"])
        .args([&home.home, &home.workspace, &folder]);
    assert!(copy.status().unwrap().success());
}

#[test]
fn release_0_1_0s_example_of_the_library_compiles_and_runs() {
    let binary = Path::new(env!("CARGO_BIN_EXE_pinfold"));
    let example = binary.with_file_name("examples").join("embed-0-1-0");
    assert!(
        example.exists(),
        "add `--examples`, or run `cargo test` with no `--test`"
    );
    let outcome = pinfold_test_support::finish(&mut Home::new().program(example), None);
    outcome.success().says("desserts").says("Sweet.");
}
