//! What an import will write. It only adds: what Pinfold has already stays as it is.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use pinfold_ai::{Extra, Registry, read_commented_json};
use pinfold_base::files::{create_private_folder, draft_file, real_path};
use pinfold_base::{Dirs, FileError, Problem, json};
use serde::Serialize;
use serde_json::Value;

const PLAIN_FILES: [&str; 6] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "SYSTEM.md",
    "APPEND_SYSTEM.md",
    "keybindings.json",
];

#[derive(Default, Serialize)]
pub struct Summary {
    pub providers: Vec<String>,
    pub keys: Vec<String>,
    pub settings: Vec<String>,
    #[serde(rename = "mcpServers", skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    pub files: Vec<String>,
    pub sessions: usize,
    /// What was left out, and why.
    pub skipped: Vec<String>,
    /// The commands that would install Pi's packages.
    pub install: Vec<String>,
    #[serde(rename = "noEffect", skip_serializing_if = "Vec::is_empty")]
    pub no_effect: Vec<pinfold_packages::settings::Unused>,
}

pub struct Plan {
    pub summary: Summary,
    from: PathBuf,
    to: PathBuf,
    /// A JSON file, the key of the object in it (none for the top), and the entries to add there.
    additions: Vec<(&'static str, Option<&'static str>, Extra)>,
    /// Relative to both folders.
    copies: Vec<PathBuf>,
}

impl Plan {
    pub fn read(dirs: &Dirs, from: PathBuf) -> Result<Self, Problem> {
        let mut plan = Self {
            summary: Summary::default(),
            from,
            to: dirs.agent.clone(),
            additions: Vec::new(),
            copies: Vec::new(),
        };
        let mut providers = Registry::load(&dirs.agent)?.providers();
        plan.read_models()?;
        providers.extend(plan.summary.providers.clone());
        plan.read_keys()?;
        let settings = super::settings::adapt(
            plan.theirs("settings.json")?,
            dirs,
            &plan.from,
            &providers,
            &mut plan.summary,
        );
        plan.summary.settings = plan.add("settings.json", None, settings)?;
        plan.read_servers()?;
        plan.find_files()?;

        let written = plan
            .additions
            .iter()
            .map(|(file, ..)| Path::new(file))
            .chain(plan.copies.iter().map(PathBuf::as_path));
        let is_pis = |path: &PathBuf| {
            path.starts_with(&plan.from) || path.starts_with(real_path(&dirs.pi_agent()))
        };
        match written
            .map(|file| real_path(&plan.to.join(file)))
            .find(is_pis)
        {
            Some(path) => Err(Problem::new(
                format!("importing would write {}, which is Pi's", path.display()),
                "use an agent directory that is apart from Pi's and has no links into it",
            )),
            None => Ok(plan),
        }
    }

    pub fn apply(&self) -> Result<(), FileError> {
        for (file, within, entries) in &self.additions {
            json::update(&self.to.join(file), |stored: &mut Extra| {
                let target = match within {
                    Some(key) => stored
                        .entry(*key)
                        .or_insert_with(|| Extra::new().into())
                        .as_object_mut(),
                    None => Some(stored),
                };
                if let Some(target) = target {
                    for (name, value) in entries {
                        target.entry(name).or_insert_with(|| value.clone());
                    }
                }
                Ok::<_, FileError>(())
            })?;
        }
        self.copies
            .iter()
            .try_for_each(|file| copy(&self.from.join(file), &self.to.join(file)))
    }

    fn theirs(&self, file: &str) -> Result<Extra, FileError> {
        Ok(read_commented_json(&self.from.join(file))?.unwrap_or_default())
    }

    /// Plans to add those of `entries` that our file lacks, and names them.
    fn add(
        &mut self,
        file: &'static str,
        within: Option<&'static str>,
        mut entries: Extra,
    ) -> Result<Vec<String>, FileError> {
        let path = self.to.join(file);
        let ours: Value = read_commented_json(&path)?.unwrap_or_default();
        let ours = within.map_or(&ours, |key| &ours[key]);
        entries.retain(|name, theirs| {
            let differs = ours.get(name).is_some_and(|own| own != theirs);
            self.summary
                .skipped
                .extend(differs.then(|| format!("`{name}` in {file}: Pinfold has its own")));
            ours.get(name).is_none()
        });
        let names: Vec<_> = entries.keys().cloned().collect();
        if names.is_empty() {
            return Ok(names);
        }
        if json::read::<Extra>(&path).is_err() {
            self.summary.skipped.push(format!(
                "{} in {file}: adding to Pinfold's file would lose its comments",
                names.join(", ")
            ));
            return Ok(Vec::new());
        }
        self.additions.push((file, within, entries));
        Ok(names)
    }

    fn read_models(&mut self) -> Result<(), FileError> {
        let providers = self
            .theirs("models.json")?
            .get("providers")
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default();
        if providers.is_empty() || self.to.join("models.json").exists() {
            self.summary.providers = self.add("models.json", Some("providers"), providers)?;
        } else {
            // A copy keeps the comments.
            self.copies.push("models.json".into());
            self.summary.providers = providers.keys().cloned().collect();
        }
        Ok(())
    }

    fn read_keys(&mut self) -> Result<(), FileError> {
        let (keys, accounts): (Extra, Extra) = self
            .theirs("auth.json")?
            .into_iter()
            .partition(|(_, credential)| credential["type"] == "api_key");
        let explain =
            |provider| format!("the account sign-in for `{provider}`: it was issued to Pi");
        self.summary.skipped.extend(accounts.keys().map(explain));
        self.summary.keys = self.add("auth.json", None, keys)?;
        Ok(())
    }

    fn read_servers(&mut self) -> Result<(), FileError> {
        let theirs = self.theirs("mcp.json")?;
        let servers = theirs.get("mcpServers").and_then(Value::as_object);
        let mut servers = servers.cloned().unwrap_or_default();
        (self.summary.skipped).extend(pinfold_mcp::import(&mut servers));
        if self.from.join("mcp-auth.json").exists() {
            let note = "the sign-ins to MCP servers, since two programs cannot share a refresh token: run `pinfold mcp login <name>`";
            self.summary.skipped.push(note.into());
        }
        self.summary.servers = self.add("mcp.json", Some("mcpServers"), servers)?;
        Ok(())
    }

    fn find_files(&mut self) -> Result<(), FileError> {
        let is_new = |file: &PathBuf| {
            self.from.join(file).is_file() && self.to.join(file).symlink_metadata().is_err()
        };
        let files: Vec<_> = PLAIN_FILES
            .map(PathBuf::from)
            .into_iter()
            .chain(self.list("themes".as_ref())?)
            .filter(is_new)
            .collect();
        let mut sessions = Vec::new();
        for folder in self.list("sessions".as_ref())? {
            sessions.extend(
                self.list(&folder)?
                    .into_iter()
                    .filter(|file| file.extension() == Some("jsonl".as_ref()))
                    .filter(is_new),
            );
        }
        self.summary.files = files
            .iter()
            .map(|file| file.display().to_string())
            .collect();
        self.summary.sessions = sessions.len();
        self.copies.extend(files.into_iter().chain(sessions));
        Ok(())
    }

    fn list(&self, folder: &Path) -> Result<Vec<PathBuf>, FileError> {
        let path = self.from.join(folder);
        if !path.is_dir() {
            return Ok(Vec::new());
        }
        let names = fs::read_dir(&path).and_then(|entries| {
            entries
                .map(|entry| Ok(folder.join(entry?.file_name())))
                .collect()
        });
        names.map_err(FileError::reading(&path))
    }
}

/// Copies in one step, keeping the time: `--continue` takes the session that was written last.
fn copy(from: &Path, to: &Path) -> Result<(), FileError> {
    let mut source = File::open(from).map_err(FileError::reading(from))?;
    let folder = to.parent().unwrap_or(to);
    create_private_folder(folder)?;
    let mut write = || {
        let mut draft = draft_file(folder)?;
        std::io::copy(&mut source, draft.as_file_mut())?;
        draft
            .as_file()
            .set_modified(source.metadata()?.modified()?)?;
        draft.persist_noclobber(to)?;
        Ok(())
    };
    write().map_err(FileError::writing(to))
}
