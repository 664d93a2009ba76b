//! The Landlock rules of a [`View`].

use std::ffi::CString;
use std::io;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope,
};
use rustix::io::Errno;

use super::charge::Charge;
use super::means::Means;
use super::mounts::open_exactly;
use super::vfork::{Failure, Step, c_string};
use crate::view::{Access, View};

/// The newest version whose rights are all understood here. Older kernels enforce what they know.
const KNOWN: ABI = ABI::V9;

/// The kernel's Landlock version, if it has Landlock switched on.
#[expect(unsafe_code, reason = "the landlock crate does not tell the version")]
pub(super) fn landlock_version() -> Option<u32> {
    const ASK_VERSION: u32 = 1;
    let nothing = std::ptr::null::<u8>();
    // SAFETY: with this flag the kernel reads no memory.
    let version = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            nothing,
            0usize,
            ASK_VERSION,
        )
    };
    u32::try_from(version).ok()
}

/// What Landlock is to allow, worked out beforehand since the child cannot allocate.
pub(super) struct FileRules {
    allowed: Vec<(CString, BitFlags<AccessFs>)>,
    means: Means,
}

impl FileRules {
    pub(super) fn new(view: &View, means: Means, charge: &Charge) -> io::Result<Self> {
        let mut rules = Self {
            allowed: Vec::new(),
            means,
        };
        match means.has_namespaces {
            true => rules.with_mounts(view)?,
            false => rules.alone(view, charge)?,
        }
        Ok(rules)
    }

    /// Rules for a child whose mounts cover what the view hides.
    fn with_mounts(&mut self, view: &View) -> io::Result<()> {
        let own = [
            (Path::new("/proc"), Access::Read),
            (Path::new("/dev/pts"), Access::Write),
            (Path::new("/dev/shm"), Access::Write),
        ];
        let opened = view
            .rules()
            .filter(|(path, access)| *access > view.inherited(path));
        for (path, access) in opened.chain(own) {
            self.allowed.push((c_string(path)?, rights(access)));
        }
        for (target, cover) in &view.covers {
            let mut rights = rights(Access::Write);
            // The right would reach the user's sockets in what shows through, read-only as that is.
            if (cover.shown.iter()).any(|shown| view.access(shown) < Access::Write) {
                rights.remove(AccessFs::ResolveUnix);
            }
            self.allowed.push((c_string(target)?, rights));
        }
        Ok(())
    }

    /// Rules for a child that has the host's mounts. Landlock only adds rights, so a readable
    /// folder with something hidden in it is opened entry by entry.
    fn alone(&mut self, view: &View, charge: &Charge) -> io::Result<()> {
        self.allowed.push((c"/proc".into(), rights(Access::Read)));
        // This makes a new terminal, whose other end the supervisor opens.
        let makers = [c"/dev/ptmx", c"/dev/pts/ptmx"]
            .into_iter()
            .filter(|_| self.means.has_supervisor);
        self.allowed
            .extend(makers.map(|path| (path.into(), rights(Access::Write))));
        for (path, access) in view.rules() {
            match access {
                Access::None => {}
                Access::Read => self.read_around_secrets(view, path)?,
                // Only the command itself can bind a socket to a name.
                Access::Write if charge.tends(path) => {
                    let sockets = AccessFs::MakeSock | AccessFs::ResolveUnix;
                    (self.allowed).push((c_string(path)?, rights(Access::Read) | sockets));
                }
                Access::Write => self.allowed.push((c_string(path)?, rights(access))),
            }
        }
        Ok(())
    }

    fn read_around_secrets(&mut self, view: &View, path: &Path) -> io::Result<()> {
        if view.below(path).all(|(_, access)| access != Access::None) {
            self.allowed.push((c_string(path)?, rights(Access::Read)));
            return Ok(());
        }
        self.allowed
            .push((c_string(path)?, AccessFs::ReadDir.into()));
        for entry in path.read_dir().into_iter().flatten().flatten() {
            let entry = entry.path();
            if view.access(&entry) == Access::Read {
                self.read_around_secrets(view, &entry)?;
            }
        }
        Ok(())
    }

    /// Restricts the calling child for good.
    pub(super) fn apply(&self) -> Result<(), Failure> {
        match self.restrict() {
            Ok(RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced) => Ok(()),
            Ok(RulesetStatus::NotEnforced) | Err(_) => Err(Errno::NOTSUP).step("apply Landlock"),
        }
    }

    fn restrict(&self) -> Result<RulesetStatus, RulesetError> {
        let version = ABI::from(self.means.landlock.cast_signed()).min(KNOWN);
        let handled = AccessFs::from_all(version);
        let mut ruleset = Ruleset::default().handle_access(handled)?;
        // Without namespaces, only Landlock keeps signals and abstract sockets inside.
        if !self.means.has_namespaces && !self.means.leaves_signals_open() {
            ruleset = ruleset.scope(Scope::from_all(version))?;
        }
        let mut ruleset = ruleset.create()?;
        for (path, rights) in &self.allowed {
            // What is gone, or is a link, gets no rule and so stays closed.
            if let Ok(opened) = open_exactly(path) {
                ruleset = ruleset.add_rule(PathBeneath::new(opened, *rights & handled))?;
            }
        }
        Ok(ruleset.restrict_self()?.ruleset)
    }
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    match access {
        Access::None => BitFlags::EMPTY,
        Access::Read => AccessFs::from_read(KNOWN),
        Access::Write => AccessFs::from_all(KNOWN) & !(AccessFs::MakeChar | AccessFs::MakeBlock),
    }
}
