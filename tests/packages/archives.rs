//! Tarballs, well made and not.

use std::io::Write;

use pinfold_test_support::{Home, Outcome, Response, Server, finish};
use tar::{EntryType, Header};

use crate::fixtures::*;

/// A header that the tar crate would refuse to make.
fn header(kind: EntryType, name: &str, target: &str, size: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o644);
    header.set_cksum();
    header.as_bytes().to_vec()
}

/// Installs a valid package followed by these raw entries, with at most 64 MB of memory.
fn install_with(home: &Home, entries: impl IntoIterator<Item = Vec<u8>>) -> Outcome {
    let mut archive = builder();
    let prompt = [header(EntryType::Regular, "package/prompts/a.md", "", 0)];
    prompt
        .into_iter()
        .chain(entries)
        .for_each(|entry| archive.get_mut().write_all(&entry).unwrap());
    home.write("kit.tgz", archive.into_inner().unwrap().finish().unwrap());
    let script = [
        "-c",
        "ulimit -d 64000 && exec \"$0\" install kit.tgz",
        env!("CARGO_BIN_EXE_pinfold"),
    ];
    finish(
        home.program("sh")
            .args(script)
            .env("TOKIO_WORKER_THREADS", "2"),
        None,
    )
}

#[test]
fn any_root_folder_long_paths_and_no_folder_entries_install() {
    let long = format!("prompts/{}/{}.md", "deep".repeat(40), "name".repeat(30));
    let files = [
        skill_package("kit", "1.0.0", &[]),
        vec![(long.clone(), "Text".into())],
    ]
    .concat();
    for wrapper in ["package", "kit-1.0.0", "./node", "", "."] {
        let (home, bytes) = (Home::new(), tarball(wrapper, &files));
        let server = Server::start(move |_| Response::new(200, bytes.clone()));
        home.run(["install", &format!("{}/kit.tar.gz", server.url())])
            .success();
        assert_eq!(home.read(stored(&home)[0].join(&long)), "Text", "{wrapper}");
        assert_eq!(version(&home), "1.0.0");
    }
}

#[test]
fn an_entry_that_leads_out_is_refused_and_a_link_that_stays_inside_is_kept() {
    let home = Home::new();
    let (outside, before) = (home.root.join("outside"), state(&home));
    let file = |name: &str| header(EntryType::Regular, name, "", 0);
    let link = |name: &str, target: &str| header(EntryType::Symlink, name, target, 0);
    for entries in [
        vec![file("package/../../../../../../outside")],
        vec![file(outside.to_str().unwrap())],
        vec![
            link("package/out", home.root.to_str().unwrap()),
            file("package/out/outside"),
        ],
        vec![link("package/prompts/b.md", "../../x")],
        vec![link("package/here", "."), link("package/up", "here/..")],
        vec![header(EntryType::Link, "package/hard", "../kit.tgz", 0)],
    ] {
        install_with(&home, entries)
            .failure()
            .says("leads out of the package's folder");
        assert_eq!(state(&home), before);
        assert!(!outside.exists());
    }
    install_with(
        &home,
        [link("package/here", "."), link("package/here/up", "..")],
    )
    .failure();
    install_with(&home, [header(EntryType::Fifo, "package/pipe", "", 0)])
        .failure()
        .says("neither a file");

    let hard = header(
        EntryType::Link,
        "package/prompts/c.md",
        "package/prompts/a.md",
        0,
    );
    install_with(&home, [link("package/docs/b.md", "../prompts/a.md"), hard])
        .success()
        .says("/a, /c");
    assert_eq!(home.read(stored(&home)[0].join("docs/b.md")), "");
}

#[test]
fn an_archive_past_the_limits_is_refused_in_bounded_memory() {
    let home = Home::new();
    let before = state(&home);
    let huge = header(EntryType::Regular, "package/huge", "", (1 << 30) + 1);
    install_with(&home, [huge]).failure().says("limit of 1 GiB");

    let name = header(EntryType::GNULongName, "././@LongLink", "", 100 << 20);
    let body = std::iter::repeat_n(vec![b'a'; 1 << 20], 100);
    install_with(&home, [name].into_iter().chain(body))
        .failure()
        .says("limit of 64 KiB");

    let many = std::iter::repeat_n(
        header(EntryType::Regular, "package/x", "", 0).repeat(1_000),
        200,
    );
    install_with(&home, many)
        .failure()
        .says("limit of 200,000 files");

    let whole = tarball("package", &skill_package("kit", "1.0.0", &[]));
    home.write("cut.tgz", &whole[..whole.len() / 2]);
    home.run(["install", "cut.tgz"])
        .failure()
        .says("cannot be unpacked");
    assert_eq!(state(&home), before);
}
