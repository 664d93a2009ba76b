//! `wasi:config`, which reads the top level of the package's config.

use pinfold_interface::requests::Method as _;
use pinfold_interface::requests::package::ConfigGet;
use serde_json::{Value, json};
use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime::{Result, StoreContextMut};

use crate::instance::State;

/// A draft matches no version but its own, and published components name each of these.
const INTERFACES: [&str; 3] = [
    "wasi:config/store@0.2.0-rc.1",
    "wasi:config/store@0.2.0-draft",
    "wasi:config/runtime@0.2.0-draft",
];

#[derive(ComponentType, Lower)]
#[component(variant)]
enum ConfigError {
    #[component(name = "upstream")]
    #[expect(dead_code, reason = "the config is a file, but the type must match")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub(super) fn link(linker: &mut Linker<State>) -> Result<()> {
    for name in INTERFACES {
        let mut interface = linker.instance(name)?;
        interface.func_wrap_async("get", |store, (key,): (String,)| {
            Box::new(async move {
                let find = |all: Vec<(String, _)>| all.into_iter().find(|(name, _)| *name == key);
                Ok((entries(store).await.map(|all| Some(find(all)?.1)),))
            })
        })?;
        interface.func_wrap_async("get-all", |store, (): ()| {
            Box::new(async move { Ok((entries(store).await,)) })
        })?;
    }
    Ok(())
}

/// Text is given as it is, and other values as JSON.
async fn entries(
    mut store: StoreContextMut<'_, State>,
) -> Result<Vec<(String, String)>, ConfigError> {
    let config = store.data_mut().ask(ConfigGet::NAME, json!({})).await;
    let config = config.map_err(|error| ConfigError::Io(error.to_string()))?;
    let entries = config.as_object().into_iter().flatten();
    let texts = entries.filter_map(|(name, value)| match value {
        Value::Null => None,
        Value::String(text) => Some((name.clone(), text.clone())),
        value => Some((name.clone(), value.to_string())),
    });
    Ok(texts.collect())
}
