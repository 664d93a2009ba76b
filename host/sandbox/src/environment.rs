//! `env:` and the variables of `secret:`.

use std::collections::BTreeMap;

use pinfold_policy::{Act, Capability};
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::p2::bindings::cli::environment;

use crate::http::placeholder;
use crate::instance::{Phase, State};

pub(crate) fn link(linker: &mut Linker<State>) -> Result<()> {
    environment::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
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
        for capability in package.policy.capabilities(&package.principal) {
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
        Ok(variables.into_iter().collect())
    }

    fn get_arguments(&mut self) -> Result<Vec<String>> {
        Ok(self.arguments.to_vec())
    }

    fn initial_cwd(&mut self) -> Result<Option<String>> {
        Ok(self.package.workspace().to_str().map(str::to_owned))
    }
}
