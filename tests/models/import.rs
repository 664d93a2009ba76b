//! `pinfold import`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pinfold_test_support::{Home, ModelServer, Reply, finish};
use serde_json::{Value, json};

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                [(path.clone(), std::fs::read(path).unwrap())].into()
            }
        })
        .collect()
}

#[test]
#[ignore = "needs Node"]
fn a_pi_user_carries_on_where_they_were_and_pis_files_stay() {
    let (home, server) = (
        Home::new(),
        ModelServer::script([Reply::text("said to Pi"), Reply::text("said to Pinfold")]),
    );
    finish(home.pi(&server).args(["-p", "First"]), None).success();
    let settings = json!({"defaultProvider": "test", "defaultModel": "model", "theme": "light", "sessionDir": "elsewhere",
        "skills": ["./more", "!old"], "packages": ["npm:kit", {"source": "git:example.com/a/b"}]});
    home.write(
        "~/.pi/agent/settings.json",
        format!("\u{feff}{settings}\r\n"),
    );
    home.write("~/.pi/agent/auth.json", json!({"groq": {"type": "api_key", "key": "secret"}, "anthropic": {"type": "oauth", "access": "secret"}}).to_string());
    home.write("~/.pi/agent/AGENTS.md", "Be terse.");
    home.set("theme", json!("dark"));
    let (pis, ours) = (files(&home.path("~/.pi")), files(&home.agent));

    home.run(["import", "--dry-run"])
        .success()
        .says("Would import sessions: 1");
    assert_eq!(files(&home.agent), ours);
    insta::assert_snapshot!(home.run(["import"]).success().output(), @r"
    Imported providers: test
    Imported keys: groq
    Imported settings: defaultProvider, defaultModel, skills
    Imported files: AGENTS.md
    Imported sessions: 1
    Skipped the account sign-in for `anthropic`: it was issued to Pi
    Skipped the setting `sessionDir`: the two programs would write the same files; `--fork <file>` copies a session from there
    Skipped `theme` in settings.json: Pinfold has its own
    Pi's packages need your consent to what they may do. Install those you want:
      pinfold install npm:kit
      pinfold install git:example.com/a/b
    ");
    let settings: Value = home.read("~/.pinfold/settings.json").parse().unwrap();
    assert_eq!(
        (&settings["theme"], &settings["skills"]),
        (
            &json!("dark"),
            &json!([home.path("~/.pi/agent/more"), "!old"])
        )
    );

    assert_eq!(
        home.run(["-c", "-p", "Second"]).success().stdout,
        "said to Pinfold\n"
    );
    assert!(
        ["said to Pi", "Be terse."]
            .iter()
            .all(|text| server.requests()[1].to_string().contains(text))
    );
    let ours = files(&home.agent);
    home.run(["import"]).success().says("nothing new");
    assert_eq!(
        (files(&home.path("~/.pi")), files(&home.agent)),
        (pis, ours)
    );
}

#[test]
fn a_broken_file_or_a_link_into_pis_folder_stops_the_import_before_any_write() {
    let home = Home::new();
    home.run(["import"]).failure().says("--from");
    home.write(
        "~/.pi/agent/auth.json",
        json!({"groq": {"type": "api_key", "key": "secret"}}).to_string(),
    );
    home.write("~/.pi/agent/settings.json", "{\noops");
    home.run(["import"])
        .failure()
        .says("settings.json")
        .says("line 2");
    assert!(!home.agent.exists());

    home.write("~/.pi/agent/settings.json", "{}");
    std::fs::create_dir(&home.agent).unwrap();
    std::os::unix::fs::symlink(
        home.write("~/.pi/agent/linked.json", "{}"),
        home.agent.join("auth.json"),
    )
    .unwrap();
    home.run(["import"]).failure().says("which is Pi's");
    assert_eq!(home.read("~/.pi/agent/linked.json"), "{}");
    std::fs::remove_file(home.agent.join("auth.json")).unwrap();
    home.run(["import"]).success().says("Imported keys: groq");
}
