//! Tells the git settings that only describe a repository from those that can make git run code.

use std::path::{Component, Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_policy::git_config::{self, Entry};
use pinfold_policy::{Access, Act, Policy, Principal, is_git_folder};

/// Sections, with those of their keys that name no program and no path to trust.
const HARMLESS: [(&str, &str); 29] = [
    (
        "core",
        "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode \
         symlinks autocrlf eol safecrlf quotepath abbrev whitespace longpaths untrackedcache \
         commitgraph sparsecheckout sparsecheckoutcone commentchar",
    ),
    (
        "extensions",
        "objectformat refstorage partialclone worktreeconfig relativeworktrees",
    ),
    ("user", "name email useconfigonly signingkey"),
    ("author", "name email"),
    ("committer", "name email"),
    ("init", "defaultbranch"),
    ("commit", "gpgsign verbose cleanup"),
    ("tag", "gpgsign sort"),
    (
        "remote",
        "url pushurl fetch tagopt prune prunetags promisor partialclonefilter pushdefault \
         followremotehead skipdefaultupdate skipfetchall gh-resolved",
    ),
    ("submodule", "url active branch ignore shallow recurse"),
    ("pull", "rebase ff autostash"),
    ("push", "default autosetupremote followtags"),
    ("fetch", "prune prunetags parallel"),
    (
        "merge",
        "ff conflictstyle log stat renames renamelimit autostash",
    ),
    ("rebase", "autostash autosquash updaterefs"),
    ("rerere", "enabled autoupdate"),
    (
        "diff",
        "algorithm renames renamelimit colormoved context noprefix mnemonicprefix submodule",
    ),
    ("status", "short branch showuntrackedfiles"),
    ("log", "date decorate follow excludedecoration"),
    ("gc", "auto autodetach"),
    ("index", "version sparse"),
    ("lfs", "repositoryformatversion"),
    ("http", "postbuffer lowspeedlimit lowspeedtime"),
    ("maintenance", "auto"),
    ("checkout", "defaultremote"),
    ("blame", "ignorerevsfile"),
    ("feature", "*"),
    ("color", "*"),
    ("advice", "*"),
];

pub(crate) fn is_settings_file(path: &Path) -> bool {
    path.ends_with("config") || path.ends_with("config.worktree")
}

/// Whether the settings at `path` may become `after`. With no `before`, the file is new.
pub(crate) fn is_harmless_change(
    policy: &Policy,
    path: &Path,
    before: Option<&[u8]>,
    after: &[u8],
) -> bool {
    is_harmless_with(policy, path, before, after, |_, _| false)
}

/// The same for one step of several. While git renames a remote, its branches have the old name.
pub(crate) fn is_harmless_step(policy: &Policy, path: &Path, before: &[u8], after: &[u8]) -> bool {
    is_harmless_with(policy, path, Some(before), after, has_address)
}

fn is_harmless_with(
    policy: &Policy,
    path: &Path,
    before: Option<&[u8]>,
    after: &[u8],
    is_excused: impl Fn(&[Entry], &str) -> bool,
) -> bool {
    let folder = path.parent().unwrap_or(path);
    let is_new = before.is_none() && !policy.dirs().workspace.starts_with(top_of(folder));
    let (Some(mut before), Some(mut after)) = (
        git_config::parse(before.unwrap_or_default()),
        git_config::parse(after),
    ) else {
        return false;
    };
    for entries in [&mut before, &mut after] {
        entries.retain(|entry| !is_submodules_checkout(policy, folder, entry));
    }
    // A new clone says where it came from. Nobody pushes from it unawares.
    let is_safe = |address: &str| {
        is_new || is_excused(&before, address) || is_out_of_reach(policy, folder, address)
    };
    changes_only_harmless(&before, &after, is_safe)
}

/// `is_safe` judges a remote on this machine: a push there runs the hooks that it has.
fn changes_only_harmless(
    before: &[Entry],
    after: &[Entry],
    is_safe: impl Fn(&str) -> bool,
) -> bool {
    // In the same order, since the last of a key decides. Only a remote or a branch takes its
    // settings along when it goes: without `core.hooksPath`, the user's hooks would stop.
    let mut remaining = after.iter().filter(|entry| !is_harmless(entry)).peekable();
    let mut doubtful = before.iter().filter(|entry| !is_harmless(entry));
    let is_kept = doubtful.all(|old| {
        remaining.next_if_eq(&old).is_some() || ["remote", "branch"].contains(&&*old.section)
    });
    let known = local_remotes(before);
    let mut added = local_remotes(after).into_iter();
    is_kept
        && remaining.next().is_none()
        && added.all(|address| known.contains(&address) || is_safe(address))
}

fn is_harmless(entry: &Entry) -> bool {
    let is_listed = |(section, keys): &(&str, &str)| {
        *section == entry.section && keys.split(' ').any(|key| key == "*" || key == entry.key)
    };
    // Editors and forges keep notes on branches. Git acts only on this one key of theirs.
    let is_note = entry.section == "branch" && entry.key != "mergeoptions";
    // `helper::address` names a program, and a leading dash makes an option of a name.
    let is_address = [
        "url",
        "pushurl",
        "remote",
        "pushremote",
        "pushdefault",
        "merge",
        "branch",
    ];
    let is_odd = is_address.contains(&&*entry.key)
        && (entry.value.starts_with('-') || names_helper(&entry.value));
    (is_note || HARMLESS.iter().any(is_listed)) && !is_odd
}

fn names_helper(address: &str) -> bool {
    const SCHEMES: [&str; 7] = ["https", "http", "ssh", "git", "file", "git+ssh", "ssh+git"];
    match address.split_once(':') {
        Some((_, rest)) if rest.starts_with(':') => true,
        Some((scheme, rest)) => rest.starts_with("//") && !SCHEMES.contains(&scheme),
        None => false,
    }
}

fn has_address(entries: &[Entry], remote: &str) -> bool {
    let mut addresses = entries.iter().filter(|entry| entry.is("remote", "url"));
    addresses.any(|entry| entry.subsection.as_deref() == Some(remote) && !entry.value.is_empty())
}

fn local_remotes(entries: &[Entry]) -> Vec<&str> {
    let leads_somewhere = |entry: &&Entry| match (&*entry.section, &*entry.key) {
        ("remote", "url" | "pushurl") => true,
        // Git takes a name that has no address for a path.
        ("branch", "remote" | "pushremote") | ("remote", "pushdefault") => {
            entry.value != "." && !has_address(entries, &entry.value)
        }
        _ => false,
    };
    let addresses = entries
        .iter()
        .filter(leads_somewhere)
        .map(|entry| &*entry.value);
    addresses
        .filter(|address| !is_on_network(address))
        .collect()
}

/// Whether an address is a URL or `host:path`.
pub(super) fn is_on_network(address: &str) -> bool {
    (address.split_once(':'))
        .is_some_and(|(start, _)| !start.eq_ignore_ascii_case("file") && !start.contains('/'))
}

/// Where git starts a relative address from.
fn top_of(git_folder: &Path) -> &Path {
    let top = git_folder.parent().filter(|_| git_folder.ends_with(".git"));
    top.unwrap_or(git_folder)
}

/// The path of a remote on this machine, if its address is plain enough to tell.
pub(super) fn local_path(git_folder: &Path, address: &str) -> Option<PathBuf> {
    let address = address.strip_prefix("file://").unwrap_or(address);
    let mut steps = Path::new(address).components().peekable();
    let mut path = top_of(git_folder).to_owned();
    while steps.next_if_eq(&Component::ParentDir).is_some() {
        path.pop();
    }
    path.extend(steps);
    let is_plain = !address.contains(['%', '~'])
        && !path.components().any(|step| step == Component::ParentDir)
        && !["/proc", "/dev"].iter().any(|own| path.starts_with(own));
    is_plain.then_some(path)
}

/// Whether the agent cannot have put hooks at a local address. A repository that it was granted by
/// name has its hooks protected.
pub(super) fn is_out_of_reach(policy: &Policy, git_folder: &Path, address: &str) -> bool {
    let Some(path) = local_path(git_folder, address) else {
        return false;
    };
    let mut writable = policy.roots(&Principal::Agent);
    writable.retain(|root| {
        let is_named_repository = root.capability.is_some()
            && !policy.dirs().workspace.starts_with(&root.path)
            && is_git_folder(&root.path)
            && [path.clone(), path.join(".git")].contains(&root.path);
        root.access == Access::Write && !is_named_repository
    });
    // Git tries both.
    let spellings = [path.clone(), path.with_added_extension("git")];
    let mut steps = spellings.iter().flat_map(|path| path.ancestors());
    let is_private_tmp = path.starts_with("/tmp") && !path.exists();
    !is_private_tmp
        && !steps.any(|step| {
            let real = real_path(step);
            writable.iter().any(|root| real.starts_with(&root.path))
        })
}

/// Whether an entry says that a submodule is checked out in a folder that the agent may write anyway.
fn is_submodules_checkout(policy: &Policy, git_folder: &Path, entry: &Entry) -> bool {
    let inside = real_path(&git_folder.join(&entry.value)).join("entry");
    entry.is("core", "worktree")
        && git_folder.iter().any(|name| name == "modules")
        && !inside.iter().any(|name| name == ".git")
        && policy.allows(&Principal::Agent, Act::Write(&inside))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str =
        "[remote \"origin\"]\n\turl = ../ours\n[core]\n\tbare = false\n\teditor = vi\n";

    fn becomes(after: &str) -> bool {
        let before = git_config::parse(BEFORE.as_bytes()).unwrap();
        let after = git_config::parse(after.as_bytes());
        after.is_some_and(|after| changes_only_harmless(&before, &after, |_| false))
    }

    fn accepts(added: &str) -> bool {
        becomes(&format!("{BEFORE}{added}\n"))
    }

    #[test]
    fn remotes_and_tracking_are_harmless() {
        assert!(accepts(
            "[remote \"other\"]\n\turl = https://example.com/a.git\n\
             [branch \"main\"]\n\tremote = origin\n\tmerge = refs/heads/main\n[pull]\nrebase"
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
            "[remote \"origin\"]\n\turl = helper://a\n",
            "[remote \"origin\"]\n\tuploadpack = ./run\n",
            "[branch \"main\"]\n\tmergeOptions = -s run\n",
            "[submodule \"a\"]\n\tupdate = !sh\n",
            "[alias]\n\tname = !sh\n",
            "[user]\n\tname = a # \\\n[core]\n\tpager = ./run",
            "[user]\n\tname = \"a",
        ] {
            assert!(!accepts(added), "{added}");
        }
    }

    #[test]
    fn nor_is_taking_away_what_the_user_set() {
        assert!(!becomes(&BEFORE.replace("editor = vi", "")));
        assert!(becomes(&BEFORE.replace("bare = false", "")));
    }

    #[test]
    fn a_remote_on_this_machine_is_told_from_one_on_the_network() {
        for (added, is_local) in [
            ("[remote \"a\"]\nurl = https://example.com/a", false),
            ("[remote \"a\"]\nurl = git@example.com:a/b", false),
            ("[branch \"main\"]\nremote = origin", false),
            ("[branch \"main\"]\nremote = .", false),
            ("[remote \"origin\"]\nURL = planted", true),
            ("[remote \"origin\"]\npushurl = planted", true),
            ("[remote \"origin\"]\nurl = ./a:b", true),
            ("[remote \"origin\"]\nurl = planted #:", true),
            ("[remote \"origin\"]\nurl = file:///srv/planted", true),
            ("[remote \"origin\"]\nurl = \"file\":///srv/planted", true),
            ("[remote \"a\"]\n[branch \"main\"]\nremote = a", true),
            ("[remote]\npushDefault = a", true),
        ] {
            assert_eq!(accepts(added), !is_local, "{added}");
        }
    }
}
