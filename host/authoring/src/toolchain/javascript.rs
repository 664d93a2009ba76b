//! esbuild to bundle, and componentize-js to put the bundle in an engine.

use std::path::{Path, PathBuf};
use std::process::Command;

use pinfold_base::Problem;

use super::{require, run, tools_folder};
use crate::Project;

const GET_NODE: &str = "install Node 20 or later from https://nodejs.org";

/// componentize-js finds no file with the WASI shim that later releases of jco bring.
const TOOLS: [&str; 3] = [
    "@bytecodealliance/componentize-js@0.23.0",
    "@bytecodealliance/jco@1.15.4",
    "esbuild@0.28.2",
];

fn install(folder: &Path) -> Result<(), Problem> {
    let quietly = [
        "install",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--prefix",
    ];
    run(Command::new(require("npm", GET_NODE)?)
        .args(quietly)
        .arg(folder)
        .args(TOOLS))
}

pub(crate) fn build(project: &Project) -> Result<PathBuf, Problem> {
    require("node", GET_NODE)?;
    let tools = tools_folder("componentize-js-0.23.0", project.sdk("tools"), install)?
        .join("node_modules/.bin");
    let (bundle, component) = (project.sdk("bundle.js"), project.sdk("component.wasm"));
    let source = project.sdk("guest-sdk/javascript/src");
    run(Command::new(tools.join("esbuild"))
        .current_dir(&project.folder)
        .arg(source.join("exports.ts"))
        .args([
            "--bundle",
            "--format=esm",
            "--target=es2022",
            "--log-level=warning",
        ])
        .args(["--external:pinfold:*", "--external:wasi:*"])
        .arg(format!(
            "--alias:pinfold={}",
            source.join("index.ts").display()
        ))
        .arg(format!("--alias:pinfold-main=./{}", project.entry_point))
        .arg(format!("--outfile={}", bundle.display())))?;
    run(Command::new(tools.join("componentize-js"))
        .current_dir(&project.folder)
        .arg(bundle)
        .args([
            "--world-name",
            "javascript",
            "--disable",
            "fetch-event",
            "--wit",
        ])
        .arg(project.sdk("guest-sdk/wit"))
        .arg("--out")
        .arg(&component))?;
    Ok(component)
}
