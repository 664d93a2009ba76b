//! Operations that run at once end as they would have in some order.

use std::time::Duration;

use pinfold_test_support::{Outcome, finish};

use crate::world::{Operation, PACKAGES, State, World};

/// Whether some order of the operations leads from `state` to `end`, with these exit codes.
fn has_order(world: &World, state: &State, rest: &[(Operation, Outcome)], end: &State) -> bool {
    rest.is_empty() && state == end
        || (0..rest.len()).any(|first| {
            let mut rest = rest.to_vec();
            let (operation, outcome) = rest.remove(first);
            let next = world.after(state, &operation);
            // A session has one writer at a time, and the other is told so.
            let is_turned_away = outcome.stderr.contains("open in another process");
            match (outcome.code, next) {
                (1, _) if is_turned_away => has_order(world, state, &rest, end),
                (1, None) => has_order(world, state, &rest, end),
                (0, Some(next)) => has_order(world, &next, &rest, end),
                _ => false,
            }
        })
}

/// Two or three that contend for one thing, and one more of any kind.
fn contenders(world: &mut World) -> Vec<Operation> {
    let (count, subject) = (world.random.usize(2..=3), world.random.usize(0..8));
    let mut operations: Vec<_> = (0..count)
        .map(|_| match subject {
            6 => world.edit(),
            7 => world.prompt(),
            _ => world.on_package(PACKAGES[subject % 2]),
        })
        .collect();
    operations.push(match world.random.u8(0..4) {
        0 => Operation::Revoke(PACKAGES[subject % 2], "model".into()),
        _ => world.any(),
    });
    operations
}

fn race_at_random(races: usize) {
    let mut world = World::new(20_270_105);
    let mut state = world.observe();
    for _ in 0..races {
        world.publish();
        let operations = contenders(&mut world);
        let ended: Vec<_> = std::thread::scope(|threads| {
            let start = |operation: Operation| {
                let mut command = world.command(&operation);
                // The quick ones would otherwise always be first.
                let latest = match operation {
                    Operation::Remove(_) | Operation::Grant(..) | Operation::Revoke(..) => 40_000,
                    _ => 5_000,
                };
                let delay = Duration::from_micros(world.random.u64(0..latest));
                threads.spawn(move || {
                    std::thread::sleep(delay);
                    (operation, finish(&mut command, None))
                })
            };
            let running: Vec<_> = operations.into_iter().map(start).collect();
            running.into_iter().map(|one| one.join().unwrap()).collect()
        });
        let end = world.observe();
        assert!(
            has_order(&world, &state, &ended, &end),
            "{ended:#?}\nbefore: {state:?}\nnow: {end:?}"
        );
        for (_, outcome) in ended {
            // No start saw half of a change.
            outcome.never_says("not loaded");
        }
        state = end;
    }
}

#[test]
fn thirty_races_each_end_as_some_order_would() {
    race_at_random(30);
}

#[test]
#[ignore = "the full form: scripts/test --test resilience two_hundred -- --ignored"]
fn two_hundred_races_each_end_as_some_order_would() {
    race_at_random(200);
}
