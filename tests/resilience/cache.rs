//! The cache holds nothing that cannot be made again.

use std::fs;
use std::path::Path;

use pinfold_test_support::{Home, ModelServer, Reply, system_prompt};
use serde_json::json;

type Harm = fn(Vec<u8>) -> Vec<u8>;

fn damage(folder: &Path, harm: Harm) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            damage(&path, harm);
        } else {
            fs::write(&path, harm(fs::read(&path).unwrap())).unwrap();
        }
    }
}

#[test]
fn every_cached_file_is_made_again_after_damage() {
    let home = Home::new();
    home.write("notes.txt", "three short words");
    home.run(["install", "builtin:word-count", "--yes"])
        .success();
    let counts = || {
        let call = Reply::call("word_count", json!({"path": "notes.txt"}));
        let server = ModelServer::script([call, Reply::text("done")]);
        home.use_model(&server);
        let outcome = home.run(["-p", "go"]).success();
        assert!(server.tool_results()[0].contains('3'));
        assert!(system_prompt(&server.requests()[0]).contains("word-count"));
        outcome
    };
    counts();
    let harms: [Harm; 3] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| vec![0xff; bytes.len()],
    ];
    for harm in harms {
        damage(&home.agent.join("cache"), harm);
        counts().says("it is damaged; compiling");
        assert_eq!(counts().stderr, "");
    }
    fs::remove_dir_all(home.agent.join("cache")).unwrap();
    assert_eq!(counts().stderr, "");
}
