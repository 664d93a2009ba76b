//! A package's state, config and grants.

use pinfold_interface::requests::package::{ConfigFlag, ConfigGet, GrantsHas, GrantsRequire};
use pinfold_interface::requests::state::{Scope, StateGet, StateKeys, StateSet};
use pinfold_policy::Capability;
use wasmtime::Result;

use super::Answer;
use crate::instance::State;
use crate::wit::Error;
use crate::wit::generated::pinfold::extension::{config, grants, state};

impl From<state::Scope> for Scope {
    fn from(scope: state::Scope) -> Self {
        match scope {
            state::Scope::Session => Self::Session,
            state::Scope::Workspace => Self::Workspace,
            state::Scope::User => Self::User,
        }
    }
}

impl state::Host for State {
    async fn get(&mut self, scope: state::Scope, key: String) -> Answer<Option<String>> {
        let scope = scope.into();
        self.ask_for_json(StateGet { scope, key }).await
    }

    async fn set(&mut self, scope: state::Scope, key: String, value: Option<String>) -> Answer<()> {
        let scope = scope.into();
        match self.parse(value.as_deref().unwrap_or("null"), 0) {
            Ok((value, _charge)) => self.tell(StateSet { scope, key, value }).await,
            Err(error) => Ok(Err(error)),
        }
    }

    async fn keys(&mut self, scope: state::Scope) -> Answer<Vec<String>> {
        let scope = scope.into();
        self.ask_for(StateKeys { scope }).await
    }
}

impl config::Host for State {
    async fn get(&mut self) -> Answer<Option<String>> {
        self.ask_for_json(ConfigGet {}).await
    }

    async fn flag(&mut self, name: String) -> Result<Option<String>> {
        let value = self.ask_for_json(ConfigFlag { name }).await?;
        Ok(value.unwrap_or_default())
    }
}

impl grants::Host for State {
    async fn has(&mut self, capability: String) -> Answer<bool> {
        match read(&capability) {
            Ok(capability) => self.ask_for(GrantsHas { capability }).await,
            Err(error) => Ok(Err(error)),
        }
    }

    async fn require(&mut self, capability: String) -> Answer<()> {
        match read(&capability) {
            Ok(capability) => self.tell(GrantsRequire { capability }).await,
            Err(error) => Ok(Err(error)),
        }
    }
}

fn read(text: &str) -> Result<Capability, Error> {
    (text.parse::<Capability>()).map_err(|error| Error::Invalid(error.to_string()))
}
