//! The agent writes an extension, and uses it in the same session once the user agrees.

use std::env;

use pinfold_test_support::{Home, ModelServer, Reply, Rpc, system_prompt, tool_names};
use serde_json::json;

const SOURCE: &str = r#"#include "pinfold.h"
static pinfold_result shout(const char *arguments) {
    return pinfold_ok("%s!", pinfold_json_string(arguments, "text"));
}
void pinfold_activate(void) {
    pinfold_tool("shout", "Add a mark", "{\"type\": \"object\"}", shout);
}
"#;

#[test]
#[ignore = "needs C's toolchain"]
fn the_agent_reads_its_manual_builds_a_tool_and_calls_it() {
    let home = Home::new();
    let skill = home.agent.join("manual/extending-pinfold");
    let bash = |arguments| {
        Reply::call(
            "bash",
            json!({"command": format!("'{}' {arguments}", env!("CARGO_BIN_EXE_pinfold"))}),
        )
    };
    let install = || Reply::call("install_package", json!({"path": "loud"}));
    let model = ModelServer::script([
        Reply::call("read", json!({"path": skill.join("docs/languages.md")})),
        bash("new loud --lang c"),
        Reply::call(
            "write",
            json!({"path": "loud/src/main.c", "content": SOURCE}),
        ),
        bash("build loud"),
        bash("install ./loud --yes"),
        install(),
        install(),
        Reply::call("shout", json!({"text": "hello"})),
        Reply::text("done"),
    ]);
    home.use_model(&model);
    let mut command = home.command::<&str>([]);
    // The test's home has no toolchain, so the commands are pointed at the real user's.
    let real_home = env::home_dir().unwrap();
    command.env(
        "RUSTUP_HOME",
        env::var_os("RUSTUP_HOME").unwrap_or(real_home.join(".rustup").into()),
    );
    command.env(
        "WASI_SYSROOT",
        env::var_os("WASI_SYSROOT").expect("run this through scripts/test"),
    );
    let mut agent = Rpc::start(command, [json!("No"), json!("Always allow")]);
    agent.run("give yourself a tool that shouts");

    let (requests, results) = (model.requests(), model.tool_results());
    assert!(system_prompt(&requests[0]).contains(skill.join("SKILL.md").to_str().unwrap()));
    assert!(
        results[0].contains("# Writing an extension") && results[3].contains("Built loud/"),
        "{results:#?}"
    );
    assert!(
        results[4].contains("error") && results[5].contains("declined"),
        "{results:#?}"
    );
    assert!(!tool_names(&requests[6]).contains(&"shout".to_owned()));
    assert_eq!(results[7], "hello!");
    let prompt = agent.hears("Install this package");
    assert!(
        prompt["permission"].is_object() && prompt["title"].as_str().unwrap().contains("read:."),
        "{prompt}"
    );
}
