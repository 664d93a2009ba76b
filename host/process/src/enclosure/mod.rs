//! What the programs of one principal share for a session, and the watch kept over them.

mod run;
mod user_work;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_base::with_hint;
use pinfold_policy::{LimitExceeded, LimitSettings, Limits, Policy, Principal};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

pub(crate) use self::run::Run;
pub(crate) use self::user_work::UserWork;
use crate::activity::Activity;
use crate::git::Outside;
use crate::guard::{Guard, Scene};
use crate::launch::Environment;
use crate::network::Network;
use crate::survey::{Lifted, Memory, Survey};
use crate::system::Cell;
use crate::view::{Access, View};
use crate::witness::Obstacles;
use crate::{Mechanisms, Notify, Options, SetAside};

/// How often protected paths are reviewed while anything runs.
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Enclosure {
    policy: Arc<Policy>,
    principal: Principal,
    notify: Notify,
    user_work: Arc<UserWork>,
    limits: Limits,
    runtime: tokio::runtime::Handle,
    pub(crate) cell: Arc<Cell>,
    pub(crate) network: Option<Network>,
    /// What a server has run into. Each other program has its own.
    pub(crate) obstacles: Arc<Mutex<Obstacles>>,
    activity: Arc<Mutex<Activity>>,
    watch: Mutex<Watch>,
}

#[derive(Default)]
struct Watch {
    memory: Memory,
    guard: Guard,
    /// What the latest program was given.
    latest: Option<(Arc<View>, Environment)>,
    running: usize,
    /// The process groups that may have members.
    groups: Vec<Pid>,
    /// Whether anything may be running. Otherwise every change to a protected path is the user's.
    is_busy: bool,
    has_reviewer: bool,
    has_warned: bool,
    has_told_trouble: bool,
    /// For the model, with the next exit.
    set_aside: Vec<SetAside>,
    put_back: Vec<PathBuf>,
    exceeded: Option<LimitExceeded>,
}

impl Watch {
    fn kill_groups(&mut self) {
        for group in self.groups.drain(..) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// Why a review is held.
#[derive(Clone, Copy)]
enum Occasion<'a> {
    Routine,
    /// A program that the agent waited for has ended.
    Finish,
    /// The host has written this file.
    Write(&'a Path),
}

impl Enclosure {
    pub(crate) fn new(
        policy: Arc<Policy>,
        principal: Principal,
        (options, user_work): (&Options, Arc<UserWork>),
        mechanisms: &Mechanisms,
    ) -> io::Result<Self> {
        // Whoever loads the settings reports what is wrong with them.
        let limits = LimitSettings::load(policy.dirs())
            .unwrap_or_default()
            .for_package(principal.name());
        let cell = Arc::new(Cell::new(&policy, &principal, mechanisms, &limits)?);
        let network = cell
            .has_network()
            .then(|| Network::new(policy.clone(), principal.clone(), options, &cell));
        let watch = Watch {
            guard: Guard::new(cell.closes_holes()),
            ..Watch::default()
        };
        Ok(Self {
            policy,
            principal,
            notify: options.notify.clone(),
            limits,
            runtime: tokio::runtime::Handle::current(),
            user_work,
            network: network.transpose()?,
            cell,
            obstacles: Arc::default(),
            activity: Arc::default(),
            watch: Mutex::new(watch),
        })
    }

    /// The secrets that a program could read because only a mount or the supervisor can hide them.
    pub(crate) fn exposed_secrets(&self, program: &Path) -> io::Result<Vec<PathBuf>> {
        if self.cell.closes_holes() {
            return Ok(Vec::new());
        }
        let memory = &mut self.watch.lock().memory;
        let mut survey = Survey::new(&self.policy, &self.principal, memory);
        let view = survey.view(program, (&Lifted::default(), &Default::default()), memory)?;
        let secrets = view.holes().filter(|(_, access)| *access == Access::None);
        Ok(secrets.map(|(path, _)| path.to_owned()).collect())
    }

    /// Runs `write`, a change to `path` that the policy allowed, and takes its result for good.
    pub(crate) fn accept<T>(enclosures: &[Arc<Self>], path: &Path, write: impl FnOnce() -> T) -> T {
        let mut watches: Vec<_> = enclosures
            .iter()
            .map(|one| (one, one.watch.lock()))
            .collect();
        watches.retain(|(_, watch)| watch.is_busy);
        let result = write();
        for (enclosure, watch) in &mut watches {
            enclosure.review(watch, Occasion::Write(path));
        }
        result
    }

    pub(crate) fn latest_view(&self) -> Option<Arc<View>> {
        (self.watch.lock().latest.as_ref()).map(|(view, _)| view.clone())
    }

    /// Ends everything that still runs, and reviews what it left.
    pub(crate) fn close(&self) {
        let mut watch = self.watch.lock();
        watch.kill_groups();
        self.cell.end();
        if watch.is_busy {
            self.activity.lock().end_all();
            self.review(&mut watch, Occasion::Routine);
            watch.is_busy = false;
        }
    }

    fn review(&self, watch: &mut Watch, occasion: Occasion<'_>) -> (Survey<'_>, Lifted) {
        // While this is held, commands wait at their next write to a protected path.
        let mut activity = self.activity.lock();
        activity.begin_review();
        let survey = Survey::new(&self.policy, &self.principal, &mut watch.memory);
        let lifted = Lifted::find(&survey);
        let outside = watch.latest.as_ref().map(|(view, variables)| Outside {
            view,
            variables,
            cell: &self.cell,
        });
        let findings = watch.guard.review(&mut Scene {
            survey: &survey,
            lifted: &lifted,
            activity: &mut activity,
            outside: outside.as_ref(),
            accepted: match occasion {
                Occasion::Write(path) => Some(path),
                _ => None,
            },
            is_idle: !watch.is_busy,
            is_awaited: watch.running > 0 || matches!(occasion, Occasion::Finish),
            is_last_of_command: watch.running == 0,
            is_user_at_work: self.user_work.is_recent(),
        });
        findings.notices().into_iter().for_each(&*self.notify);
        watch.set_aside.extend(findings.set_aside);
        watch.put_back.extend(findings.put_back);
        if let Some(trouble) = watch
            .guard
            .trouble
            .take()
            .filter(|_| !watch.has_told_trouble)
        {
            watch.has_told_trouble = true;
            (self.notify)(with_hint(trouble));
        }
        (survey, lifted)
    }

    /// Reviews, and stands the watch down if nothing is left that could write.
    fn review_leftovers(&self, watch: &mut Watch, occasion: Occasion<'_>) {
        if !watch.is_busy {
            return;
        }
        // Asked first: what ends after the review could have written after it too.
        watch
            .groups
            .retain(|group| test_kill_process_group(*group).is_ok());
        let is_busy = watch.running > 0 || !watch.groups.is_empty() || self.cell.is_occupied();
        if !is_busy {
            self.activity.lock().end_all();
        }
        self.review(watch, occasion);
        watch.is_busy = is_busy;
        if !is_busy {
            let mut activity = self.activity.lock();
            // Our own copy of a file may have made it look unfinished, and no review follows this one.
            (self.policy).settle_open_files(|path| activity.has_mark(path));
            activity.rest();
        }
    }

    fn keep_to_limits(&self, watch: &mut Watch) {
        let mut usage = watch
            .is_busy
            .then(|| self.cell.usage(&watch.groups))
            .into_iter()
            .flatten();
        let Some(exceeded) = usage.find_map(|(limit, used)| self.limits.check(limit, used).err())
        else {
            return;
        };
        watch.kill_groups();
        self.cell.clear();
        (self.notify)(with_hint(exceeded.clone()));
        watch.exceeded = Some(exceeded);
    }

    fn review_ports(self: &Arc<Self>, is_awaited: bool) {
        let enclosure = self.clone();
        self.runtime.spawn(async move {
            if let Some(network) = &enclosure.network {
                network.review(&enclosure.cell, is_awaited).await;
            }
        });
    }

    /// Has the paths reviewed at intervals, for as long as anything runs. A long command's early
    /// write is then dealt with before the user makes one of their own there.
    fn keep_reviewing(self: &Arc<Self>, watch: &mut Watch) -> io::Result<()> {
        if watch.has_reviewer {
            return Ok(());
        }
        let enclosure = Arc::downgrade(self);
        let review_once = move || {
            std::thread::sleep(REVIEW_INTERVAL);
            enclosure.upgrade().is_some_and(|enclosure| {
                let watch = &mut *enclosure.watch.lock();
                enclosure.keep_to_limits(watch);
                enclosure.review_leftovers(watch, Occasion::Routine);
                enclosure.review_ports(watch.running > 0);
                watch.has_reviewer = watch.is_busy;
                watch.has_reviewer
            })
        };
        std::thread::Builder::new().spawn(move || while review_once() {})?;
        watch.has_reviewer = true;
        Ok(())
    }
}
