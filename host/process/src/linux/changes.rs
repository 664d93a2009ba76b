//! Has the kernel say which folders changed, so that the others need no look at all.

use std::collections::HashMap;
use std::fs;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// File systems on which every change passes through this kernel, unlike shares and FUSE.
const LOCAL: [u32; 6] = [
    0xef53,      // ext4
    0x5846_5342, // XFS
    0x9123_683e, // Btrfs
    0x2fc1_2fc1, // ZFS
    0x0102_1994, // tmpfs
    0x794c_7630, // overlayfs
];
/// The user's editor and development servers need watches too.
const SHARE_OF_WATCHES: usize = 8;

#[derive(Debug)]
pub(crate) struct Changes {
    queue: OwnedFd,
    folders: HashMap<i32, PathBuf>,
    most: usize,
}

impl Changes {
    pub(crate) fn new() -> Option<Self> {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        Some(Self {
            queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            folders: HashMap::new(),
            most: limit.trim().parse::<usize>().ok()? / SHARE_OF_WATCHES,
        })
    }

    /// Whether changes to this folder's entries will be reported from now on.
    pub(crate) fn watch(&mut self, folder: &Path) -> bool {
        let flags = WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE
            | WatchFlags::MOVE_SELF
            | WatchFlags::ATTRIB
            | WatchFlags::ONLYDIR
            | WatchFlags::DONT_FOLLOW;
        self.folders.len() < self.most
            && rustix::fs::statfs(folder).is_ok_and(|found| LOCAL.contains(&(found.f_type as u32)))
            && inotify::add_watch(&self.queue, folder, flags)
                // A folder that is mounted twice is reported under one of its paths only.
                .is_ok_and(|watch| self.folders.entry(watch).or_insert(folder.into()) == folder)
    }

    /// The folders that have changed, or `None` if any path may now lead to another folder.
    pub(crate) fn take(&mut self) -> Option<Vec<PathBuf>> {
        let upheaval = ReadFlags::MOVE_SELF | ReadFlags::IGNORED | ReadFlags::QUEUE_OVERFLOW;
        let (mut changed, mut is_complete) = (Vec::new(), true);
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.queue, &mut buffer);
        loop {
            let event = match events.next() {
                Ok(event) => event,
                Err(error) => break is_complete &= error == Errno::AGAIN,
            };
            let kind = event.events();
            let is_folder_gone = kind.contains(ReadFlags::ISDIR)
                && kind.intersects(ReadFlags::MOVED_FROM | ReadFlags::MOVED_TO | ReadFlags::DELETE);
            is_complete &= !is_folder_gone && !kind.intersects(upheaval);
            // The mode of the folder itself matters, and that of its entries does not.
            if !kind.contains(ReadFlags::ATTRIB) || event.file_name().is_none() {
                changed.extend(self.folders.get(&event.wd()).cloned());
            }
        }
        if !is_complete {
            self.folders.clear();
        }
        is_complete.then_some(changed)
    }
}
