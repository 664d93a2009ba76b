//! wit-bindgen, and clang with wasi-libc: wasi-sdk's, or the system's.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use pinfold_base::Problem;

use super::{missing, on_path, output, require, run, user_cache};
use crate::Project;

const GET_WASI_SDK: &str =
    "install wasi-sdk from https://github.com/WebAssembly/wasi-sdk and set WASI_SDK_PATH to it";

fn in_wasi_sdk(path: &str) -> Option<PathBuf> {
    Some(Path::new(&env::var_os("WASI_SDK_PATH")?).join(path)).filter(|path| path.exists())
}

fn sysroot() -> Result<PathBuf, Problem> {
    let candidates = [
        env::var_os("WASI_SYSROOT").map(PathBuf::from),
        in_wasi_sdk("share/wasi-sysroot"),
        user_cache().map(|cache| cache.join("pinfold-wasi-libc/usr")),
        Some("/usr".into()),
    ];
    let mut found = candidates
        .into_iter()
        .flatten()
        .filter(|root| root.join("lib/wasm32-wasip2/libc.a").exists());
    found.next().ok_or_else(|| {
        missing(
            "wasi-libc for wasm32-wasip2",
            &format!("{GET_WASI_SDK}, or set WASI_SYSROOT"),
        )
    })
}

fn linker() -> Result<PathBuf, Problem> {
    let from_rust = || {
        let libraries =
            output(Command::new(on_path(&["rustc"])?).args(["--print", "target-libdir"])).ok()?;
        Some(
            Path::new(&libraries)
                .with_file_name("bin")
                .join("wasm-component-ld"),
        )
        .filter(|path| path.exists())
    };
    let found = in_wasi_sdk("bin/wasm-component-ld")
        .or_else(|| on_path(&["wasm-component-ld"]))
        .or_else(from_rust);
    found.ok_or_else(|| {
        missing(
            "wasm-component-ld",
            &format!("{GET_WASI_SDK}, or install Rust, which has it too"),
        )
    })
}

/// Debian files the builtins under the older target's name, where the link does not look.
fn builtins(clang: &Path) -> Result<String, Problem> {
    let locate =
        |target| output(Command::new(clang).args([target, "--print-libgcc-file-name"])).ok();
    let mut found = ["--target=wasm32-wasip2", "--target=wasm32-wasi"]
        .into_iter()
        .filter_map(locate);
    let remedy = format!("{GET_WASI_SDK}, or install libclang-rt-dev-wasm32");
    found
        .find(|path| Path::new(path).is_file())
        .ok_or_else(|| missing("clang's builtins for wasm32", &remedy))
}

pub(crate) fn build(project: &Project) -> Result<PathBuf, Problem> {
    let bindgen = require("wit-bindgen", "run `cargo install wit-bindgen-cli@0.61.1`")?;
    let clang = in_wasi_sdk("bin/clang")
        .or_else(|| on_path(&["clang-21", "clang-20", "clang-19", "clang"]));
    let clang = clang.ok_or_else(|| missing("clang 19 or later", GET_WASI_SDK))?;
    let (bindings, source, component) = (
        project.sdk("bindings"),
        project.sdk("guest-sdk/c/src"),
        project.sdk("component.wasm"),
    );
    run(Command::new(bindgen)
        .args(["c", "--world", "c", "--rename-world", "wit", "--out-dir"])
        .args([&bindings, &project.sdk("guest-sdk/wit")]))?;

    let own = project.sources().into_iter().map(|(path, _)| path);
    run(Command::new(&clang)
        .args([
            "--target=wasm32-wasip2",
            "-mexec-model=reactor",
            "-O2",
            "-Wall",
            "-D_GNU_SOURCE",
            "-Wl,--strip-debug",
        ])
        .arg(format!("--sysroot={}", sysroot()?.display()))
        .arg(format!("-fuse-ld={}", linker()?.display()))
        .args([&source, &bindings].map(|folder| format!("-I{}", folder.display())))
        .args(own.filter(|path| path.extension().is_some_and(|ending| ending == "c")))
        .args(["pinfold.c", "json.c", "http.c"].map(|file| source.join(file)))
        .arg(bindings.join("wit.c"))
        .args(["-nodefaultlibs", "-lc", &builtins(&clang)?])
        // After libc, so that our part of WASI is merged into its whole, and not the reverse.
        .arg(bindings.join("wit_component_type.o"))
        .arg("-o")
        .arg(&component))?;
    Ok(component)
}
