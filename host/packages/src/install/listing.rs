//! The packages that are declared or lie loose, with what each holds and was granted.

use pinfold_base::{Diagnostic, Dirs, Problem};
use pinfold_policy::{Capability, Grants};
use serde::Serialize;

use crate::resources::{Item, Opener, inventory, settings_and_trust};
use crate::source::Source;
use crate::{Inspection, ResourceOptions, Scope, Trust};

/// One package as `pinfold list` shows it.
#[derive(Debug, Clone, Serialize)]
pub struct Listing {
    /// Its name, unless it is neither readable nor locked.
    pub name: Option<String>,
    /// Its source as declared, or the path of a loose extension.
    pub source: String,
    /// Whose it is.
    pub scope: Scope,
    /// Found in an `extensions` folder or setting, and not declared in `packages`.
    pub loose: bool,
    /// What it holds and asks for, if it can be read.
    pub package: Option<Inspection>,
    /// What it may do in this workspace.
    pub granted: Vec<Capability>,
    /// Its code may change without new consent.
    pub dev: bool,
    /// The same package loads from another entry.
    pub replaced: bool,
    /// Why it does not load.
    pub problem: Option<Diagnostic>,
    /// Its identity, where that can be told.
    #[serde(skip)]
    pub(crate) id: Option<String>,
}

/// The packages of the user and of a trusted project.
#[derive(Debug, Clone)]
pub struct Catalogue {
    /// The project's first.
    pub packages: Vec<Listing>,
    /// Whether the project's were looked at.
    pub trust: Trust,
    /// What is wrong in the settings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Catalogue {
    /// Reads it, with no network request and nothing compiled.
    pub fn load(dirs: &Dirs, approve: Option<bool>) -> Result<Self, Problem> {
        let _reading = super::reading(dirs);
        Self::read(dirs, approve)
    }

    /// Like [`Self::load`], for a caller that holds the lock on installing.
    pub(crate) fn read(dirs: &Dirs, approve: Option<bool>) -> Result<Self, Problem> {
        let (settings, trust) = settings_and_trust(dirs, approve)?;
        let (mut opener, grants) = (Opener::new(dirs), Grants::load(dirs)?);
        let (items, diagnostics) = inventory(
            &mut opener,
            &settings,
            trust == Trust::Trusted,
            &ResourceOptions::default(),
        );
        let packages = items
            .into_iter()
            .map(|item| Listing::new(item, &mut opener, &grants))
            .collect();
        opener.cache.save();
        Ok(Self {
            packages,
            trust,
            diagnostics: [settings.diagnostics, diagnostics].concat(),
        })
    }

    /// The packages that a name or a source, as the user typed it, stands for.
    pub fn select(&self, dirs: &Dirs, selector: &str) -> Result<Vec<&Listing>, Problem> {
        let key = |text: &str, scope| Some(text.parse::<Source>().ok()?.key(dirs, scope));
        let typed = key(selector, Scope::Run);
        let matches = |listing: &&Listing| {
            listing.name.as_deref() == Some(selector)
                || listing.source == selector
                || typed.is_some() && key(&listing.source, listing.scope) == typed
        };
        let selected: Vec<&Listing> = self.packages.iter().filter(matches).collect();
        if selected.is_empty() {
            return Err(Problem::new(
                format!("`{selector}` is not installed"),
                "`pinfold list` shows what is; add --approve for those of a project that is not trusted",
            ));
        }
        Ok(selected)
    }
}

impl Listing {
    /// Its name, or else its source.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.source)
    }

    fn new(item: Item, opener: &mut Opener, grants: &Grants) -> Self {
        let Item {
            declaration,
            is_loose,
            opened,
            problem,
            is_replaced,
        } = item;
        let (dirs, scope) = (opener.dirs, declaration.scope);
        let locked = opener.locked(&declaration).ok().flatten();
        let package = opened.map(|opened| Inspection::new(&opened, None));
        let id = package
            .as_ref()
            .map(|package| package.id.clone())
            .or_else(|| {
                let registry = locked.and_then(|locked| locked.registry.as_deref());
                Some(
                    declaration
                        .source
                        .parse::<Source>()
                        .ok()?
                        .id(dirs, scope, registry),
                )
            });
        let record = id.as_deref().and_then(|id| grants.get(id));
        Self {
            name: package
                .as_ref()
                .map(|package| &package.name)
                .or(locked.map(|locked| &locked.name))
                .cloned(),
            source: declaration.source,
            scope,
            loose: is_loose,
            package,
            granted: record
                .iter()
                .flat_map(|record| record.in_force(&dirs.workspace))
                .cloned()
                .collect(),
            dev: record
                .and_then(|record| record.consent.as_ref())
                .is_some_and(|consent| consent.dev),
            replaced: is_replaced,
            problem: problem.map(Diagnostic::from_error),
            id,
        }
    }
}
