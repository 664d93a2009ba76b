//! Tells the git settings that only describe a repository from those that can make git run code.

use std::collections::BTreeSet;

/// What `git init`, `clone`, `remote add` and `push -u` write, as sections and their keys.
const HARMLESS: [(&str, &[&str]); 7] = [
    (
        "core",
        &[
            "repositoryformatversion",
            "filemode",
            "bare",
            "logallrefupdates",
            "ignorecase",
            "precomposeunicode",
            "symlinks",
            "autocrlf",
        ],
    ),
    (
        "extensions",
        &["objectformat", "refstorage", "partialclone"],
    ),
    ("user", &["name", "email"]),
    ("init", &["defaultbranch"]),
    ("commit", &["gpgsign"]),
    (
        "remote",
        &["url", "fetch", "tagopt", "promisor", "partialclonefilter"],
    ),
    ("branch", &["remote", "merge", "vscode-merge-base"]),
];

/// Whether `after` holds nothing beyond `before` but harmless settings. This is no parser: a
/// line that is not plainly written, as git itself writes them, counts as harmful.
pub(crate) fn adds_only_harmless(before: &[u8], after: &[u8]) -> bool {
    let (before, after) = (
        String::from_utf8_lossy(before),
        String::from_utf8_lossy(after),
    );
    let known = doubtful_lines(&before);
    let mut known = known.iter();
    // In the same order, since a line's meaning can depend on the one before it.
    doubtful_lines(&after)
        .iter()
        .all(|line| known.any(|old| old == line))
}

/// Whether `after` names a remote on this machine that `before` did not. A push would run the hooks
/// of that repository, which a command may have made.
pub(crate) fn adds_local_remote(before: &[u8], after: &[u8]) -> bool {
    let local = |settings| local_remotes(&String::from_utf8_lossy(settings));
    !local(after).is_subset(&local(before))
}

fn local_remotes(settings: &str) -> BTreeSet<String> {
    let values = |name: &'static str, wanted: &'static str| {
        with_headers(settings).filter_map(move |(header, line)| {
            let (key, value) = line.split_once('=')?;
            (section(header) == Some(name) && key.trim().eq_ignore_ascii_case(wanted))
                .then(|| (header, value.trim()))
        })
    };
    let (addressed, addresses): (BTreeSet<_>, Vec<_>) = values("remote", "url").unzip();
    // Git takes a name that has no address for a path.
    let paths = values("branch", "remote")
        .map(|(_, name)| name)
        .filter(|name| *name != "." && !addressed.contains(&*format!("[remote \"{name}\"]")));
    let all = addresses.into_iter().chain(paths);
    all.filter(|address| !is_on_network(address))
        .map(str::to_owned)
        .collect()
}

/// Whether an address is plainly a URL or `host:path`, with no quote or comment to change that.
fn is_on_network(address: &str) -> bool {
    address.split_once(':').is_some_and(|(start, _)| {
        !start.eq_ignore_ascii_case("file") && !start.contains(['/', '"', '#', ';'])
    })
}

/// Each line without its indent, after the header that it is under.
fn with_headers(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut header = "";
    settings.lines().map(move |line| {
        let line = line.trim_matches([' ', '\t']);
        if line.starts_with('[') {
            header = line;
        }
        (header, line)
    })
}

/// Each line that is not known to be harmless, with the header above it.
fn doubtful_lines(settings: &str) -> Vec<(&str, &str)> {
    let mut continued = false;
    let mut doubtful = Vec::new();
    for (header, line) in with_headers(settings) {
        // After a backslash, git reads what looks like a header as part of a value.
        let plain = !continued && !line.contains(['\\', '\r']);
        continued = line.ends_with('\\');
        let harmless = match line.split_once('=') {
            _ if line.is_empty() => true,
            _ if line.starts_with('[') => section(line).is_some(),
            Some((key, value)) => is_harmless(header, key.trim_end(), value),
            None => false,
        };
        if !(plain && harmless) {
            doubtful.push((header, line));
        }
    }
    doubtful
}

/// The name in a header that has nothing else on its line.
fn section(header: &str) -> Option<&str> {
    let inner = header.strip_prefix('[')?.strip_suffix(']')?;
    inner.split(' ').next().filter(|_| !inner.contains(']'))
}

fn is_harmless(header: &str, key: &str, value: &str) -> bool {
    let listed = HARMLESS.iter().any(|(name, keys)| {
        section(header) == Some(name) && keys.iter().any(|known| key.eq_ignore_ascii_case(known))
    });
    // `helper::address` names a program, and a leading dash makes an option of a name.
    let value = value.replace('"', "");
    listed && !value.contains("::") && !value.trim_start().starts_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "[core]\n\tbare = false\n\teditor = vi\n";

    fn accepts(added: &str) -> bool {
        adds_only_harmless(BEFORE.as_bytes(), format!("{BEFORE}{added}").as_bytes())
    }

    #[test]
    fn remotes_and_tracking_are_harmless() {
        assert!(accepts(
            "[remote \"origin\"]\n\turl = https://example.com/a.git\n\
             [branch \"main\"]\n\tremote = origin\n\tmerge = refs/heads/main\n"
        ));
    }

    #[test]
    fn anything_that_could_run_a_program_is_not() {
        for added in [
            "\tfsmonitor = ./run\n",
            "[include]\n\tpath = ../more\n",
            "[core] hooksPath = here\n",
            "[core] pager = [x]\n",
            "[remote \"origin\"]\n\turl = ext:\":\"sh\n",
            "[alias]\n\tname = !sh\n",
            "[user]\n\tname = a\\\n[user]\n",
        ] {
            assert!(!accepts(added), "{added}");
        }
    }

    #[test]
    fn a_remote_on_this_machine_is_told_from_one_on_the_network() {
        let before = "[remote \"origin\"]\n\turl = ../ours\n";
        for (added, is_local) in [
            ("[remote \"a\"]\nurl = https://example.com/a", false),
            ("[remote \"a\"]\nurl = git@example.com:a/b", false),
            ("[branch \"main\"]\nremote = origin", false),
            ("[branch \"main\"]\nremote = .", false),
            ("URL = planted", true),
            ("url = ./a:b", true),
            ("url = planted #:", true),
            ("url = file:///srv/planted", true),
            ("url = \"file\":///srv/planted", true),
            ("[remote \"a\"]\n[branch \"main\"]\nremote = a", true),
        ] {
            let after = format!("{before}{added}\n");
            let found = adds_local_remote(before.as_bytes(), after.as_bytes());
            assert_eq!(found, is_local, "{added}");
        }
    }
}
