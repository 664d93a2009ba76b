//! componentize-py.

use std::path::{Path, PathBuf};
use std::process::Command;

use pinfold_base::Problem;

use super::{require, run, tools_folder};
use crate::Project;

fn install(folder: &Path) -> Result<(), Problem> {
    let python = require(
        "python3",
        "install Python 3.9 or later, with its venv module",
    )?;
    run(Command::new(python).args(["-m", "venv"]).arg(folder))?;
    run(Command::new(folder.join("bin/pip")).args([
        "install",
        "--quiet",
        "componentize-py==0.25.1",
    ]))
}

pub(crate) fn build(project: &Project) -> Result<PathBuf, Problem> {
    let tools = tools_folder("componentize-py-0.25.1", project.sdk("tools"), install)?;
    let componentize = || {
        let mut command = Command::new(tools.join("bin/componentize-py"));
        command
            .current_dir(&project.folder)
            .env("RUST_BACKTRACE", "0");
        command
            .args(["--quiet", "--world", "python", "--wit-path"])
            .arg(project.sdk("guest-sdk/wit"));
        command
    };
    // Only type checkers read these; the build makes its own.
    if !project.sdk("bindings").exists() {
        run(componentize().arg("bindings").arg(project.sdk("bindings")))?;
    }
    let component = project.sdk("component.wasm");
    run(componentize()
        .args([
            "componentize",
            "pinfold_exports",
            "--python-path",
            "src",
            "--python-path",
        ])
        .arg(project.sdk("guest-sdk/python/src"))
        .arg("--output")
        .arg(&component))?;
    Ok(component)
}
