//! `env:` and the variables of `secret:`.

use std::collections::BTreeMap;

use pinfold_policy::{Act, Capability};
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::cli::WasiCliView;
use wasmtime_wasi::p2::bindings::cli::environment;

use crate::http::placeholder;
use crate::instance::{Phase, State};
use crate::package::Package;

pub(crate) fn link(linker: &mut Linker<State>) -> Result<()> {
    environment::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

/// Which variable a guest is after cannot be seen, so those that it asked for and lacks are
/// recorded as refused. The user withheld them, and is not told again.
fn record_withheld(package: &Package, granted: &[Capability]) {
    let grants = package.policy.grants();
    let consent = grants
        .get(package.principal.id())
        .and_then(|record| record.consent.as_ref());
    for capability in consent.iter().flat_map(|consent| &consent.asked) {
        if let Capability::Env(name) | Capability::Secret { name, .. } = capability
            && !granted.contains(capability)
        {
            drop(package.check(Act::Use(capability, &format!("read the variable {name}"))));
        }
    }
}

impl environment::Host for State {
    /// WASI hands over all variables at once, so one that is not granted is simply absent.
    fn get_environment(&mut self) -> Result<Vec<(String, String)>> {
        // A guest's C library reads them once, so only the run that is cached can go without.
        if matches!(self.phase, Phase::Describing(_)) {
            return Ok(Vec::new());
        }
        let package = &self.package;
        let mut variables = BTreeMap::new();
        let granted = package.policy.capabilities(&package.principal);
        record_withheld(package, &granted);
        for capability in granted {
            match capability {
                Capability::Env(name) => match package.check(Act::Env(&name)) {
                    Ok(()) => variables.extend(std::env::var(&name).map(|value| (name, value))),
                    Err(denial) => self.calls.report(denial),
                },
                Capability::Secret { name, .. }
                    if std::env::var_os(&name).is_some()
                        && !package.policy.is_provider_key(&name) =>
                {
                    variables
                        .entry(name)
                        .or_insert_with_key(|name| placeholder(name));
                }
                _ => {}
            }
        }
        variables.extend(self.cli().get_environment()?);
        Ok(variables.into_iter().collect())
    }

    fn get_arguments(&mut self) -> Result<Vec<String>> {
        Ok(self.arguments.to_vec())
    }

    fn initial_cwd(&mut self) -> Result<Option<String>> {
        self.files.is_lost = false;
        Ok(self.package.workspace().to_str().map(str::to_owned))
    }
}
