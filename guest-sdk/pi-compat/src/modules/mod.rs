//! From a specifier to a path, and from a path to a function that runs the module.

mod bytecode;
mod cache;
mod link;
mod resolve;
mod source;

use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use rquickjs::{Ctx, Exception, Function, Result};

use crate::launch::LAUNCH;
use crate::native::failure;
use cache::{Cache, Stamp};

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::new(Cache::open());
}

/// The file that `specifier` means in `folder`, for `import` or else for `require`.
pub fn resolve(ctx: Ctx<'_>, folder: String, specifier: String, import: bool) -> Result<String> {
    let key = format!("{folder}\0{specifier}\0{import}");
    if let Some(path) = CACHE.with_borrow(|cache| cache.resolution(&key)) {
        return Ok(path);
    }
    let path = resolve::resolve(Path::new(&folder), &specifier, import)
        .map_err(|error| failure(&ctx, "MODULE_NOT_FOUND", &error.to_string()))?;
    let path = path.to_string_lossy().into_owned();
    if LAUNCH.is_frozen(Path::new(&folder)) {
        CACHE.with_borrow_mut(|cache| cache.add_resolution(key, path.clone()));
    }
    Ok(path)
}

/// The module at `path` as `(link, require, __filename, __dirname) => body`, not yet run.
pub fn load(ctx: Ctx<'_>, path: String) -> Result<Function<'_>> {
    let unreadable = |error| failure(&ctx, "MODULE_NOT_FOUND", &format!("{path}: {error}"));
    let stamp = stamp(Path::new(&path)).map_err(unreadable)?;
    if let Some(code) = CACHE.with_borrow_mut(|cache| cache.code(&path, stamp)) {
        return bytecode::evaluate(&ctx, &code);
    }
    let bytes = fs::read(&path).map_err(unreadable)?;
    let script = source::to_script(Path::new(&path), &String::from_utf8_lossy(&bytes))
        .map_err(|message| Exception::throw_syntax(&ctx, &message))?;
    let code = bytecode::compile(&ctx, &path, script)?;
    let function = bytecode::evaluate(&ctx, &code);
    CACHE.with_borrow_mut(|cache| cache.add_code(path, stamp, code));
    function
}

/// Writes what was compiled or resolved since the last call.
pub fn save() {
    // A full disk or a spent quota only makes the next start slower.
    let _ = CACHE.with_borrow_mut(Cache::save);
}

fn stamp(path: &Path) -> std::io::Result<Stamp> {
    if LAUNCH.is_frozen(path) {
        return Ok(Stamp::default());
    }
    let metadata = fs::metadata(path)?;
    let modified = metadata
        .modified()?
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    Ok((metadata.len(), modified))
}
