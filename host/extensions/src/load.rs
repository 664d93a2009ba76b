//! From packages to running extensions.

use std::sync::Arc;

use futures::future::join_all;
use pinfold_base::{Diagnostic, Dirs, Problem};
use pinfold_packages::{Component, Libraries, Package, Program, Resources};
use pinfold_policy::LimitSettings;
use pinfold_sandbox::{GuestSpec, Source};
use tokio_util::task::AbortOnDropHandle;

use crate::account::Account;
use crate::extension::Extension;
use crate::protections::Subject;
use crate::runner::Host;
use crate::scripts;

impl Host {
    pub async fn load(self: &Arc<Self>, resources: &Resources) -> Vec<Diagnostic> {
        let _loading = self.loading.lock().await;
        let mut diagnostics = Vec::new();
        let packages: Vec<_> = resources
            .packages
            .iter()
            .filter(|package| package.has_code())
            .collect();
        let limits = match packages.is_empty() {
            true => LimitSettings::default(),
            false => LimitSettings::load(self.options.policy.dirs()).unwrap_or_else(|error| {
                diagnostics.push(Diagnostic::from_error(error));
                LimitSettings::default()
            }),
        };
        let previous = self.catalog();
        let limits = Arc::new(limits);
        // A task each, since starting an interpreter keeps a core busy.
        let loads = packages.iter().map(|&package| {
            let (host, package, limits) = (self.clone(), package.clone(), limits.clone());
            let load = async move { host.load_package(&package, &limits).await };
            AbortOnDropHandle::new(tokio::spawn(load))
        });
        let (mut extensions, mut lapses) = (Vec::new(), Vec::new());
        let earlier = |id: &str| -> Vec<_> {
            let loaded = previous.extensions.iter();
            loaded.filter(|old| old.package.id == id).cloned().collect()
        };
        for (package, loaded) in packages.iter().zip(join_all(loads).await) {
            match loaded.unwrap_or_else(|error| Err(Problem::plain(error.to_string()))) {
                Ok(loaded) => {
                    let problems = loaded
                        .iter()
                        .flat_map(|extension| extension.take_problems());
                    diagnostics.extend(
                        problems.map(|problem| explain(problem, &format!("in `{}`", package.name))),
                    );
                    extensions.extend(loaded);
                }
                Err(problem) => {
                    // A gate that vanished with a bad build would let through what it used to stop.
                    let kept = earlier(&package.id);
                    let outcome = if kept.is_empty() {
                        lapses.extend(self.lapse_of(&Subject::from(&***package), &problem));
                        "was not loaded"
                    } else {
                        "stays at its earlier version"
                    };
                    extensions.extend(kept);
                    diagnostics.push(explain(problem, &format!("`{}` {outcome}", package.name)));
                }
            }
        }
        let mut present: Vec<_> = packages.iter().map(|package| &package.id).collect();
        for unloaded in &resources.unloaded {
            let lapse = self.lapse_of(&unloaded.into(), &unloaded.problem);
            let Some(lapse) = lapse.filter(|_| !present.contains(&&unloaded.id)) else {
                continue;
            };
            present.push(&unloaded.id);
            let kept = earlier(&unloaded.id);
            if kept.is_empty() {
                lapses.push(lapse);
            } else {
                let outcome = format!("`{}` stays at its earlier version", unloaded.name);
                diagnostics.push(explain(unloaded.problem.clone(), &outcome));
                extensions.extend(kept);
            }
        }
        let is_gone = |id: &String, _: &mut Arc<Account>| !present.contains(&id);
        let gone: Vec<_> = self.accounts.lock().extract_if(is_gone).collect();
        for (_, account) in gone {
            account.close_session();
            account.screen.clear(&account);
        }
        let (retired, conflicts) = self.replace(extensions, lapses);
        retired.into_iter().for_each(Extension::retire);
        diagnostics.extend(conflicts);
        diagnostics
    }

    /// Starts all of a package's code, or none of it.
    pub async fn load_package(
        self: &Arc<Self>,
        package: &Arc<Package>,
        limits: &LimitSettings,
    ) -> Result<Vec<Arc<Extension>>, Problem> {
        let account = self.account(package, limits);
        account.recall(package);
        account.check_config()?;
        let mut extensions = Vec::new();
        let dirs = self.options.policy.dirs();
        let libraries = Libraries::new(dirs, self.options.offline);
        for (source, arguments) in self.programs(package, dirs, &libraries).await? {
            let extension =
                Extension::describe(package, &account, self.spec(&account, source, arguments))
                    .await?;
            extension.start().await?;
            extensions.push(extension);
        }
        Ok(extensions)
    }

    /// The components that run a package, each with its arguments.
    pub async fn programs(
        &self,
        package: &Package,
        dirs: &Dirs,
        libraries: &Libraries,
    ) -> Result<Vec<(Source, Vec<String>)>, Problem> {
        let components = sources(package).into_iter();
        let mut programs: Vec<_> = components.map(|source| (source, Vec::new())).collect();
        if !package.scripts.is_empty() {
            programs.push(scripts::program(package, &self.options.policy, dirs, libraries).await?);
        }
        Ok(programs)
    }

    pub fn spec(&self, account: &Account, source: Source, arguments: Vec<String>) -> GuestSpec {
        GuestSpec {
            source,
            principal: account.principal(),
            policy: self.options.policy.clone(),
            limits: account.limits(),
            arguments,
        }
    }

    pub fn account(self: &Arc<Self>, package: &Package, limits: &LimitSettings) -> Arc<Account> {
        let (principal, limits) = (package.principal(), limits.for_package(&package.name));
        let make = || {
            Arc::new(Account::new(
                self.clone(),
                principal.clone(),
                limits.clone(),
            ))
        };
        let account = self
            .accounts
            .lock()
            .entry(package.id.clone())
            .or_insert_with(make)
            .clone();
        account.renew(principal, limits);
        account
    }
}

/// A package's own components.
pub(crate) fn sources(package: &Package) -> Vec<Source> {
    let components = package.components.iter();
    let source = |component: &Component| {
        let Program { name, description } = package.program(component);
        Source::file(&component.path, component.digest.bytes()).labelled(name, description)
    };
    components.map(source).collect()
}

fn explain(problem: Problem, context: &str) -> Diagnostic {
    Diagnostic {
        message: format!("{context}: {problem}"),
        path: None,
        hint: problem.hint,
    }
}
