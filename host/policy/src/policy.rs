//! The policy of one workspace: the grants in force, and the door to the decision.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::{Mutex, RwLock};
use pinfold_base::files::{self, Stamp};
use pinfold_base::text::one_line;
use pinfold_base::{Diagnostic, Dirs, FileError};

use crate::audit::{self, Outcome, Watcher};
use crate::denial::Refusal;
use crate::protected::Protected;
use crate::survey::LinkedFiles;
use crate::{Act, Capability, Denial, Grants, Principal};

/// Decides for every principal in one workspace. Share it in an [`Arc`].
#[derive(Debug)]
pub struct Policy {
    dirs: Dirs,
    grants_path: PathBuf,
    stored: Mutex<(Option<Stamp>, Arc<Grants>)>,
    pub(crate) run: RwLock<RunState>,
    protected: OnceLock<Protected>,
    pub(crate) linked: Mutex<LinkedFiles>,
    log: audit::Log,
    watcher: OnceLock<Arc<dyn Watcher>>,
    warnings: Mutex<Warnings>,
}

/// What holds for this process only.
#[derive(Debug, Default)]
pub(crate) struct RunState {
    pub grants: Vec<(String, Capability)>,
    /// `None` until they are known, and until then no variable opens.
    pub provider_keys: Option<HashSet<String>>,
    pub resources: Vec<PathBuf>,
    pub scratch: Vec<PathBuf>,
    pub shared: Vec<(String, PathBuf)>,
}

#[derive(Debug, Default)]
struct Warnings {
    pending: Vec<Diagnostic>,
    seen: HashSet<String>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(files::stamp)
}

impl Policy {
    /// Reads the grants in the agent directory.
    pub fn load(dirs: &Dirs) -> Result<Arc<Self>, FileError> {
        let grants_path = Grants::path(dirs);
        let stored = (stamp(&grants_path), Arc::new(Grants::load(dirs)?));
        Ok(Arc::new(Self {
            dirs: dirs.clone(),
            grants_path,
            stored: Mutex::new(stored),
            run: RwLock::default(),
            protected: OnceLock::new(),
            linked: Mutex::default(),
            log: audit::Log::new(dirs),
            watcher: OnceLock::new(),
            warnings: Mutex::default(),
        }))
    }

    /// The folders that it decides for.
    pub fn dirs(&self) -> &Dirs {
        &self.dirs
    }

    /// Decides, and records the outcome in the audit log.
    pub fn check(&self, principal: &Principal, act: Act<'_>) -> Result<(), Denial> {
        let started = Instant::now();
        let decision = self.decide(principal, act);
        let (outcome, capability) = match &decision {
            Ok(capability) => (Outcome::Allowed, capability),
            Err(refusal) => (Outcome::Refused, &refusal.capability),
        };
        // What needs no capability, such as a package reading its own files, is not worth a record.
        if outcome == Outcome::Refused || capability.is_some() {
            let words = words(act);
            if let Some(watcher) = self.watcher() {
                watcher.decided(principal, &words, outcome, capability.as_ref(), started);
            }
            if let Err(error) = self
                .log
                .record(principal, outcome, capability.clone(), words)
            {
                self.warn(error);
            }
        }
        decision
            .map(drop)
            .map_err(|refusal| denial(principal, act, refusal))
    }

    /// Has `watcher` hear of every decision from now on. Only the first counts.
    pub fn watch(&self, watcher: Arc<dyn Watcher>) {
        self.watcher.get_or_init(|| watcher);
    }

    /// Whoever hears of its decisions.
    pub fn watcher(&self) -> Option<Arc<dyn Watcher>> {
        self.watcher.get().cloned()
    }

    /// The same decision with no record, for looking ahead and for filtering a listing.
    pub fn foresee(&self, principal: &Principal, act: Act<'_>) -> Result<(), Denial> {
        self.decide(principal, act)
            .map(drop)
            .map_err(|refusal| denial(principal, act, refusal))
    }

    /// Whether [`Self::foresee`] allows it.
    pub fn allows(&self, principal: &Principal, act: Act<'_>) -> bool {
        self.decide(principal, act).is_ok()
    }

    /// The stored grants, read again if the file has changed. A damaged file grants nothing.
    pub fn grants(&self) -> Arc<Grants> {
        let current = stamp(&self.grants_path);
        let mut stored = self.stored.lock();
        if stored.0 != current {
            let grants = Grants::load(&self.dirs).map_err(|error| self.warn(error));
            *stored = (current, Arc::new(grants.unwrap_or_default()));
        }
        stored.1.clone()
    }

    /// Everything granted to a principal here and now, without the agent's defaults.
    pub fn capabilities(&self, principal: &Principal) -> Vec<Capability> {
        let (grants, run) = (self.grants(), self.run.read());
        let stored = grants
            .get(principal.id())
            .map(|record| record.in_force(&self.dirs.workspace));
        let for_run = run.grants.iter().filter(|(id, _)| id == principal.id());
        stored
            .into_iter()
            .flatten()
            .chain(for_run.map(|(_, granted)| granted))
            .cloned()
            .collect()
    }

    /// Grants a capability until this process ends, as for `-e`.
    pub fn grant_for_run(&self, principal: &Principal, capability: Capability) {
        self.run
            .write()
            .grants
            .push((principal.id().to_owned(), capability));
    }

    /// Names the variables that may hold a provider's key. Until this is called, `env:` and
    /// `secret:` open nothing. Names are only ever added, since a key outlives a reload.
    pub fn add_provider_keys(&self, names: impl IntoIterator<Item = String>) {
        self.run
            .write()
            .provider_keys
            .get_or_insert_default()
            .extend(names);
    }

    /// Whether a variable must be kept from every guest and child process.
    pub fn is_provider_key(&self, name: &str) -> bool {
        self.run
            .read()
            .provider_keys
            .as_ref()
            .is_none_or(|keys| keys.contains(name))
    }

    /// Sets the real paths of the loaded skills and packages, which the agent may read wherever
    /// they are.
    pub fn set_resource_roots(&self, roots: Vec<PathBuf>) {
        self.run.write().resources = roots;
    }

    /// Gives the agent a folder of its own, by its real path: a temporary folder or a cache.
    pub fn add_scratch_folder(&self, path: PathBuf) {
        self.run.write().scratch.push(path);
    }

    /// Counts a real path among a package's own files, such as its dependencies in the store.
    pub fn add_own_files(&self, principal: &Principal, path: PathBuf) {
        let (mut run, entry) = (self.run.write(), (principal.id().to_owned(), path));
        if !run.shared.contains(&entry) {
            run.shared.push(entry);
        }
    }

    /// New trouble with the grants file or the audit log, for the user. Each is given once.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock().pending)
    }

    fn warn(&self, error: FileError) {
        let (warning, mut warnings) = (Diagnostic::from_error(error), self.warnings.lock());
        if warnings.seen.insert(warning.message.clone()) {
            warnings.pending.push(warning);
        }
    }

    pub(crate) fn protected(&self) -> &Protected {
        self.protected.get_or_init(|| Protected::new(&self.dirs))
    }
}

/// The act for people to read. A guest chose part of it, so it is bounded and made harmless.
fn words(act: Act<'_>) -> String {
    const LONGEST: usize = 1000;
    let text = act.to_string();
    one_line(&text[..text.floor_char_boundary(LONGEST)]).into_owned()
}

fn denial(principal: &Principal, act: Act<'_>, refusal: Refusal) -> Denial {
    let Refusal { reason, capability } = refusal;
    Denial {
        principal: principal.clone(),
        act: words(act),
        reason,
        capability,
    }
}
