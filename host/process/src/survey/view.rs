//! Turns a survey into what one run of a program may use, and what it sees in place of the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_policy::Principal;

use super::{Lifted, Memory, Survey, highest};
use crate::program::runtime_of;
use crate::view::{Access, StandIn, View};

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
/// What a package's program may read without a grant.
const SYSTEM_FOLDERS: [&str; 14] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix/store",
    "/sys/devices/system/cpu",
    "/System",
    "/Library",
    "/private/etc",
    "/private/var/db/dyld",
];

impl Survey<'_> {
    /// Everything that a run of `program` may use. `unreviewed` are the parts of what is lifted
    /// that are too large to be checked afterwards.
    pub(crate) fn view(
        &mut self,
        program: &Path,
        (lifted, unreviewed): (&Lifted, &BTreeSet<PathBuf>),
        memory: &mut Memory,
    ) -> io::Result<View> {
        self.search_readable(memory);
        let dirs = self.policy.dirs();
        let setup = self.judge.setup().clone();
        let system = self.system_folders(program);
        let mut personal = self.policy.protected_places();
        personal.extend([dirs.home.clone(), dirs.workspace.clone()]);
        let tops = ["/", "/dev"].map(PathBuf::from);
        // By their bytes: this runs before every command, and paths are slow to compare.
        let fixed: BTreeMap<&OsStr, &PathBuf> = (self.fixed.iter())
            .chain(system.iter().chain(&personal).chain(unreviewed))
            .chain(self.policy.toolchain_paths())
            .chain(self.judge.roots().iter().map(|root| &root.path))
            .chain(&setup.settings.linked_secrets)
            .chain(&tops)
            .map(|path| (path.as_os_str(), path))
            .collect();
        // These were found by following every link, and looked at again since.
        let found = [&setup.settings, setup.programs()];
        let real = found
            .iter()
            .flat_map(|all| all.open.iter().chain(all.filtered.keys()));

        let mut decisions = BTreeMap::new();
        let mut links: BTreeSet<_> = found.iter().flat_map(|all| &all.links).collect();
        let others = (self.named.iter().chain(&self.linked).chain(real))
            .filter(|path| !fixed.contains_key(path.as_os_str()));
        let fixed = fixed.values().map(|path| (*path, true));
        for (path, may_be_linked) in fixed.chain(others.map(|path| (path, false))) {
            let Some(metadata) = self.inspect(path, may_be_linked)? else {
                continue;
            };
            let mut access = match self.linked.contains(path) {
                true => highest(|access| self.judge.allows_file(path, access, (&metadata).into())),
                false => self.access(path, metadata.is_dir()),
            };
            // A workspace in `/usr/src` is no system folder, and a toolchain in the home is one.
            if !system.is_empty() && nearest(&system, path) > nearest(&personal, path) {
                access = access.max(Access::Read);
            }
            if access == Access::Read
                && lifted.covers(path)
                && !path.ancestors().any(|above| unreviewed.contains(above))
            {
                access = Access::Write;
            }
            if !metadata.is_symlink() {
                decisions.insert(path.clone(), access);
            } else if access > Access::None {
                links.insert(path);
            }
        }
        decisions.extend(
            self.opaque
                .iter()
                .map(|folder| (folder.clone(), Access::None)),
        );
        let devices = DEVICES.iter().map(|name| Path::new("/dev").join(name));
        decisions.extend((devices.filter(|path| path.exists())).map(|path| (path, Access::Write)));

        let mut view = View::new(decisions);
        view.anchored
            .extend(lifted.main.iter().map(|(own, _)| own.clone()));
        let mut stand_ins = self.stand_ins(&view, memory);
        let target = |link: &PathBuf| Some((link.clone(), StandIn::Link(link.read_link().ok()?)));
        stand_ins.extend(links.into_iter().filter_map(target));
        stand_ins.retain(|path, _| view.access(path) == Access::None);
        view.stand_ins = stand_ins;
        Ok(view)
    }

    /// Describes a path, unless it is missing or lies behind a link.
    fn inspect(&self, path: &Path, may_be_linked: bool) -> io::Result<Option<Metadata>> {
        match fs::symlink_metadata(path) {
            // A command could unlock the folder again, and find the secret uncovered.
            Err(error)
                if error.kind() == ErrorKind::PermissionDenied && self.is_writable_area(path) =>
            {
                Err(io::Error::other(format!(
                    "cannot inspect {}: {error}",
                    path.display()
                )))
            }
            found => Ok(found.ok().filter(|_| {
                let is_real =
                    |folder: &Path| folder.canonicalize().is_ok_and(|real| real == folder);
                !may_be_linked || path.parent().is_none_or(is_real)
            })),
        }
    }

    fn system_folders(&self, program: &Path) -> Vec<PathBuf> {
        if *self.principal == Principal::Agent {
            return Vec::new();
        }
        let is_server = self.principal.is_server();
        let runtime = is_server.then(|| runtime_of(self.policy, self.principal, program));
        let program = real_path(program);
        let installations = &self.judge.setup().programs().open;
        let toolchains = self.policy.toolchain_paths().iter().chain(installations);
        let toolchain = toolchains.filter(|toolchain| program.starts_with(toolchain));
        let folders = SYSTEM_FOLDERS.iter().map(PathBuf::from);
        folders
            .chain(toolchain.cloned())
            .chain(runtime.into_iter().flatten())
            .chain([program.clone()])
            .collect()
    }
}

/// The length of the longest of `folders` that holds `path`.
fn nearest(folders: &[PathBuf], path: &Path) -> Option<usize> {
    let above = folders.iter().filter(|folder| path.starts_with(folder));
    above.map(|folder| folder.as_os_str().len()).max()
}
