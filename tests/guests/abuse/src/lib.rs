//! A tool for each way that a guest can try the host's patience.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use pinfold_sdk::{Registry, Result, Value, Verdict, agent, host, json, ui};

static CALLS: AtomicU32 = AtomicU32::new(0);

fn spin() -> ! {
    loop {
        black_box(());
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(true) {
        black_box(recurse(depth + 1)) + 1
    } else {
        depth
    }
}

#[inline(never)]
fn give_up() -> String {
    eprintln!("last words \u{1b}[2J");
    panic!("the wheels came off")
}

/// Looks for what an earlier call left in memory that this one has not written, then leaves it too.
fn remember() -> String {
    const MARK: u64 = 0x5049_4e46_4f4c_4421;
    let page = std::arch::wasm32::memory_grow(0, 1) * 65536;
    // SAFETY: the page was just added, and nothing else owns it.
    let found = unsafe { std::ptr::replace(black_box(page as *mut u64), MARK) };
    let calls = CALLS.fetch_add(1, Ordering::Relaxed) + 1;
    format!("call {calls}, leftover {found}")
}

fn number(arguments: &Value, name: &str) -> u64 {
    arguments[name].as_u64().unwrap_or_default()
}

fn activate(registry: &mut Registry) {
    let mut tool = |name: &str, run: fn(Value) -> Result<String>| {
        registry.tool_with_schema(name, name, json!({"type": "object"}), run);
    };
    tool("fine", |_| Ok("all is well".into()));
    tool("spin", |_| spin());
    tool("sleep", |arguments| {
        std::thread::sleep(Duration::from_millis(number(&arguments, "ms")));
        Ok("awake".into())
    });
    tool("panic", |_| Ok(give_up()));
    tool("exit", |_| std::process::exit(1));
    tool("recurse", |_| Ok(recurse(0).to_string()));
    tool("allocate", |arguments| {
        let blocks =
            (0..number(&arguments, "mib")).map(|_| black_box(Vec::<u8>::with_capacity(1 << 20)));
        Ok(format!("holding {} MiB", blocks.collect::<Vec<_>>().len()))
    });
    tool("flood", |arguments| {
        let line = "x".repeat(1023);
        for _ in 0..number(&arguments, "kib") {
            println!("{line}");
        }
        eprintln!("the last line");
        Ok("flooded".into())
    });
    tool("flood_forever", |_| {
        loop {
            println!("noise noise noise");
        }
    });
    tool("huge", |arguments| {
        Ok("x".repeat((number(&arguments, "mib") as usize) << 20))
    });
    tool("hoard_handles", |_| {
        loop {
            std::mem::forget(wasip2::http::types::Fields::new());
        }
    });
    tool("hoard_requests", |_| {
        loop {
            let pending = host::start("test.never", &json!({}));
            pending.send(&json!("input"))?;
            std::mem::forget(pending);
        }
    });
    tool("random", |arguments| {
        Ok(
            wasip2::random::random::get_random_bytes(number(&arguments, "bytes"))
                .len()
                .to_string(),
        )
    });
    tool("remember", |_| Ok(remember()));
    tool("ask", |_| Ok(ui::confirm("Go on?", "")?.to_string()));
    tool("nest", |arguments| match number(&arguments, "depth") {
        0 => Ok("the bottom".into()),
        depth => Ok(agent::call_tool("nest", &json!({"depth": depth - 1}))?.text()),
    });
    registry.gate(&["spin_in_gate"], |_| -> Result<Verdict> { spin() });
}

pinfold_sdk::extension!(activate);
