//! `wasi:cli/run` with live streams: a program that runs for long, such as an MCP server.

use std::sync::Arc;

use pinfold_policy::Limit;
use serde_json::Value;
use tokio::io::DuplexStream;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;
use wasmtime_wasi::cli::{AsyncStdinStream, AsyncStdoutStream};

use super::program::run_to_end;
use crate::calls::OpenCalls;
use crate::compile::Kind;
use crate::instance::{self, Phase, wasi_builder};
use crate::limits::{CpuMeter, Timer};
use crate::{ComponentError, Failure, Guest, Refusal, Request, Services, wit};

const WRITE_BYTES: usize = 64 << 10;

/// The guest's ends of its standard streams.
pub struct Streams {
    pub stdin: DuplexStream,
    pub stdout: DuplexStream,
    pub stderr: DuplexStream,
}

/// A running program. Dropping it ends the instance.
pub struct Program {
    calls: Arc<OpenCalls>,
    ending: watch::Receiver<Option<Result<i32, Failure>>>,
    task: AbortOnDropHandle<()>,
}

/// It has WASI, and nothing of a session.
struct NoServices;

impl Services for NoServices {
    fn start(&self, method: &str, _parameters: Value, _input: mpsc::Receiver<Value>) -> Request {
        Request::done(Err(wit::Error::Unavailable(format!(
            "a server has no `{method}`"
        ))))
    }
}

impl Guest {
    /// Runs it on a task of its own, with these variables besides those that it is granted.
    pub async fn start_program(
        &self,
        streams: Streams,
        variables: Vec<(String, String)>,
    ) -> Result<Program, Failure> {
        let services: Arc<dyn Services> = Arc::new(NoServices);
        let linked = self.code.on_demand(self, &services).await?;
        let export = match &linked.kind {
            Kind::Foreign(foreign) => foreign.run,
            Kind::Own(_) => None,
        };
        let export = export.ok_or_else(|| ComponentError::Mismatch {
            name: format!("`{}`", self.package.name()),
            cause: "it does not export `wasi:cli/run`".into(),
        })?;
        let calls = Arc::new(OpenCalls::new(services.clone()));
        calls.open(0, Timer::start(), Limit::ToolCpu);
        let mut store = instance::store(self, linked, services, calls.clone(), Phase::Serving)?;
        // Like a resident, it is metered from one wait to the next.
        let cpu = CpuMeter::new(true).map_err(|error| ComponentError::Engine(error.to_string()))?;
        let (cpu, pre, state) = (Arc::new(cpu), linked.pre.clone(), store.data_mut());
        (state.cpu, state.files.is_lost) = (cpu.clone(), true);
        state.wasi = (wasi_builder(&state.output).envs(&variables))
            .stdin(AsyncStdinStream::new(streams.stdin))
            .stdout(AsyncStdoutStream::new(WRITE_BYTES, streams.stdout))
            .stderr(AsyncStdoutStream::new(WRITE_BYTES, streams.stderr))
            .build();
        let (end, ending) = watch::channel(None);
        let task = tokio::spawn(async move {
            let status = cpu.count(run_to_end(&mut store, &pre, &export)).await;
            end.send_replace(Some(status));
        });
        Ok(Program {
            calls,
            ending,
            task: AbortOnDropHandle::new(task),
        })
    }
}

impl Program {
    /// Its status, or why it was stopped. Safe to cancel and repeat.
    pub async fn wait(&self) -> Result<i32, Failure> {
        let mut ending = self.ending.clone();
        let ended = ending.wait_for(Option::is_some).await.ok();
        ended
            .and_then(|ended| ended.clone())
            .unwrap_or(Err(Failure::Cancelled))
    }

    /// What it has been refused since the last time.
    pub fn take_refusals(&self) -> Vec<Refusal> {
        self.calls.open(0, Timer::start(), Limit::ToolCpu);
        self.calls.close(0)
    }

    /// Ends the instance.
    pub fn end(&self) {
        self.task.abort();
    }
}
