//! The typed imports, each of which is shorthand for a request by name.

mod agents;
mod package;
mod ui;
mod work;

use pinfold_interface::requests::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasmtime::Result;

use crate::instance::State;
use crate::wit::Error;

/// The outer error would trap the guest; the inner one is its to handle.
type Answer<T> = Result<Result<T, Error>>;

impl State {
    /// Makes a request, leaving out the parameters that are absent, and reads its result.
    async fn ask_for<T: DeserializeOwned, M: Method>(&mut self, request: M) -> Answer<T> {
        let mut parameters = serde_json::to_value(request)?;
        if let Value::Object(members) = &mut parameters {
            members.retain(|_, value| !value.is_null());
        }
        Ok(self.ask(M::NAME, parameters).await.and_then(|value| {
            serde_json::from_value(value).map_err(|error| {
                Error::Failed(format!(
                    "the host's answer to `{}` is malformed: {error}",
                    M::NAME
                ))
            })
        }))
    }

    async fn tell(&mut self, request: impl Method) -> Answer<()> {
        Ok(self.ask_for::<Value, _>(request).await?.map(drop))
    }

    async fn ask_for_json(&mut self, request: impl Method) -> Answer<Option<String>> {
        let value = self.ask_for::<Option<Value>, _>(request).await?;
        Ok(value.map(|value| value.as_ref().map(Value::to_string)))
    }
}
