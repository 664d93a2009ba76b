//! The samples that are not in Rust.

use pinfold_test_support::{Home, Response, Server, finish, repository};
use serde_json::json;

use crate::build;

fn install(name: &str, sources: &[&str]) -> Home {
    let (home, sample) = (
        Home::new(),
        repository().join("sample-extensions").join(name),
    );
    let package = home.root.join(name);
    for file in ["package.json"].iter().chain(sources) {
        home.write(package.join(file), home.read(sample.join(file)));
    }
    build(&home, &package).success();
    home.run(["install", package.to_str().unwrap(), "--yes"])
        .success();
    home
}

#[test]
#[ignore = "needs C's toolchain"]
fn hexdump_shows_bytes() {
    let home = install("hexdump", &["src/main.c"]);
    home.write("data.bin", b"..\x00\xffABC");
    let shown = home
        .run([
            "call",
            "hexdump",
            r#"{"path": "data.bin", "offset": 2, "length": 4}"#,
        ])
        .success();
    assert_eq!(
        shown.stdout.split_whitespace().collect::<Vec<_>>(),
        ["00000002", "00", "ff", "41", "42", "..AB"]
    );
}

#[test]
#[ignore = "needs Python"]
fn csv_summary_reads_a_file_as_a_spreadsheet_saves_it() {
    let home = install("csv-summary", &["src/main.py"]);
    home.write(
        "sales.csv",
        "\u{feff}town,sold\r\nLeeds, 1\r\n\r\nYork,4\r\nLeeds,\r\n",
    );
    assert_eq!(
        home.run(["call", "csv_summary", r#"{"path": "sales.csv"}"#])
            .success()
            .stdout,
        "3 rows\ntown: 3 values, 2 distinct, Leeds (2), York (1)\nsold: 2 values, from 1 to 4, mean 2.5\n"
    );
}

#[test]
#[ignore = "needs Node"]
fn npm_info_asks_the_registry() {
    let home = install("npm-info", &["src/main.ts"]);
    let registry = Server::start(|request| match request.path.as_str() {
        "/@acme%2Fkit/latest" => Response::json(
            200,
            &json!({"name": "@acme/kit", "version": "2.0.0", "license": "MIT"}),
        ),
        _ => Response::new(404, ""),
    });
    home.write(
        "~/.pinfold/config/npm-info.json",
        json!({"registry": registry.url()}).to_string(),
    );
    home.run(["grant", "npm-info", &format!("net:{}", registry.host())])
        .success();
    let found = home
        .run(["call", "npm_info", r#"{"name": "@acme/kit"}"#])
        .success();
    assert_eq!(found.stdout, "@acme/kit@2.0.0 (MIT)\nDependencies: none\n");
    home.run(["call", "npm_info", r#"{"name": "gone"}"#])
        .failure()
        .says("no package called gone");
}

#[test]
#[ignore = "opt-in: scripts/test-go"]
fn go_zip_list_reads_an_archive_that_git_made() {
    let home = install("zip-list", &["go.mod", "src/main.go"]);
    home.write("docs/a.txt", "12345");
    home.write("b.txt", "");
    let script = "git init -q && git add . && git archive -o all.zip $(git write-tree)";
    finish(home.program("sh").args(["-c", script]), None).success();
    let listed = home.run([
        "call",
        "zip_list",
        r#"{"path": "all.zip", "prefix": "docs"}"#,
    ]);
    assert_eq!(listed.success().stdout, "docs/a.txt (5 bytes)\n");
}
