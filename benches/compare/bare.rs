//! A guest's tool on wasmtime alone: a pool, epochs and async WASI, with `/` opened and our imports doing nothing.

use pinfold_sandbox::wit::{ToolCall, ToolOutput};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker, ResourceTable, ResourceType, Val};
use wasmtime::error::Context as _;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Result, Store, ensure};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

pub struct Bare(WasiCtx, ResourceTable);

impl WasiView for Bare {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.0,
            table: &mut self.1,
        }
    }
}

pub fn link(bytes: &[u8], workspace: &str) -> Result<InstancePre<Bare>> {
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

pub async fn call(pre: &InstancePre<Bare>, call: ToolCall) -> Result<()> {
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
