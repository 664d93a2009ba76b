//! What the programs of one principal share for a session, and the watch kept over them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_policy::{Policy, Principal};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::guard::Guard;
use crate::launch::{Launch, Supervisor};
use crate::listing::Listings;
use crate::network::Network;
use crate::survey::{MOST_FOLDERS, Survey};
use crate::system::{self, Namespaces};
use crate::view::Access;
use crate::{Exit, Notify, SetAside};

/// How often protected paths are reviewed while something runs in the background.
const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Enclosure {
    policy: Arc<Policy>,
    principal: Principal,
    notify: Notify,
    /// Absent where only Landlock and seccomp can be had.
    pub(crate) inside: Option<(Namespaces, Network)>,
    watch: Mutex<Watch>,
}

struct Watch {
    listings: Listings,
    guard: Guard,
    running: usize,
    /// The process groups that may have members.
    groups: Vec<Pid>,
    /// Whether anything may be running. Otherwise every change to a protected path is the user's.
    is_busy: bool,
    is_lingering: bool,
    has_warned: bool,
    /// For the model, with the next exit.
    untold: Vec<SetAside>,
}

impl Enclosure {
    pub(crate) fn new(
        policy: Arc<Policy>,
        principal: Principal,
        notify: Notify,
        isolated: bool,
    ) -> io::Result<Self> {
        let mut inside = None;
        if isolated {
            let namespaces = Namespaces::new()?;
            let network = Network::new(policy.clone(), principal.clone(), &namespaces)?;
            inside = Some((namespaces, network));
        }
        let watch = Watch {
            listings: Listings::default(),
            guard: Guard::new(isolated),
            running: 0,
            groups: Vec::new(),
            is_busy: false,
            is_lingering: false,
            has_warned: false,
            untold: Vec::new(),
        };
        Ok(Self {
            policy,
            principal,
            notify,
            inside,
            watch: Mutex::new(watch),
        })
    }

    /// The secrets that a program could read because only a mount can hide them.
    pub(crate) fn exposed_secrets(&self, program: &Path) -> io::Result<Vec<PathBuf>> {
        if self.inside.is_some() {
            return Ok(Vec::new());
        }
        let listings = &mut self.watch.lock().listings;
        let view = Survey::new(&self.policy, &self.principal, listings).view(program, listings)?;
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
            enclosure.review(watch, Some(path));
        }
        result
    }

    /// Ends everything that still runs, and reviews what it left.
    pub(crate) fn close(&self) {
        let mut watch = self.watch.lock();
        for group in watch.groups.drain(..) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        if let Some((namespaces, _)) = &self.inside {
            namespaces.end();
        }
        if watch.is_busy {
            self.review(&mut watch, None);
            watch.is_busy = false;
        }
    }

    fn review(&self, watch: &mut Watch, accepted: Option<&Path>) -> Survey<'_> {
        let survey = Survey::new(&self.policy, &self.principal, &mut watch.listings);
        let is_idle = !watch.is_busy;
        let trusted = |path: &Path| is_idle || accepted.is_some_and(|file| file.starts_with(path));
        for found in watch.guard.review(&survey, self.policy.dirs(), trusted) {
            (self.notify)(found.to_string());
            watch.untold.push(found);
        }
        survey
    }

    /// Reviews, and stands the watch down if nothing is left that could write.
    fn review_leftovers(&self, watch: &mut Watch) {
        if !watch.is_busy {
            return;
        }
        // Asked first: what ends after the review could have written after it too.
        watch
            .groups
            .retain(|group| test_kill_process_group(*group).is_ok());
        let is_busy = watch.running > 0
            || !watch.groups.is_empty()
            || self
                .inside
                .as_ref()
                .is_some_and(|(namespaces, _)| namespaces.is_occupied());
        self.review(watch, None);
        watch.is_busy = is_busy;
    }
}

impl Supervisor for Arc<Enclosure> {
    fn start(&self, launch: Launch) -> io::Result<Pid> {
        let mut watch = self.watch.lock();
        let mut survey = self.review(&mut watch, None);
        let view = survey.view(&launch.program, &mut watch.listings)?;
        if let Some(root) = survey.too_large.filter(|_| !watch.has_warned) {
            watch.has_warned = true;
            (self.notify)(format!(
                "{} has more than {MOST_FOLDERS} folders; protected paths in the deepest of them are open to commands",
                root.display()
            ));
        }
        let namespaces = self.inside.as_ref().map(|(namespaces, _)| namespaces);
        let leader = system::start(launch, &view, namespaces)?;
        watch.running += 1;
        watch.is_busy = true;
        watch.groups.push(leader);
        Ok(leader)
    }

    fn finish(&self, code: i32) -> Exit {
        let mut watch = self.watch.lock();
        watch.running -= 1;
        self.review_leftovers(&mut watch);
        let network = self.inside.as_ref().map(|(_, network)| network);
        Exit {
            code,
            refusals: network.map(Network::take_refusals).unwrap_or_default(),
            set_aside: std::mem::take(&mut watch.untold),
        }
    }

    fn linger(&self) {
        let mut watch = self.watch.lock();
        if std::mem::replace(&mut watch.is_lingering, true) {
            return;
        }
        while watch.is_busy {
            parking_lot::MutexGuard::unlocked(&mut watch, || std::thread::sleep(REVIEW_INTERVAL));
            self.review_leftovers(&mut watch);
        }
        watch.is_lingering = false;
    }
}
