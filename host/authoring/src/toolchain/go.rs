//! Go's own compiler, whose module for WASI preview 1 is then made a component.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pinfold_base::{FileError, Problem};
use serde_json::Value;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use super::{output, require, run, tools_folder};
use crate::Project;
use crate::sdk::write_if_different;

const BINDGEN: &str = "0.61.1";
const WORLD: &str = "go";
/// What the bindings import of `go.bytecodealliance.org/pkg`.
const RUNTIME: [&str; 2] = ["wit/runtime", "wit/types"];

/// The generator's crate holds the Go module that its output needs, so the two always match.
fn install(folder: &Path) -> Result<(), Problem> {
    let cargo = require(
        "cargo",
        "install Rust from https://rustup.rs, which builds Go's bindings generator",
    )?;
    run(Command::new(&cargo)
        .args([
            "install",
            "--quiet",
            "--debug",
            "--no-default-features",
            "--features=go",
        ])
        .arg(format!("wit-bindgen-cli@{BINDGEN}"))
        .arg("--root")
        .arg(folder))?;
    let manifest = folder.join("locate/Cargo.toml");
    let text = format!(
        "[package]\nname = 'locate'\nedition = '2024'\n[lib]\npath = 'none.rs'\n[dependencies]\nwit-bindgen-go = '={BINDGEN}'\n[workspace]\n"
    );
    write_if_different(&manifest, text.as_bytes())?;
    let listing = output(
        Command::new(&cargo)
            .args([
                "metadata",
                "--quiet",
                "--format-version=1",
                "--manifest-path",
            ])
            .arg(manifest),
    )?;
    let listing: Value = serde_json::from_str(&listing).map_err(Problem::plain)?;
    let mut crates = listing["packages"].as_array().into_iter().flatten();
    let generator = crates.find(|one| one["name"] == "wit-bindgen-go");
    let generator = generator.and_then(|one| one["manifest_path"].as_str());
    let generator =
        generator.ok_or_else(|| Problem::plain("cargo did not fetch wit-bindgen-go"))?;
    copy_runtime(
        &Path::new(generator).with_file_name("src/pkg"),
        &folder.join("runtime"),
    )
}

fn copy_runtime(from: &Path, to: &Path) -> Result<(), Problem> {
    let mut names = vec![PathBuf::from("go.mod"), "LICENSE".into()];
    for folder in RUNTIME {
        let entries = fs::read_dir(from.join(folder)).map_err(FileError::reading(from))?;
        names.extend(
            entries
                .flatten()
                .map(|entry| Path::new(folder).join(entry.file_name())),
        );
    }
    // Its streams and futures need a patched Go, and no function of ours has one.
    for name in names
        .iter()
        .filter(|name| !name.ends_with("stream.go") && !name.ends_with("future.go"))
    {
        let content = fs::read(from.join(name)).map_err(FileError::reading(from))?;
        write_if_different(&to.join(name), &content)?;
    }
    Ok(())
}

pub(crate) fn build(project: &Project) -> Result<PathBuf, Problem> {
    let go = require("go", "install Go 1.25 or later from https://go.dev/dl")?;
    let tools = tools_folder(
        &format!("wit-bindgen-go-{BINDGEN}"),
        project.sdk("tools"),
        install,
    )?;
    copy_runtime(&tools.join("runtime"), &project.sdk("go-runtime"))?;
    let (worlds, module) = (project.sdk("guest-sdk/wit"), project.sdk("module.wasm"));
    let generated = Command::new(tools.join("bin/wit-bindgen"))
        .args([
            "go",
            "--world",
            WORLD,
            "--format=false",
            "--pkg-name=pinfold/internal/wit",
            "--out-dir",
        ])
        .args([&project.sdk("guest-sdk/go/src/internal/wit"), &worlds])
        .output()
        .map_err(FileError::reading(&tools))?;
    // It names each of its sixty files on standard error, which only a failure makes worth showing.
    if !generated.status.success() {
        return Err(Problem::plain(format!(
            "wit-bindgen failed: {}",
            String::from_utf8_lossy(&generated.stderr)
        )));
    }
    run(Command::new(go)
        .current_dir(&project.folder)
        .envs([("GOOS", "wasip1"), ("GOARCH", "wasm")])
        .args([
            "build",
            "-buildmode=c-shared",
            "-buildvcs=false",
            "-trimpath",
            "-ldflags=-checklinkname=0",
            "-o",
        ])
        .arg(&module)
        .arg("./src"))?;
    let component = project.sdk("component.wasm");
    let bytes = fs::read(&module).map_err(FileError::reading(&module))?;
    write_if_different(&component, &wrap(bytes, &worlds)?)?;
    Ok(component)
}

fn wrap(mut module: Vec<u8>, worlds: &Path) -> Result<Vec<u8>, Problem> {
    let mut resolve = Resolve::new();
    let adapter = WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER;
    (resolve.push_dir(worlds))
        .and_then(|(package, _)| resolve.select_world(&[package], Some(WORLD)))
        .and_then(|world| {
            embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)
        })
        .and_then(|()| ComponentEncoder::default().module(&module))
        .and_then(|encoder| encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapter))
        .and_then(|mut encoder| encoder.encode())
        .map_err(|error| {
            Problem::plain(format!("cannot make a component of Go's module: {error:#}"))
        })
}
