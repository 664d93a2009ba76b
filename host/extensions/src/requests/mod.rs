//! Serves what guests ask of the host. Every request passes the gate that `methods` names for it.

mod agent;
mod methods;
mod model;
mod network;
mod process;
mod screen;
mod session;
mod settings;
mod state;
mod subagent;
mod ui;

use std::future::ready;
use std::sync::Arc;

use futures::{FutureExt, StreamExt, stream};
use pinfold_policy::{Act, Capability};
use pinfold_sandbox::wit::Error;
use pinfold_sandbox::{Request, Step};
use serde_json::Value;
use tokio::sync::{SemaphorePermit, mpsc};

pub(crate) use agent::Draft;
pub(crate) use screen::{Screen, bounded_lines};
pub(crate) use state::SessionState;
pub(crate) use subagent::Children;

use crate::SessionHost;
use crate::account::{Account, denied};
use crate::caller::Caller;
use crate::convert::{DEEPEST_JSON, clip, depth};

type Answer<T> = Result<T, Error>;

/// One request's way back to its guest.
pub(crate) struct Exchange {
    caller: Caller,
    account: Arc<Account>,
    steps: mpsc::Sender<Step>,
    input: mpsc::Receiver<Value>,
}

impl Exchange {
    /// Yields an update, waiting while the guest is behind.
    async fn update(&self, value: Value) {
        // Nobody listens only when the request is being dropped.
        let _ = self.steps.send(Step::Update(value)).await;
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

/// What a request must pass.
enum Gate {
    Open,
    /// A capability, and what for, in words that follow "tried to".
    Needs(Capability, String),
    /// `exec:` for this program.
    Program(String),
    /// `net:` for this host and port.
    Host(String, u16),
}

impl Gate {
    fn act(&self) -> Option<Act<'_>> {
        match self {
            Self::Open => None,
            Self::Needs(capability, purpose) => Some(Act::Use(capability, purpose)),
            Self::Program(program) => Some(Act::Exec(program)),
            Self::Host(host, port) => Some(Act::Connect {
                host,
                port: *port,
                address: None,
            }),
        }
    }

    fn is_shut(&self, account: &Account) -> bool {
        let policy = &account.host.options.policy;
        self.act()
            .is_some_and(|act| !policy.allows(&account.principal(), act))
    }

    /// Decides, first asking the user if `may_ask`.
    async fn pass(&self, caller: &Caller, may_ask: bool) -> Answer<()> {
        let (Some(act), account) = (self.act(), &caller.account) else {
            return Ok(());
        };
        if may_ask
            && let Err(denial) = account
                .host
                .options
                .policy
                .foresee(&account.principal(), act)
            && let Some(capability) = &denial.capability
            && let Some(permit) = account.ask(&denial).await
        {
            account.keep(permit, capability, &caller.occasion.permits);
        }
        // Starting a program checks and records this act itself.
        if !matches!(self, Self::Program(_)) || self.is_shut(account) {
            account.check(act).map_err(denied)?;
        }
        Ok(())
    }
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
    let Some(method) = methods::find(name, &parameters, caller) else {
        let cause = format!("this Pinfold has no method `{}`", clip(name));
        return Request::done(Err(Error::Unavailable(cause)));
    };
    // The front end may not be listening yet, and start-up would wait for it for ever.
    if method.waits && caller.occasion.is_starting {
        return Request::done(Err(Error::Unavailable(format!(
            "`activate` cannot use `{name}`"
        ))));
    }
    let account = caller.account.clone();
    let will_ask = caller.occasion.may_ask && account.may_ask() && method.gate.is_shut(&account);
    let pauses_clock = method.waits || will_ask;
    let (steps, mut yielded) = mpsc::channel(4);
    let exchange = Exchange {
        caller: caller.clone(),
        account,
        steps: steps.clone(),
        input,
    };
    let work = async move {
        let result = match method.gate.pass(&exchange.caller, will_ask).await {
            Ok(()) => (method.serve)(exchange, parameters).await,
            Err(error) => Err(error),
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
