//! Another program deletes, replaces or rewrites the file of a session that is open.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use pinfold_test_support::{Home, Rpc};
use serde_json::json;

use crate::{chatty, last_texts, session_files};

/// Has two turns, lets `disturb` at the file with its content after the first, and has a third.
/// The user must hear where all of it is. Gives the file that it began in, and that one.
fn outlasts(disturb: impl FnOnce(&Home, &Path, &[u8])) -> (Home, PathBuf, PathBuf) {
    let (home, server) = chatty();
    let mut agent = Rpc::start(home.command([] as [&str; 0]), []);
    agent.run("one");
    let first = session_files(&home.agent).remove(0);
    let earlier = fs::read(&first).unwrap();
    agent.run("two");
    disturb(&home, &first, &earlier);
    agent.run("three");
    let state = agent.data(json!({"type": "get_state"}));
    let saved = state["sessionFile"].as_str().unwrap();
    let notice = agent.hears("the whole session is");
    assert!(notice["message"].as_str().unwrap().contains(saved));
    home.run(["--session", saved, "-p", "beside"])
        .failure()
        .says("open in another process");
    agent.close();
    let notices = agent.transcript().matches("the whole session is").count();
    assert_eq!(notices, 1);

    let id = state["sessionId"].as_str().unwrap();
    home.run(["--session", id, "-p", "four"])
        .success()
        .never_says("warning");
    let expected = "one,reply 1,two,reply 2,three,reply 3,four";
    assert_eq!(last_texts(&server).join(","), expected);
    (home, first, saved.into())
}

fn replace(file: &Path, content: &[u8]) {
    fs::write(file.with_extension("new"), content).unwrap();
    fs::rename(file.with_extension("new"), file).unwrap();
}

#[test]
fn a_file_that_is_gone_or_holds_nothing_new_is_written_again() {
    let disturbances: [fn(&Home, &Path, &[u8]); 7] = [
        |_, file, _| fs::remove_file(file).unwrap(),
        |home, _, _| fs::remove_dir_all(home.agent.join("sessions")).unwrap(),
        |home, file, _| fs::rename(file, home.path("moved")).unwrap(),
        |_, file, _| replace(file, &fs::read(file).unwrap()),
        |_, file, earlier| replace(file, earlier),
        |_, file, earlier| fs::write(file, earlier).unwrap(),
        |_, file, _| fs::write(file, "").unwrap(),
    ];
    for disturb in disturbances {
        let (home, first, saved) = outlasts(disturb);
        assert_eq!(saved, first);
        assert_eq!(session_files(&home.agent), [first]);
    }
}

#[test]
fn content_from_elsewhere_is_left_alone_and_the_session_moves_beside_it() {
    let writers: [fn(&Path, &[u8]); 2] = [replace, |file, new| fs::write(file, new).unwrap()];
    let changes: [fn(String) -> String; 2] = [
        |text| text + "{\"type\":\"custom\",\"id\":\"elsewhere\"}\n",
        |text| text.replace("\"two\"", "\"owt\""),
    ];
    for (write, change) in writers
        .into_iter()
        .flat_map(|one| changes.map(|c| (one, c)))
    {
        let mut theirs = String::new();
        let (home, first, saved) = outlasts(|_, file, _| {
            theirs = change(fs::read_to_string(file).unwrap());
            write(file, theirs.as_bytes());
        });
        assert_eq!(home.read(&first), theirs);
        assert_eq!(session_files(&home.agent), [first, saved]);
    }
}

#[test]
fn a_link_in_its_place_is_not_written_through() {
    let (home, ..) = outlasts(|home, file, _| {
        fs::remove_file(file).unwrap();
        symlink(home.write("~/.profile", ""), file).unwrap();
    });
    assert_eq!(home.read("~/.profile"), "");
}

#[test]
fn a_copy_that_another_process_has_opened_is_left_to_it() {
    let mut held = None;
    let (_home, first, saved) = outlasts(|_, file, earlier| {
        replace(file, earlier);
        held.insert(File::open(file).unwrap()).lock().unwrap();
    });
    assert_ne!(first, saved);
}

#[test]
fn a_touch_is_no_news_and_a_loss_after_the_last_turn_is_made_up_at_the_end() {
    let (home, _server) = chatty();
    let mut agent = Rpc::start(home.command([] as [&str; 0]), []);
    agent.run("one");
    let file = session_files(&home.agent).remove(0);
    let touched = File::open(&file).unwrap();
    touched.set_modified(std::time::UNIX_EPOCH).unwrap();
    agent.run("two");
    assert!(!agent.transcript().contains("the whole session"));

    let whole = home.read(&file);
    fs::remove_file(&file).unwrap();
    agent.close();
    assert_eq!(home.read(&file), whole);
    agent.hears("was deleted while it was open");
}
