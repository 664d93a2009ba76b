//! Turns a [`View`] into mounts: all read-only, writable folders bound back, secrets covered.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::{MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags};

use super::mirror::Mirror;
use super::vfork::{Failure, Step, c_string, checked};
use crate::view::{Access, StandIn, View};

/// The mirror is mounted here for a moment, until the new `/proc` covers it.
const SCRATCH: &str = "/proc";
const DEVICES: &str = "/dev";
const READ_ONLY: u64 = libc::MOUNT_ATTR_RDONLY;
const NO_DEVICES: u64 = libc::MOUNT_ATTR_NODEV;
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];

struct Bind {
    source: CString,
    target: CString,
    attributes: u64,
    /// The source must be taken before anything covers it or makes it read-only.
    early: bool,
    tree: Cell<Option<OwnedFd>>,
}

/// Every mount of one command, worked out beforehand since the child cannot allocate.
pub(super) struct Mounts {
    root_attributes: u64,
    mirror: CString,
    pins: Vec<CString>,
    binds: Vec<Bind>,
}

/// The mounts by their targets, and the stand-ins that they need.
#[derive(Default)]
struct Plan<'a> {
    binds: BTreeMap<&'a Path, Bind>,
    stand_ins: BTreeMap<PathBuf, StandIn>,
    hidden: BTreeSet<&'a Path>,
}

impl<'a> Plan<'a> {
    fn of(view: &'a View) -> io::Result<Self> {
        let mut plan = Self::default();
        let devices = Path::new(DEVICES);
        let mut rules: BTreeMap<_, _> = view.rules().collect();
        rules.entry(devices).or_insert(Access::None);
        rules.retain(|path, _| path.parent().is_some() && !path.starts_with(SCRATCH));
        let holes: BTreeSet<_> = view.holes().map(|(path, _)| path).collect();

        for (path, access) in rules {
            let inherited = view.inherited(path);
            if access == Access::None {
                // Tools shrug at an empty `~/.netrc` and die on a closed one. In a workspace,
                // though, an empty stand-in could be committed or copied as the real thing.
                let stand_in = match StandIn::empty(path) {
                    StandIn::Blank if holes.contains(path) => StandIn::Closed { is_program: false },
                    empty => empty,
                };
                plan.hide(path, stand_in)?;
                continue;
            }
            if inherited == Access::None && plan.is_hidden(path) {
                plan.add_stand_in(path, StandIn::empty(path));
            } else if inherited == Access::None && access == Access::Read {
                // Nothing covers it, so it is there and read-only already; Landlock opens it.
                continue;
            }
            let attributes = match access {
                // A read-only mount still lets a device be written, but not `chmod`ed.
                _ if path.starts_with(devices) => READ_ONLY,
                Access::Write => NO_DEVICES,
                _ => READ_ONLY | NO_DEVICES,
            };
            let bind = Bind::new(path, path, attributes, access > inherited)?;
            plan.binds.insert(path, bind);
        }
        if plan.hidden.contains(devices) {
            for (name, target) in DEVICE_LINKS {
                plan.add_stand_in(&devices.join(name), StandIn::Link(target.into()));
            }
            for name in ["pts", "shm"] {
                plan.add_stand_in(&devices.join(name), StandIn::Folder);
            }
        }
        for (path, stand_in) in &view.stand_ins {
            match view.access(path) {
                Access::None if plan.is_hidden(path) => plan.add_stand_in(path, stand_in.clone()),
                Access::None => {}
                _ => plan.hide(path, stand_in.clone())?,
            }
        }
        for (target, cover) in &view.covers {
            if view.access(target) == Access::None {
                plan.add_stand_in(target, StandIn::Folder);
            }
            let bind = Bind::new(&cover.source, target, NO_DEVICES, true)?;
            plan.binds.insert(target, bind);
            for shown in &cover.shown {
                let bind = Bind::new(shown, shown, READ_ONLY | NO_DEVICES, true)?;
                plan.binds.entry(shown).or_insert(bind);
            }
        }
        Ok(plan)
    }

    fn is_hidden(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.hidden.contains(above))
    }

    fn hide(&mut self, path: &'a Path, stand_in: StandIn) -> io::Result<()> {
        let source: PathBuf = Path::new(SCRATCH)
            .iter()
            .chain(path.iter().skip(1))
            .collect();
        let bind = Bind::new(&source, path, READ_ONLY | NO_DEVICES, false)?;
        self.binds.insert(path, bind);
        self.hidden.insert(path);
        self.add_stand_in(path, stand_in);
        Ok(())
    }

    fn add_stand_in(&mut self, path: &Path, stand_in: StandIn) {
        for folder in path.ancestors().skip(1).filter(|up| up.parent().is_some()) {
            if self
                .stand_ins
                .insert(folder.into(), StandIn::Folder)
                .is_some()
            {
                break;
            }
        }
        self.stand_ins.insert(path.into(), stand_in);
    }
}

impl Mounts {
    pub(super) fn new(view: &View, mirror: &mut Mirror) -> io::Result<Self> {
        let plan = Plan::of(view)?;
        mirror.provide(&plan.stand_ins)?;
        let pins = view.pinned_folders().into_iter().map(c_string);
        Ok(Self {
            root_attributes: match view.access(Path::new("/")) {
                Access::Write => NO_DEVICES,
                Access::None | Access::Read => READ_ONLY | NO_DEVICES,
            },
            mirror: c_string(&mirror.root)?,
            pins: pins.collect::<io::Result<_>>()?,
            binds: plan.binds.into_values().collect(),
        })
    }

    /// Gives the calling child a mount namespace of its own, laid out as planned.
    pub(super) fn apply(&self) -> Result<(), Failure> {
        detach()?;
        for bind in self.binds.iter().filter(|bind| bind.early) {
            bind.tree
                .set(Some(bind.take().step("open a granted path")?));
        }
        open_exactly(c"/")
            .and_then(|root| set_attributes(root.as_fd(), self.root_attributes))
            .step("make the file system read-only")?;
        clone_tree(&self.mirror)
            .and_then(|tree| attach(&tree, c"/proc"))
            .step("mount the stand-ins for secrets")?;
        // A folder that is a mount point anywhere in the namespace cannot be renamed. These
        // mounts end up beneath the writable copy, where they put no boundary in a rename's way.
        for pin in &self.pins {
            clone_tree(pin)
                .and_then(|tree| attach(&tree, pin))
                .step("pin a folder that holds protected paths")?;
        }
        for bind in &self.binds {
            let tree = bind.tree.take().map_or_else(|| bind.take(), Ok);
            tree.and_then(|tree| attach(&tree, &bind.target))
                .step("mount a granted or protected path")?;
        }
        let (devpts, options) = (c"devpts", c"newinstance,ptmxmode=0666");
        rustix::mount::mount(devpts, c"/dev/pts", devpts, MountFlags::NOSUID, options)
            .step("mount /dev/pts")?;
        let private = MountFlags::NOSUID | MountFlags::NODEV;
        rustix::mount::mount(c"tmpfs", c"/dev/shm", c"tmpfs", private, None)
            .step("mount /dev/shm")?;
        mount_proc()
    }
}

impl Drop for Mounts {
    /// A child that failed halfway leaves descriptor numbers here that were its own, not ours.
    fn drop(&mut self) {
        for bind in &self.binds {
            std::mem::forget(bind.tree.take());
        }
    }
}

impl Bind {
    fn new(source: &Path, target: &Path, attributes: u64, early: bool) -> io::Result<Self> {
        Ok(Self {
            source: c_string(source)?,
            target: c_string(target)?,
            attributes,
            early,
            tree: Cell::new(None),
        })
    }

    fn take(&self) -> Result<OwnedFd, Errno> {
        let tree = clone_tree(&self.source)?;
        set_attributes(tree.as_fd(), self.attributes)?;
        Ok(tree)
    }
}

/// Moves the caller to a copy of the mounts that shares no later change with the host's.
#[expect(
    unsafe_code,
    reason = "`unshare` is unsafe for flags that are not used here"
)]
pub(super) fn detach() -> Result<(), Failure> {
    // SAFETY: a new mount namespace leaves descriptors and memory alone.
    checked(unsafe { libc::unshare(libc::CLONE_NEWNS) }).step("create a mount namespace")?;
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    rustix::mount::mount_change(c"/", private).step("detach from the host's mounts")
}

/// Mounts a `/proc` that lists only the caller's process namespace.
pub(super) fn mount_proc() -> Result<(), Failure> {
    let flags = MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    rustix::mount::mount(c"proc", c"/proc", c"proc", flags, None).step("mount /proc")
}

/// The view holds resolved paths, so a link on the way was swapped in since.
pub(super) fn open_exactly(path: &CStr) -> Result<OwnedFd, Errno> {
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

fn clone_tree(path: &CStr) -> Result<OwnedFd, Errno> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    rustix::mount::open_tree(open_exactly(path)?, c"", flags)
}

fn attach(tree: &OwnedFd, target: &CStr) -> Result<(), Errno> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    rustix::mount::move_mount(tree, c"", open_exactly(target)?, c"", flags)
}

#[expect(unsafe_code, reason = "`mount_setattr` has no safe wrapper")]
fn set_attributes(tree: BorrowedFd<'_>, attr_set: u64) -> Result<(), Errno> {
    let attributes = libc::mount_attr {
        attr_set,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: the kernel only reads the path and the structure, whose size it is told.
    checked(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            tree.as_raw_fd(),
            c"".as_ptr(),
            libc::AT_EMPTY_PATH | libc::AT_RECURSIVE,
            &raw const attributes,
            size_of_val(&attributes),
        )
    })
}
