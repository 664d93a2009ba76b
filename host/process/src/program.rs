//! Finds programs where no principal can have put them.

use std::env;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_policy::{Access, Policy, Principal};

const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin";

/// In the home folder, the interpreters that uv has downloaded for the user.
pub(crate) const MANAGED_PYTHONS: &str = ".local/share/uv/python";
/// What runners and wrapper scripts go on to start.
const RUNTIMES: [&str; 3] = ["node", "python3", "uv"];
/// What an installation needs beside its programs. The rest of its folder may hold a login.
#[rustfmt::skip]
const INSTALLED: [&str; 12] = [
    "bin", "shims", "lib", "lib64", "libexec", "plugins", "versions", "version", "pyvenv.cfg",
    "ssl/openssl.cnf", "ssl/cert.pem", "ssl/cacert.pem",
];

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(target_os = "linux")]
pub(crate) fn find_system(name: &str) -> Option<PathBuf> {
    env::split_paths(SYSTEM_PATH)
        .map(|folder| folder.join(name))
        .find(|path| is_executable(path))
}

/// The folders of `PATH`, then the system's.
pub(crate) fn search_path() -> Vec<PathBuf> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&inherited).chain(env::split_paths(SYSTEM_PATH));
    folders.filter(|folder| folder.is_absolute()).collect()
}

/// Finds a program by name or absolute path, outside whatever the agent or `principal` may write.
pub fn find_installed(policy: &Policy, principal: &Principal, name: &str) -> Option<PathBuf> {
    if name.contains('/') && !name.starts_with('/') {
        return None;
    }
    let roots = [principal, &Principal::Agent].map(|who| policy.roots(who));
    let is_safe = |path: &Path| {
        let mut writable = roots
            .iter()
            .flatten()
            .filter(|root| root.access == Access::Write);
        // A grant of everything leaves nothing to protect, and no program would be left to run.
        path.canonicalize().is_ok_and(|real| {
            !writable.any(|root| root.path.parent().is_some() && real.starts_with(&root.path))
        })
    };
    let mut candidates = search_path().into_iter().map(|folder| folder.join(name));
    candidates.find(|path| is_executable(path) && path.ancestors().take(2).all(is_safe))
}

/// The program that the first line of a script names.
fn interpreter(script: &Path) -> Option<String> {
    let mut start = [0; 256];
    let length = File::open(script).ok()?.read(&mut start).ok()?;
    let text = String::from_utf8_lossy(start[..length].strip_prefix(b"#!")?);
    let mut words = text.lines().next()?.split_whitespace();
    let name = match words.next()? {
        // No path after `env` counts, since it could be the value of an option.
        first if first.ends_with("/env") => {
            words.find(|word| !word.contains('/') && !word.starts_with('-'))
        }
        first => Some(first),
    };
    name.map(str::to_owned)
}

/// What a server's program runs on, wherever that is installed, and the authorities that it trusts.
pub(crate) fn runtime_of(policy: &Policy, principal: &Principal, program: &Path) -> Vec<PathBuf> {
    let (dirs, setup) = (policy.dirs(), policy.setup());
    let names = RUNTIMES
        .map(str::to_owned)
        .into_iter()
        .chain(interpreter(program));
    let find = |name: String| match name.starts_with('/') {
        true => Some(PathBuf::from(name)),
        false => find_installed(policy, principal, &name),
    };
    let programs = names.filter_map(find).chain([program.to_owned()]);
    let is_users =
        |folder: &Path| dirs.home.starts_with(folder) || dirs.workspace.starts_with(folder);
    let mut paths = Vec::from_iter(setup.programs().open.iter().cloned());
    paths.extend(setup.settings.authorities.iter().cloned());
    paths.push(dirs.home.join(MANAGED_PYTHONS));
    // A script's first line could name any file.
    for named in programs.filter(|path| is_executable(path)) {
        let Some((folder, name)) = named.parent().zip(named.file_name()) else {
            continue;
        };
        for path in [real_path(folder).join(name), real_path(&named)] {
            let has_programs =
                |folder: &&Path| INSTALLED[..2].iter().any(|it| folder.ends_with(it));
            let prefix = path.parent().filter(has_programs).and_then(Path::parent);
            let prefix = prefix.filter(|prefix| !is_users(prefix));
            paths.extend(
                prefix
                    .into_iter()
                    .flat_map(|it| INSTALLED.map(|part| it.join(part))),
            );
            let libraries = path.ancestors().filter(|up| up.ends_with("node_modules"));
            paths.extend(
                libraries
                    .last()
                    .filter(|it| !is_users(it))
                    .map(Path::to_owned),
            );
            paths.push(path);
        }
    }
    paths
}
