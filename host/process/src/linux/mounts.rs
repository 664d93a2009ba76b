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

use super::vfork::{Failure, Step, c_string, checked};
use crate::view::{Access, View};

/// Stand-ins are made in a file system mounted here, which the new `/proc` then covers.
const SCRATCH: &str = "/proc";
const READ_ONLY: u64 = libc::MOUNT_ATTR_RDONLY;
const NO_DEVICES: u64 = libc::MOUNT_ATTR_NODEV;
const DEVICE_LINKS: [(&str, &CStr); 5] = [
    ("fd", c"/proc/self/fd"),
    ("stdin", c"/proc/self/fd/0"),
    ("stdout", c"/proc/self/fd/1"),
    ("stderr", c"/proc/self/fd/2"),
    ("ptmx", c"pts/ptmx"),
];

enum StandIn {
    Folder,
    File(Mode),
    Link(CString),
}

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
    stand_ins: Vec<(CString, StandIn)>,
    pins: Vec<CString>,
    binds: Vec<Bind>,
}

impl Mounts {
    pub(super) fn new(view: &View) -> io::Result<Self> {
        let mut stand_ins = BTreeMap::new();
        let mut binds = Vec::new();
        let mut covers: Vec<(&Path, PathBuf)> = Vec::new();
        let devices = Path::new("/dev");
        let mut rules: BTreeMap<_, _> = view.rules().collect();
        rules.entry(devices).or_insert(Access::None);
        rules.retain(|path, _| path.parent().is_some() && !path.starts_with(SCRATCH));
        let holes: BTreeSet<_> = view.holes().map(|(path, _)| path).collect();

        for (index, (&path, &access)) in rules.iter().enumerate() {
            let inherited = view.inherited(path);
            match in_cover(&covers, path) {
                Some(inside) if inherited == Access::None => {
                    add_with_folders(&mut stand_ins, inside, stand_in_for(path, Mode::RUSR));
                }
                // Nothing covers it, so it is there and read-only already; Landlock opens it.
                None if inherited == Access::None && access == Access::Read => continue,
                _ => {}
            }
            let mut source = path.to_owned();
            if access == Access::None {
                source = Path::new(SCRATCH).join(index.to_string());
                // Tools shrug at an empty `~/.npmrc` and die on a closed one. In a workspace,
                // though, an empty stand-in could be committed or copied as the real thing.
                let closed = holes.contains(path);
                let mode = if closed { Mode::empty() } else { Mode::RUSR };
                stand_ins.insert(source.clone(), stand_in_for(path, mode));
                covers.push((path, source.clone()));
            }
            let attributes = match access {
                // A read-only mount still lets a device be written, but not `chmod`ed.
                Access::Read | Access::Write if path.starts_with(devices) => READ_ONLY,
                Access::Write => NO_DEVICES,
                Access::None | Access::Read => READ_ONLY | NO_DEVICES,
            };
            binds.push(Bind::new(&source, path, attributes, access > inherited)?);
            if path == devices && access == Access::None {
                let links =
                    DEVICE_LINKS.map(|(name, to)| (source.join(name), StandIn::Link(to.into())));
                stand_ins.extend(links);
                stand_ins.extend(["pts", "shm"].map(|name| (source.join(name), StandIn::Folder)));
            }
        }
        for link in &view.links {
            if let (Some(inside), Ok(target)) = (in_cover(&covers, link), link.read_link()) {
                add_with_folders(&mut stand_ins, inside, StandIn::Link(c_string(target)?));
            }
        }
        let memory = Path::new(SCRATCH).join("shm");
        binds.push(Bind::new(&memory, &devices.join("shm"), NO_DEVICES, false)?);
        stand_ins.insert(memory, StandIn::Folder);

        Ok(Self {
            root_attributes: match view.access(Path::new("/")) {
                Access::Write => NO_DEVICES,
                Access::None | Access::Read => READ_ONLY | NO_DEVICES,
            },
            stand_ins: stand_ins
                .into_iter()
                .map(|(path, kind)| Ok((c_string(path)?, kind)))
                .collect::<io::Result<_>>()?,
            pins: view
                .pinned_folders()
                .into_iter()
                .map(c_string)
                .collect::<io::Result<_>>()?,
            binds,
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
        self.make_stand_ins().step("make stand-ins for secrets")?;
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
        mount_proc()
    }

    fn make_stand_ins(&self) -> Result<(), Errno> {
        rustix::mount::mount(c"tmpfs", c"/proc", c"tmpfs", MountFlags::NOSUID, None)?;
        for (path, kind) in &self.stand_ins {
            let path = path.as_c_str();
            match kind {
                StandIn::Folder => rustix::fs::mkdir(path, Mode::RWXU)?,
                StandIn::File(mode) => drop(rustix::fs::open(path, OFlags::CREATE, *mode)?),
                StandIn::Link(target) => rustix::fs::symlink(target.as_c_str(), path)?,
            }
        }
        Ok(())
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

/// Where `path` lies in the stand-in of the nearest hidden folder above it.
fn in_cover(covers: &[(&Path, PathBuf)], path: &Path) -> Option<PathBuf> {
    let inside =
        |(hidden, cover): &(&Path, PathBuf)| Some(cover.join(path.strip_prefix(hidden).ok()?));
    covers.iter().rev().find_map(inside)
}

fn add_with_folders(stand_ins: &mut BTreeMap<PathBuf, StandIn>, path: PathBuf, kind: StandIn) {
    let folders = path
        .ancestors()
        .skip(1)
        .take_while(|up| *up != Path::new(SCRATCH));
    stand_ins.extend(folders.map(|folder| (folder.to_owned(), StandIn::Folder)));
    stand_ins.insert(path, kind);
}

fn stand_in_for(path: &Path, mode: Mode) -> StandIn {
    if path.is_dir() {
        StandIn::Folder
    } else {
        StandIn::File(mode)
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
