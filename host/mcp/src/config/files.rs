//! The user's and the project's `mcp.json`.

use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_base::text::one_line;
use pinfold_base::{Diagnostic, Dirs, Problem, json};
use pinfold_packages::Scope;
use serde::Deserialize;
use serde_json::Value;

use super::{Config, Entry, codemodes, remarks};

const NAME: &str = "mcp.json";
const SERVERS: &str = "mcpServers";
const LARGEST_FILE: u64 = 1 << 20;

/// One `mcp.json`.
pub struct File {
    path: PathBuf,
    scope: Scope,
}

/// What the files hold, and what is wrong with them.
#[derive(Default)]
pub(crate) struct Declared {
    pub configs: Vec<Config>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether a file or an entry was skipped.
    pub has_faults: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Content {
    mcp_servers: Entry,
    /// Where VS Code keeps them.
    servers: Option<Value>,
}

/// Tool names do not tell `-` from `_`.
fn is_namesake(first: &str, second: &str) -> bool {
    let plain = |byte| if byte == b'-' { b'_' } else { byte };
    first.bytes().map(plain).eq(second.bytes().map(plain))
}

fn is_adjustment(entry: &Entry) -> bool {
    !["command", "url", "type"]
        .iter()
        .any(|key| entry.contains_key(*key))
}

impl File {
    /// The user's, or the project's in `.pinfold`.
    pub fn of(dirs: &Dirs, scope: Scope) -> Result<Self, Problem> {
        match scope {
            Scope::Project => Self::in_project(dirs, &dirs.project()),
            _ => Ok(Self {
                path: dirs.agent.join(NAME),
                scope,
            }),
        }
    }

    fn in_project(dirs: &Dirs, folder: &Path) -> Result<Self, Problem> {
        let (path, scope) = (folder.join(NAME), Scope::Project);
        let real = real_path(&path);
        if !real.starts_with(&dirs.workspace) || real.starts_with(&dirs.agent) {
            return Err(Problem::new(
                format!("{} is not this project's own file", path.display()),
                "keep the server in your own mcp.json",
            ));
        }
        Ok(Self { path, scope })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Changes the entries under the file's lock, and keeps all else that it holds.
    fn change<T>(
        &self,
        change: impl FnOnce(&mut Entry) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        json::update(&self.path, |content: &mut Entry| {
            let servers = content.entry(SERVERS).or_insert(Entry::new().into());
            change(servers.as_object_mut().ok_or_else(|| {
                Problem::new(
                    format!("`{SERVERS}` in {} is not an object", self.path.display()),
                    "correct the file; it was left untouched",
                )
            })?)
        })
    }

    /// Fails where [`Self::add`] would, so that no consent is recorded for what cannot be added.
    pub fn check(&self, name: &str) -> Result<(), Problem> {
        let servers = self.read()?.mcp_servers;
        match servers
            .keys()
            .find(|other| *other != name && is_namesake(other, name))
        {
            Some(twin) => Err(Problem::new(
                format!("the tools of `{name}` would have the names of those of `{twin}`"),
                "choose another name",
            )),
            None => Ok(()),
        }
    }

    /// Adds an entry, or replaces the one of that name.
    pub fn add(&self, name: &str, entry: Entry) -> Result<(), Problem> {
        self.change(|servers| Ok(servers.insert(name.into(), entry.into())))
            .map(drop)
    }

    pub fn remove(&self, name: &str) -> Result<(), Problem> {
        self.change(|servers| {
            let removed = servers.shift_remove(name);
            removed.map(drop).ok_or_else(|| self.lacks(name))
        })
    }

    pub(crate) fn set(&self, name: &str, key: &str, value: Value) -> Result<(), Problem> {
        self.change(|servers| {
            let entry = match self.scope {
                Scope::Project => Some(servers.entry(name).or_insert(Entry::new().into())),
                _ => servers.get_mut(name),
            };
            let entry = entry.and_then(Value::as_object_mut);
            (entry.ok_or_else(|| self.lacks(name))?).insert(key.into(), value);
            Ok(())
        })
    }

    fn lacks(&self, name: &str) -> Problem {
        Problem::new(
            format!("{} has no server `{name}`", self.path.display()),
            "`pinfold mcp list` shows the servers; -l names the project's file",
        )
    }

    fn read(&self) -> Result<Content, Problem> {
        let is_unfit = |file: std::fs::Metadata| !file.is_file() || file.len() > LARGEST_FILE;
        if self.path.metadata().is_ok_and(is_unfit) {
            let path = self.path.display();
            return Err(Problem::plain(format!(
                "{path} is not a file of up to 1 MiB"
            )));
        }
        Ok(json::read(&self.path)?.unwrap_or_default())
    }
}

impl Declared {
    /// The user's servers, and then a trusted project's: from `.pi`, and over those from `.pinfold`.
    pub fn read(dirs: &Dirs, is_trusted: bool) -> Self {
        let mut declared = Self::default();
        declared.add_file(File::of(dirs, Scope::User));
        for folder in [dirs.workspace.join(".pi"), dirs.project()] {
            if is_trusted && folder.join(NAME).exists() && real_path(&folder) != dirs.agent {
                declared.add_file(File::in_project(dirs, &folder));
            }
        }
        declared
    }

    fn add_file(&mut self, file: Result<File, Problem>) {
        let (content, file) = match file.and_then(|file| Ok((file.read()?, file))) {
            Ok(read) => read,
            Err(problem) => return self.skip(Diagnostic::from_error(problem)),
        };
        if content.servers.is_some() {
            let remark = format!("`servers` has no effect; move its entries to `{SERVERS}`");
            (self.diagnostics).push(Diagnostic::new(remark).at(&file.path));
        }
        for (name, entry) in &content.mcp_servers {
            let about = |what: &str| {
                Diagnostic::new(one_line(&format!("the server `{name}`{what}"))).at(&file.path)
            };
            let Some(entry) = entry.as_object() else {
                self.skip(about(" is skipped: it is not an object"));
                continue;
            };
            let remarks = remarks(entry).into_iter();
            (self.diagnostics).extend(remarks.map(|remark| about(&format!(": {remark}"))));
            if let Err(cause) = self.add(name, entry, file.scope) {
                self.skip(about(&format!(" is skipped: {cause}")));
            }
        }
    }

    fn add(&mut self, name: &str, entry: &Entry, scope: Scope) -> Result<(), String> {
        let earlier = (self.configs.iter_mut()).find(|other| is_namesake(&other.name, name));
        match earlier {
            Some(other) if other.name != name => {
                return Err(format!("its name is too like `{}`", other.name));
            }
            Some(other) if is_adjustment(entry) => other.adjust(entry)?,
            Some(other) => *other = Config::parse(name, entry, scope)?,
            // A team's file may switch off a server that only some of them have.
            None if scope == Scope::Project
                && entry.len() == 1
                && entry.contains_key("enabled") => {}
            None => self.configs.push(Config::parse(name, entry, scope)?),
        }
        Ok(())
    }

    fn skip(&mut self, diagnostic: Diagnostic) {
        self.has_faults = true;
        self.diagnostics.push(diagnostic);
    }
}

/// Makes Pi's entries fit for our file, and says what was changed or left out.
pub fn import(servers: &mut Entry) -> Vec<String> {
    let mut notes = Vec::new();
    servers.retain(|name, entry| {
        let entry = entry.as_object_mut().ok_or("it is not an object".to_owned());
        let checked = entry.and_then(|entry| {
            Config::parse(name, entry, Scope::User)?;
            let changed = codemodes(entry).map(|exposure| *exposure = "deferred".into());
            Ok(changed.count() > 0)
        });
        notes.extend(match &checked {
            Err(cause) => Some(format!("the MCP server `{name}`: {cause}")),
            Ok(true) => Some(format!(
                "codemode for the MCP server `{name}`: Pinfold has none, so the exposure is `deferred`"
            )),
            Ok(false) => None,
        });
        checked.is_ok()
    });
    notes
}
