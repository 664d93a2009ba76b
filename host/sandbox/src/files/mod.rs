//! `read:` and `write:`: one virtual `/`, with files at their real paths and every path decided.
//!
//! A folder's handle is only a path to start from. Whatever is reached through it is resolved from
//! the root and decided again, so a handle carries no authority.

mod bearings;
mod changes;
mod descriptor;
mod open;
mod quota;
mod resolve;
mod status;
mod writer;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use pinfold_base::files::create_private_folder;
use pinfold_base::text::one_line;
use pinfold_policy::{Act, Denial};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::filesystem::{Descriptor, Dir};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};
use wasmtime_wasi::p2::{FsError, FsResult};
use wasmtime_wasi::{FsPerms, OpenMode};

use self::bearings::Start;
pub(crate) use self::quota::Quota;
use self::resolve::{Place, resolve};
use crate::Refusal;
use crate::instance::{Phase, State};

const LONGEST_PATH: usize = 4096;
/// Each open file is one of the host's descriptors, and each listing is held in its memory.
const MOST_OPEN: usize = 128;
const MOST_FILES_IN_ACTIVATE: usize = 10_000;

/// What an instance has open.
#[derive(Default)]
pub(crate) struct OpenFiles {
    /// The real path that each descriptor was opened by.
    paths: HashMap<u32, PathBuf>,
    /// A stream keeps its file open after the descriptor is dropped.
    files: Vec<Weak<std::fs::File>>,
    listings: usize,
    /// The guest is not ours, and has not asked where it starts.
    pub is_lost: bool,
    has_guessed: OnceLock<()>,
}

pub(crate) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    preopens::add_to_linker::<_, HasSelf<State>>(linker, |state| state)?;
    types::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

impl preopens::Host for State {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        static ROOT: OnceLock<Dir> = OnceLock::new();
        let root = match ROOT.get() {
            Some(root) => root,
            None => {
                let root = std::fs::File::open("/")?;
                ROOT.get_or_init(|| folder_handle(root))
            }
        };
        let descriptor = self.table.push(Descriptor::Dir(root.clone()))?;
        self.files.paths.insert(descriptor.rep(), "/".into());
        Ok(vec![(descriptor, "/".into())])
    }
}

/// It claims to be writable since guests' libraries ask for no more than the root has.
fn folder_handle(folder: std::fs::File) -> Dir {
    Dir::new(
        folder,
        FsPerms::ReadOnly,
        OpenMode::READ | OpenMode::WRITE,
        true,
    )
}

fn system_error(errno: rustix::io::Errno) -> FsError {
    std::io::Error::from(errno).into()
}

impl State {
    fn path_of(&self, descriptor: &Resource<Descriptor>) -> FsResult<&Path> {
        Ok(self
            .files
            .paths
            .get(&descriptor.rep())
            .ok_or(ErrorCode::BadDescriptor)?)
    }

    /// The absolute path that a guest means, links and all.
    fn join(&self, folder: &Resource<Descriptor>, path: &str) -> FsResult<PathBuf> {
        let base = self.path_of(folder)?;
        if !matches!(self.table.get(folder)?, Descriptor::Dir(_)) {
            Err(ErrorCode::NotDirectory)?;
        } else if path.is_empty() {
            Err(ErrorCode::NoEntry)?;
        } else if path.len() + base.as_os_str().len() > LONGEST_PATH {
            Err(ErrorCode::NameTooLong)?;
        }
        if !self.files.is_lost || base != Path::new("/") {
            return Ok(base.join(path));
        }
        match bearings::start_of(&self.package, path) {
            Start::Root => return Ok(base.join(path)),
            Start::Workspace => {}
            Start::Either => *self.files.has_guessed.get_or_init(|| {
                self.services.warn(format!(
                    "`{0}` was taken from the workspace; the component does not say whether it means /{0}",
                    one_line(path)
                ));
            }),
        }
        Ok(self.package.workspace().join(path))
    }

    /// Finds what a guest means. Nothing has been allowed yet.
    fn locate(
        &mut self,
        folder: &Resource<Descriptor>,
        path: &str,
        follow: bool,
    ) -> FsResult<Place> {
        let named = self.join(folder, path)?;
        if self.is_private(&named)
            && !self.phase.is_restricted()
            && !self.package.private_folder().exists()
        {
            // A failure shows as the error of the act itself.
            _ = create_private_folder(self.package.private_folder());
        }
        let place = resolve(&named, follow);
        if let Phase::Describing(recording) = &mut self.phase {
            if recording.files.len() > MOST_FILES_IN_ACTIVATE {
                Err(ErrorCode::InsufficientMemory)?;
            }
            recording.files.extend([named, place.path.clone()]);
        }
        Ok(place)
    }

    fn is_private(&self, path: &Path) -> bool {
        path.starts_with(self.package.private_folder())
    }

    /// Asks the policy, which records the answer.
    fn require(&self, act: Act<'_>) -> FsResult<()> {
        self.require_phase(act)?;
        self.package
            .check(act)
            .map_err(|denial| self.deny_unless_absent(act, denial))
    }

    /// Asks the policy, which records only a refusal.
    fn require_quietly(&self, act: Act<'_>) -> FsResult<()> {
        self.require_phase(act)?;
        self.package
            .check_quietly(act)
            .map_err(|denial| self.deny_unless_absent(act, denial))
    }

    /// Packages look for `.git` and settings in every folder up to the root. The user is not told of
    /// those outside the workspace that are not there; the guest gets the same answer either way.
    fn deny_unless_absent(&self, act: Act<'_>, denial: Denial) -> FsError {
        let workspace = &self.package.policy.dirs().workspace;
        match act {
            Act::Read(path) if !path.starts_with(workspace) && !path.exists() => {
                ErrorCode::Access.into()
            }
            _ => self.deny(denial),
        }
    }

    /// What `activate` registers is cached, so it may depend on nothing but the package's own files.
    fn require_phase(&self, act: Act<'_>) -> FsResult<()> {
        if !self.phase.is_restricted() || self.reads_own_files(act) {
            return Ok(());
        }
        self.calls.report(Refusal::in_activate(&self.package, act));
        Err(ErrorCode::Access.into())
    }

    fn reads_own_files(&self, act: Act<'_>) -> bool {
        let (Act::Read(path)
        | Act::Open {
            path,
            access: pinfold_policy::Access::Read,
            ..
        }) = act
        else {
            return false;
        };
        let roots = self.package.policy.roots(&self.package.principal);
        roots.iter().any(|root| {
            root.capability.is_none() && !root.is_private && path.starts_with(&root.path)
        })
    }

    fn deny(&self, denial: Denial) -> FsError {
        self.calls.report(denial);
        ErrorCode::Access.into()
    }

    fn require_room_to_open(&mut self) -> FsResult<()> {
        self.files.files.retain(|file| file.strong_count() > 0);
        if self.files.files.len() + self.files.listings < MOST_OPEN {
            return Ok(());
        }
        let name = self.package.name();
        self.calls.report(Refusal::Closed(format!(
            "`{name}` went past the limit of {MOST_OPEN} open files"
        )));
        Err(ErrorCode::InsufficientMemory.into())
    }

    fn keep_open(
        &mut self,
        descriptor: Descriptor,
        path: PathBuf,
    ) -> FsResult<Resource<Descriptor>> {
        self.files
            .files
            .push(Arc::downgrade(handle_of(&descriptor)));
        let descriptor = self.table.push(descriptor)?;
        self.files.paths.insert(descriptor.rep(), path);
        Ok(descriptor)
    }
}

fn handle_of(descriptor: &Descriptor) -> &Arc<std::fs::File> {
    match descriptor {
        Descriptor::File(file) => &file.file,
        Descriptor::Dir(folder) => &folder.dir,
    }
}
