//! `edit` and `write` leave a file's old content or its new, and all else about it as it was.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use pinfold_test_support::{Home, Mounts, Outcome, finish};
use rustix::fs::{XattrFlags, getxattr, setxattr};
use serde_json::{Value, json};

const MIB: usize = 1 << 20;

fn old() -> String {
    "first\n".to_owned() + &"a line that stays\n".repeat(MIB / 18)
}

/// A call of each tool that puts `top` in the place of the first line.
fn calls(path: &str, top: &str) -> [(&'static str, Value); 2] {
    let edits = [json!({"oldText": "first", "newText": top})];
    let content = old().replace("first", top);
    [
        ("edit", json!({"path": path, "edits": edits})),
        ("write", json!({"path": path, "content": content})),
    ]
}

/// The kernel kills the process at the moment that a file of its passes `largest` bytes.
fn call(home: &Home, (tool, arguments): &(&str, Value), largest: usize, flags: &[&str]) -> Outcome {
    let mut command = home.program("prlimit");
    command.args([&format!("--fsize={largest}"), "--core=0"]);
    command.args([env!("CARGO_BIN_EXE_pinfold"), "call", tool, "-"]);
    finish(command.args(flags), Some(&arguments.to_string()))
}

fn killed_midway(home: &Home, request: &(&str, Value)) {
    let outcome = call(home, request, 2 * MIB, &[]);
    assert!(outcome.code < 0, "{}", outcome.output());
}

fn entries(home: &Home, folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.path(folder)).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn a_kill_in_the_middle_leaves_the_old_file_and_nothing_else() {
    let top = "x".repeat(2 * MIB);
    for request in calls("docs/large.txt", &top) {
        let home = Home::new();
        let path = home.write("docs/large.txt", old());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        killed_midway(&home, &request);
        assert!(home.read(&path) == old(), "{} tore it", request.0);
        assert_eq!(entries(&home, "docs"), std::slice::from_ref(&path));

        call(&home, &request, 8 * MIB, &[]).success();
        assert!(home.read(&path) == old().replace("first", &top));
        assert_eq!(path.metadata().unwrap().mode() & 0o7777, 0o640);
        assert_eq!(entries(&home, "docs"), [path]);
    }
    let (home, [_, write]) = (Home::new(), calls("docs/new.txt", &top));
    killed_midway(&home, &write);
    assert_eq!(entries(&home, "docs").len(), 0);
}

#[test]
fn a_file_with_two_names_keeps_both_and_a_kill_sets_its_old_content_aside() {
    let top = "x".repeat(2 * MIB);
    for request in calls("large.txt", &top) {
        let home = Home::new();
        let path = home.write("large.txt", old());
        fs::hard_link(&path, home.path("twin.txt")).unwrap();
        call(&home, &request, 8 * MIB, &[]).success();
        assert!(home.read("twin.txt") == old().replace("first", &top));
        assert_eq!(entries(&home, "~/.pinfold/set-aside").len(), 0);

        home.write(&path, old());
        killed_midway(&home, &request);
        let [folder, record] = entries(&home, "~/.pinfold/set-aside").try_into().unwrap();
        assert!(home.read(folder.join("large.txt")) == old());
        let record: Value = home.read(record).parse().unwrap();
        assert_eq!(record["path"], json!(path));
    }
}

#[test]
fn a_write_in_place_waits_until_the_old_content_can_be_kept() {
    let (home, [edit, _]) = (Home::new(), calls("large.txt", "new"));
    let path = home.write("large.txt", old());
    fs::hard_link(&path, home.path("twin.txt")).unwrap();
    let obstacle = home.write("~/.pinfold/set-aside", "");
    let refused = call(&home, &edit, 8 * MIB, &[]).failure();
    refused.says("its old content could not be kept");
    assert!(home.read(&path) == old());
    fs::remove_file(obstacle).unwrap();
    call(&home, &edit, 8 * MIB, &[]).success();
    assert!(home.read(&path).starts_with("new\n"));
}

#[test]
fn a_protected_file_and_one_granted_alone_stay_the_same_file() {
    let home = Home::new();
    let grants = ["--grant", "write:.envrc", "--grant", "write:~/notes.txt"];
    for name in [".envrc", "AGENTS.md", "~/notes.txt"] {
        for request in calls(name, "new") {
            let path = home.write(name, old());
            let before = path.metadata().unwrap().ino();
            call(&home, &request, 8 * MIB, &grants).success();
            assert!(home.read(&path).starts_with("new\n"), "{name}");
            assert_eq!(path.metadata().unwrap().ino(), before, "{name}");
        }
    }
}

fn attribute(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 64];
    let length = getxattr(path, name, &mut value).ok()?;
    Some(value[..length].to_vec())
}

#[test]
fn a_file_with_attributes_is_replaced_whole_and_keeps_just_its_own() {
    const ACCESS: &str = "system.posix_acl_access";
    let home = Home::new();
    let user = home.workspace.metadata().unwrap().uid();
    // In the kernel's form: the owner, the current user by number, the group, the mask and the rest.
    let mut list = 2_u32.to_le_bytes().to_vec();
    for (tag, id) in [(1, !0), (2, user), (4, !0), (0x10, !0), (0x20, !0)] {
        list.extend([tag, 0, 6, 0].into_iter().chain(id.to_le_bytes()));
    }
    let set = |path: &Path, name: &str, value: &[u8]| {
        setxattr(path, name, value, XattrFlags::empty()).unwrap();
    };
    let (labelled, listed) = (home.write("docs/labelled", ""), home.write("listed", ""));
    set(&labelled, "user.colour", b"green");
    set(&listed, ACCESS, &list);
    set(&home.path("docs"), "system.posix_acl_default", &list);

    for name in ["docs/labelled", "listed"] {
        for request in calls(name, &"x".repeat(2 * MIB)) {
            home.write(name, old());
            killed_midway(&home, &request);
            assert!(home.read(name) == old(), "{} tore {name}", request.0);
            call(&home, &request, 8 * MIB, &[]).success();
        }
    }
    assert_eq!(attribute(&labelled, "user.colour").unwrap(), b"green");
    assert_eq!(attribute(&labelled, ACCESS), None);
    assert_eq!(attribute(&listed, ACCESS), Some(list));
}

#[test]
fn a_full_disk_leaves_the_old_file_and_no_empty_new_one() {
    let home = Home::new();
    let [(_, edit), _] = calls("old.txt", &"x".repeat(MIB));
    let [_, (_, write)] = calls("new.txt", "new");
    home.write("edit", edit.to_string());
    home.write("write", write.to_string());
    let disk = Mounts::new(&home);
    disk.run("mkdir disk; mount -t tmpfs -o size=64k disk disk; printf first >disk/old.txt")
        .success();
    let call = |tool: &str| disk.run(&format!("cd disk; pinfold call {tool} - <../{tool}"));
    for tool in ["edit", "write"] {
        call(tool).failure().says("No space left");
    }
    let left = disk.run("ls -A disk; cat disk/old.txt").success();
    assert_eq!(left.stdout, "old.txt\nfirst");
    disk.run("mount -o remount,size=8m disk").success();
    for tool in ["edit", "write"] {
        call(tool).success();
    }
}

#[test]
fn a_mounted_file_is_written_through_and_another_disk_is_left_tidy() {
    let home = Home::new();
    home.write("source.txt", "first");
    let said = Mounts::new(&home).run(
        r#"mkdir disk; mount -t tmpfs disk disk; cd disk
        touch mounted; mount --bind ../source.txt mounted; printf first >plain
        touch .pinfold-draft-$(stat -c %i plain)
        for name in mounted plain; do
            pinfold call edit '{"path": "'$name'", "oldText": "first", "newText": "new"}' >&2
        done
        ls -A; cat plain"#,
    );
    assert_eq!(said.success().stdout, "mounted\nplain\nnew");
    assert_eq!(home.read("source.txt"), "new");
}
