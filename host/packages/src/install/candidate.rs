//! A source made ready to be looked at: fetched, read and checked, with nothing yet recorded.

use std::path::{Path, PathBuf};

use pinfold_base::{Dirs, Problem};

use super::{Installer, transaction};
use crate::fetch::{Fetcher, Goal};
use crate::lock::{Lock, LockedPackage, Pin};
use crate::resources::{Opened, Opener};
use crate::settings::Declaration;
use crate::source::Source;
use crate::store::Store;
use crate::{
    Checked, Inspection, Libraries, Origin, Package, Progress, Scope, Unattended, project,
};

/// The package stays in the store for as long as this lives.
pub(super) struct Candidate {
    pub package: Package,
    pub inspection: Inspection,
    pub locked: LockedPackage,
}

/// The source as the scope's settings must spell it, where the user typed it from the workspace.
pub(super) fn spell(dirs: &Dirs, typed: &str, scope: Scope) -> Result<String, Problem> {
    let (Source::Path(path) | Source::Tarball(path)) = typed.parse()? else {
        return Ok(typed.trim().to_owned());
    };
    let real = project::confine(dirs, scope, &dirs.expand(path))?;
    // A project's settings are shared, so they name its files from where they lie.
    let spelled = if scope == Scope::Project {
        relative(&real, &dirs.project())
    } else {
        real
    };
    Ok(spelled.display().to_string())
}

fn relative(path: &Path, from: &Path) -> PathBuf {
    let shared = path
        .iter()
        .zip(from)
        .take_while(|(left, right)| left == right)
        .count();
    let mut relative: PathBuf = from.iter().skip(shared).map(|_| "..").collect();
    if relative.as_os_str().is_empty() {
        relative.push(".");
    }
    relative.extend(path.iter().skip(shared));
    relative
}

impl Installer<'_> {
    pub(super) async fn prepare(
        &self,
        declaration: &Declaration,
        goal: Goal<'_>,
        project_trusted: bool,
        key: Option<&Path>,
    ) -> Result<Candidate, Problem> {
        let (dirs, scope, offline) = (self.dirs, declaration.scope, self.options.offline);
        let source: Source = declaration.source.parse()?;
        let (opened, pin, warnings) = if source.is_fetched() {
            let (store, with_project) = (
                &Store::new(dirs),
                project_trusted && scope == Scope::Project,
            );
            let fetcher = Fetcher {
                dirs,
                store,
                frontend: self.frontend,
                checker: Some(self.checker),
                scope,
                with_project,
                offline,
                key,
            };
            let fetched = fetcher.fetch(&source, &declaration.source, goal).await?;
            let origin = Origin {
                scope,
                source: declaration.source.clone(),
                package: None,
            };
            let mut opened = Opened::new(&source, fetched.id, fetched.contents, origin)?;
            opened.package._lease = Some(store.lease()?);
            (opened, fetched.pin, fetched.warnings)
        } else {
            (
                Opener::new(dirs).open(declaration)?,
                Pin::default(),
                Vec::new(),
            )
        };

        let package = &opened.package;
        let checked = if package.has_code() {
            self.frontend.progress(Progress::Checking(&package.name));
            self.checker
                .check(package, &Libraries::new(dirs, offline))
                .await?
        } else if opened.found.is_empty() {
            return Err(holds_nothing(&opened));
        } else {
            Checked::default()
        };
        let mut inspection = Inspection::new(&opened, Some(checked));
        inspection.warnings.extend(warnings);
        let locked = LockedPackage {
            name: package.name.clone(),
            version: package.version.clone(),
            pin,
            code: package.digest,
            capabilities: inspection.capabilities.clone(),
        };
        Ok(Candidate {
            package: opened.package,
            inspection,
            locked,
        })
    }
}

fn holds_nothing(opened: &Opened) -> Problem {
    let flaws = Inspection::new(opened, None).warnings;
    let flaw = flaws
        .first()
        .map(|flaw| format!(" ({flaw})"))
        .unwrap_or_default();
    Problem::new(
        format!(
            "`{}` holds no extension, skill, prompt template or theme{flaw}",
            opened.package.name
        ),
        "put them in extensions/, skills/, prompts/ or themes/, or list them in package.json",
    )
}

/// Fetches the remote sources among `-e`'s, so that [`crate::Resources::load`] finds them.
///
/// Nothing is declared or granted. Paths and `builtin:` sources cost nothing here.
pub async fn fetch_for_run(dirs: &Dirs, sources: &[String], offline: bool) -> Result<(), Problem> {
    let (scope, store) = (Scope::Run, &Store::new(dirs));
    for text in sources.iter().map(|text| text.trim()) {
        let source: Source = text.parse()?;
        if !source.is_fetched() {
            continue;
        }
        let fetcher = Fetcher {
            dirs,
            store,
            frontend: &Unattended,
            checker: None,
            scope,
            with_project: false,
            offline,
            key: None,
        };
        let earlier = Lock::read(dirs, scope)?.packages.remove(text);
        let fetched = match (
            fetcher.fetch(&source, text, Goal::Newest(None)).await,
            earlier,
        ) {
            (Err(problem), Some(earlier)) => fetcher
                .fetch(&source, text, Goal::Locked(&earlier))
                .await
                .map_err(|_| problem)?,
            (fetched, _) => fetched?,
        };
        let locked = LockedPackage {
            name: fetched.contents.name.unwrap_or_default(),
            version: fetched.contents.version,
            pin: fetched.pin,
            code: fetched.contents.code,
            capabilities: fetched.contents.capabilities.unwrap_or_default(),
        };
        let _exclusive = transaction::exclusive(dirs)?;
        Lock::change(dirs, scope, |lock| {
            drop(lock.packages.insert(text.to_owned(), locked))
        })?;
    }
    Ok(())
}

/// Fetches one source as [`fetch_for_run`] does, and opens it. Its files stay while the package lives.
pub async fn open_for_run(dirs: &Dirs, source: &str, offline: bool) -> Result<Package, Problem> {
    let _lease = Store::new(dirs).lease()?;
    fetch_for_run(dirs, &[source.to_owned()], offline).await?;
    Ok(Opener::new(dirs)
        .open(&Declaration::new(source, Scope::Run))?
        .package)
}
