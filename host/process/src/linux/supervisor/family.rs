//! The processes of one principal where no namespace holds them, and what they have made.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::c_int;
use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirEntryExt, FileTypeExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pinfold_policy::{Policy, Principal};
use rustix::process::Pid;

use super::devices::SHARED_MEMORY;
use super::listeners::Listeners;
use crate::linux::census::{Status, descendants};
use crate::linux::keeper::Keeper;
use crate::view::StandIn;

/// Our copy of a socket that is yet to connect or listen, and where the command first had it.
#[derive(Debug)]
pub(super) struct Fresh {
    pub(super) socket: Arc<OwnedFd>,
    pub(super) holder: (Pid, c_int),
}

#[derive(Debug)]
pub(in crate::linux) struct Family {
    pub(super) policy: Arc<Policy>,
    pub(super) principal: Principal,
    keepers: Mutex<Vec<Keeper>>,
    /// By their inodes.
    pub(super) fresh: Mutex<HashMap<u64, Fresh>>,
    pub(super) listeners: Mutex<Listeners>,
    /// Granted ports of the user's loopback, and the host's ports that answer in their place.
    pub(in crate::linux) diverted: Mutex<HashMap<u16, u16>>,
    /// The inodes of its files in `/dev/shm`.
    pub(super) shared_memory: Mutex<HashSet<u64>>,
    /// The hidden paths that it has tried to read.
    pub(in crate::linux) opened: Mutex<BTreeSet<PathBuf>>,
    /// What it finds in place of tracked secrets. To git, a new inode would be a change.
    pub(super) tracked: Mutex<HashMap<PathBuf, (StandIn, OwnedFd)>>,
}

impl Family {
    pub(in crate::linux) fn new(policy: Arc<Policy>, principal: Principal) -> io::Result<Self> {
        Ok(Self {
            policy,
            principal,
            keepers: Mutex::default(),
            fresh: Mutex::default(),
            listeners: Mutex::new(Listeners::new()?),
            diverted: Mutex::default(),
            shared_memory: Mutex::default(),
            opened: Mutex::default(),
            tracked: Mutex::default(),
        })
    }

    pub(in crate::linux) fn add_keeper(&self, keeper: Keeper) {
        self.keepers.lock().push(keeper);
    }

    /// Counts a listener of the host's among its own.
    pub(in crate::linux) fn adopt(&self, listener: impl AsFd) -> io::Result<()> {
        Ok(self.listeners.lock().add(listener.as_fd())?)
    }

    pub(in crate::linux) fn is_occupied(&self) -> bool {
        !self.keepers().is_empty()
    }

    pub(in crate::linux) fn end(&self) {
        std::mem::take(&mut *self.keepers.lock())
            .iter()
            .for_each(Keeper::end);
        let own = std::mem::take(&mut *self.shared_memory.lock());
        let entries = (!own.is_empty()).then(|| fs::read_dir(SHARED_MEMORY));
        for entry in entries.into_iter().flatten().flatten().flatten() {
            if own.contains(&entry.ino()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// The keeper above a process, if it is one of ours.
    pub(super) fn keeper_of(&self, process: Pid) -> Option<Pid> {
        let keepers = self.keepers();
        let mut ancestors = std::iter::successors(parent(process), |above| parent(*above));
        ancestors.find(|above| keepers.contains(above))
    }

    pub(in crate::linux) fn members(&self) -> Vec<Pid> {
        descendants(self.keepers())
    }

    /// Our copy would keep a port taken after the command has closed its socket.
    pub(super) fn release_closed_sockets(&self) {
        let mut fresh = self.fresh.lock();
        let is_in_place =
            |inode: &u64, one: &Fresh| descriptor_inode(one.holder.0, one.holder.1) == Some(*inode);
        if fresh.iter().all(|(inode, one)| is_in_place(inode, one)) {
            return;
        }
        let mut holders = HashMap::new();
        for process in self.members() {
            let numbers = descriptors(process).into_iter();
            holders.extend(
                numbers.filter_map(|at| Some((descriptor_inode(process, at)?, (process, at)))),
            );
        }
        fresh.retain(|inode, one| {
            is_in_place(inode, one)
                || holders
                    .get(inode)
                    .map(|holder| one.holder = *holder)
                    .is_some()
        });
    }

    fn keepers(&self) -> Vec<Pid> {
        let mut keepers = self.keepers.lock();
        keepers.retain(Keeper::is_occupied);
        keepers.iter().map(|keeper| keeper.pid).collect()
    }
}

pub(super) fn descriptors(process: Pid) -> Vec<c_int> {
    let entries = fs::read_dir(format!("/proc/{}/fd", process.as_raw_pid()));
    let names = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    names
        .filter_map(|name| name.to_str()?.parse().ok())
        .collect()
}

/// The inode of a process's socket.
pub(super) fn descriptor_inode(process: Pid, number: c_int) -> Option<u64> {
    let file = fs::metadata(format!("/proc/{}/fd/{number}", process.as_raw_pid())).ok()?;
    file.file_type().is_socket().then(|| file.ino())
}

fn parent(process: Pid) -> Option<Pid> {
    Status::of(process).related("PPid")
}
