//! One tool call on a fresh instance: through the sandbox, and on bare wasmtime.
//!
//! Both run the `echo` test guest in turn. The bare side has a pool, epochs and async WASI, with `/`
//! opened for the guest's change of folder, and our imports do nothing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pinfold_base::Dirs;
use pinfold_policy::{LimitSettings, Policy, Principal};
use pinfold_sandbox::wit::{Call, ToolCall, ToolOutput};
use pinfold_sandbox::{GuestSpec, Request, Sandbox, Services, Source};
use pinfold_test_support::{Home, guest};
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker, ResourceTable, ResourceType, Val};
use wasmtime::error::Context as _;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Result, Store, ensure};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

const CALLS: usize = 2000;

struct Bare(WasiCtx, ResourceTable);

impl WasiView for Bare {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.0,
            table: &mut self.1,
        }
    }
}

fn link_bare(bytes: &[u8], workspace: &str) -> Result<InstancePre<Bare>> {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(16).total_tables(64).total_stacks(16);
    // As the sandbox tunes its own pool, so that only its extra work shows.
    pool.table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.linear_memory_keep_resident(2 << 20);
    }
    let engine = Engine::new(
        Config::new()
            .epoch_interruption(true)
            .allocation_strategy(pool),
    )?;
    let component = Component::new(&engine, bytes)?;
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    for (name, import) in component.component_type().imports(&engine) {
        let (true, ComponentItem::ComponentInstance(interface)) =
            (name.starts_with("pinfold:"), import.ty)
        else {
            continue;
        };
        let mut instance = linker.instance(name)?;
        for (name, item) in interface.exports(&engine) {
            let workspace = workspace.to_owned();
            match item.ty {
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<()>(), |_, _| Ok(()))?
                }
                ComponentItem::ComponentFunc(_) => {
                    instance.func_new(name, move |_, _, _, results| {
                        results.fill_with(|| Val::String(workspace.clone()));
                        Ok(())
                    })?
                }
                _ => {}
            }
        }
    }
    linker.instantiate_pre(&component)
}

async fn call_bare(pre: &InstancePre<Bare>, call: ToolCall) -> Result<()> {
    let wasi = WasiCtx::builder()
        .allow_blocking_current_thread(true)
        .preopened_dir("/", "/", FsPerms::ReadOnly)?
        .build();
    let mut store = Store::new(pre.engine(), Bare(wasi, ResourceTable::new()));
    store.set_epoch_deadline(1);
    let instance = pre.instantiate_async(&mut store).await?;
    let activate = instance.get_typed_func::<(), (Result<(), String>,)>(&mut store, "activate")?;
    ensure!(activate.call_async(&mut store, ()).await?.0.is_ok());
    let tool = instance.get_export_index(&mut store, None, "pinfold:extension/tool@1.0.0");
    let run = instance
        .get_export_index(&mut store, tool.as_ref(), "run-tool")
        .context("no tool")?;
    let run =
        instance.get_typed_func::<(ToolCall,), (Result<ToolOutput, String>,)>(&mut store, run)?;
    ensure!(run.call_async(&mut store, (call,)).await?.0.is_ok());
    Ok(())
}

struct NoServices;

impl Services for NoServices {
    fn start(&self, _: &str, _: Value, _: mpsc::Receiver<Value>) -> Request {
        Request::done(Ok(Value::Null))
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

#[tokio::main]
async fn main() -> Result<()> {
    let (home, path) = (Home::new(), guest("echo"));
    let (dirs, bytes) = (
        Dirs::new(&home.home, &home.agent, &home.workspace),
        std::fs::read(&path)?,
    );
    let bare = link_bare(&bytes, &dirs.workspace.to_string_lossy())?;
    let sandboxed = Sandbox::new(dirs.cache()).guest(GuestSpec {
        source: Source::file(&path, Sha256::digest(&bytes).into()),
        principal: Principal::package("bench:echo", "echo", &path),
        policy: Policy::load(&dirs)?,
        limits: LimitSettings::default().for_package("echo"),
        arguments: Vec::new(),
    });
    let call = ToolCall {
        id: "1".into(),
        name: "echo".into(),
        arguments: r#"{"text": "hello"}"#.into(),
    };
    let (mut bare_times, mut sandbox_times) = (Vec::new(), Vec::new());
    for _ in 0..CALLS {
        let started = Instant::now();
        call_bare(&bare, call.clone()).await?;
        bare_times.push(started.elapsed());
        let started = Instant::now();
        sandboxed
            .call(
                Call::Tool(call.clone()),
                Arc::new(NoServices),
                &CancellationToken::new(),
            )
            .await
            .result?;
        sandbox_times.push(started.elapsed());
    }
    let (bare, sandbox) = (median(bare_times), median(sandbox_times));
    println!(
        "medians of {CALLS}: bare wasmtime {bare:.1?}, sandbox {sandbox:.1?}, ratio {:.2}",
        sandbox.div_duration_f64(bare)
    );
    Ok(())
}
