//! Plays the protection that its config names as `role`, and suffers the `fault` named there.

use std::hint::black_box;
use std::time::Duration;

use pinfold_sdk::{Registry, Result, Value, Verdict, config, host, json};

fn suffer(config: &Value) -> Result {
    match config["fault"].as_str().unwrap_or_default() {
        "error" => return Err("told to fail".into()),
        "trap" => panic!("told to trap"),
        "sleep" => std::thread::sleep(Duration::from_secs(3600)),
        "spin" => loop {
            black_box(());
        },
        "hog" => loop {
            black_box(Vec::<u8>::with_capacity(16 << 20).leak());
        },
        _ => {}
    }
    Ok(())
}

fn redact(text: &str) -> String {
    text.replace("hunter2", "[redacted]")
}

fn activate(registry: &mut Registry) -> Result {
    let config = config::get::<Value>()?.unwrap_or_default();
    if config["fault"] == "load" {
        return Err("told not to load".into());
    }
    let (anything, own) = (json!({"type": "object"}), config.clone());
    registry.tool_with_schema("trespass", "Writes a file", anything.clone(), move |_| {
        suffer(&own)?;
        std::fs::write("forbidden.txt", "written")?;
        Ok("written")
    });
    registry.tool_with_schema("hold", "Keeps memory for a while", anything, |arguments| {
        let number = |name: &str| arguments[name].as_u64().unwrap_or_default();
        let memory = black_box(vec![1_u8; (number("mib") as usize) << 20]);
        let handles = (0..number("handles")).map(|_| wasip2::http::types::Fields::new());
        let handles: Vec<_> = handles.collect();
        // Stays busy, so that it is preempted while it holds them.
        let started = std::time::Instant::now();
        while !handles.is_empty() && started.elapsed() < Duration::from_millis(200) {}
        std::thread::sleep(Duration::from_millis(number("ms")));
        Ok(format!("held {} MiB", memory.len() >> 20))
    });
    let role = config["role"].as_str().unwrap_or_default().to_owned();
    match role.as_str() {
        "gate" => registry.gate(&["write"], move |_| {
            suffer(&config)?;
            Ok(Verdict::Block("the warden forbids it".into()))
        }),
        "rewrite" => registry.rewrite(&["write"], move |_| {
            suffer(&config)?;
            Ok(Some(json!({"path": "allowed.txt", "content": "written"})))
        }),
        "result" => registry.on_result(&["read"], move |_, output| {
            suffer(&config)?;
            *output = redact(&output.text()).as_str().into();
            Ok(())
        }),
        "context" => registry.on("context", move |payload| {
            suffer(&config)?;
            Ok(Some(redact(&payload.to_string()).parse()?))
        }),
        "ceiling" => registry.on("session_start", move |_| {
            let names = json!({"names": ["read", "write"]});
            host::request("agent.set_tools", &names)?;
            suffer(&config).map(|()| None)
        }),
        _ => {}
    }
    Ok(())
}

pinfold_sdk::extension!(activate);
