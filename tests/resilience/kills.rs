//! An operation that is killed has happened whole or not at all.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use pinfold_test_support::finish;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fd::OwnedFd;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::world::{Operation, State, World};

/// Tells of each write, rename and deletion among the stored files.
fn watch(world: &World) -> OwnedFd {
    let watcher = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).unwrap();
    let changes = WatchFlags::MODIFY | WatchFlags::MOVED_TO | WatchFlags::DELETE;
    for folder in ["~/.pinfold", "~/.pinfold/store", ".pinfold", "real", "."] {
        inotify::add_watch(&watcher, world.home.path(folder), changes).unwrap();
    }
    watcher
}

fn wait_for_changes(watcher: &OwnedFd, mut count: u32, child: &mut Child) {
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut changes = inotify::Reader::new(watcher, &mut buffer);
    let moment = Timespec::try_from(Duration::from_millis(10)).unwrap();
    while count > 0 {
        if changes.next().is_ok() {
            count -= 1;
        } else if child.try_wait().unwrap().is_some() {
            return;
        } else {
            _ = poll(&mut [PollFd::new(watcher, PollFlags::IN)], Some(&moment));
        }
    }
}

/// Says whether the operation counted, and gives what is stored now.
#[track_caller]
fn check(world: &World, before: &State, operation: &Operation) -> (bool, State) {
    let (now, whole) = (world.observe(), world.after(before, operation));
    // A prompt is two appends, each of which is whole.
    let mut unanswered = before.clone();
    if let Operation::Prompt(text) = operation {
        unanswered.messages.push(text.clone());
    }
    assert!(
        now == *before || now == unanswered || Some(&now) == whole.as_ref(),
        "{operation:?}\nbefore: {before:?}\nnow: {now:?}\nwhole: {whole:?}"
    );
    (now != *before, now)
}

fn kill_at_random(kills: usize) {
    let mut world = World::new(20_270_104);
    let (mut state, mut tally) = (world.observe(), BTreeMap::<_, usize>::new());
    let started = Instant::now();
    world.run(&Operation::Update("kit"));
    let usual = started.elapsed();
    while tally.values().sum::<usize>() < kills {
        world.publish();
        let operation = world.any();
        let Some(whole) = world.after(&state, &operation) else {
            continue;
        };
        let (watcher, mut command) = (watch(&world), world.command(&operation));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        // Writing is a small part of an operation's time, so most kills are aimed at it.
        let (is_aimed, share) = (world.random.u8(0..4) > 0, world.random.f32());
        let changes = match operation {
            Operation::Grant(..) | Operation::Edit(_) | Operation::Prompt(_) => 2.0,
            _ => 9.0,
        };
        if is_aimed {
            wait_for_changes(&watcher, 1 + (share * changes) as u32, &mut child);
        } else {
            std::thread::sleep(usual.mul_f32(share));
        }
        child.kill().unwrap();
        let code = child.wait().unwrap().code();
        let has_counted;
        (has_counted, state) = check(&world, &state, &operation);
        match code {
            Some(code) => assert_eq!((code, &state), (0, &whole), "{operation:?}"),
            None => {
                let kind = format!("{operation:?}")
                    .split('(')
                    .next()
                    .unwrap()
                    .to_owned();
                *tally.entry((kind, has_counted)).or_default() += 1;
            }
        }
    }
    println!("kills by operation, and whether it counted: {tally:?}");
}

#[test]
fn thirty_kills_each_leave_the_old_state_or_the_new() {
    kill_at_random(30);
}

#[test]
#[ignore = "the full form: scripts/test --test resilience two_hundred -- --ignored"]
fn two_hundred_kills_each_leave_the_old_state_or_the_new() {
    kill_at_random(200);
}

/// Kills the operation as it is about to make its rename number `step`. False if it makes fewer.
fn kill_before_rename(world: &World, operation: &Operation, step: u32) -> bool {
    let mut command = world.home.program("strace");
    let inject = format!("inject=/^rename:signal=KILL:when={step}");
    command
        .args([
            "-o",
            "/dev/null",
            "-e",
            &inject,
            env!("CARGO_BIN_EXE_pinfold"),
        ])
        .args(world.arguments(operation));
    let outcome = finish(&mut command, None);
    assert!(outcome.code <= 0, "{}", outcome.output());
    outcome.code < 0
}

#[test]
#[ignore = "needs strace: scripts/test --test resilience every_rename -- --ignored"]
fn a_kill_before_every_rename_splits_nothing_and_undoes_no_revocation() {
    let mut world = World::new(0);
    let host = || "net:example.com".to_owned();
    for name in crate::world::PACKAGES {
        for operation in [
            Operation::Install(name, Some(1)),
            Operation::Update(name),
            Operation::Remove(name),
        ] {
            let mut outcomes = Vec::new();
            for step in 1.. {
                world.run(&Operation::Install(name, None));
                world.run(&Operation::Grant(name, host()));
                world.publish();
                let mut before = world.observe();
                if !kill_before_rename(&world, &operation, step) {
                    break;
                }
                // As an agent that is already running does, with no recovery first.
                let path = "~/.pinfold/grants.json";
                let grants = world
                    .home
                    .read(path)
                    .replace(&host(), "net:other.example.com");
                world.home.write(path, grants);
                for change in [
                    Operation::Revoke(name, host()),
                    Operation::Grant(name, "net:other.example.com".into()),
                ] {
                    before = world.after(&before, &change).unwrap();
                }
                outcomes.push(check(&world, &before, &operation).0);
                world.run(&Operation::Install(name, None));
                world.run(&Operation::Remove(name));
            }
            assert!(outcomes.is_sorted(), "{operation:?}: {outcomes:?}");
            assert!(outcomes.contains(&false) && outcomes.contains(&true));
        }
    }
}
