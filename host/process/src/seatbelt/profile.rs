//! Writes a Seatbelt profile.
//!
//! Of the rules for one operation, the last that matches decides. A rule for `file-write-unlink`
//! beats one for `file-write*`, wherever it stands.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use super::reach::Reach;
use crate::view::{Access, View};

const BASE: &str = include_str!("base.sb");
const DEVICES: &str = include_str!("devices.sb");
const TRUST_SERVICES: [&str; 2] = ["com.apple.trustd.agent", "com.apple.TrustEvaluationAgent"];

/// The options of `sandbox-exec`, up to the program's name.
pub(super) fn options(view: &View, reach: &Reach) -> Vec<OsString> {
    let mut profile = Profile::default();
    profile.add_files(view);
    profile.add_pins(view);
    profile.add_network(reach);
    let text = [BASE, &profile.rules.join("\n"), DEVICES].join("\n");
    let mut options = profile.definitions;
    options.extend(["-p".into(), text.into(), "--".into()]);
    options
}

#[derive(Default)]
struct Profile<'a> {
    rules: Vec<String>,
    numbers: BTreeMap<&'a Path, usize>,
    definitions: Vec<OsString>,
}

impl<'a> Profile<'a> {
    /// Paths go in as parameters, so no name can add to the profile.
    fn parameter(&mut self, path: &'a Path) -> String {
        let number = self.numbers.entry(path).or_insert_with(|| {
            let mut definition = OsString::from(format!("-DP{}=", self.definitions.len()));
            definition.push(path);
            self.definitions.push(definition);
            self.definitions.len() - 1
        });
        format!("(param \"P{number}\")")
    }

    /// The view has parents first. Only what changes is said, since each rule slows every start.
    fn add_files(&mut self, view: &'a View) {
        for (path, access) in view.rules() {
            let below = format!("(subpath {})", self.parameter(path));
            let change = |level| match (view.inherited(path) >= level, access >= level) {
                (false, true) => Some("allow"),
                (true, false) => Some("deny"),
                _ => None,
            };
            if let Some(verdict) = change(Access::Read) {
                self.rules.push(format!(
                    "({verdict} file-read-data file-read-xattr file-clone {below})"
                ));
            }
            if let Some(verdict) = change(Access::Write) {
                self.rules.extend([
                    format!("({verdict} file-write* file-link {below})"),
                    format!("({verdict} network-bind network-inbound (local unix-socket {below}))"),
                    format!("({verdict} network-outbound (remote unix-socket {below}))"),
                ]);
            }
        }
    }

    /// Rules go by path, so a folder under another name would leave those for its content behind.
    fn add_pins(&mut self, view: &'a View) {
        let holding = |wanted| {
            let paths = view.rules().filter(move |(_, access)| *access == wanted);
            paths.map(|(path, _)| path)
        };
        // No mount holds a writable root in place here, and it could be moved into another one.
        let mut pinned = view.pinned_folders();
        pinned.extend(holding(Access::Write));
        for folder in pinned.into_iter().filter(|path| path.is_dir()) {
            let folder = self.parameter(folder);
            self.rules.push(format!(
                "(deny file-write-unlink file-write-create (literal {folder}))"
            ));
        }
        // One call clones a folder with all that is in it.
        let around_secrets = holding(Access::None).flat_map(|path| path.ancestors().skip(1));
        for folder in BTreeSet::from_iter(around_secrets) {
            let folder = self.parameter(folder);
            self.rules
                .push(format!("(deny file-clone (literal {folder}))"));
        }
    }

    fn add_network(&mut self, reach: &Reach) {
        let ports = reach.ports.iter().map(u16::to_string);
        for port in ports.chain(reach.has_every_port.then(|| "*".into())) {
            self.rules.push(format!(
                "(allow network-outbound (remote tcp \"localhost:{port}\"))"
            ));
        }
        for port in &reach.closed {
            self.rules.push(format!(
                "(deny network-outbound (remote tcp \"localhost:{port}\"))"
            ));
        }
        for port in &reach.served {
            self.rules.push(format!(
                "(allow network-bind network-inbound (local tcp \"localhost:{port}\"))"
            ));
        }
        if reach.has_trust_service {
            let allow = |name| format!("(allow mach-lookup (global-name \"{name}\"))");
            self.rules.extend(TRUST_SERVICES.map(allow));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The generated rules, with each parameter's value in its place.
    fn rules(view: &View, reach: &Reach) -> Vec<String> {
        let options = options(view, reach);
        let options: Vec<_> = options.iter().map(|one| one.to_str().unwrap()).collect();
        let [definitions @ .., "-p", text, "--"] = &options[..] else {
            panic!("{options:?}");
        };
        let text = text.strip_prefix(BASE).unwrap().strip_suffix(DEVICES);
        let mut text = text.unwrap().trim().to_owned();
        for definition in definitions {
            let (name, path) = definition["-D".len()..].split_once('=').unwrap();
            text = text.replace(&format!("(param \"{name}\")"), path);
        }
        text.lines().map(Into::into).collect()
    }

    #[test]
    fn a_path_never_becomes_part_of_the_text() {
        let path = "/w\")) (allow default";
        let options = options(&View::of(&[(path, Access::Write)]), &Reach::default());
        assert_eq!(options[..2], [&format!("-DP0={path}"), "-p"]);
        assert!(!options[2].to_str().unwrap().contains("(allow default"));
    }

    #[test]
    fn deeper_rules_come_later_and_sockets_and_links_go_with_writing() {
        let view = View::of(&[
            ("/none", Access::Read),
            ("/none/w", Access::Write),
            ("/none/w/.env", Access::None),
        ]);
        assert_eq!(
            rules(&view, &Reach::default()),
            [
                "(allow file-read-data file-read-xattr file-clone (subpath /none))",
                "(allow file-write* file-link (subpath /none/w))",
                "(allow network-bind network-inbound (local unix-socket (subpath /none/w)))",
                "(allow network-outbound (remote unix-socket (subpath /none/w)))",
                "(deny file-read-data file-read-xattr file-clone (subpath /none/w/.env))",
                "(deny file-write* file-link (subpath /none/w/.env))",
                "(deny network-bind network-inbound (local unix-socket (subpath /none/w/.env)))",
                "(deny network-outbound (remote unix-socket (subpath /none/w/.env)))",
                "(deny file-clone (literal /))",
                "(deny file-clone (literal /none))",
                "(deny file-clone (literal /none/w))",
            ]
        );
    }

    #[test]
    fn the_folders_around_a_closed_path_stay_in_place_but_a_granted_file_can_be_replaced() {
        let top = tempfile::tempdir().unwrap();
        let at = |path: &str| top.path().join(path);
        std::fs::create_dir_all(at("w/.git/hooks")).unwrap();
        std::fs::write(at("notes"), "").unwrap();
        let view = View::new(BTreeMap::from([
            (at("notes"), Access::Write),
            (at("w"), Access::Write),
            (at("w/.git/hooks"), Access::Read),
        ]));
        let mut pins = rules(&view, &Reach::default());
        pins.retain(|rule| rule.contains("file-write-unlink"));
        let pin = |path| {
            let folder = at(path).display().to_string();
            format!("(deny file-write-unlink file-write-create (literal {folder}))")
        };
        assert_eq!(pins, ["w", "w/.git"].map(pin));
    }

    #[test]
    fn the_network_is_closed_but_for_what_is_in_reach() {
        let view = View::default();
        assert_eq!(rules(&view, &Reach::default()), [""; 0]);
        let reach = Reach {
            ports: [3000, 8080].into(),
            served: [3000].into(),
            has_every_port: true,
            closed: [4100].into(),
            has_trust_service: true,
        };
        assert_eq!(
            rules(&view, &reach),
            [
                r#"(allow network-outbound (remote tcp "localhost:3000"))"#,
                r#"(allow network-outbound (remote tcp "localhost:8080"))"#,
                r#"(allow network-outbound (remote tcp "localhost:*"))"#,
                r#"(deny network-outbound (remote tcp "localhost:4100"))"#,
                r#"(allow network-bind network-inbound (local tcp "localhost:3000"))"#,
                r#"(allow mach-lookup (global-name "com.apple.trustd.agent"))"#,
                r#"(allow mach-lookup (global-name "com.apple.TrustEvaluationAgent"))"#,
            ]
        );
    }

    #[test]
    fn the_fixed_rules_open_no_service_that_acts_for_the_user() {
        let lines = BASE.lines().chain(DEVICES.lines());
        let text: String = lines.filter(|line| !line.starts_with(';')).collect();
        assert_eq!(text.matches('(').count(), text.matches(')').count());
        let closed = "securityd SecurityServer trustd coreservices lsopen appleevent pasteboard \
            cfprefsd mDNSResponder network-outbound";
        for name in closed.split_whitespace() {
            assert!(!text.contains(name), "{name}");
        }
    }
}
