//! `host`: requests by name, waited for or left under way.

use std::path::Path;

use futures::StreamExt as _;
use pinfold_interface::requests::Method;
use pinfold_interface::requests::package::{ConfigFlag, ConfigGet};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::Pollable;

use crate::instance::{Phase, State};
use crate::limits::HostCharge;
use crate::wit::Error;
use crate::wit::generated::pinfold::extension::host;
use crate::{Request, Step};
use pinfold_policy::LimitExceeded;

/// What a request under way is taken to cost the host beside its parameters.
const REQUEST_BYTES: usize = 512 << 10;
/// What a parsed JSON value is taken to cost beside its text.
const NODE_BYTES: usize = 128;
const QUEUED_STEPS: usize = 16;
const QUEUED_INPUTS: usize = 4096;

/// A request that a task drives while the guest does other things.
pub struct Pending {
    steps: mpsc::Receiver<Step>,
    peeked: Option<Step>,
    input: mpsc::Sender<Value>,
    /// The memory charged for input that the request may not have read yet.
    input_charges: Vec<HostCharge>,
    _task: AbortOnDropHandle<()>,
}

#[async_trait::async_trait]
impl Pollable for Pending {
    async fn ready(&mut self) {
        if self.peeked.is_none() {
            match self.steps.recv().await {
                Some(step) => self.peeked = Some(step),
                // After `done` there is never a step, and being ready would spin an event loop.
                None => std::future::pending().await,
            }
        }
    }
}

impl State {
    /// Makes a request and waits for its result.
    pub(super) async fn ask(&mut self, method: &str, parameters: Value) -> Result<Value, Error> {
        let mut request = self.begin(method, parameters, mpsc::channel(1).1);
        let _pauses = request.pauses_clock.then(|| self.calls.pause());
        let finish = async {
            while let Some(step) = request.steps.next().await {
                if let Step::Done(result) = step {
                    return result;
                }
            }
            Err(Error::Cancelled)
        };
        let result = self.cpu.exempt(finish).await;
        if let (Phase::Describing(recording), ConfigGet::NAME) = (&mut self.phase, method) {
            recording.config = Some(result.clone());
        }
        result
    }

    fn begin(&self, method: &str, parameters: Value, input: mpsc::Receiver<Value>) -> Request {
        match (&self.phase, method) {
            (Phase::Serving | Phase::Resident(_), _)
            | (_, ConfigGet::NAME)
            | (Phase::Activating, ConfigFlag::NAME) => {
                self.services.start(method, parameters, input)
            }
            // Flags are parsed only once they have been registered.
            (_, ConfigFlag::NAME) => Request::done(Ok(Value::Null)),
            _ => Request::done(Err(Error::Unavailable(
                "`activate` may read only its config and its own files".into(),
            ))),
        }
    }

    /// Parses a guest's JSON, charging the memory limit for it until the charge is dropped.
    pub(super) fn parse(
        &self,
        json: &str,
        extra_bytes: usize,
    ) -> Result<(Value, HostCharge), Error> {
        let nodes = memchr::memchr3_iter(b',', b'[', b'{', json.as_bytes()).count();
        let charge = self
            .memory
            .charge_host(extra_bytes + json.len() + nodes * NODE_BYTES)
            .map_err(|exceeded| self.refuse(exceeded))?;
        let value = serde_json::from_str(json)
            .map_err(|error| Error::Invalid(format!("not JSON: {error}")))?;
        Ok((value, charge))
    }

    fn refuse(&self, exceeded: LimitExceeded) -> Error {
        let error = Error::Limit(exceeded.to_string());
        self.calls.report(exceeded);
        error
    }
}

impl host::Host for State {
    fn package_name(&mut self) -> Result<String> {
        Ok(self.package.name().to_owned())
    }

    fn workspace_folder(&mut self) -> Result<String> {
        Ok(path_text(self.package.workspace()))
    }

    fn package_folder(&mut self) -> Result<String> {
        Ok(path_text(self.package.own_files()))
    }

    fn private_folder(&mut self) -> Result<String> {
        Ok(path_text(self.package.private_folder()))
    }

    fn update(&mut self, value: String) -> Result<()> {
        if matches!(self.phase, Phase::Serving) {
            self.services.update(value);
        }
        Ok(())
    }

    async fn request(
        &mut self,
        method: String,
        parameters: String,
    ) -> Result<Result<String, Error>> {
        Ok(match self.parse(&parameters, 0) {
            Ok((parameters, _charge)) => self
                .ask(&method, parameters)
                .await
                .map(|value| value.to_string()),
            Err(error) => Err(error),
        })
    }

    fn start(&mut self, method: String, parameters: String) -> Result<Resource<Pending>> {
        let (input, receiver) = mpsc::channel(QUEUED_INPUTS);
        // Only a waited-for `config.get` is recorded with a description.
        let parsed = match self.phase {
            Phase::Describing(_) | Phase::Activating => Err(Error::Unavailable(
                "`activate` cannot leave a request under way".into(),
            )),
            _ => self.parse(&parameters, REQUEST_BYTES),
        };
        let (mut request, charge) = match parsed {
            Ok((parameters, charge)) => (self.begin(&method, parameters, receiver), Some(charge)),
            Err(error) => (Request::done(Err(error)), None),
        };
        let pauses = request.pauses_clock.then(|| self.calls.pause());
        let (sender, steps) = mpsc::channel(QUEUED_STEPS);
        let task = tokio::spawn(async move {
            let _held = (pauses, charge);
            loop {
                let step = request
                    .steps
                    .next()
                    .await
                    .unwrap_or(Step::Done(Err(Error::Cancelled)));
                let is_last = matches!(step, Step::Done(_));
                if sender.send(step).await.is_err() || is_last {
                    return;
                }
            }
        });
        Ok(self.table.push(Pending {
            steps,
            peeked: None,
            input,
            input_charges: Vec::new(),
            _task: AbortOnDropHandle::new(task),
        })?)
    }
}

impl host::HostPending for State {
    fn next(&mut self, pending: Resource<Pending>) -> Result<Option<host::Step>> {
        let pending = self.table.get_mut(&pending)?;
        let step = pending
            .peeked
            .take()
            .or_else(|| pending.steps.try_recv().ok());
        Ok(step.map(lower))
    }

    async fn wait(&mut self, pending: Resource<Pending>) -> Result<host::Step> {
        let pending = self.table.get_mut(&pending)?;
        let step = match pending.peeked.take() {
            Some(step) => Some(step),
            None => pending.steps.recv().await,
        };
        Ok(step.map_or_else(|| host::Step::Done(Err(ended())), lower))
    }

    fn send(&mut self, pending: Resource<Pending>, value: String) -> Result<Result<(), Error>> {
        let request = self.table.get_mut(&pending)?;
        if request.input.capacity() == QUEUED_INPUTS {
            request.input_charges.clear();
        }
        let (value, charge) = match self.parse(&value, 0) {
            Ok(parsed) => parsed,
            Err(error) => return Ok(Err(error)),
        };
        let request = self.table.get_mut(&pending)?;
        Ok(match request.input.try_send(value) {
            Ok(()) => {
                request.input_charges.push(charge);
                Ok(())
            }
            Err(mpsc::error::TrySendError::Closed(_)) => Err(ended()),
            Err(mpsc::error::TrySendError::Full(_)) => Err(Error::Limit(format!(
                "the request has {QUEUED_INPUTS} inputs still to read"
            ))),
        })
    }

    fn drop(&mut self, pending: Resource<Pending>) -> Result<()> {
        self.table.delete(pending)?;
        Ok(())
    }
}

fn lower(step: Step) -> host::Step {
    match step {
        Step::Update(value) => host::Step::Update(value.to_string()),
        Step::Done(result) => host::Step::Done(result.map(|value| value.to_string())),
    }
}

fn ended() -> Error {
    Error::Invalid("the request has ended".into())
}

fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
