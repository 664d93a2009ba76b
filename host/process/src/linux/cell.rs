//! What holds one principal's programs on this machine, and the start of each in it.

use std::ffi::{CString, OsString};
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsRawFd, RawFd};
use std::path::PathBuf;
use std::sync::Arc;

use pinfold_policy::{Limit, Limits, Policy, Principal};
use rustix::process::Pid;
use seccompiler::BpfProgram;

use super::ceilings::{self, Ceilings};
use super::census::descendants;
use super::charge::Charge;
use super::files::FileRules;
use super::keeper::Keeper;
use super::means::Means;
use super::mounts::Mounts;
use super::namespaces::Namespaces;
use super::supervisor::{ChildEnd, Family, Handover, Supervisor};
use super::vfork::{Failure, Image, Stack, Step, c_string, reap};
use super::{apply_filter, calls, drop_capabilities, leave_terminal};
use crate::Mechanisms;
use crate::launch::{Launch, Process};
use crate::network::listening_ports;
use crate::view::View;
use crate::witness::Witness;

#[derive(Debug)]
pub(crate) struct Cell {
    means: Means,
    limits: Option<Limits>,
    namespaces: Option<Namespaces>,
    family: Option<Arc<Family>>,
}

impl Cell {
    pub(crate) fn new(
        policy: &Arc<Policy>,
        principal: &Principal,
        mechanisms: &Mechanisms,
        limits: &Limits,
    ) -> io::Result<Self> {
        let namespaces = mechanisms
            .namespaces
            .then(|| Namespaces::new(policy.dirs()));
        let namespaces = namespaces.transpose()?;
        let means = Means {
            landlock: mechanisms.landlock.unwrap_or_default(),
            has_namespaces: namespaces.is_some(),
            has_supervisor: mechanisms.supervisor,
            can_borrow: namespaces
                .as_ref()
                .is_some_and(Namespaces::lends_descriptors),
        };
        let family = means
            .has_supervisor
            .then(|| Family::new(policy.clone(), principal.clone()));
        Ok(Self {
            means,
            limits: Some(limits.clone()),
            namespaces,
            family: family.transpose()?.map(Arc::new),
        })
    }

    /// One with Landlock and seccomp alone, for the host's own short-lived helpers.
    pub(crate) fn bare() -> Self {
        let means = Means {
            landlock: Mechanisms::detect().landlock.unwrap_or_default(),
            ..Means::default()
        };
        Self {
            means,
            limits: None,
            namespaces: None,
            family: None,
        }
    }

    /// Whether the system keeps commands from a path inside a folder that they may write.
    pub(crate) fn closes_holes(&self) -> bool {
        self.means.has_namespaces || self.means.has_supervisor
    }

    pub(crate) fn has_network(&self) -> bool {
        self.means.has_internet_sockets()
    }

    pub(crate) fn has_own_loopback(&self) -> bool {
        self.means.has_namespaces
    }

    /// Listens where the principal's programs can connect, for the host to accept from.
    pub(crate) fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        if let Some(namespaces) = &self.namespaces {
            return namespaces.listen(address);
        }
        let listener = TcpListener::bind(address)?;
        self.family
            .iter()
            .try_for_each(|family| family.adopt(&listener))?;
        Ok(listener)
    }

    /// Where the loopback is the user's, sends connections for some of its ports to others.
    pub(crate) fn divert(&self, ports: impl Iterator<Item = (u16, u16)>) {
        if let Some(family) = &self.family {
            *family.diverted.lock() = ports.collect();
        }
    }

    /// The ports on which something listens, on a loopback that is the principal's own.
    pub(crate) fn own_ports(&self) -> Vec<u16> {
        let keeper = self.namespaces.as_ref().map(|all| all.keeper.as_raw_pid());
        keeper
            .map(|id| listening_ports(&id.to_string()))
            .unwrap_or_default()
    }

    /// A socket on that loopback, yet to be connected.
    pub(crate) fn socket_for(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let namespaces = self.namespaces.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        Ok(namespaces.socket_for(address)?.into())
    }

    /// How much of each limit the programs that `leaders` began, and their orphans, use now.
    pub(crate) fn usage(&self, leaders: &[Pid]) -> Vec<(Limit, u64)> {
        let members = match (&self.namespaces, &self.family) {
            (None, Some(family)) => family.members(),
            (namespaces, _) => {
                let keeper = namespaces.iter().map(|all| all.keeper);
                [
                    leaders.to_vec(),
                    descendants(keeper.chain(leaders.iter().copied()).collect()),
                ]
                .concat()
            }
        };
        let limits = self.limits.iter();
        Vec::from_iter(limits.flat_map(|limits| ceilings::usage(&members, limits)))
    }

    /// Kills every process that it can find, and stays open to new ones.
    pub(crate) fn clear(&self) {
        self.namespaces.iter().for_each(Namespaces::clear);
        self.family.iter().for_each(|family| family.end());
    }

    /// Whether any process is left, as far as that can be known from more than its group.
    pub(crate) fn is_occupied(&self) -> bool {
        match &self.namespaces {
            Some(namespaces) => namespaces.is_occupied(),
            None => self.family.as_deref().is_some_and(Family::is_occupied),
        }
    }

    /// The hidden paths that commands have tried to read since the last call.
    pub(crate) fn take_opened(&self) -> Vec<PathBuf> {
        match (&self.namespaces, &self.family) {
            (Some(namespaces), _) => namespaces.mirror.lock().take_opened(),
            (None, Some(family)) => Vec::from_iter(std::mem::take(&mut *family.opened.lock())),
            (None, None) => Vec::new(),
        }
    }

    pub(crate) fn end(&self) {
        self.namespaces.iter().for_each(Namespaces::end);
        self.family.iter().for_each(|family| family.end());
    }

    /// Starts a program that sees `view`.
    pub(crate) fn start(
        &self,
        launch: Launch,
        view: &Arc<View>,
        witness: Option<Witness>,
    ) -> io::Result<Process> {
        let charge = Charge::new(view, self.means);
        let Some(family) = &self.family else {
            witness.iter().for_each(Witness::lose_sight);
            return self.spawn(&launch, view, &charge, None);
        };
        let handover = Handover::new()?;
        let child_end = handover.child_end(self.means, &charge)?;
        let process = self.spawn(&launch, view, &charge, Some(child_end))?;
        let attended = handover.receive(self.means).and_then(|(listener, root)| {
            let supervisor = Supervisor {
                means: self.means,
                family: family.clone(),
                view: view.clone(),
                charge,
                root,
                witness,
            };
            supervisor.attend(listener)
        });
        match attended {
            Ok(()) => Ok(process),
            Err(error) => {
                process.kill();
                Err(error)
            }
        }
    }

    fn spawn(
        &self,
        launch: &Launch,
        view: &View,
        charge: &Charge,
        handover: Option<ChildEnd>,
    ) -> io::Result<Process> {
        let mirror = self.namespaces.as_ref().map(|all| &all.mirror);
        let steps = Steps {
            stdio: launch.stdio.each_ref().map(AsRawFd::as_raw_fd),
            mounts: mirror
                .map(|mirror| Mounts::new(view, &mut mirror.lock()))
                .transpose()?,
            folder: c_string(&launch.folder)?,
            files: FileRules::new(view, self.means, charge)?,
            filters: calls::filters(self.means)?,
            ceilings: self.limits.as_ref().map(Ceilings::new).unwrap_or_default(),
            handover,
            image: image(launch)?,
        };
        if let Some(namespaces) = &self.namespaces {
            return namespaces.start(|| steps.take()).map(Process::child);
        }
        if let Some(family) = &self.family {
            let (keeper, process) = Keeper::start(move || steps.take())?;
            family.add_keeper(keeper);
            return Ok(process);
        }
        let (pid, outcome) = Stack::new().run(0, || steps.take())?;
        outcome.inspect_err(|_| reap(pid))?;
        Ok(Process::child(pid))
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        self.family.iter().for_each(|family| family.end());
    }
}

/// All that a child does to confine itself, worked out beforehand since it cannot allocate.
struct Steps {
    /// The host closes these as soon as the child has them.
    stdio: [RawFd; 3],
    mounts: Option<Mounts>,
    folder: CString,
    files: FileRules,
    filters: Vec<BpfProgram>,
    ceilings: Ceilings,
    handover: Option<ChildEnd>,
    image: Image,
}

impl Steps {
    #[expect(unsafe_code, reason = "a keeper's thread outlives the descriptors")]
    fn take(&self) -> Result<(), Failure> {
        // SAFETY: `spawn` keeps them open until the child has become its program.
        leave_terminal(
            self.stdio
                .map(|raw| unsafe { std::os::fd::BorrowedFd::borrow_raw(raw) }),
        )?;
        self.mounts.iter().try_for_each(Mounts::apply)?;
        rustix::process::chdir(self.folder.as_c_str()).step("enter the working folder")?;
        self.files.apply()?;
        self.ceilings.apply()?;
        drop_capabilities()?;
        self.handover.iter().try_for_each(ChildEnd::install)?;
        self.filters.iter().try_for_each(apply_filter)?;
        self.image.execute(None)
    }
}

fn image(launch: &Launch) -> io::Result<Image> {
    let arguments = [launch.program.as_os_str()]
        .into_iter()
        .chain(launch.arguments.iter().map(OsString::as_os_str));
    let variables = launch
        .environment
        .iter()
        .map(|(name, value)| c_string([name.as_os_str(), value.as_os_str()].join("=".as_ref())));
    Ok(Image::new(
        c_string(&launch.program)?,
        arguments.map(c_string).collect::<io::Result<_>>()?,
        variables.collect::<io::Result<_>>()?,
    ))
}
