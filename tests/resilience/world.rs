//! A user who does things at random, and a model of what each whole operation leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use pinfold_test_support::{Home, ModelServer, Reply};
use serde_json::{Value, json};

use crate::fixtures::{Registry, listed, skill_package};

/// `kit` is installed for the user, and `team` for the project.
pub const PACKAGES: [&str; 2] = ["kit", "team"];
const CAPABILITIES: [&str; 3] = ["model", "conversation", "steer"];
const END_OF_EDITS: &str = "<end of edits>\n";
const SESSION: &str = "talk.jsonl";

#[derive(Debug, Clone)]
pub enum Operation {
    /// Of one version, or of the latest.
    Install(&'static str, Option<u32>),
    Update(&'static str),
    Remove(&'static str),
    Grant(&'static str, String),
    Revoke(&'static str, String),
    Edit(String),
    Prompt(String),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Package {
    source: String,
    version: u32,
    asked: BTreeSet<String>,
    granted: BTreeSet<String>,
}

/// All that is stored.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct State {
    pub packages: BTreeMap<&'static str, Package>,
    /// The lines that edits have put at the top of the large file.
    pub edits: Vec<String>,
    /// The session's prompts and replies.
    pub messages: Vec<String>,
}

pub struct World {
    pub home: Home,
    pub random: Rng,
    registry: Registry,
    _model: ModelServer,
    latest: u32,
    rest_of_file: String,
}

/// Each version asks for something other than the one before.
fn request(version: u32) -> BTreeSet<String> {
    let asked = (0..3).filter(|bit| version >> bit & 1 == 1);
    asked.map(|bit| CAPABILITIES[bit].to_owned()).collect()
}

fn source(name: &str, version: Option<u32>) -> String {
    version.map_or(format!("npm:{name}"), |one| format!("npm:{name}@1.{one}.0"))
}

fn strings(list: &Value) -> BTreeSet<String> {
    serde_json::from_value(list.clone()).unwrap()
}

/// The temporary files and folders under a folder.
pub fn leftovers(folder: &Path) -> Vec<PathBuf> {
    let below = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        if name.contains("draft") || name.starts_with(".tmp") || name.starts_with("pending") {
            vec![entry.path()]
        } else {
            leftovers(&entry.path())
        }
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.flat_map(below).collect()
}

impl World {
    /// `PINFOLD_TEST_SEED` takes the place of `seed`.
    pub fn new(seed: u64) -> Self {
        let seed = std::env::var("PINFOLD_TEST_SEED").map_or(seed, |text| text.parse().unwrap());
        println!("seed {seed}");
        let (home, model) = (Home::new(), ModelServer::heedless(|| Reply::text("reply")));
        home.use_model(&model);
        let rest_of_file = END_OF_EDITS.to_owned() + &"a line that stays\n".repeat(100_000);
        let real = home.write("real/large.txt", &rest_of_file);
        fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
        symlink("real/large.txt", home.path("link.txt")).unwrap();
        home.write(".pinfold/settings.json", "{}");
        let mut world = Self {
            registry: Registry::of(&home),
            random: Rng::with_seed(seed),
            home,
            _model: model,
            latest: 0,
            rest_of_file,
        };
        world.publish();
        for name in PACKAGES {
            world.run(&Operation::Install(name, None));
        }
        world.run(&Operation::Prompt("first".into()));
        world
    }

    /// Gives each package a new latest version.
    pub fn publish(&mut self) {
        self.latest += 1;
        let (asked, version) = (request(self.latest), format!("1.{}.0", self.latest));
        let asked: Vec<&str> = asked.iter().map(String::as_str).collect();
        for name in PACKAGES {
            self.registry.publish(skill_package(name, &version, &asked));
        }
    }

    /// An operation on the package `name`.
    pub fn on_package(&mut self, name: &'static str) -> Operation {
        let random = &mut self.random;
        match random.u8(0..9) {
            0 | 1 => Operation::Install(name, None),
            2 => Operation::Install(name, Some(random.u32(1..=self.latest))),
            3 | 4 => Operation::Update(name),
            5 | 6 => Operation::Remove(name),
            _ => Operation::Grant(name, format!("net:h{}.example.com", random.u32(..))),
        }
    }

    pub fn edit(&mut self) -> Operation {
        Operation::Edit(format!("edit {}", self.random.u32(..)))
    }

    pub fn prompt(&mut self) -> Operation {
        Operation::Prompt(format!("prompt {}", self.random.u32(..)))
    }

    pub fn any(&mut self) -> Operation {
        match self.random.usize(0..6) {
            4 => self.edit(),
            5 => self.prompt(),
            number => self.on_package(PACKAGES[number % 2]),
        }
    }

    pub fn arguments(&self, operation: &Operation) -> Vec<String> {
        let in_scope = |words: &[&str], name: &str| {
            let local = (name == "team").then_some("-l");
            let words = words.iter().copied().chain(local).chain(["--approve"]);
            words.map(str::to_owned).collect()
        };
        let plain = |words: &[&str]| words.iter().map(ToString::to_string).collect();
        match operation {
            Operation::Install(name, version) => {
                in_scope(&["install", &source(name, *version), "--yes"], name)
            }
            Operation::Update(name) => in_scope(&["update", name, "--yes"], name),
            Operation::Remove(name) => in_scope(&["remove", name], name),
            Operation::Grant(name, capability) => plain(&["grant", name, capability, "--approve"]),
            Operation::Revoke(name, capability) => plain(&["revoke", name, capability]),
            Operation::Edit(line) => {
                let edit =
                    json!({"oldText": END_OF_EDITS, "newText": format!("{line}\n{END_OF_EDITS}")});
                let call = json!({"path": "link.txt", "edits": [edit]});
                plain(&["call", "--approve", "edit", &call.to_string()])
            }
            Operation::Prompt(text) => plain(&["--approve", "--session", SESSION, "-p", text]),
        }
    }

    pub fn command(&self, operation: &Operation) -> Command {
        self.home.command(self.arguments(operation))
    }

    pub fn run(&self, operation: &Operation) {
        self.home.run(self.arguments(operation)).success();
    }

    /// What the whole operation leaves, or `None` if it is refused.
    pub fn after(&self, before: &State, operation: &Operation) -> Option<State> {
        let mut state = before.clone();
        let move_to = |package: &mut Package, version: u32| {
            let asked = request(version);
            package.granted = &package.granted - &(&package.asked - &asked);
            package.granted.extend(&asked - &package.asked);
            (package.version, package.asked) = (version, asked);
        };
        match operation {
            Operation::Install(name, version) => {
                let (package, source) = (
                    state.packages.entry(name).or_default(),
                    source(name, *version),
                );
                let keeps_the_lock = *name == "team" && package.source == source;
                if !keeps_the_lock {
                    move_to(package, version.unwrap_or(self.latest));
                }
                package.granted.extend(package.asked.clone());
                package.source = source;
            }
            Operation::Update(name) => {
                let package = state.packages.get_mut(name)?;
                if package.source == source(name, None) {
                    move_to(package, self.latest);
                }
            }
            Operation::Remove(name) => drop(state.packages.remove(name)?),
            Operation::Grant(name, capability) => {
                let package = state.packages.get_mut(name)?;
                package.granted.insert(capability.clone());
            }
            Operation::Revoke(name, capability) => {
                state.packages.get_mut(name)?.granted.take(capability)?;
            }
            Operation::Edit(line) => state.edits.push(line.clone()),
            Operation::Prompt(text) => state.messages.extend([text.clone(), "reply".into()]),
        }
        Some(state)
    }

    /// Reads the files after one more command, and asserts that they agree and that nothing lies about.
    pub fn observe(&self) -> State {
        let listed = listed(&self.home);
        let packages: BTreeMap<_, _> = PACKAGES
            .into_iter()
            .filter_map(|name| Some((name, self.package(name, &listed)?)))
            .collect();
        assert_eq!(listed.len(), packages.len(), "{listed:?}");
        for folder in [&self.home.agent, &self.home.workspace] {
            assert_eq!(leftovers(folder), [] as [PathBuf; 0]);
        }
        State {
            packages,
            edits: self.edits(),
            messages: self.messages(),
        }
    }

    fn package(&self, name: &str, listed: &[Value]) -> Option<Package> {
        let folder = if name == "team" { "." } else { "~" };
        let read = |path: String| {
            let text = fs::read(self.home.path(path)).unwrap_or(b"{}".into());
            serde_json::from_slice::<Value>(&text).unwrap()
        };
        let settings = read(format!("{folder}/.pinfold/settings.json"));
        let lock = read(format!("{folder}/.pinfold/packages-lock.json"));
        let grants = read("~/.pinfold/grants.json".into());
        let declared: Vec<_> = settings["packages"].as_array().unwrap().iter().collect();
        let locked: Vec<_> = lock["packages"].as_object().unwrap().iter().collect();
        let records = grants["principals"].as_object().unwrap().values();
        let records: Vec<_> = records.filter(|record| record["name"] == name).collect();
        let (source, locked, record) = match (&declared[..], &locked[..], &records[..]) {
            ([], [], []) => return None,
            ([declared], [(source, locked)], [record]) if declared == source => {
                (source, locked, record)
            }
            _ => panic!("the files disagree on {name}:\n{settings}\n{lock}\n{grants}"),
        };
        let version = locked["version"].as_str().unwrap();
        let listing = listed.iter().find(|one| one["name"] == name).unwrap();
        assert_eq!(listing["problem"], Value::Null);
        let skill = &listing["package"]["skills"][0];
        assert_eq!(skill["description"], format!("From {version}"));
        Some(Package {
            source: (*source).clone(),
            version: version.split('.').nth(1).unwrap().parse().unwrap(),
            asked: strings(&record["consent"]["asked"]),
            granted: strings(&record["granted"]),
        })
    }

    fn edits(&self) -> Vec<String> {
        let link = self.home.path("link.txt");
        assert!(link.is_symlink());
        assert_eq!(link.metadata().unwrap().permissions().mode() & 0o777, 0o751);
        let text = self.home.read("real/large.txt");
        let top = text.strip_suffix(&self.rest_of_file);
        let top = top.expect("the edited file is torn");
        top.lines().map(str::to_owned).collect()
    }

    /// Each entry must follow on from the one before.
    fn messages(&self) -> Vec<String> {
        let text = self.home.read(SESSION);
        let entries = text.lines().skip(1).map(serde_json::from_str::<Value>);
        let (mut messages, mut parent) = (Vec::new(), Value::Null);
        for entry in entries.flatten() {
            assert_eq!(entry["parentId"], parent, "{text}");
            parent = entry["id"].clone();
            let message = &entry["message"];
            if message["role"] == "user" || message["role"] == "assistant" {
                messages.push(message["content"][0]["text"].as_str().unwrap().to_owned());
            }
        }
        messages
    }
}
