//! `grant`, `revoke` and `audit`.

use pinfold_test_support::{Home, Outcome};

use crate::with_word_count;

fn count(home: &Home, path: &str) -> Outcome {
    home.run(["call", "word_count", &format!(r#"{{"path": "{path}"}}"#)])
}

#[test]
fn a_grant_and_its_revocation_decide_the_next_call_and_are_audited() {
    let home = with_word_count();
    home.write(".env", "KEY=value");
    count(&home, ".env")
        .failure()
        .says("pinfold grant word-count read:.env");
    home.run(["grant", "word-count", "read:.env"]).success();
    assert_eq!(count(&home, ".env").success().stdout, "1\n");
    assert_eq!(
        home.run(["grant", "word-count"]).success().stdout,
        "read:.\nread:.env\n"
    );
    home.run(["revoke", "word-count", "read:./.env"]).success();
    count(&home, ".env").failure();

    let records = home.run(["audit", "word-count", "--json"]).success().json();
    let outcomes: Vec<_> = records
        .as_array()
        .unwrap()
        .iter()
        .map(|record| &record["outcome"])
        .collect();
    assert_eq!(outcomes, ["refused", "allowed", "refused"]);
    home.run(["audit"])
        .success()
        .says("refused      2  read:.env")
        .never_says("KEY=value");
}

#[test]
fn a_local_grant_holds_in_its_workspace_alone() {
    let mut home = with_word_count();
    home.write("~/notes", "a b");
    home.run(["grant", "--local", "word-count", "read:~/notes"])
        .success();
    let notes = home.path("~/notes").display().to_string();
    count(&home, &notes).success();
    home.workspace = home.write("../other/file", "").parent().unwrap().into();
    count(&home, &notes).failure().says("denied");
}

#[test]
fn a_mistake_changes_nothing_and_names_the_fix() {
    let home = with_word_count();
    let before = home.read("~/.pinfold/grants.json");
    home.run(["grant", "word-count", "model", "net:https://example.com"])
        .failure()
        .says("give the host alone");
    home.run(["grant", "nobody", "model"])
        .failure()
        .says("`nobody` is not installed");
    home.run(["grant", "word-count", "env:OPENAI_API_KEY"])
        .failure()
        .says("never open");
    home.run(["grant", "agent", "read:~/.pinfold/auth.json"])
        .failure()
        .says("never open");
    home.run(["revoke", "word-count", "read:.", "model"])
        .failure()
        .says("it was granted read:.");
    assert_eq!(home.read("~/.pinfold/grants.json"), before);
    home.run(["revoke", "word-count", "--all"]).success();
    assert_eq!(home.run(["grant", "word-count"]).success().stdout, "");
}
