//! `pinfold auth` and `--list-models`.

use std::os::unix::fs::PermissionsExt;

use pinfold_test_support::{Home, ModelServer, Reply, finish};
use serde_json::json;

#[test]
fn a_missing_key_stops_the_request_until_it_is_stored() {
    let (home, server) = (Home::new(), ModelServer::script([Reply::text("hello")]));
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"groq": {"baseUrl": server.server().url()}}}).to_string(),
    );
    let ask = || home.run(["-p", "--model", "groq/any-9", "Hi"]);
    let check = || home.run(["auth", "check", "--provider", "groq"]);
    ask()
        .failure()
        .says("no API key for `groq`")
        .says("set GROQ_API_KEY, or run `pinfold auth login groq`");
    assert_eq!(
        (check().failure().stdout.as_str(), server.requests().len()),
        ("not_ready\n", 0)
    );

    finish(
        &mut home.command(["auth", "login", "groq"]),
        Some("\u{feff} my-key\r\n"),
    )
    .success()
    .never_says("my-key");
    assert_eq!(
        home.agent
            .join("auth.json")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    assert_eq!(check().success().stdout, "ready\n");
    assert_eq!(
        home.run(["auth", "print-api-key", "--model", "groq/any-9"])
            .stdout,
        "my-key\n"
    );
    assert_eq!(ask().success().stdout, "hello\n");
    assert_eq!(
        server.server().requests()[0].header("authorization"),
        Some("Bearer my-key")
    );
    home.run(["auth", "list"])
        .success()
        .says("auth.json")
        .says("set OPENAI_API_KEY")
        .never_says("my-key");

    home.run(["auth", "logout", "groq"])
        .success()
        .says("Removed");
    home.run(["auth", "logout", "groq"])
        .success()
        .says("No key");
    ask().failure();
}

#[test]
fn a_bad_login_changes_nothing() {
    let home = Home::new();
    let login = |provider: &str, key: &str| {
        finish(&mut home.command(["auth", "login", provider]), Some(key))
    };
    login("antropic", "key")
        .failure()
        .says("there is no provider `antropic`");
    login("anthropic", "\n").failure().says("one line");
    assert!(!home.agent.join("auth.json").exists());

    home.write("~/.pinfold/auth.json", "{\noops");
    login("anthropic", "key")
        .failure()
        .says("auth.json")
        .says("line 2");
    assert_eq!(
        home.run(["auth", "check", "--provider", "anthropic"]).code,
        2
    );
    assert_eq!(home.read("~/.pinfold/auth.json"), "{\noops");
}

#[test]
fn list_models_shows_those_that_are_ready() {
    let home = Home::new();
    assert_eq!(
        home.run(["--list-models"])
            .success()
            .says("no model is set up")
            .stdout,
        ""
    );
    let listed = finish(
        home.command(["--list-models", "Haiku"])
            .env("ANTHROPIC_API_KEY", "key"),
        None,
    )
    .success();
    insta::assert_snapshot!(listed.stdout, @r"
    provider   model                      context  max-out  thinking  images
    anthropic  claude-haiku-5-5           1M       128K     yes       yes
    anthropic  claude-haiku-4-5           200K     64K      yes       yes
    anthropic  claude-haiku-4-5-20251001  200K     64K      yes       yes
    ");
}
