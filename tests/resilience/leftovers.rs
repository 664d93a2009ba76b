//! What a killed process leaves is swept, and nothing else is.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::time::SystemTime;

use pinfold_test_support::{Home, ModelServer, Response, Rpc, Server, finish, wait_for};

use crate::world::leftovers;

#[test]
fn a_download_is_swept_once_its_process_is_dead_even_beside_a_running_agent() {
    let (home, model) = (Home::with_shared_cache(), ModelServer::script([]));
    home.use_model(&model);
    home.run(["install", "builtin:word-count", "--yes"])
        .success();
    let mut agent = Rpc::start(home.command(["--no-session"]), []);
    agent.data(serde_json::json!({"type": "get_state"}));
    let server = Server::start(|_| {
        Response::stream(|connection| {
            connection.write_all(b"the start")?;
            connection.read(&mut [0]).map(drop)
        })
    });
    let mut command = home.command(["install", &format!("{}/kit.tgz", server.url())]);
    let mut install = command.stderr(Stdio::null()).spawn().unwrap();
    wait_for("the download", || server.requests().pop());
    let store = home.agent.join("store");

    home.run(["list"]).success();
    assert_eq!(leftovers(&store).len(), 1);
    install.kill().unwrap();
    install.wait().unwrap();
    home.run(["list"]).success();
    assert_eq!(leftovers(&store).len(), 0);
}

#[test]
fn old_temporary_files_go_and_the_users_own_stay() {
    let home = Home::new();
    let plant = |path: &str, is_old: bool| {
        let path = home.write(path, "content");
        if is_old {
            let file = File::open(&path).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        path
    };
    fs::create_dir(&home.agent).unwrap();
    let settings = home.write("~/dotfiles/settings.json", "{}");
    symlink(settings, home.agent.join("settings.json")).unwrap();
    let swept = [
        plant("~/.pinfold/.tmpAb12Cd", true),
        plant("~/.pinfold/cache/components-v1/.tmpAb12Cd", true),
        plant("~/.pinfold/state/.pinfold-draft-Ab12Cd", false),
        plant("~/.pinfold/protections/.pinfold-draft-Ab12Cd", false),
        plant("~/.pinfold/cache/protections/.pinfold-draft-Ab12Cd", false),
        plant("~/.pinfold/set-aside/.pinfold-draft-Ab12Cd", false),
        plant("~/dotfiles/.pinfold-draft-Ab12Cd", false),
        plant(".pinfold/.pinfold-draft-Ab12Cd", false),
    ];
    let kept = [
        plant("~/.pinfold/.tmpInUse1", false),
        plant("~/.pinfold/.tmp-notes", true),
        plant("~/dotfiles/.tmpAb12Cd", true),
        plant(".pinfold/.tmpAb12Cd", true),
        plant("~/elsewhere/file", true),
    ];
    let link = home.path(".pinfold/.pinfold-draft-link");
    symlink(home.path("~/elsewhere"), link).unwrap();

    home.run(["list"]).success();

    assert_eq!(swept.map(|path| path.exists()), [false; 8]);
    assert_eq!(kept.map(|path| path.exists()), [true; 5]);
}

#[test]
fn an_install_sweeps_the_systems_temporary_folder_of_its_own_leftovers() {
    let home = Home::with_shared_cache();
    let abandoned = home.write("~/tmp/.pinfold-draft-Ab12Cd/runtime/file", "");
    let foreign = home.write("~/tmp/.tmpAb12Cd", "");
    let in_use = File::open(home.write("~/tmp/.pinfold-draft-InUse1", "")).unwrap();
    in_use.lock().unwrap();

    let mut install = home.command(["install", "builtin:word-count", "--yes"]);
    finish(install.env("TMPDIR", home.path("~/tmp")), None).success();

    assert!(!abandoned.exists() && foreign.exists());
    assert_eq!(fs::read_dir(home.path("~/tmp")).unwrap().count(), 2);
}
