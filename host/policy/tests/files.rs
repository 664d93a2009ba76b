//! Protected paths, stored grants, limits and the audit log, on real folders.
#![expect(clippy::unwrap_used, reason = "tests")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use pinfold_base::{Dirs, Hint};
use pinfold_policy::audit::{self, Outcome};
use pinfold_policy::{Access, Act, Grants, Limit, LimitSettings, Policy, Principal, Reason};

struct Setting {
    _root: tempfile::TempDir,
    dirs: Dirs,
    policy: Arc<Policy>,
    package: Principal,
}

impl Setting {
    fn in_workspace(workspace: &str, grants: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join("home");
        let dirs = Dirs::new(&home, &home.join(".pinfold"), &root.path().join(workspace));
        fs::create_dir_all(&dirs.workspace).unwrap();
        let package = Principal::package("npm:kit", "kit", dirs.store().join("kit"));
        let setting = Self {
            _root: root,
            policy: Policy::load(&dirs).unwrap(),
            dirs,
            package,
        };
        grants.iter().for_each(|grant| setting.grant(grant));
        setting
    }

    fn new(grants: &[&str]) -> Self {
        Self::in_workspace("work", grants)
    }

    fn grant(&self, capability: &str) {
        let grant = |grants: &mut Grants| {
            grants
                .entry("npm:kit", "kit")
                .grant(capability.parse().unwrap(), None)
        };
        Grants::update(&self.dirs, grant).unwrap();
    }

    fn write(&self, path: &str, content: &str) -> PathBuf {
        let path = self.dirs.expand(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// `rw`, `r` or nothing.
    fn access(&self, principal: &Principal, path: &str) -> &'static str {
        let path = self.dirs.expand(path);
        match (
            self.policy.allows(principal, Act::Read(&path)),
            self.policy.allows(principal, Act::Write(&path)),
        ) {
            (true, true) => "rw",
            (true, false) => "r",
            (false, false) => "",
            (false, true) => "w",
        }
    }

    #[track_caller]
    fn expect(&self, principal: &Principal, access: &str, paths: &str) {
        for path in paths.split_whitespace() {
            assert_eq!(self.access(principal, path), access, "{path}");
        }
    }

    fn git(&self, arguments: &[&str]) {
        let status = Command::new("git")
            .args(arguments)
            .current_dir(&self.dirs.workspace)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .status();
        assert!(status.unwrap().success());
    }
}

#[test]
fn a_granted_folder_leaves_out_what_is_protected_until_that_path_is_granted() {
    let setting = Setting::new(&["write:."]);
    let package = &setting.package;
    setting.expect(package, "rw", "a src/b.rs .env.example .github/x .npmrc");
    setting.expect(
        package,
        "r",
        ".git/HEAD a/.git .GIT/x .pinfold/x a/b/AGENTS.md claude.md .vscode/x .husky",
    );
    setting.expect(
        package,
        "",
        ".env .envrc a/.ENV.local .envs/prod a/.ssh/id ~/notes /etc/hosts",
    );
    setting.grant("read:.env");
    setting.grant("write:.git");
    setting.expect(package, "r", ".env a/.git");
    setting.expect(package, "rw", ".git/hooks/pre-commit");
    setting.expect(package, "", "a/.env");
}

#[test]
fn grants_keys_the_cache_and_our_own_process_never_open() {
    let setting = Setting::new(&[
        "write:/",
        "write:~/.pinfold",
        "write:~/.pinfold/auth.json",
        "read:/proc/self",
    ]);
    let sealed = "~/.pinfold/grants.json ~/.pinfold/auth.json ~/.pinfold/models.json ~/.pinfold/cache/x \
        /proc/self/environ /proc/1/mem ~/.ssh/id ~/.npmrc /dev/tty";
    setting.expect(&setting.package, "", sealed);
    setting.expect(
        &setting.package,
        "r",
        "~/.pinfold/trust.json ~/.pinfold/audit/x ~/.pinfold/store/x",
    );
    setting.expect(&setting.package, "rw", "~/.pinfold/config/kit.json ~/notes");
}

#[test]
fn a_package_with_no_grant_has_its_own_files_and_folder() {
    let setting = Setting::new(&[]);
    let private = |principal: &Principal| {
        principal
            .private_folder(&setting.dirs)
            .join(".pi/x")
            .display()
            .to_string()
    };
    setting.expect(&setting.package, "r", "~/.pinfold/store/kit/data");
    setting.expect(&setting.package, "rw", &private(&setting.package));
    setting.expect(
        &setting.package,
        "",
        &private(&Principal::package("npm:other", "kit", "/x")),
    );
    setting.expect(&setting.package, "", "a ~/.pinfold/store/other/data");
}

#[test]
fn the_agent_has_its_defaults() {
    let setting = Setting::new(&[]);
    setting.expect(
        &Principal::Agent,
        "rw",
        "a AGENTS.md .git/index .git/refs/heads/config .git/logs/refs/heads/hooks/x",
    );
    setting.expect(
        &Principal::Agent,
        "r",
        "/etc/hosts ~/notes ~/.cargo/bin/cargo ~/.gitconfig ~/.pinfold/skills/a/SKILL.md ~/.agents/skills/a \
        .git .git/config .git/hooks/pre-commit .git/commondir .git/modules/a/config .pinfold/settings.json",
    );
    setting.expect(&Principal::Agent, "", ".env ~/.ssh/id ~/.bashrc ~/.cargo/credentials.toml ~/.config/gh/hosts.yml ~/.pinfold/sessions/x");
}

#[test]
fn a_workspace_that_holds_the_home_folder_must_be_granted_by_name() {
    let setting = Setting::in_workspace("home", &["read:."]);
    let denial = setting
        .policy
        .check(&setting.package, Act::Read(&setting.dirs.expand("notes")))
        .unwrap_err();
    assert_eq!(denial.reason, Reason::WorkspaceHoldsHome);
    assert_eq!(denial.grant_command().unwrap(), "pinfold grant kit read:~");
    setting.expect(&Principal::Agent, "r", "notes");
    setting.grant("read:~");
    setting.expect(&setting.package, "r", "notes");
    setting.expect(&setting.package, "", ".ssh/id .bash_history");
}

#[test]
fn a_workspace_path_opens_nothing_of_the_home_folder() {
    let setting = Setting::in_workspace("home", &["read:.config/gh", "write:.bashrc"]);
    setting.expect(&setting.package, "", ".config/gh/hosts.yml .bashrc");
    setting.grant("read:~/.config/gh");
    setting.expect(&setting.package, "r", ".config/gh/hosts.yml");
}

#[test]
fn an_env_file_opens_when_git_holds_its_content_and_not_when_only_its_name_is_listed() {
    let setting = Setting::new(&["read:."]);
    setting.git(&["init", "-q"]);
    setting.write(".env.test", "PORT=1");
    setting.write(".env", "KEY=hidden");
    setting.git(&["add", ".env.test"]);
    setting.git(&[
        "update-index",
        "--add",
        "--cacheinfo",
        "100644,e69de29bb2d1d6434b8b29ae775ad8c2e48c5391,.env",
    ]);
    setting.expect(&setting.package, "r", ".env.test");
    setting.expect(&setting.package, "", ".env");
}

#[test]
fn a_copy_of_a_tracked_example_is_protected_before_and_after_it_is_filled_in() {
    for version in ["2", "4"] {
        let setting = Setting::new(&["read:."]);
        setting.git(&["init", "-q"]);
        setting.write("app/.env.example", "KEY=");
        setting.write("app/.env.test", "PORT=1");
        setting.git(&["add", "-f", "app"]);
        setting.git(&["update-index", "--index-version", version]);
        for content in ["KEY=", "KEY=hidden"] {
            setting.write("app/.env", content);
            setting.expect(&setting.package, "", "app/.env");
        }
        setting.expect(&setting.package, "r", "app/.env.test");
    }
}

#[test]
fn a_hard_link_to_a_protected_file_is_protected() {
    let setting = Setting::new(&["read:."]);
    let open = |target: &str, name: &str| {
        let path = setting.dirs.expand(name);
        fs::hard_link(setting.write(target, "x"), &path).unwrap();
        let file = (&fs::metadata(&path).unwrap()).into();
        setting
            .policy
            .foresee(
                &setting.package,
                Act::Open {
                    path: &path,
                    access: Access::Read,
                    file,
                },
            )
            .map_err(|denial| denial.reason)
    };
    assert_eq!(open("plain", "one"), Ok(()));
    assert_eq!(open("deep/.env", "two"), Err(Reason::LinkToProtected));
    assert_eq!(open("~/.ssh/id", "three"), Err(Reason::LinkToProtected));
    setting.grant("read:other/.env");
    assert_eq!(open("other/.env", "four"), Ok(()));
}

#[test]
fn a_folder_moves_only_if_everything_in_it_may() {
    let setting = Setting::new(&["write:."]);
    setting.write("plain/a/b", "");
    setting.write("nested/a/.git/config", "");
    let moves = |from: &str, to: &str| {
        let (from, to) = (setting.dirs.expand(from), setting.dirs.expand(to));
        setting.policy.allows(
            &setting.package,
            Act::Move {
                from: &from,
                to: &to,
            },
        )
    };
    assert!(moves("plain", "moved"));
    assert!(!moves("nested", "moved") && !moves("plain", ".git") && !moves("plain", "~/out"));
}

#[test]
fn a_revoked_grant_and_a_damaged_file_take_effect_at_the_next_check() {
    let setting = Setting::new(&["read:."]);
    setting.expect(&setting.package, "r", "a");
    Grants::update(&setting.dirs, |grants| {
        grants
            .entry("npm:kit", "kit")
            .revoke(&"read:.".parse().unwrap())
    })
    .unwrap();
    setting.expect(&setting.package, "", "a");
    setting.grant("read:.");
    setting.expect(&setting.package, "r", "a");
    setting.write("~/.pinfold/grants.json", r#"{"version": 2}"#);
    setting.expect(&setting.package, "", "a");
    assert!(
        setting.policy.take_warnings()[0]
            .message
            .contains("format version 2")
    );
}

#[test]
fn a_flood_of_allowed_acts_is_bounded_and_hides_no_refusal() {
    let setting = Setting::new(&["read:."]);
    setting
        .policy
        .check(&setting.package, Act::Read(Path::new("/etc/a\nb")))
        .unwrap_err();
    let long = setting.dirs.expand("x".repeat(900));
    for _ in 0..3000 {
        setting
            .policy
            .check(&setting.package, Act::Read(&long))
            .unwrap();
    }
    let records = audit::read(&setting.dirs, Some("kit")).unwrap();
    assert_eq!(
        (records[0].outcome, records[0].act.as_str()),
        (Outcome::Refused, "read /etc/a\\nb")
    );
    assert!((400..1100).contains(&records.len()), "{}", records.len());
}

#[test]
fn limits_are_set_for_all_packages_or_one_and_a_misspelled_one_is_an_error() {
    let setting = Setting::new(&[]);
    setting.write(
        "~/.pinfold/settings.json",
        r#"{"limits": {"*": {"memoryMiB": 8, "tools": 2}, "kit": {"memoryMiB": 16}}}"#,
    );
    let limits = LimitSettings::load(&setting.dirs)
        .unwrap()
        .for_package("kit");
    assert_eq!(
        [Limit::Memory, Limit::Tools, Limit::State].map(|limit| limits.get(limit)),
        [16 << 20, 2, 16 << 20]
    );
    let exceeded = limits.check(Limit::Memory, 17 << 20).unwrap_err();
    assert_eq!(
        exceeded.to_string(),
        "`kit` went past its memory limit of 16 MiB"
    );
    assert_eq!(
        exceeded.hint().unwrap(),
        r#"raise it in settings.json: "limits": {"kit": {"memoryMiB": 32}}"#
    );
    setting.write(
        "~/.pinfold/settings.json",
        r#"{"limits": {"kit": {"memory": 16}}}"#,
    );
    assert!(
        LimitSettings::load(&setting.dirs)
            .unwrap_err()
            .to_string()
            .contains("memoryMiB")
    );
}
