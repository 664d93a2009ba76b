//! A long run that must leave the process as it found it.

use std::fs;
use std::sync::Arc;

use pinfold_policy::Limit;
use serde_json::json;

use crate::fixture::{Fixture, Host};

const AT_ONCE: usize = 64;
const ROUNDS: usize = 10;
const CALLS_PER_ROUND: usize = 10_000;
const RELOADS_PER_ROUND: usize = 100;

#[derive(Debug)]
struct Footprint {
    resident_mebibytes: usize,
    mappings: usize,
    threads: usize,
    descriptors: usize,
}

fn footprint() -> Footprint {
    let pages: usize = fs::read_to_string("/proc/self/statm")
        .unwrap()
        .split(' ')
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    Footprint {
        resident_mebibytes: (pages * rustix::param::page_size()) >> 20,
        mappings: fs::read_to_string("/proc/self/maps")
            .unwrap()
            .lines()
            .count(),
        threads: fs::read_dir("/proc/self/task").unwrap().count(),
        descriptors: fs::read_dir("/proc/self/fd").unwrap().count(),
    }
}

async fn calls(patient: &Arc<Fixture>, hasty: &Arc<Fixture>) {
    let mut tasks = tokio::task::JoinSet::new();
    for first in 0..AT_ONCE {
        let (patient, hasty) = (patient.clone(), hasty.clone());
        tasks.spawn(async move {
            for index in (first..CALLS_PER_ROUND).step_by(AT_ONCE) {
                match index % 20 {
                    0 => {
                        _ = patient
                            .call("panic", json!({}))
                            .await
                            .fails("the wheels came off")
                    }
                    10 => {
                        _ = hasty
                            .call("sleep", json!({"ms": 60_000}))
                            .await
                            .fails("time limit")
                    }
                    // These wait while holding their instance, which overflows the pool.
                    5 | 15 => patient.call("sleep", json!({"ms": 20})).await.is("awake"),
                    _ => patient.call("fine", json!({})).await.is("all is well"),
                }
            }
        });
    }
    tasks.join_all().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes, and measures the whole process, so it must run alone"]
async fn calls_traps_timeouts_and_reloads_leave_the_process_flat() {
    let patient = Arc::new(Fixture::new("abuse"));
    let hasty = Arc::new(Fixture::new("abuse").limit(Limit::ToolTime, 0.01));
    let (mut fresh, mut resident) = (Fixture::new("echo"), Fixture::new("event-loop"));
    let mut footprints = Vec::new();
    for round in 1..=ROUNDS {
        calls(&patient, &hasty).await;
        for _ in 0..RELOADS_PER_ROUND {
            (fresh, resident) = (fresh.reload(), resident.reload());
            fresh.guest.describe(Host::new()).await.unwrap();
            fresh
                .call("echo", json!({"text": "again"}))
                .await
                .is("again");
            resident
                .guest
                .start_resident(Host::new())
                .await
                .unwrap()
                .shutdown()
                .await;
        }
        println!("round {round}: {:?}", footprints.push_mut(footprint()));
    }
    // The first round fills the pool and the allocator's arenas.
    let (early, last) = (&footprints[1], &footprints[ROUNDS - 1]);
    assert!(last.resident_mebibytes <= early.resident_mebibytes + 16);
    assert!(last.mappings <= early.mappings + 64);
    assert!(last.threads <= early.threads + 2);
    assert!(last.descriptors <= early.descriptors);
}
