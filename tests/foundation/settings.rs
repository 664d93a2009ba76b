//! What a settings file says in vain is named, and what it may say is in force.

use pinfold_test_support::{Home, ModelServer, Reply, Response, Server, assert_has};
use serde_json::json;

fn from_pi() -> String {
    let settings = json!({
        "$schema": "anywhere", "theme": "dark", "tuiMode": "regular", "hideThinkngBlock": true,
        "retry": {"maxRetries": 1, "provider": {"maxRetries": 2}, "enabeld": false}, "myPackage": {},
    });
    format!("\u{feff}{settings}\r\n")
}

const NAMED: [&str; 5] = [
    "`tuiMode`",
    "did you mean `hideThinkingBlock`",
    "`retry.provider`",
    "did you mean `retry.enabled`",
    "`myPackage`",
];

#[test]
fn doctor_and_import_name_each_key_without_effect_and_no_other() {
    let home = Home::new();
    home.write("~/.pi/agent/settings.json", from_pi());
    let imported = home.run(["import"]).success().output();
    let examined = home.run(["doctor", "--json"]).success().json();
    assert_eq!(imported.matches("has no effect").count(), NAMED.len());
    assert_eq!(examined["settings"].as_array().unwrap().len(), NAMED.len());
    for key in NAMED {
        assert_has(&imported, key);
        assert_has(&examined["settings"].to_string(), key);
    }
}

#[test]
fn the_proxy_setting_is_used_and_a_project_cannot_set_it() {
    let (home, server) = (Home::new(), ModelServer::script([Reply::text("Direct.")]));
    let proxy = Server::start(|_| Response::new(400, "the proxy was asked"));
    home.use_model(&server);
    home.write(
        ".pinfold/settings.json",
        json!({"httpProxy": proxy.url()}).to_string(),
    );
    let outcome = home.run(["-a", "-p", "go"]).success();
    outcome.says("Direct.").says("a project may not set it");

    let models = home.read("~/.pinfold/models.json");
    home.write(
        "~/.pinfold/models.json",
        models.replace("127.0.0.1", "model.example.test"),
    );
    home.set("httpProxy", json!(proxy.url()));
    home.run(["-p", "go"]).failure().says("the proxy was asked");
}
