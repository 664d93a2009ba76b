//! `pinfold search`

use pinfold_test_support::{Home, ModelServer, Reply, Response, Server};
use serde_json::json;

#[test]
fn only_packages_for_pi_and_pinfold_are_listed_and_their_text_stays_text() {
    let found = |name: &str, keyword: &str| json!({"package": {"name": name, "version": "1.0.0", "keywords": [keyword], "description": "A\u{1b}[2J\nlist"}});
    let objects = [
        found("pi-todo", "pi-package"),
        found("todo", "react"),
        found("@acme/todo", "pinfold-package"),
        found("a; rm -rf", "pi-package"),
    ];
    let registry = Server::start(move |_| Response::json(200, &json!({"objects": objects})));
    let home = Home::new();
    home.write(
        "~/.npmrc",
        format!(
            "registry={}/npm\n//{}/npm/:_authToken=t",
            registry.url(),
            registry.host()
        ),
    );
    let listing = home
        .run(["search", "to", "do&x"])
        .success()
        .never_says("\u{1b}")
        .stdout;
    let rows: Vec<Vec<_>> = listing
        .lines()
        .map(|line| line.split_whitespace().take(3).collect())
        .collect();
    assert_eq!(
        rows,
        [
            ["npm:pi-todo", "1.0.0", "pi"],
            ["npm:@acme/todo", "1.0.0", "pinfold"]
        ]
    );
    let is_narrow = |path: &str| {
        path.starts_with("/npm/-/v1/search?text=keywords%3Apinfold-package%2Cpi-package+to+do%26x&")
    };
    let mut requests = registry.requests().into_iter();
    assert!(
        requests.any(|one| is_narrow(&one.path) && one.header("authorization") == Some("Bearer t"))
    );
}

#[test]
fn what_does_not_parse_as_the_subcommand_is_still_a_prompt() {
    let (home, model) = (Home::new(), ModelServer::from_fn(|_| Reply::text("Heard.")));
    home.use_model(&model);
    home.run(["search", "the logs", "-p"])
        .success()
        .says("Heard.");
    home.run(["publish", "the notes"]).success().says("Heard.");
}
