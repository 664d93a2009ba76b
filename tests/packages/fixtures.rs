//! Packages as folders and tarballs, and a registry that serves them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use pinfold_test_support::{Home, Request, Response, Server, guest, repository};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

pub type Files = Vec<(String, Vec<u8>)>;

/// A package with one skill, which is named after it and describes its version.
pub fn skill_package(name: &str, version: &str, capabilities: &[&str]) -> Files {
    let short = name.rsplit('/').next().unwrap();
    let manifest =
        json!({"name": name, "version": version, "pinfold": {"capabilities": capabilities}});
    let skill = format!("---\nname: {short}\ndescription: From {version}\n---\nBody\n");
    vec![
        ("package.json".into(), manifest.to_string().into()),
        (format!("skills/{short}/SKILL.md"), skill.into()),
    ]
}

/// The same with a component, whose tool is `echo` in versions 1.0.x and `word_count` later.
pub fn component_package(name: &str, version: &str, capabilities: &[&str]) -> Files {
    let later = repository().join("sample-extensions/word-count/extensions/word-count.wasm");
    let component = if version.starts_with("1.0.") {
        guest("echo")
    } else {
        later
    };
    let mut files = skill_package(name, version, capabilities);
    files.push(("extensions/main.wasm".into(), fs::read(component).unwrap()));
    files
}

/// Sets a key of the package's manifest.
pub fn with(mut files: Files, key: &str, value: Value) -> Files {
    let mut manifest: Value = serde_json::from_slice(&files[0].1).unwrap();
    manifest[key] = value;
    files[0].1 = manifest.to_string().into();
    files
}

pub fn write_folder(home: &Home, folder: &str, files: &Files) -> String {
    for (name, content) in files {
        home.write(format!("{folder}/{name}"), content);
    }
    home.path(folder).to_str().unwrap().to_owned()
}

pub fn builder() -> tar::Builder<GzEncoder<Vec<u8>>> {
    tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()))
}

/// A tarball with no entries for its folders.
pub fn tarball(wrapper: &str, files: &Files) -> Vec<u8> {
    let mut archive = builder();
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive
            .append_data(&mut header, Path::new(wrapper).join(name), &content[..])
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// Whether the tool of a 1.0.x [`component_package`] answers.
pub fn echoes(home: &Home, flags: &[&str]) -> bool {
    let outcome = home.run([&["call", "echo", r#"{"text": "it runs"}"#], flags].concat());
    assert!(outcome.code <= 1, "{}", outcome.output());
    outcome.code == 0 && outcome.stdout.contains("it runs")
}

/// `pinfold list`, the project's packages included.
pub fn listed(home: &Home) -> Vec<Value> {
    let list = home.run(["list", "--json", "--approve"]).success().json();
    list.as_array().unwrap().clone()
}

/// The version of the only package, which must be fit to load.
#[track_caller]
pub fn version(home: &Home) -> String {
    let [listing] = listed(home).try_into().unwrap();
    assert_eq!(listing["problem"], Value::Null);
    listing["package"]["version"].as_str().unwrap().to_owned()
}

/// The folders of the packages in the store.
pub fn stored(home: &Home) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.agent.join("store/packages"))
        .into_iter()
        .flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Everything that an install changes.
pub fn state(home: &Home) -> impl PartialEq + std::fmt::Debug + use<> {
    let names = ["settings.json", "packages-lock.json", "grants.json"];
    let leftovers = fs::read_dir(home.agent.join("store/scratch"))
        .into_iter()
        .flatten()
        .count();
    (
        names.map(|name| fs::read_to_string(home.agent.join(name)).ok()),
        stored(home),
        leftovers,
    )
}

#[derive(Default)]
pub struct Published {
    pub documents: BTreeMap<String, Value>,
    pub tarballs: BTreeMap<String, Vec<u8>>,
    /// How many of the next requests get status 503.
    pub outages: usize,
    /// The paths that get status 403.
    pub forbidden: Vec<String>,
}

/// An npm registry under the path `/npm/`, whose tarballs are not where npm's own would be.
pub struct Registry {
    pub server: Server,
    pub published: Arc<Mutex<Published>>,
}

impl Registry {
    pub fn start() -> Self {
        let published = Arc::new(Mutex::new(Published::default()));
        let served = Arc::clone(&published);
        Self {
            server: Server::start(move |request| answer(&mut served.lock().unwrap(), request)),
            published,
        }
    }

    /// A registry that is this user's default.
    pub fn of(home: &Home) -> Self {
        let registry = Self::start();
        registry.serve(home);
        registry
    }

    pub fn serve(&self, home: &Home) {
        home.write("~/.npmrc", format!("registry={}\n", self.url()));
    }

    pub fn url(&self) -> String {
        format!("{}/npm", self.server.url())
    }

    /// Publishes a version and makes it `latest`.
    pub fn publish(&self, files: Files) {
        let mut release: Value = serde_json::from_slice(&files[0].1).unwrap();
        let [name, version] =
            ["name", "version"].map(|key| release[key].as_str().unwrap().to_owned());
        let (bytes, mut published) = (tarball("package", &files), self.published.lock().unwrap());
        let path = format!("/files/{}", published.tarballs.len());
        release["dist"] = json!({
            "tarball": format!("{}{path}", self.server.url()),
            "integrity": format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&bytes))),
        });
        published.tarballs.insert(path, bytes);
        let document = published.documents.entry(name.clone()).or_default();
        document["name"] = json!(name);
        document["dist-tags"]["latest"] = json!(version);
        document["versions"][version] = release;
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        change(
            self.published
                .lock()
                .unwrap()
                .documents
                .get_mut(name)
                .unwrap(),
        );
    }

    pub fn paths(&self) -> Vec<String> {
        self.server
            .requests()
            .into_iter()
            .map(|request| request.path)
            .collect()
    }
}

fn answer(published: &mut Published, request: &Request) -> Response {
    if published.outages > 0 {
        published.outages -= 1;
        return Response::new(503, "");
    }
    if published.forbidden.contains(&request.path) {
        return Response::new(403, "");
    }
    let name = request
        .path
        .split_once("/npm/")
        .map(|(_, name)| name.replace("%2f", "/"));
    let tarball = published
        .tarballs
        .iter()
        .find(|(path, _)| request.path.ends_with(*path));
    match (
        name.and_then(|name| published.documents.get(&name)),
        tarball,
    ) {
        (Some(document), _) => Response::json(200, document),
        (_, Some((_, bytes))) => Response::new(200, bytes.clone()),
        _ => Response::new(404, ""),
    }
}
