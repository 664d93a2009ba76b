//! From declarations to packages, with no network and nothing compiled.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use pinfold_base::text::shell_word;
use pinfold_base::{Dirs, Problem};
use pinfold_policy::Grants;

use crate::builtin::Builtin;
use crate::discover::{Cache, Contents, Found, Kind, Patterns};
use crate::fetch::Signers;
use crate::lock::{Lock, Pointer};
use crate::settings::Declaration;
use crate::source::{Source, path_id};
use crate::store::Store;
use crate::{Origin, Package, Scope, consent, project};

/// A package with everything else that it holds.
#[derive(Debug, Clone)]
pub(crate) struct Opened {
    pub package: Package,
    pub description: Option<String>,
    pub found: Found,
}

/// Opens the packages of one agent directory and workspace.
pub(crate) struct Opener<'a> {
    pub dirs: &'a Dirs,
    pub cache: Cache,
    store: Store,
    grants: Option<Grants>,
    locks: HashMap<Scope, Lock<Pointer>>,
}

impl Opened {
    pub fn new(
        source: &Source,
        id: String,
        contents: Contents,
        origin: Origin,
    ) -> Result<Self, Problem> {
        let real = contents.root.to_string_lossy();
        let place = if source.is_fetched() {
            source.place()
        } else {
            &real
        };
        let mut package = Package::new(id, source.given_name(), place, &contents, origin)?;
        package.origin.package = Some(package.name.clone());
        Ok(Self {
            package,
            description: contents.description,
            found: contents.found,
        })
    }

    /// Keeps what the filters allow. Each later declaration is laid over the one before.
    pub fn narrow(&mut self, declarations: &[&Declaration]) {
        for kind in Kind::ALL {
            if declarations
                .iter()
                .all(|one| one.filter(kind).is_none() && one.autoload != Some(false))
            {
                continue;
            }
            let filters: Vec<_> = declarations
                .iter()
                .map(|one| (one, Patterns::new(one.filter(kind).unwrap_or_default())))
                .collect();
            let root = self.package.root.clone();
            self.retain(kind, |file| {
                filters
                    .iter()
                    .fold(false, |before, (one, patterns)| match one.filter(kind) {
                        _ if one.autoload == Some(false) => {
                            patterns.decide(file, &root).unwrap_or(before)
                        }
                        Some([]) => false,
                        _ => patterns.allows(file, &root),
                    })
            });
        }
    }

    pub fn retain(&mut self, kind: Kind, keep: impl Fn(&Path) -> bool) {
        match kind {
            Kind::Extensions => {
                self.package
                    .components
                    .retain(|component| keep(&component.path));
                self.package.scripts.retain(|script| keep(script));
            }
            Kind::Skills => self.found.skills.retain(|skill| keep(&skill.path)),
            Kind::Prompts => self.found.prompts.retain(|prompt| keep(&prompt.path)),
            Kind::Themes => self.found.themes.retain(|theme| keep(&theme.path)),
        }
    }
}

impl<'a> Opener<'a> {
    pub fn new(dirs: &'a Dirs) -> Self {
        let (cache, store) = (Cache::new(dirs), Store::new(dirs));
        Self {
            dirs,
            cache,
            store,
            grants: None,
            locks: HashMap::new(),
        }
    }

    /// Reads a declared package as it is installed, whether or not it has consent.
    pub fn open(&mut self, declaration: &Declaration) -> Result<Opened, Problem> {
        let (dirs, scope) = (self.dirs, declaration.scope);
        let source: Source = declaration.source.parse()?;
        let origin = Origin {
            scope,
            source: declaration.source.clone(),
            package: None,
        };
        if let Source::Path(path) = &source {
            let contents =
                self.contents(&scope.resolve(dirs, path), project::boundary(dirs, scope))?;
            return Opened::new(&source, path_id(&contents.root), contents, origin);
        }

        let lease = self.store.lease()?;
        let (id, contents) = if let Source::Builtin(name) = &source {
            let root = Builtin::named(name)?.unpack(&self.store)?;
            (source.key(dirs, scope), self.contents(&root, None)?)
        } else {
            self.fetched(&source, declaration)?
        };
        let mut opened = Opened::new(&source, id, contents, origin)?;
        opened.package._lease = Some(lease);
        Ok(opened)
    }

    /// Refuses a package that the user has not agreed to as it is now.
    pub fn check_consent(&mut self, package: &Package) -> Result<(), Problem> {
        let grants = match &mut self.grants {
            Some(grants) => grants,
            empty => empty.insert(Grants::load(self.dirs)?),
        };
        consent::check(package, grants.get(&package.id), &mut self.cache)
    }

    /// What the lock file says of a declaration.
    pub fn locked(&mut self, declaration: &Declaration) -> Result<Option<&Pointer>, Problem> {
        let scope = declaration.scope;
        let lock = match self.locks.entry(scope) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                if scope == Scope::Project {
                    project::confine(self.dirs, scope, &Lock::path(self.dirs, scope))?;
                }
                unknown.insert(Lock::read_as(self.dirs, scope)?)
            }
        };
        Ok(lock.packages.get(&declaration.source))
    }

    fn fetched(
        &mut self,
        source: &Source,
        declaration: &Declaration,
    ) -> Result<(String, Contents), Problem> {
        let (dirs, scope) = (self.dirs, declaration.scope);
        let hint = || match scope {
            Scope::Run => format!("run `pinfold install {}`", shell_word(&declaration.source)),
            _ => "run `pinfold install`".to_owned(),
        };
        let missing = || Problem::new("it is not installed", hint());
        let locked = self.locked(declaration)?.ok_or_else(missing)?;
        let id = source.id(dirs, scope, locked.registry.as_deref());
        let (digest, code) = (locked.digest.ok_or_else(missing)?, locked.code);
        // The store may hold a version from before a key was required, and any lock can name it.
        if scope != Scope::User
            && !Signers::of(dirs, source, scope, None)?.have_signed(&self.store, &id, digest)
        {
            return Err(Problem::new(
                "this version is not known to have the signature that it needs",
                hint(),
            ));
        }
        let root = self.store.entry(&id, digest);
        match self.contents(&root, None) {
            Err(_) if !root.exists() => Err(missing()),
            Ok(contents) if contents.code != code => Err(Problem::new(
                format!(
                    "its code in {} no longer matches its digest",
                    root.display()
                ),
                format!("{} to restore it", hint()),
            )),
            contents => Ok((id, contents?)),
        }
    }

    fn contents(&mut self, path: &Path, boundary: Option<&Path>) -> Result<Contents, Problem> {
        let key = format!("package {}", path.display());
        Ok(self
            .cache
            .scan(key, boundary, |scan| Contents::read(scan, path))?)
    }
}
