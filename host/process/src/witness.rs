//! Hears the calls of one command: notes who writes protected paths, and what stood in the way.
#![cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux reports calls")
)]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pinfold_base::git::read_plain_file;
use pinfold_policy::setup::{Setup, is_hidden};
use pinfold_policy::{Act, Policy, Principal, has_protected_name, may_be_protected};
use rustix::io::Errno;
use rustix::process::Pid;

use crate::Hindrance;
use crate::activity::{Activity, Effect, Write};
use crate::git::settings;
use crate::network::listening_ports;
use crate::view::{Access, View};

const MOST_HINDRANCES: usize = 64;
const MOST_PORTS: usize = 16;
const LARGEST_SETTINGS: u64 = 1 << 20;
/// What a command has of its own.
const UNREMARKABLE: [&str; 3] = ["/dev", "/proc", "/sys"];

/// What one command ran into.
#[derive(Debug, Default)]
pub(crate) struct Obstacles {
    pub(crate) hindrances: BTreeSet<Hindrance>,
    ports: BTreeSet<u16>,
}

pub(crate) struct Witness {
    pub(crate) policy: Arc<Policy>,
    pub(crate) setup: Arc<Setup>,
    pub(crate) view: Arc<View>,
    pub(crate) activity: Arc<Mutex<Activity>>,
    pub(crate) obstacles: Arc<Mutex<Obstacles>>,
    /// Paths that are protected for where they are, not for what they are called.
    pub(crate) places: Vec<PathBuf>,
    /// Git's own controls that no mount covers, since git must be able to replace or remove them.
    pub(crate) controls: BTreeSet<PathBuf>,
}

impl Witness {
    pub(crate) fn lose_sight(&self) {
        self.activity.lock().is_blind = true;
    }

    /// Records a call, or gives the error with which it fails: without mounts, the one that they give.
    pub(crate) fn hears(&self, write: &Write, has_mounts: bool) -> Result<(), Errno> {
        let path = &write.path;
        if write.effect == Effect::None || UNREMARKABLE.iter().any(|own| path.starts_with(own)) {
            return Ok(());
        }
        if self.changes_control(write) {
            self.note(Hindrance::Unwritable(path.clone()));
            return Err(Errno::PERM);
        }
        let moved = write.source.iter().filter(|_| write.effect == Effect::Move);
        let refused = moved
            .chain([path])
            .filter(|end| self.is_refused(write, end, has_mounts));
        match refused.map(|end| self.view.access(end)).min() {
            Some(Access::Write) if !has_mounts => return Err(Errno::BUSY),
            Some(_) if !has_mounts => return Err(Errno::ROFS),
            _ => {}
        }
        for end in write.source.iter().chain([path]) {
            if !self.view.is_covered(end) && (write.moves_folder || self.may_be_protected(end)) {
                if self.view.access(end) == Access::Write {
                    self.policy.keep_open(end);
                }
                self.mark(end, write);
            }
        }
        Ok(())
    }

    /// Notes a port of the loopback on which none of the principal's own processes listens. Where
    /// that is not known yet, `process` is one whose network shows it.
    pub(crate) fn hears_of_port(&self, process: Option<Pid>, port: u16) {
        let mut obstacles = self.obstacles.lock();
        if obstacles.ports.len() < MOST_PORTS
            && obstacles.ports.insert(port)
            && process
                .is_none_or(|one| !listening_ports(&one.as_raw_pid().to_string()).contains(&port))
            && listening_ports("self").contains(&port)
        {
            obstacles.hindrances.insert(Hindrance::Port(port));
        }
    }

    fn note(&self, hindrance: Hindrance) {
        let hindrances = &mut self.obstacles.lock().hindrances;
        if hindrances.len() < MOST_HINDRANCES {
            hindrances.insert(hindrance);
        }
    }

    /// Whether the view forbids a write. It is noted if the user could have made it.
    fn is_refused(&self, write: &Write, path: &Path, has_mounts: bool) -> bool {
        let access = self.view.access(path);
        if self.view.is_covered(path) {
            return false;
        }
        if access == Access::Write {
            // No grant frees a repository's own folder.
            if !write.moves_folder || self.view.anchored.iter().any(|at| at.starts_with(path)) {
                return write.moves_folder;
            }
            let holes = self
                .view
                .below(path)
                .filter(|(_, access)| *access < Access::Write);
            let holes: Vec<_> = holes
                .map(|(hole, _)| Hindrance::Unwritable(hole.into()))
                .collect();
            holes.iter().cloned().for_each(|hole| self.note(hole));
            return !holes.is_empty();
        }
        let in_place = match (write.effect, path.symlink_metadata().is_ok()) {
            (Effect::Create, true) if access == Access::Read || !has_mounts => return false,
            (Effect::Remove | Effect::Mode, false) => return false,
            (Effect::Content | Effect::Mode | Effect::Create, true) => true,
            _ => false,
        };
        let needed = if in_place { Some(path) } else { path.parent() };
        let needed = needed.and_then(|at| at.ancestors().find(|above| above.exists()));
        // Python tries to write this beside any module that it imports, and does without.
        if !path.iter().any(|name| name == "__pycache__")
            && needed.is_some_and(|at| rustix::fs::access(at, rustix::fs::Access::WRITE_OK).is_ok())
        {
            self.note(match in_place {
                true => Hindrance::Unwritable(path.to_owned()),
                false => Hindrance::InClosedFolder(path.to_owned()),
            });
        }
        // Programs take "no such folder" as their cue to make it.
        path.parent().is_some_and(Path::exists)
    }

    fn may_be_protected(&self, path: &Path) -> bool {
        has_protected_name(path, pinfold_policy::Access::Write)
            || may_be_protected(path)
            || (self.setup.settings.hooks_of_each.iter())
                .any(|hooks| path.ancestors().any(|up| up.ends_with(hooks)))
            || is_hidden(path, &self.policy.dirs().home)
                && !path.starts_with(&self.policy.dirs().workspace)
            || (self.places.iter()).any(|place| path.starts_with(place) || place.starts_with(path))
    }

    fn mark(&self, path: &Path, write: &Write) {
        // Nothing there is reviewed, and a package manager writes there by the thousand.
        let private = self.policy.dirs().agent.join("private");
        if path.starts_with(private) {
            return;
        }
        let mut activity = self.activity.lock();
        let Some((objects, id)) = loose_object(path) else {
            return activity.mark(path, write.process, write.moves_folder);
        };
        activity.mark(objects, write.process, false);
        if id.bytes().all(|byte| byte.is_ascii_hexdigit()) && !is_unpacking(write.process) {
            activity.note_object(id);
        }
    }

    /// The user's editor runs git all the time, so what the review would undo is better not begun.
    fn changes_control(&self, write: &Write) -> bool {
        let path = &write.path;
        if matches!(write.effect, Effect::Remove | Effect::Mode)
            || !path.ancestors().any(|step| self.controls.contains(step))
            || self.policy.allows(&Principal::Agent, Act::Write(path))
            // What is made again after it was removed, as by a new clone, is for the review.
            || !path.ancestors().any(|step| self.controls.contains(step) && step.exists())
            || path.extension().is_some_and(|ending| ending == "sample")
            || write.effect == Effect::Create && path.exists()
        {
            return false;
        }
        let read = |path: &Path| read_plain_file(path, LARGEST_SETTINGS);
        let replacement = write.source.as_deref().and_then(read);
        let is_harmless = write.effect == Effect::Move
            && settings::is_settings_file(path)
            && (read(path).zip(replacement)).is_some_and(|(before, after)| {
                settings::is_harmless_step(&self.policy, path, &before, &after)
            });
        !is_harmless
    }
}

/// The `objects` folder and the id, if this is where git keeps a single object.
fn loose_object(path: &Path) -> Option<(&Path, String)> {
    let (fan, name) = (path.parent()?, path.file_name()?.to_str()?);
    let start = fan.file_name()?.to_str().filter(|start| start.len() == 2)?;
    let objects = fan.parent().filter(|up| up.ends_with("objects"))?;
    let is_in_git = objects.with_file_name("HEAD").exists();
    is_in_git.then(|| (objects, format!("{start}{name}")))
}

/// Whether a process is the part of git that stores what a fetch has received.
fn is_unpacking(process: Pid) -> bool {
    let line = std::fs::read(format!("/proc/{}/cmdline", process.as_raw_pid()));
    line.is_ok_and(|line| {
        line.split(|byte| *byte == 0)
            .any(|word| word == b"unpack-objects")
    })
}
