//! Grants on files, the package's own files and its private folder.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use pinfold_policy::Limit;

use crate::fixture::Fixture;

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn reading_takes_a_grant_and_the_refusal_names_it() {
    let fixture = Fixture::new("files");
    let absolute = fixture.home.write("src/a.txt", "text");
    for (action, path) in [
        ("read", "src/a.txt"),
        ("size", "src/a.txt"),
        ("list", "."),
        ("list", "src"),
    ] {
        fixture
            .file(action, path, "")
            .await
            .is_refused("pinfold grant tested read:.");
    }
    fixture.grant("read:.");
    for path in [
        "src/a.txt",
        "./src//a.txt",
        "src/../src/a.txt",
        "../work/src/a.txt",
        absolute.to_str().unwrap(),
    ] {
        fixture.file("read", path, "").await.is("text");
    }
    fixture.file("list", ".", "").await.is("src");
    fixture.file("size", "src/a.txt", "").await.is("4");
    fixture
        .file("real_path", "src/../src/a.txt", "")
        .await
        .is(absolute.to_str().unwrap());
    assert!(
        fixture
            .file("read", "missing", "")
            .await
            .fails("No such file")
            .refusals
            .is_empty()
    );
    fixture
        .file("list", "..", "")
        .await
        .is_refused("tried to read");
    fixture
        .file("list_root_handle", "", "")
        .await
        .is_refused("tried to read /");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn every_change_takes_a_grant_to_write() {
    let fixture = Fixture::new("files");
    fixture.home.write("a", "text");
    let changes = [
        ("write", "new", "one"),
        ("append", "a", " more"),
        ("touch", "a", ""),
        ("make_folders", "x/y/z", ""),
        ("hard_link", "a", "x/hard"),
        ("symlink", "a", "soft"),
        ("rename", "new", "x/y/renamed"),
        ("resize", "sized", "3"),
        ("remove", "sized", ""),
    ];
    fixture.grant("read:.");
    for (action, path, other) in changes {
        fixture
            .file(action, path, other)
            .await
            .is_refused("pinfold grant tested write:.");
    }
    fixture.file("list", ".", "").await.is("a");
    fixture.file("read", "a", "").await.is("text");

    fixture.grant("write:.");
    for (action, path, other) in changes {
        fixture.file(action, path, other).await.is("done");
    }
    assert_eq!(
        ["soft", "x/hard", "x/y/renamed"].map(|path| fixture.home.read(path)),
        ["text more", "text more", "one"]
    );
    fixture.file("remove_all", "x", "").await.is("done");
    fixture.file("list", ".", "").await.is("a soft");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_narrow_grant_covers_nothing_beside_it() {
    let fixture = Fixture::new("files");
    fixture.home.write("build/keep", "");
    fixture.grant("write:build/out");
    fixture
        .file("make_folders", "build/out/deep", "")
        .await
        .is("done");
    fixture
        .file("write", "build/out/deep/a", "")
        .await
        .is("done");
    fixture
        .file("write", "build/outer", "")
        .await
        .is_refused("build/outer");
    fixture
        .file("rename", "build/out/deep/a", "build/a")
        .await
        .is_refused("move or link");
    fixture
        .file("hard_link", "build/keep", "build/out/keep")
        .await
        .is_refused("move or link");
    fixture
        .file("list", "build", "")
        .await
        .is_refused("tried to read");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn links_are_judged_by_where_they_lead() {
    let fixture = Fixture::new("files");
    let outside = fixture.home.write("../outside/secret", "secret");
    fixture.home.write("inside", "text");
    for (target, link) in [
        ("inside", "near"),
        (".", "here"),
        ("../outside/secret", "relative"),
        (outside.to_str().unwrap(), "absolute"),
        ("../outside", "folder"),
        ("../outside/planted", "dangling"),
        ("loop", "loop"),
    ] {
        symlink(target, fixture.home.path(link)).unwrap();
    }
    fixture.grant("write:.");
    fixture.file("read", "here/here/near", "").await.is("text");
    fixture.file("read_link", "near", "").await.is("inside");
    assert_eq!(
        fixture.file("list", "here", "").await.result,
        fixture.file("list", ".", "").await.result
    );
    fixture.file("read", "loop", "").await.fails("loop");
    for path in ["relative", "absolute", "folder/secret", "../outside/secret"] {
        for action in ["read", "size", "write", "touch"] {
            fixture
                .file(action, path, "")
                .await
                .is_refused("outside/secret");
        }
    }
    fixture
        .file("write", "dangling", "")
        .await
        .is_refused("outside/planted");
    fixture
        .file("read_beneath", ".", "folder/secret")
        .await
        .is_refused("outside/secret");
    fixture
        .file("read_beneath", ".", "../outside/secret")
        .await
        .is_refused("outside/secret");
    fixture.file("remove", "relative", "").await.is("done");

    fixture.grant(&format!("read:{}/outside", fixture.home.root.display()));
    fixture.file("read", "folder/secret", "").await.is("secret");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_refusal_does_not_tell_whether_the_path_exists() {
    let fixture = Fixture::new("files");
    fixture.home.write("../outside/present", "");
    fixture.home.write("a", "text");
    fixture.grant("write:.");
    for action in [
        "read",
        "size",
        "list",
        "read_link",
        "make_folders",
        "remove",
    ] {
        let present = fixture.file(action, "../outside/present", "").await;
        assert_eq!(
            present.result,
            fixture.file(action, "../nowhere/absent", "").await.result,
            "{action}"
        );
    }
    for path in ["../outside/../work/a", "../nowhere/../work/a"] {
        fixture.file("read", path, "").await.is("text");
    }
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_guest_makes_no_link_that_leads_out_even_once_moved() {
    let fixture = Fixture::new("files");
    fixture.home.write("a/b/keep", "");
    let target = fixture.home.write("target", "text");
    fixture.grant("write:.");
    for outside in [
        "../outside",
        "a/../../outside",
        fixture.home.home.to_str().unwrap(),
    ] {
        fixture
            .file("symlink", outside, "link")
            .await
            .is_refused("move or link");
    }
    fixture
        .file("symlink", "../../target", "a/b/link")
        .await
        .is("done");
    fixture.file("rename", "a/b/link", "link").await.is("done");
    assert_eq!(fixture.home.path("link").canonicalize().unwrap(), target);
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn swapping_a_folder_or_a_file_for_a_link_never_wins_the_race() {
    let fixture = Fixture::new("files");
    fixture.home.write("../outside/file", "secret");
    fixture.home.write("folder/file", "plain");
    fixture.home.write("file", "plain");
    symlink("../outside", fixture.home.path("folder.link")).unwrap();
    symlink("../outside/file", fixture.home.path("file.link")).unwrap();
    fixture.grant("read:.");
    for (name, path) in [("folder", "folder/file"), ("file", "file")] {
        let (real, link) = (
            fixture.home.path(name),
            fixture.home.path(format!("{name}.link")),
        );
        let stop = std::sync::Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let swapper = std::thread::spawn(move || {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            while !stopped.load(Ordering::Relaxed) {
                renameat_with(CWD, &real, CWD, &link, RenameFlags::EXCHANGE).unwrap();
            }
        });
        let (mut was_read, mut was_refused) = (false, false);
        while !(was_read && was_refused) {
            let seen = fixture.file("read_often", path, "500").await;
            let contents = seen.result.unwrap();
            assert!(!contents.contains("secret"));
            was_read |= contents == "plain";
            was_refused |= !seen.refusals.is_empty();
        }
        stop.store(true, Ordering::Relaxed);
        swapper.join().unwrap();
    }
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_pipe_is_not_opened_and_open_files_are_limited() {
    let fixture = Fixture::new("files");
    fixture.home.write("a", "");
    assert!(
        fixture
            .home
            .program("mkfifo")
            .arg("pipe")
            .status()
            .unwrap()
            .success()
    );
    fixture.grant("read:.");
    fixture.file("read", "pipe", "").await.fails("supported");
    fixture.file("open_many", "a", "100").await.is("done");
    fixture
        .file("open_many", "a", "1000")
        .await
        .is_refused("limit of 128 open files");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn own_files_are_read_only_and_the_private_folder_needs_no_grant() {
    let fixture = Fixture::new("files");
    fixture.home.write(fixture.own.join("data.txt"), "data");
    fixture.file("read", "$OWN/data.txt", "").await.is("data");
    fixture
        .file("write", "$OWN/data.txt", "")
        .await
        .is_refused("tried to write");
    fixture
        .file("make_folders", "$PRIVATE/.git", "")
        .await
        .is("done");
    fixture
        .file("write", "$PRIVATE/.git/config", "kept")
        .await
        .is("done");
    fixture
        .file("read", "$PRIVATE/.git/config", "")
        .await
        .is("kept");
    fixture
        .file("list", "$PRIVATE/..", "")
        .await
        .is_refused("tried to read");
    fixture
        .file("write", "$PRIVATE/../other", "")
        .await
        .is_refused("tried to write");
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn the_private_folder_has_a_quota_however_it_is_filled() {
    let fixture = Fixture::new("files").limit(Limit::PrivateFolder, 0.25);
    let full = "private folder limit of 0.25 MiB";
    for _ in 0..3 {
        fixture.file("fill", "$PRIVATE/a", "200").await.is("done");
    }
    fixture
        .file("fill", "$PRIVATE/b", "200")
        .await
        .is_refused(full);
    fixture.file("remove", "$PRIVATE/a", "").await.is("done");
    fixture.file("fill", "$PRIVATE/b", "200").await.is("done");
    fixture.file("remove", "$PRIVATE/b", "").await.is("done");

    fixture
        .file("resize", "$PRIVATE/sparse", "1000000000")
        .await
        .is_refused(full);
    fixture
        .file("fill_deleted", "$PRIVATE/gone", "100")
        .await
        .is_refused(full);
    fixture
        .file("make_folders", &format!("$PRIVATE/{}", "d/".repeat(70)), "")
        .await
        .is_refused(full);

    fixture.grant("write:.");
    fixture.file("fill", "large", "400").await.is("done");
    fixture
        .file("rename", "large", "$PRIVATE/large")
        .await
        .fails("ross-device");
    assert_eq!(
        fs::metadata(fixture.home.path("large")).unwrap().len(),
        400 << 10
    );
}

#[tokio::test]
#[ignore = "needs the wasm target"]
async fn a_granted_folder_can_be_made_with_those_above_it() {
    let fixture = Fixture::new("files");
    let make = |path| fixture.file("make_folders", path, "");
    make(".pi/todos").await.is_refused("tried to");
    fixture.grant("write:.pi/todos");
    make(".pi/todos").await.is("done");
    make(".pi/extensions").await.is_refused("tried to");
}
