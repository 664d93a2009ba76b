//! Pi's TypeScript packages: starting pi-compat on their scripts, and reading what their code needs.
//!
//! pi-compat is an ordinary resident. All that it gets from here is its command line, and its
//! runtime and libraries as files of the package's own.

mod belongings;
mod code;
mod extras;
mod lacking;
mod proposal;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::files::{DraftFolder, create_private_folder, real_path};
use pinfold_base::{Dirs, FileError, Problem};
use pinfold_packages::{Checked, Libraries, Package};
use pinfold_policy::{Capability, LimitSettings, Policy, Principal};
use pinfold_sandbox::{ENGINE, GuestSpec, Sandbox, Source};

pub use self::belongings::{Belongings, pi_folder_of};
pub(crate) use self::extras::Extras;
use self::extras::NoServices;

struct Embedded {
    component: &'static [u8],
    sha256: [u8; 32],
    extras: &'static [u8],
    extras_sha256: [u8; 32],
    /// Changes with the component and the runtime, and so tells the guest when its bytecode is stale.
    build: &'static str,
    runtime: &'static [(&'static str, &'static [u8])],
}

static EMBEDDED: Embedded = include!(concat!(env!("OUT_DIR"), "/pi_compat.rs"));

const PINS: &str = include_str!("../../../../guest-sdk/pi-compat/libraries.txt");

/// Packages load side by side, and the first to come fetches for all.
static PREPARING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// The component that runs a package's scripts, and its arguments. The first use fetches the libraries.
pub(crate) async fn program(
    package: &Package,
    policy: &Policy,
    dirs: &Dirs,
    libraries: &Libraries,
) -> Result<(Source, Vec<String>), Problem> {
    let (runtime, libraries) = {
        let _alone = PREPARING.lock().await;
        let pins: Vec<_> = PINS.lines().collect();
        let libraries = libraries.fetch(&pins).await.map_err(|problem| Problem {
            message: format!(
                "the libraries that TypeScript extensions run on could not be fetched: {problem}"
            ),
            ..problem
        })?;
        (unpack_runtime(dirs)?, libraries)
    };
    for folder in [&runtime, &libraries] {
        policy.add_own_files(&package.principal(), folder.clone());
    }

    let text = |path: &Path| path.to_string_lossy().into_owned();
    let kind = if package.is_local() { "live" } else { "stored" };
    let mut arguments = vec![
        ENGINE.to_owned(),
        text(&runtime),
        text(&libraries),
        kind.to_owned(),
        text(&dirs.home),
        format!("{OS}-{ARCH}"),
    ];
    arguments.extend(package.scripts.iter().map(|path| text(path)));
    Ok((engine(), arguments))
}

/// The component that runs every package's scripts.
fn engine() -> Source {
    Source::embedded("pi-compat", EMBEDDED.component, EMBEDDED.sha256)
}

/// Compiles the engine while the first script's downloads go on. Whoever needs it next reports a failure.
pub(crate) async fn compile_engine(dirs: Dirs) {
    let Ok(policy) = Policy::load(&dirs) else {
        return;
    };
    let guest = Sandbox::new(dirs.cache()).guest(GuestSpec {
        source: engine(),
        principal: Principal::package("pi-compat", "pi-compat", PathBuf::new()),
        policy,
        limits: LimitSettings::default().for_package("pi-compat"),
        arguments: Vec::new(),
    });
    // To describe a resident is to compile it; none of it runs.
    _ = guest.describe(Arc::new(NoServices)).await;
}

/// The folder with this build's runtime, filled by renaming a finished one.
fn unpack_runtime(dirs: &Dirs) -> Result<PathBuf, FileError> {
    let parent = dirs.agent.join("runtime");
    let folder = parent.join(EMBEDDED.build);
    if !folder.is_dir() {
        create_private_folder(&parent)?;
        let scratch = DraftFolder::new(&parent).map_err(FileError::writing(&parent))?;
        for (name, content) in EMBEDDED.runtime {
            let path = scratch.path().join(name);
            create_private_folder(path.parent().unwrap_or(&parent))?;
            fs::write(&path, content).map_err(FileError::writing(&path))?;
        }
        // Another process may have been quicker, with the same files.
        if let Err(error) = fs::rename(scratch.path(), &folder)
            && !folder.is_dir()
        {
            return Err(FileError::writing(&folder)(error));
        }
    }
    Ok(real_path(&folder))
}

/// The capabilities that a package's scripts seem to need, from their text alone. It is a guess
/// for the user to accept or edit, and decides nothing.
pub fn proposal(package: &Package) -> Vec<Capability> {
    proposal::propose(&code::read(&package.root, &package.scripts))
}

/// Adds the proposal, and the parts of Node and Pi that the scripts use and Pinfold lacks.
pub(crate) fn survey(package: &Package, checked: &mut Checked) {
    if package.scripts.is_empty() {
        return;
    }
    let files = code::read(&package.root, &package.scripts);
    checked.proposal.extend(proposal::propose(&files));
    let lacking = lacking::find(&files).join(", ");
    if !lacking.is_empty() {
        checked.warnings.push(format!(
            "`{}` uses APIs that Pinfold lacks: {lacking}",
            package.name
        ));
    }
}
