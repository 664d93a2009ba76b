//! One instance of a guest: what the host keeps for it, and how it is made and run.

use std::sync::Arc;

use pinfold_policy::Limit;
use tokio_util::sync::CancellationToken;
use wasmtime::component::{Instance, Linker, ResourceTable};
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};

use crate::calls::OpenCalls;
use crate::compile::Linked;
use crate::files::OpenFiles;
use crate::handlers::invoke;
use crate::http::Sender;
use crate::imports::Recording;
use crate::limits::{CpuMeter, MemoryMeter, Timer};
use crate::output::Output;
use crate::package::Package;
use crate::resident::Inbox;
use crate::snapshot::Snapshots;
use crate::{ComponentError, Failure, Guest, Refusal, Services};

const MOST_RANDOM_BYTES: u64 = 1 << 20;

/// What an instance is doing, which decides what it may ask for.
pub(crate) enum Phase {
    /// Running `activate` for a description that will be cached.
    Describing(Box<Recording>),
    /// Running `activate` before a call.
    Activating,
    /// Answering a call.
    Serving,
    /// Living as a resident, `activate` included.
    Resident(Arc<Inbox>),
}

impl Phase {
    /// Whether the guest may use only its config and its own files.
    pub fn is_restricted(&self) -> bool {
        matches!(self, Self::Describing(_) | Self::Activating)
    }
}

/// The host's side of an instance.
pub(crate) struct State {
    pub package: Arc<Package>,
    pub services: Arc<dyn Services>,
    pub arguments: Arc<[String]>,
    pub phase: Phase,
    pub calls: Arc<OpenCalls>,
    pub cpu: Arc<CpuMeter>,
    pub memory: MemoryMeter,
    pub output: Output,
    pub table: ResourceTable,
    pub wasi: WasiCtx,
    pub files: OpenFiles,
    pub http: Sender,
    pub snapshots: Option<Snapshots>,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.table,
        }
    }
}

/// Links all of WASI, then our own files, variables and sockets over the stock ones.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    crate::files::link(&mut linker)?;
    crate::environment::link(&mut linker)?;
    crate::http::link(&mut linker)?;
    crate::sockets::link(&mut linker)?;
    crate::snapshot::link(&mut linker)?;
    crate::imports::link(&mut linker)?;
    Ok(linker)
}

pub(crate) fn wasi_builder(output: &Output) -> WasiCtxBuilder {
    let mut builder = WasiCtx::builder();
    builder
        .stdout(output.clone())
        .stderr(output.clone())
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .max_random_size(MOST_RANDOM_BYTES);
    builder
}

/// Makes the store for one instance, with every limit in place.
pub(crate) fn store(
    guest: &Guest,
    linked: &Linked,
    services: Arc<dyn Services>,
    calls: Arc<OpenCalls>,
    phase: Phase,
) -> Result<Store<State>, Failure> {
    let package = guest.package.clone();
    let cpu = CpuMeter::new(matches!(phase, Phase::Resident(_)))
        .map_err(|error| ComponentError::Engine(error.to_string()))?;
    let output = Output::default();
    let wasi = wasi_builder(&output).build();
    let memory = MemoryMeter::new(&package.limits)?;
    let (most_handles, largest_value) = (memory.most_handles(), package.limits.get(Limit::Value));
    let mut table = ResourceTable::new();
    table.set_max_capacity(most_handles);
    let state = State {
        http: Sender::new(package.clone(), calls.clone()),
        arguments: guest.arguments.clone(),
        cpu: Arc::new(cpu),
        files: OpenFiles::default(),
        snapshots: (guest.keeps_snapshots && matches!(phase, Phase::Resident(_)))
            .then(|| Snapshots::of(guest)),
        package,
        services,
        phase,
        calls,
        memory,
        output,
        table,
        wasi,
    };
    let mut store = Store::new(linked.pre.engine(), state);
    store.limiter(|state| &mut state.memory);
    store.set_hostcall_fuel(largest_value as usize);
    store.set_max_component_handles(most_handles);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|mut store| {
        let State {
            package,
            calls,
            cpu,
            memory,
            table,
            ..
        } = store.data_mut();
        memory.count_handles(table.iter_mut().count())?;
        let limit = calls.cpu_limit();
        if cpu.preempt() > package.limits.duration(limit) {
            return Err(package.limits.exceeded(limit).into());
        }
        Ok(UpdateDeadline::YieldCustom(
            1,
            Box::pin(tokio::task::yield_now()),
        ))
    });
    Ok(store)
}

/// Instantiates the component and runs `activate`.
pub(crate) async fn activate(
    store: &mut Store<State>,
    linked: &Linked,
) -> Result<Instance, Failure> {
    let exports = linked.own_exports(&store.data().package)?;
    let instance = linked.pre.instantiate_async(&mut *store).await;
    let instance = instance.map_err(|error| store.data().failure(&error))?;
    match invoke::<(), ()>(store, &instance, &exports.activate, ()).await {
        Ok(Ok(())) => Ok(instance),
        Ok(Err(message)) => Err(Failure::Activation {
            package: store.data().package.name().to_owned(),
            message,
        }),
        Err(error) => Err(store.data().failure(&error)),
    }
}

/// An instance's only call, under a limit on CPU and one on elapsed time.
pub(crate) struct SoleCall {
    package: Arc<Package>,
    calls: Arc<OpenCalls>,
    cpu: Arc<CpuMeter>,
    limits: (Limit, Limit),
}

impl SoleCall {
    pub fn new(store: &Store<State>, limits: (Limit, Limit)) -> Self {
        let State {
            package,
            calls,
            cpu,
            ..
        } = store.data();
        Self {
            package: package.clone(),
            calls: calls.clone(),
            cpu: cpu.clone(),
            limits,
        }
    }

    /// Gives the work's result and what was refused during it.
    pub async fn run<T>(
        self,
        cancel: &CancellationToken,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> (Result<T, Failure>, Vec<Refusal>) {
        let ((cpu_limit, time_limit), limits, timer) =
            (self.limits, &self.package.limits, Timer::start());
        self.calls.open(0, timer.clone(), cpu_limit);
        let result = tokio::select! {
            // A call that never waits then never sets a timer.
            biased;
            result = self.cpu.count(work) => result,
            () = cancel.cancelled() => Err(Failure::Cancelled),
            () = timer.reach(limits.duration(time_limit)) => Err(limits.exceeded(time_limit).into()),
        };
        (result, self.calls.close(0))
    }
}

impl State {
    pub fn failure(&self, trap: &wasmtime::Error) -> Failure {
        Failure::of_trap(trap, &self.package, &self.output)
    }
}
