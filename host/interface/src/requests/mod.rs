//! What a guest may ask of the host.
//!
//! A definition gives the method's name, its handler, its parameters, its result and what it needs.
//! The handler is a method of its group's `Serve`, so the host does not compile without it.

mod need;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Describe;
pub use need::{Demand, Need, Waits};

/// The parameters of one method.
pub trait Method: Serialize + DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const WAITS: Waits;
    const NEED: Need<Self>;
}

/// Whatever has the handlers.
pub trait Server: Send + Sized {
    type Error;
}

/// A method, for the generator.
pub struct Definition {
    pub name: &'static str,
    pub needs: Option<String>,
    pub parameters: Describe,
    pub result: Describe,
    /// What it yields before its result.
    pub update: Option<Describe>,
    /// What it may be sent meanwhile.
    pub input: Option<Describe>,
}

/// A guest's request. It is served only after its demand has been met.
pub struct Received {
    pub demand: Demand,
    pub waits: Waits,
    /// Or why its parameters cannot be read.
    pub request: Result<Request, String>,
}

impl Received {
    fn of<M: Method>(parameters: Value, wrap: impl FnOnce(M) -> Request) -> Self {
        // Serde would read a list by position.
        let request = match parameters.is_object() {
            true => M::deserialize(parameters).map_err(|error| format!("bad parameters: {error}")),
            false => Err("the parameters must be an object".into()),
        };
        Self {
            demand: M::NEED.of(request.as_ref().ok()),
            waits: M::WAITS,
            request: request.map(wrap),
        }
    }
}

/// Defines the methods of one group.
macro_rules! requests {
    ($(
        $(#[doc = $doc:literal])+
        $name:literal => fn $handler:ident($request:ident {
            $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)?
        }) -> $result:ty,
        $(yields: $update:ty,)?
        $(takes: $input:ty,)?
        $(waits: $waits:ident,)?
        needs: $need:expr;
    )+) => {
        $(
            $(#[doc = $doc])+
            #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
            #[serde(rename_all = "camelCase")]
            pub struct $request {
                $($(#[$attribute])* pub $field: $kind,)*
            }

            impl super::Method for $request {
                const NAME: &'static str = $name;
                const WAITS: super::Waits = [$(super::Waits::$waits,)? super::Waits::Never][0];
                const NEED: super::Need<Self> = $need;
            }
        )+

        /// The handlers of this group.
        pub trait Serve: super::Server {$(
            fn $handler(
                self,
                request: $request,
            ) -> impl Future<Output = Result<$result, Self::Error>> + Send;
        )+}

        /// One of this group's requests.
        #[derive(Debug)]
        pub enum Request {
            $($request(Box<$request>),)+
        }

        impl Request {
            pub(super) fn receive(name: &str, parameters: &mut serde_json::Value) -> Option<super::Received> {
                Some(match name {
                    $($name => super::Received::of(parameters.take(), |request| {
                        Self::$request(Box::new(request)).into()
                    }),)+
                    _ => return None,
                })
            }

            pub(super) async fn serve<S: Serve>(self, server: S) -> Result<serde_json::Value, S::Error> {
                Ok(match self {
                    $(Self::$request(request) => {
                        serde_json::json!(Box::pin(S::$handler(server, *request)).await?)
                    })+
                })
            }

            pub(super) fn definitions() -> Vec<super::Definition> {
                use schemars::SchemaGenerator;
                vec![$(super::Definition {
                    name: $name,
                    needs: <$request as super::Method>::NEED.describe(),
                    parameters: SchemaGenerator::subschema_for::<$request>,
                    result: SchemaGenerator::subschema_for::<$result>,
                    update: [$(Some(SchemaGenerator::subschema_for::<$update> as crate::Describe),)? None][0],
                    input: [$(Some(SchemaGenerator::subschema_for::<$input> as crate::Describe),)? None][0],
                }),+]
            }
        }
    };
}

pub mod agent;
pub mod dialogs;
pub mod model;
pub mod network;
pub mod package;
pub mod process;
pub mod screen;
pub mod session;
pub mod state;
pub mod subagent;
pub mod system;
pub mod terminal;

macro_rules! groups {
    ($($variant:ident($group:ident): $title:literal,)+) => {
        /// Any request.
        #[derive(Debug)]
        pub enum Request {
            $($variant($group::Request),)+
        }

        $(impl From<$group::Request> for Request {
            fn from(request: $group::Request) -> Self {
                Self::$variant(request)
            }
        })+

        impl Request {
            /// Reads a request; `None` if there is no such method.
            pub fn receive(name: &str, mut parameters: Value) -> Option<Received> {
                None$(.or_else(|| $group::Request::receive(name, &mut parameters)))+
            }

            /// Runs its handler.
            pub async fn serve<S: $($group::Serve +)+>(self, server: S) -> Result<Value, S::Error> {
                match self {
                    $(Self::$variant(request) => request.serve(server).await,)+
                }
            }
        }

        /// Every method, under the title of its group.
        pub fn definitions() -> Vec<(&'static str, Vec<Definition>)> {
            vec![$(($title, $group::Request::definitions())),+]
        }
    };
}

groups! {
    Screen(screen): "The screen",
    Dialogs(dialogs): "Dialogs and the editor",
    Terminal(terminal): "The terminal",
    State(state): "State",
    Package(package): "Config and grants",
    Model(model): "Models",
    Network(network): "The network",
    System(system): "Files and time",
    Process(process): "Programs",
    Agent(agent): "The agent",
    Session(session): "The session",
    Subagent(subagent): "Subagents",
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use pinfold_policy::Capability;
    use serde_json::json;

    use super::*;

    #[test]
    fn no_two_methods_share_a_name() {
        let mut names = HashSet::new();
        for method in definitions().into_iter().flat_map(|(_, methods)| methods) {
            assert!(names.insert(method.name), "{}", method.name);
        }
    }

    #[test]
    fn what_is_demanded_is_what_would_be_served() {
        let received = Request::receive("process.exec", json!({"program": "git"})).unwrap();
        assert_eq!(received.demand, Demand::Program("git".into()));
        assert!(received.request.is_ok());
        for unreadable in [json!(["git"]), json!({"program": ["git"]})] {
            let received = Request::receive("process.exec", unreadable).unwrap();
            assert!(received.request.is_err());
        }
    }

    #[test]
    fn a_fixed_need_holds_whatever_the_parameters() {
        let received = Request::receive("model.complete", json!(5)).unwrap();
        assert!(matches!(
            received.demand,
            Demand::Grant(Capability::Model, _)
        ));
    }
}
