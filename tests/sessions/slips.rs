//! Ordinary slips in flags and files are named, and nothing is sent on their strength.

use serde_json::json;

use crate::chatty;

#[test]
fn a_subcommand_after_a_flag_and_a_missing_prompt_file_are_not_sent() {
    let (home, server) = chatty();
    home.run(["--offline", "list"])
        .failure()
        .says("must come before its flags");
    home.run(["--system-prompt", "./none.md", "-p", "hi"])
        .failure()
        .says("none.md");
    assert!(server.requests().is_empty());
    home.run(["--system-prompt", "/ is the root", "-p", "list"])
        .success();
}

#[test]
fn a_misspelt_setting_is_reported() {
    let (home, _server) = chatty();
    home.set("images.blockImages", json!(true));
    home.set("shell_path", json!("sh"));
    home.run(["-p", "hi"])
        .success()
        .says(r#"write "images": { "blockImages""#)
        .says("write `shellPath`");
}

#[test]
fn a_gateway_that_is_described_wrongly_takes_its_provider_out() {
    let (home, server) = chatty();
    let url = server.provider()["baseUrl"].take();
    for (models, cause) in [
        (
            json!({"providers": {"openai": {"baseURL": url}}}),
            "must be spelled `baseUrl`",
        ),
        (
            json!({"openai": {"baseUrl": url}}),
            "must be inside `providers`",
        ),
        (
            json!({"providers": {"openai": {"baseUrl": url, "models": [{"id": "m", "maxTokens": "1"}]}}}),
            "`maxTokens`: invalid type",
        ),
    ] {
        home.write("~/.pinfold/models.json", models.to_string());
        home.run(["--model", "openai/m", "-p", "hi"])
            .failure()
            .says(cause);
    }
}

#[test]
fn the_only_servers_missing_key_is_named() {
    let (home, server) = chatty();
    let mut provider = server.provider();
    provider["apiKey"] = json!("$UNSET_KEY");
    home.write("~/.pinfold/settings.json", "{}");
    home.write(
        "~/.pinfold/models.json",
        json!({"providers": {"own": provider}}).to_string(),
    );
    home.run(["-p", "hi"]).failure().says("UNSET_KEY");
}
