//! `builtin:guard`.

use serde_json::json;

use crate::fixture::User;
use crate::running::Obedient;

fn user() -> User {
    let user = User::new();
    user.run(["install", "builtin:guard", "--yes"]).success();
    user.write("build/output", "built");
    user
}

#[test]
fn it_asks_before_a_destructive_command_and_about_nothing_else() {
    let user = user();
    let mut running = Obedient::start(&user, [json!(false), json!(true)]);
    assert!(
        running
            .call("bash", &json!({"command": "ls build"}))
            .contains("output")
    );
    let remove = json!({"command": "ls && rm -rf build"});
    assert!(
        running
            .call("bash", &remove)
            .contains("needs the user's approval")
    );
    assert!(user.path("build").exists());
    running.call("bash", &remove);
    assert!(!user.path("build").exists());
}

#[test]
fn with_no_user_it_blocks_what_its_config_does_not_allow() {
    let user = user();
    let run = |command: &str| user.call("bash", &json!({"command": command}));
    run("rm -rf build")
        .failure()
        .says("needs the user's approval");
    user.configure(
        "guard",
        json!({"allow": ["rm -rf build"], "block": ["touch"]}),
    );
    run("touch new").failure().says("forbid `touch`");
    user.run(["-p", "/guard git push --force"])
        .success()
        .says("You would be asked");
    run("rm -rf build").success();
    assert!(!user.path("build").exists() && !user.path("new").exists());
    user.configure("guard", json!({"blok": ["touch"]}));
    run("touch new")
        .failure()
        .says("config/guard.json")
        .says("blok");
}
