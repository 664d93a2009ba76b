//! The user, process, network and IPC namespaces that one principal's commands share.

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::io::{self, PipeWriter};
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use parking_lot::Mutex;
use pinfold_base::Dirs;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketFlags, SocketType};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, Signal};
use rustix::thread::{ThreadNameSpaceType, move_into_thread_name_spaces};

use super::mirror::Mirror;
use super::mounts;
use super::vfork::{Failure, Image, Stack, Step, c_string, checked, reap, run_helper};
use crate::program;

const SHARED: c_int =
    libc::CLONE_NEWUSER | libc::CLONE_NEWPID | libc::CLONE_NEWNET | libc::CLONE_NEWIPC;

/// The namespaces live as long as their first process, a `cat` that waits on a pipe from the
/// host. However the host ends, the pipe closes and the kernel ends everything inside.
#[derive(Debug)]
pub(super) struct Namespaces {
    pub(super) keeper: Pid,
    handle: OwnedFd,
    _lifeline: PipeWriter,
    pub(super) mirror: Mutex<Mirror>,
}

impl Namespaces {
    /// Tries every privileged step once. Some systems allow the namespaces but nothing in them.
    pub(super) fn probe() -> io::Result<()> {
        program::find_system("cat").ok_or_else(missing_cat)?;
        let identity = Identity::current();
        Ok(run_helper(SHARED, || {
            identity.map()?;
            mounts::detach()?;
            mounts::mount_proc()
        })?)
    }

    pub(super) fn new(dirs: &Dirs) -> io::Result<Self> {
        let mirror = Mutex::new(Mirror::new(dirs)?);
        let cat = program::find_system("cat").ok_or_else(missing_cat)?;
        let image = Image::new(c_string(cat)?, vec![c"cat".into()], Vec::new());
        let (waiting_end, lifeline) = io::pipe()?;
        let null = std::fs::File::create("/dev/null")?;
        let identity = Identity::current();
        let (keeper, outcome) = Stack::new().run(SHARED, || {
            identity.map()?;
            rustix::process::chdir(c"/").step("leave the workspace")?;
            super::leave_terminal([waiting_end.as_fd(), null.as_fd(), null.as_fd()])?;
            super::drop_capabilities()?;
            // With this signal ignored, the kernel collects the orphans that the keeper adopts.
            image.execute(Some(libc::SIGCHLD))
        })?;
        outcome.inspect_err(|_| reap(keeper))?;
        let namespaces = Self {
            keeper,
            handle: rustix::process::pidfd_open(keeper, PidfdFlags::empty())?,
            _lifeline: lifeline,
            mirror,
        };
        namespaces.raise_loopback()?;
        Ok(namespaces)
    }

    /// Runs `body` in a new child of the host, inside the namespaces.
    pub(super) fn start(&self, mut body: impl FnMut() -> Result<(), Failure>) -> io::Result<Pid> {
        // Joining a process namespace affects only later children, hence the go-between.
        let mut stack = Stack::new();
        let started = Cell::new(None);
        let outcome = run_helper(0, || {
            self.join()?;
            let (pid, outcome) = stack.run(libc::CLONE_PARENT, &mut body)?;
            started.set(Some(pid));
            outcome
        });
        outcome.inspect_err(|_| started.get().into_iter().for_each(reap))?;
        started.get().ok_or(io::ErrorKind::Interrupted.into())
    }

    /// Whether any process is left inside. Doubt counts as yes.
    pub(super) fn is_occupied(&self) -> bool {
        let empty = Cell::new(false);
        let asked = self.start(|| {
            // Process group 1 stands for every process but the keeper and the caller.
            empty.set(rustix::process::test_kill_process_group(Pid::INIT) == Err(Errno::SRCH));
            Ok(())
        });
        asked.into_iter().for_each(reap);
        !empty.get()
    }

    /// Whether we may take a copy of a descriptor from inside, which most containers forbid.
    pub(super) fn lends_descriptors(&self) -> bool {
        rustix::process::pidfd_getfd(&self.handle, 0, PidfdGetfdFlags::empty()).is_ok()
    }

    /// Listens on the loopback inside, for the host to accept from.
    pub(super) fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = self.socket_for(address)?;
        rustix::net::sockopt::set_socket_reuseaddr(&socket, true)?;
        rustix::net::bind(&socket, &address)?;
        rustix::net::listen(&socket, 1024)?;
        Ok(socket.into())
    }

    pub(super) fn socket_for(&self, address: SocketAddr) -> io::Result<OwnedFd> {
        self.socket(match address {
            SocketAddr::V4(_) => AddressFamily::INET,
            SocketAddr::V6(_) => AddressFamily::INET6,
        })
    }

    /// Kills every process inside, and stays open to new ones.
    pub(super) fn clear(&self) {
        // As above, process group 1 stands for everyone in this namespace.
        let kill = || {
            rustix::process::kill_process_group(Pid::INIT, Signal::KILL).step("end the commands")
        };
        self.start(kill).into_iter().for_each(reap);
    }

    /// Ends every process inside, and waits a moment for that.
    pub(super) fn end(&self) {
        let patience = Timespec {
            tv_sec: 1,
            tv_nsec: 0,
        };
        let mut keeper = [PollFd::new(&self.handle, PollFlags::IN)];
        if rustix::process::pidfd_send_signal(&self.handle, Signal::KILL).is_ok()
            && rustix::io::retry_on_intr(|| poll(&mut keeper, Some(&patience))) == Ok(1)
        {
            reap(self.keeper);
        }
        // The process may exit without dropping this.
        let _ = std::fs::remove_dir_all(&self.mirror.lock().root);
    }

    fn join(&self) -> Result<(), Failure> {
        let kinds = ThreadNameSpaceType::from_bits_retain(SHARED.cast_unsigned());
        move_into_thread_name_spaces(self.handle.as_fd(), kinds).step("join the namespaces")
    }

    /// A socket belongs for good to the network in which it was made.
    fn socket(&self, family: AddressFamily) -> io::Result<OwnedFd> {
        let made = Cell::new(None);
        run_helper(libc::CLONE_FILES, || {
            self.join()?;
            let socket =
                rustix::net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None);
            made.set(Some(socket.step("open a socket")?));
            Ok(())
        })?;
        made.take().ok_or(io::ErrorKind::Interrupted.into())
    }

    #[expect(unsafe_code, reason = "this ioctl has no safe wrapper")]
    fn raise_loopback(&self) -> io::Result<()> {
        let socket = self.socket(AddressFamily::INET)?;
        // SAFETY: zeroes are a valid `ifreq`, and the kernel only reads it.
        let result = unsafe {
            let mut request: libc::ifreq = std::mem::zeroed();
            request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
            request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
            libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
        };
        Ok(checked(result).step("bring up the loopback")?)
    }
}

impl Drop for Namespaces {
    fn drop(&mut self) {
        self.end();
    }
}

fn missing_cat() -> io::Error {
    io::Error::other("there is no `cat` in the system's folders")
}

/// The user keeps their own ids inside.
struct Identity {
    user: String,
    group: String,
}

impl Identity {
    fn current() -> Self {
        let line = |id: u32| format!("{id} {id} 1");
        Self {
            user: line(rustix::process::geteuid().as_raw()),
            group: line(rustix::process::getegid().as_raw()),
        }
    }

    fn map(&self) -> Result<(), Failure> {
        let write = |path: &CStr, text: &str| {
            rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())
                .and_then(|file| rustix::io::write(file, text.as_bytes()))
                .step("map the user into a namespace")
        };
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/gid_map", &self.group)?;
        write(c"/proc/self/uid_map", &self.user).map(drop)
    }
}
