//! cargo, for `wasm32-wasip2`.

use std::path::{Path, PathBuf};
use std::process::Command;

use pinfold_base::Problem;
use serde_json::Value;

use super::{missing, output, require};
use crate::Project;

const TARGET: &str = "wasm32-wasip2";
const GET_RUST: &str = "install Rust from https://rustup.rs";

pub(crate) fn build(project: &Project) -> Result<PathBuf, Problem> {
    let in_project = |name| {
        let mut command = Command::new(require(name, GET_RUST)?);
        command.current_dir(&project.folder);
        Ok::<_, Problem>(command)
    };
    let libraries =
        output(in_project("rustc")?.args(["--print", "target-libdir", "--target", TARGET]))?;
    if !Path::new(&libraries).is_dir() {
        return Err(missing(
            "Rust's wasm32-wasip2 target",
            "run `rustup target add wasm32-wasip2`",
        ));
    }
    let arguments = [
        "build",
        "--release",
        "--target",
        TARGET,
        "--message-format=json-render-diagnostics",
    ];
    let messages = output(in_project("cargo")?.args(arguments))?;
    let component = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        let mut files = message["filenames"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str);
        files
            .find(|file| file.ends_with(".wasm"))
            .map(PathBuf::from)
    };
    let remedy = r#"put `crate-type = ["cdylib"]` under [lib] in Cargo.toml"#;
    messages
        .lines()
        .rev()
        .find_map(component)
        .ok_or_else(|| Problem::new("cargo built no component", remedy))
}
