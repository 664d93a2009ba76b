//! Each language's tools. Every `build` gives the path of the component.

pub(crate) mod c;
pub(crate) mod go;
pub(crate) mod javascript;
pub(crate) mod python;
pub(crate) mod rust;

use std::env;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pinfold_base::files::{FileLock, create_private_folder};
use pinfold_base::{FileError, Problem};

/// The first of these programs that is on `PATH`.
fn on_path(names: &[&str]) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let candidates = names
        .iter()
        .flat_map(|name| env::split_paths(&path).map(move |folder| folder.join(name)));
    candidates.into_iter().find(|program| program.is_file())
}

fn missing(what: &str, remedy: &str) -> Problem {
    Problem::new(
        format!("this build needs {what}, which was not found"),
        remedy,
    )
}

fn require(name: &str, remedy: &str) -> Result<PathBuf, Problem> {
    on_path(&[name]).ok_or_else(|| missing(name, remedy))
}

/// Runs a tool, which speaks to the user on standard error.
fn run(command: &mut Command) -> Result<(), Problem> {
    output(command.stdout(io::stderr())).map(drop)
}

/// Runs a tool for its standard output.
fn output(command: &mut Command) -> Result<String, Problem> {
    let name = Path::new(command.get_program())
        .file_name()
        .unwrap_or_default()
        .display()
        .to_string();
    let ended = command
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output();
    match ended.map_err(|error| Problem::plain(format!("cannot run {name}: {error}")))? {
        ended if ended.status.success() => {
            Ok(String::from_utf8_lossy(&ended.stdout).trim().to_owned())
        }
        _ => Err(Problem::new(
            format!("{name} failed"),
            "its messages are above",
        )),
    }
}

fn user_cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
    chosen
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
}

/// A folder of pinned build tools, which `install` fills once for all packages. Where the user's
/// cache cannot be written, as in the agent's confinement, it goes in `otherwise`.
fn tools_folder(
    name: &str,
    otherwise: PathBuf,
    install: impl FnOnce(&Path) -> Result<(), Problem>,
) -> Result<PathBuf, Problem> {
    let shared = user_cache().map(|cache| cache.join("pinfold-build-tools").join(name));
    let is_usable = |folder: &PathBuf| {
        folder.join("installed").exists() || create_private_folder(folder).is_ok()
    };
    let folder = shared
        .filter(is_usable)
        .unwrap_or_else(|| otherwise.join(name));
    let mark = folder.join("installed");
    if !mark.exists() {
        let _lock = FileLock::acquire(&mark)?;
        if !mark.exists() {
            install(&folder)?;
            File::create(&mark).map_err(FileError::writing(&mark))?;
        }
    }
    Ok(folder)
}
