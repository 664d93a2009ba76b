//! The programs on `PATH` that lie in hidden folders, and as much around each as it needs to run.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::tools::{TOOLS, locate};
use super::{Search, is_hidden};

/// Hidden folders that many programs keep their own folders in.
const SHARED: [&str; 7] = [
    ".local",
    ".local/share",
    ".local/state",
    ".local/opt",
    ".config",
    ".cache",
    ".var",
];
/// What an installation has beside `bin`. The rest of a program's own folder may hold its login.
const INSTALLED: [&str; 17] = [
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "share",
    "versions",
    "installs",
    "toolchains",
    "plugins",
    "gems",
    "node_modules",
    "conda-meta",
    "envs",
    "pyvenv.cfg",
    "version",
    "global",
];
/// Their thousands of programs are the distribution's, and lead into nobody's home.
const SYSTEM: [&str; 3] = ["/usr/bin", "/usr/sbin", "/nix/store"];

pub(super) fn is_shared(path: &Path, home: &Path) -> bool {
    let inside = path.strip_prefix(home).ok();
    path == home || inside.is_some_and(|inside| SHARED.iter().any(|name| inside == *name))
}

fn is_program(path: &Path) -> bool {
    (path.metadata()).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

impl Search<'_> {
    pub(super) fn programs(&mut self) {
        let home = &self.ground.home;
        let mut seen = BTreeSet::new();
        for place in TOOLS.iter().flat_map(|tool| tool.installed) {
            for path in locate(place, home) {
                if let Some(trail) = self.look_up(&path).filter(|trail| trail.is_trusted) {
                    self.open(&trail.real);
                }
            }
        }
        for folder in locate("$PATH", home) {
            // A project's own folder changes all the time, and can open nothing.
            if self.is_writable(&folder) {
                continue;
            }
            let Some(trail) = self.look_up(&folder).filter(|trail| trail.is_trusted) else {
                continue;
            };
            let is_systems = SYSTEM.iter().any(|system| trail.real.starts_with(system));
            if is_systems || !seen.insert(trail.real.clone()) {
                continue;
            }
            self.installation(&trail.real);
            for entry in trail.real.read_dir().into_iter().flatten().flatten() {
                self.program(&entry.path(), 0);
            }
        }
    }

    /// Opens a program, its installation, and those of its interpreter.
    fn program(&mut self, path: &Path, depth: usize) {
        let trail = is_program(path).then(|| self.follow(path)).flatten();
        let Some(real) = trail.filter(|one| one.is_trusted).map(|one| one.real) else {
            return;
        };
        self.open(&real);
        let libraries = real.ancestors().filter(|up| up.ends_with("node_modules"));
        match libraries.last() {
            Some(libraries) => self.open(libraries),
            None if real != path => self.installation(real.parent().unwrap_or(&real)),
            None => {}
        }
        let mut start = [0; 256];
        if depth == 0
            && let Ok(length) = File::open(&real).and_then(|mut file| file.read(&mut start))
            && let Some(line) = start[..length].strip_prefix(b"#!")
            && let Some(interpreter) = String::from_utf8_lossy(line).split_whitespace().next()
            && is_hidden(Path::new(interpreter), &self.ground.home)
        {
            let interpreter = Path::new(interpreter);
            // A Python environment is found from the link to its interpreter.
            if let Some(trail) = (interpreter.parent()).and_then(|folder| self.follow(folder))
                && trail.is_trusted
                && trail.real.with_file_name("pyvenv.cfg").exists()
            {
                self.installation(&trail.real);
            }
            self.program(interpreter, depth + 1);
        }
    }

    /// Opens what belongs with a folder of programs.
    fn installation(&mut self, folder: &Path) {
        let home = &self.ground.home;
        if !is_hidden(folder, home) {
            return;
        }
        let has_programs_only = ["bin", "sbin", "shims"]
            .iter()
            .any(|name| folder.ends_with(name));
        let prefix = folder.parent().filter(|_| has_programs_only);
        let prefix = prefix.unwrap_or(folder);
        if has_programs_only {
            self.open(folder);
        }
        // Below a program's own folder, as in `~/.fnm/v22`, there is one version and nothing else.
        let is_own_folder = prefix.parent().is_none_or(|up| is_shared(up, home));
        if has_programs_only && !is_own_folder {
            return self.open(prefix);
        }
        if prefix != home {
            let parts = INSTALLED.iter().map(|name| prefix.join(name));
            (parts.filter(|part| part.exists())).for_each(|part| self.open(&part));
        }
    }
}
