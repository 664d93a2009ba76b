//! A package starts from an image of its memory, which must hold nothing that differs between starts.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use pinfold_test_support::{ModelServer, Reply, finish};
use serde_json::{Value, json};

use crate::user::{User, fixture};

const FACTS: &str = "({random: Math.random(), id: crypto.randomUUID(), now: Date.now(), folder: process.cwd(), word: WORD})";

/// A package that tells the facts as they were at the top of its module, or as they are in its factory.
fn user_with(fixture_name: &str) -> (User, PathBuf) {
    let user = User::new();
    let script = fixture(fixture_name).replace("FACTS", FACTS);
    let folder = user.add("it", &script, &[]);
    user.use_model(&ModelServer::script([Reply::text("unused")]));
    (user, folder.join("extensions/main.ts"))
}

fn facts_in(user: &User, workspace: &str) -> Value {
    let folder = user.root.join(workspace);
    fs::create_dir_all(&folder).unwrap();
    let said = finish(user.command(["-p", "/facts"]).current_dir(folder), None)
        .success()
        .output();
    serde_json::from_str(&said[said.find('{').unwrap()..=said.rfind('}').unwrap()]).unwrap()
}

fn images(user: &User) -> BTreeMap<PathBuf, SystemTime> {
    let entries = fs::read_dir(user.agent.join("cache/components-v1"))
        .unwrap()
        .map(Result::unwrap);
    // The cache is shared with other tests.
    let private = user.pi_stand_in();
    let own = private
        .parent()
        .unwrap()
        .file_name()
        .unwrap()
        .to_str()
        .unwrap();
    entries
        .filter(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(&format!("snapshot-v1-{own}"))
        })
        .map(|entry| (entry.path(), entry.metadata().unwrap().created().unwrap()))
        .collect()
}

/// Starts until the images stay as they are.
fn warm(user: &User) -> BTreeMap<PathBuf, SystemTime> {
    for _ in 0..3 {
        facts_in(user, "one");
    }
    let found = images(user);
    assert!(!found.is_empty());
    found
}

#[test]
fn two_starts_differ_in_random_numbers_time_and_workspace() {
    for script in ["snapshots/late.ts", "snapshots/early.ts"] {
        let (user, _) = user_with(script);
        let before = warm(&user);
        let (one, two) = (facts_in(&user, "one"), facts_in(&user, "two"));
        assert_eq!(images(&user), before);
        for fact in ["random", "id", "now", "folder"] {
            assert_ne!(one[fact], two[fact], "{script}: {fact}");
        }
    }
}

#[test]
fn a_changed_file_grant_or_version_discards_the_image() {
    let (user, script) = user_with("snapshots/late.ts");
    let first = warm(&user);
    user.write(&script, user.read(&script).replace("before", "later!"));
    assert_eq!(facts_in(&user, "one")["word"], json!("later!"));
    let second = warm(&user);
    assert_ne!(second, first);

    user.grant("conversation");
    let third = warm(&user);
    assert_ne!(third, second);

    let record = third
        .keys()
        .find(|path| path.extension().unwrap() == "json")
        .unwrap();
    let older = user
        .read(record)
        .replace(env!("CARGO_PKG_VERSION"), "0.0.1");
    user.write(record, older);
    assert_ne!(warm(&user), third);
}

#[test]
fn a_damaged_image_is_rebuilt() {
    let (user, _) = user_with("snapshots/late.ts");
    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| {
            let middle = bytes.len() / 2;
            bytes[middle..].fill(0x55);
        },
    ];
    for damage in damages {
        let mut damaged = Vec::new();
        for path in warm(&user).into_keys() {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(&path, &bytes).unwrap();
            damaged.push((path, bytes));
        }
        assert_eq!(facts_in(&user, "one")["word"], json!("before"));
        assert!(
            damaged
                .iter()
                .any(|(path, bytes)| fs::read(path).is_ok_and(|now| now != *bytes))
        );
    }
}
