//! The variables and mounts of one of the agent's commands, while they are put together.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::files::create_private_folder;
use pinfold_policy::setup::Setup;
use pinfold_policy::setup::tools::locate;
use pinfold_policy::{Access, Act, FileJudge, Policy, Principal};
use rustix::fs::OFlags;

use super::{Furnishing, Site};
use crate::exact;
use crate::launch::Environment;

const LARGEST_FILE: u64 = 1 << 20;

pub(super) struct Outfit<'a> {
    pub(super) policy: &'a Policy,
    pub(super) site: Site<'a>,
    /// The folder of the agent's caches. Commands write it, so no link in it may be followed.
    pub(super) own: PathBuf,
    pub(super) variables: Environment,
    pub(super) furnishing: Furnishing,
    judge: FileJudge<'a>,
    setup: OnceCell<Arc<Setup>>,
}

impl<'a> Outfit<'a> {
    pub(super) fn new(policy: &'a Policy, site: Site<'a>, variables: Environment) -> Self {
        let mut own = Principal::Agent.private_folder(policy.dirs());
        // With a read-only home there is still somewhere to cache, for this session.
        if create_private_folder(&own).is_err() {
            own = site.temporary.join("caches");
        }
        Self {
            policy,
            site,
            own,
            variables,
            furnishing: Furnishing::default(),
            judge: policy.file_judge(&Principal::Agent),
            setup: OnceCell::new(),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str()
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// Adds to the options that the user has in a variable.
    pub(super) fn append(&mut self, name: &str, options: &str) {
        let value = self.variables.entry(name.into()).or_default();
        if !value.is_empty() && !options.is_empty() {
            value.push(" ");
        }
        value.push(options);
    }

    /// The first path that a place, as the table of tools writes it, stands for.
    pub(super) fn locate(&self, place: &str) -> Option<PathBuf> {
        locate(place, &self.policy.dirs().home).into_iter().next()
    }

    /// The first file of that name on `PATH`.
    pub(super) fn program(&self, name: &str) -> Option<PathBuf> {
        let folders = locate("$PATH", &self.policy.dirs().home).into_iter();
        (folders.map(|folder| folder.join(name))).find(|path| path.is_file())
    }

    /// Whether commands can write a path, or what it leads to.
    pub(super) fn is_writable(&self, path: &Path) -> bool {
        let allows = |path: &Path| self.judge.allows(path, Access::Write);
        allows(path)
            || path
                .canonicalize()
                .is_ok_and(|real| real != path && allows(&real))
    }

    pub(super) fn is_read_only(&self, real: &Path) -> bool {
        self.judge.allows(real, Access::Read) && !self.judge.allows(real, Access::Write)
    }

    /// Whether a missing path lies in a hidden folder, where a stand-in can be put for it.
    pub(super) fn can_stand_in(&self, real: &Path) -> bool {
        let nearest = real
            .ancestors()
            .find(|above| above.symlink_metadata().is_ok());
        self.site.has_mounts
            && nearest.is_some_and(|folder| {
                folder.is_dir() && !self.judge.allows(&folder.join("entry"), Access::Read)
            })
    }

    /// What commands find in a file of the user's that they cannot change.
    pub(super) fn settings(&self, path: &Path) -> Option<String> {
        let real = path.canonicalize().ok()?;
        if self.is_writable(path) {
            return None;
        }
        // The file may have gained a credential since the set-up was last looked at.
        let setup = self.setup.get_or_init(|| self.policy.setup());
        match self.policy.allows(&Principal::Agent, Act::Read(&real)) {
            true => read(&real),
            false => Some(setup.settings.filtered.get(&real)?.text.clone()),
        }
    }
}

/// The text of a file whose path has no link in it.
pub(super) fn read(path: &Path) -> Option<String> {
    read_start(path, LARGEST_FILE)
}

pub(super) fn read_start(path: &Path, length: u64) -> Option<String> {
    let (file, mut bytes) = (exact::open(path, OFlags::RDONLY).ok()?, Vec::new());
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Has a file hold `text`, in a folder that commands write and may be reading.
pub(super) fn keep(path: &Path, text: &str) -> io::Result<()> {
    if read(path).is_some_and(|found| found == text) {
        return Ok(());
    }
    let (folder, name) = exact::parent(path, |_| true)?;
    let draft = format!("draft-{:x}", fastrand::u64(..));
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
    let written = exact::open_in(&folder, draft.as_ref(), flags)?
        .write_all(text.as_bytes())
        .and_then(|()| Ok(rustix::fs::renameat(&folder, &draft, &folder, name)?));
    if written.is_err() {
        let _ = rustix::fs::unlinkat(&folder, &draft, rustix::fs::AtFlags::empty());
    }
    written
}
