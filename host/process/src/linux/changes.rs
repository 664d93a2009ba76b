//! Has the kernel say which folders changed and which files were opened, so that nothing is polled.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, Event, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// File systems on which every change passes through this kernel, unlike shares and FUSE.
const LOCAL: [u32; 7] = [
    0xef53,      // ext4
    0x5846_5342, // XFS
    0x9123_683e, // Btrfs
    0x2fc1_2fc1, // ZFS
    0xf2f5_2010, // F2FS
    0x0102_1994, // tmpfs
    0x794c_7630, // overlayfs
];
/// The user's editor and development servers need watches too.
const SHARE_OF_WATCHES: usize = 3;

#[derive(Debug)]
struct Watches {
    queue: OwnedFd,
    folders: HashMap<i32, PathBuf>,
}

impl Watches {
    fn new() -> Option<Self> {
        Some(Self {
            queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            folders: HashMap::new(),
        })
    }

    fn add(&mut self, folder: &Path, flags: WatchFlags) -> Option<i32> {
        let flags = flags | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
        let watch = inotify::add_watch(&self.queue, folder, flags).ok()?;
        // A folder that is mounted twice is reported under one of its paths only.
        (self.folders.entry(watch).or_insert(folder.into()) == folder).then_some(watch)
    }

    /// Empties the queue. False if events were lost.
    fn drain(&self, mut hear: impl FnMut(&Path, &Event<'_>)) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.queue, &mut buffer);
        loop {
            match events.next() {
                Ok(event) if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => return false,
                Ok(event) => (self.folders.get(&event.wd()).iter()).for_each(|at| hear(at, &event)),
                Err(error) => return error == Errno::AGAIN,
            }
        }
    }
}

/// Watches folders for changes to their entries.
#[derive(Debug)]
pub(crate) struct Changes {
    watches: Watches,
    numbers: HashMap<PathBuf, i32>,
    most: usize,
}

impl Changes {
    pub(crate) fn new() -> Option<Self> {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        Some(Self {
            watches: Watches::new()?,
            numbers: HashMap::new(),
            most: limit.trim().parse::<usize>().ok()? / SHARE_OF_WATCHES,
        })
    }

    /// Whether changes to the folder that is now at this path will be reported.
    pub(crate) fn watch(&mut self, folder: &Path) -> bool {
        let flags = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::ATTRIB;
        let is_worth_trying = (self.numbers.len() < self.most || self.numbers.contains_key(folder))
            && rustix::fs::statfs(folder).is_ok_and(|found| LOCAL.contains(&(found.f_type as u32)));
        let Some(watch) = is_worth_trying
            .then(|| self.watches.add(folder, flags))
            .flatten()
        else {
            return false;
        };
        if self.numbers.get(folder) != Some(&watch) {
            self.forget(folder);
            self.numbers.insert(folder.into(), watch);
        }
        true
    }

    pub(crate) fn forget(&mut self, folder: &Path) {
        if let Some(watch) = self.numbers.remove(folder) {
            self.watches.folders.remove(&watch);
            // This fails for a folder that was deleted, whose watch has gone with it.
            let _ = inotify::remove_watch(&self.watches.queue, watch);
        }
    }

    /// The folders that have changed, or `None` if any may have.
    pub(crate) fn take(&mut self) -> Option<Vec<PathBuf>> {
        let mut changed: Vec<PathBuf> = Vec::new();
        let is_complete = self.watches.drain(|folder, event| {
            // The mode of the folder itself matters, and that of its entries does not.
            let matters =
                !event.events().contains(ReadFlags::ATTRIB) || event.file_name().is_none();
            if matters && changed.last().is_none_or(|last| last != folder) {
                changed.push(folder.into());
            }
        });
        is_complete.then_some(changed)
    }
}

/// Watches folders for files in them being opened.
#[derive(Debug)]
pub(crate) struct Openings(Watches);

impl Openings {
    pub(crate) fn new() -> Option<Self> {
        Watches::new().map(Self)
    }

    pub(crate) fn watch(&mut self, folder: &Path) {
        self.0.add(folder, WatchFlags::OPEN);
    }

    pub(crate) fn take(&mut self) -> Vec<PathBuf> {
        let mut opened = Vec::new();
        self.0.drain(|folder, event| {
            let name = event
                .file_name()
                .map(|name| OsStr::from_bytes(name.to_bytes()));
            opened.extend(name.map(|name| folder.join(name)));
        });
        opened
    }
}
