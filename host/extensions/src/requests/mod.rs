//! Serves what guests ask of the host. Each request first passes the gate that its definition demands.

mod agent;
mod converse;
mod dialogs;
mod gate;
mod interact;
mod model;
mod network;
mod package;
mod process;
mod screen;
mod session;
mod sockets;
mod state;
mod subagent;
mod system;
mod terminal;

use std::future::ready;
use std::sync::Arc;

use futures::{FutureExt, StreamExt, stream};
use pinfold_interface::requests::system::NodeCall;
use pinfold_interface::requests::{self, Method, Received, Waits};
use pinfold_sandbox::wit::Error;
use pinfold_sandbox::{Request, Step};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{SemaphorePermit, mpsc};

pub(crate) use agent::{count_move, custom_message};
pub(crate) use model::find as find_model;
pub(crate) use screen::{Screen, bounded_lines};
pub(crate) use sockets::Sockets;
pub(crate) use state::SessionState;
pub(crate) use subagent::Children;

use self::gate::Gate;
use crate::account::Account;
use crate::caller::Caller;
use crate::convert::{DEEPEST_JSON, clip, depth};
use crate::{SessionHost, Ui};

type Answer<T> = Result<T, Error>;

/// One request's way back to its guest.
pub(crate) struct Exchange {
    caller: Caller,
    account: Arc<Account>,
    steps: mpsc::Sender<Step>,
    input: mpsc::Receiver<Value>,
}

impl requests::Server for Exchange {
    type Error = Error;
}

impl Exchange {
    /// Yields an update, waiting while the guest is behind.
    async fn update(&self, value: impl Serialize) {
        let value = json!(value);
        // Nobody listens only when the request is being dropped.
        let _ = self.steps.send(Step::Update(value)).await;
    }

    fn take_input(&mut self) -> mpsc::Receiver<Value> {
        std::mem::replace(&mut self.input, mpsc::channel(1).1)
    }

    fn ui(&self) -> &dyn Ui {
        &*self.account.host.options.ui
    }

    fn session(&self) -> Answer<Arc<dyn SessionHost>> {
        let session = self.account.host.session();
        session.ok_or_else(|| Error::Unavailable("there is no session here".into()))
    }
}

/// Takes one of the package's places for costly work.
fn slot(account: &Account) -> Answer<SemaphorePermit<'_>> {
    account.slots.try_acquire().map_err(|_| {
        Error::Limit("too many programs, completions and tool calls are under way at once".into())
    })
}

/// Reads what a guest sends to a request under way.
fn read<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value)
        .map_err(|error| Error::Invalid(format!("bad parameters: {}", clip(&error.to_string()))))
}

/// Starts a request by name.
pub(crate) fn start(
    caller: &Caller,
    name: &str,
    parameters: Value,
    input: mpsc::Receiver<Value>,
) -> Request {
    if depth(&parameters) > DEEPEST_JSON {
        let cause = format!("the parameters nest more than {DEEPEST_JSON} levels deep");
        return Request::done(Err(Error::Invalid(cause)));
    }
    let parameters = if parameters.is_null() {
        Value::Object(Default::default())
    } else {
        parameters
    };
    let Some(Received {
        demand,
        waits,
        request,
    }) = requests::Request::receive(name, parameters)
    else {
        let cause = format!("this Pinfold has no method `{}`", clip(name));
        return Request::done(Err(Error::Unavailable(cause)));
    };
    let waits = waits == Waits::Always || waits == Waits::InACommand && caller.occasion.is_command;
    // The front end may not be listening yet, and start-up would wait for it for ever.
    if waits && caller.occasion.is_starting {
        return Request::done(Err(Error::Unavailable(format!(
            "`activate` cannot use `{name}`"
        ))));
    }
    let account = caller.account.clone();
    let gates = Gate::all_of(demand, &account);
    let will_ask = gates.iter().any(|gate| gate.question(caller).is_some());
    // The other component has limits of its own, and may first have to be compiled.
    let pauses_clock = waits || will_ask || name == NodeCall::NAME;
    let (steps, mut yielded) = mpsc::channel(4);
    let exchange = Exchange {
        caller: caller.clone(),
        account,
        steps: steps.clone(),
        input,
    };
    let work = async move {
        let passing = async {
            for gate in &gates {
                gate.pass(&exchange.caller, will_ask).await?;
            }
            Ok(())
        };
        let result = match (passing.await, request) {
            (Ok(()), Ok(request)) => request.serve(exchange).await,
            (Ok(()), Err(cause)) => Err(Error::Invalid(clip(&cause).into())),
            (Err(error), _) => Err(error),
        };
        let _ = steps.send(Step::Done(result)).await;
    };
    // The end goes through the same channel as the updates, so that it cannot overtake them.
    let driver = work.into_stream().filter_map(|()| ready(None));
    let steps = stream::select(
        driver,
        stream::poll_fn(move |context| yielded.poll_recv(context)),
    );
    Request {
        steps: steps.boxed(),
        pauses_clock,
    }
}
