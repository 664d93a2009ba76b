//! The loopback ports on which Pinfold itself takes orders: the web page's, where anything can be granted, and
//! those of a proxy, which lends its principal's grants.
//!
//! Each is a file named by its port, and locked while its server lives, so that every process of the
//! user's knows of it, and a kill leaves no port closed.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_base::files::create_private_folder;
use pinfold_base::{Dirs, FileError};

use crate::{HostPattern, Policy};

/// This process's own, which stay closed even if their files are deleted.
static OWN: Mutex<Vec<u16>> = Mutex::new(Vec::new());

/// Keeps a port of the loopback from every principal, whatever it was granted, until it is dropped.
#[derive(Debug)]
pub struct Door {
    port: u16,
    files: Vec<(PathBuf, File)>,
}

/// The usual agent directory is where processes with different ones meet.
fn agent_directories(dirs: &Dirs) -> Vec<PathBuf> {
    let mut all = vec![dirs.agent.clone(), dirs.home.join(".pinfold")];
    all.dedup();
    all
}

/// Removes the files of servers that have ended. A new one may be yet to be locked.
fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let made = entry.metadata().and_then(|file| file.modified());
        if made.is_ok_and(|made| {
            made.elapsed()
                .is_ok_and(|age| age > Duration::from_secs(60))
        }) && File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl Door {
    /// Closes a port that the caller has bound, and does not yet accept on.
    pub fn guard(dirs: &Dirs, port: u16) -> Result<Self, FileError> {
        let mut door = Self::in_this_process(port);
        door.announce(dirs).map(|()| door)
    }

    /// The same where no file may be writable, as under another Pinfold's confinement.
    pub fn guard_where_possible(dirs: &Dirs, port: u16) -> Self {
        let mut door = Self::in_this_process(port);
        let _ = door.announce(dirs);
        door
    }

    fn in_this_process(port: u16) -> Self {
        OWN.lock().push(port);
        Self {
            port,
            files: Vec::new(),
        }
    }

    fn announce(&mut self, dirs: &Dirs) -> Result<(), FileError> {
        create_private_folder(&dirs.agent)?;
        let existing = agent_directories(dirs).into_iter();
        for agent in existing.filter_map(|folder| folder.canonicalize().ok()) {
            let folder = agent.join("doors");
            let path = folder.join(self.port.to_string());
            if self.files.iter().all(|(held, _)| *held != path) {
                create_private_folder(&folder)?;
                sweep(&folder);
                let file = File::create(&path).and_then(|file| file.lock().map(|()| file));
                let file = file.map_err(FileError::writing(&path))?;
                self.files.push((path, file));
            }
        }
        Ok(())
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        OWN.lock().retain(|port| *port != self.port);
        for (path, _) in &self.files {
            // Unlocked, it means nothing.
            let _ = fs::remove_file(path);
        }
    }
}

impl Policy {
    /// Whether a connection would arrive at a [`Door`].
    pub(crate) fn leads_to_door(&self, host: &str, port: u16, address: Option<IpAddr>) -> bool {
        let is_here = match address.map(|address| address.to_canonical()) {
            // Connecting to no address in particular reaches this machine.
            Some(address) => address.is_loopback() || address.is_unspecified(),
            None => HostPattern::of(host, port).is_some_and(|named| named.is_loopback()),
        };
        is_here && self.is_door(port)
    }

    /// The port of every [`Door`], for a confinement that cannot ask about each connection.
    pub fn doors(&self) -> Vec<u16> {
        let folders = agent_directories(self.dirs()).into_iter();
        let files =
            folders.flat_map(|agent| fs::read_dir(agent.join("doors")).into_iter().flatten());
        let listed = files.filter_map(|file| file.ok()?.file_name().to_str()?.parse().ok());
        let own = OWN.lock().clone();
        listed
            .filter(|port| self.is_door(*port))
            .chain(own)
            .collect()
    }

    fn is_door(&self, port: u16) -> bool {
        let is_held = |agent: &PathBuf| match File::open(agent.join("doors").join(port.to_string()))
        {
            Ok(file) => file.try_lock_shared().is_err(),
            Err(error) => !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        };
        OWN.lock().contains(&port) || agent_directories(self.dirs()).iter().any(is_held)
    }
}
