//! From a specifier to a path, and from a path to a function that runs the module.

mod bytecode;
mod cache;
mod link;
mod resolve;
mod source;

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use rquickjs::{Ctx, Exception, Function, Result};

use crate::launch::LAUNCH;
use crate::native::failure;
use cache::{Cache, Stamp};

thread_local! {
    static CACHE: RefCell<Option<Cache>> = const { RefCell::new(None) };
    /// What a closed cache had resolved, so that a start from a snapshot need not open it.
    static RESOLVED: RefCell<HashMap<String, String>> = RefCell::default();
}

fn with_cache<T>(act: impl FnOnce(&mut Cache) -> T) -> T {
    CACHE.with_borrow_mut(|cache| act(cache.get_or_insert_with(Cache::open)))
}

/// The file that `specifier` means in `folder`, for `import` or else for `require`.
pub fn resolve(ctx: Ctx<'_>, folder: String, specifier: String, import: bool) -> Result<String> {
    let key = format!("{folder}\0{specifier}\0{import}");
    let is_frozen = LAUNCH.is_frozen(Path::new(&folder));
    let known = RESOLVED.with_borrow(|resolved| resolved.get(&key).cloned());
    if let Some(path) =
        known.or_else(|| is_frozen.then(|| with_cache(|cache| cache.resolution(&key)))?)
    {
        return Ok(path);
    }
    let path = resolve::resolve(Path::new(&folder), &specifier, import)
        .map_err(|error| failure(&ctx, "MODULE_NOT_FOUND", &error.to_string()))?;
    let path = path.to_string_lossy().into_owned();
    if is_frozen {
        with_cache(|cache| cache.add_resolution(key, path.clone()));
    }
    Ok(path)
}

/// The module at `path` as `(link, require, __filename, __dirname) => body`, not yet run.
pub fn load(ctx: Ctx<'_>, path: String) -> Result<Function<'_>> {
    let unreadable = |error| failure(&ctx, "MODULE_NOT_FOUND", &format!("{path}: {error}"));
    let stamp = stamp(Path::new(&path)).map_err(unreadable)?;
    if let Some(code) = with_cache(|cache| cache.code(&path, stamp)) {
        return bytecode::evaluate(&ctx, &code);
    }
    let bytes = fs::read(&path).map_err(unreadable)?;
    let script = source::to_script(Path::new(&path), &String::from_utf8_lossy(&bytes))
        .map_err(|message| Exception::throw_syntax(&ctx, &message))?;
    let code = bytecode::compile(&ctx, &path, script)?;
    let function = bytecode::evaluate(&ctx, &code);
    with_cache(|cache| cache.add_code(path, stamp, code));
    function
}

/// Writes what was compiled or resolved since the last call.
pub fn save() {
    // A full disk or a spent quota only makes the next start slower.
    let _ = CACHE.with_borrow_mut(|cache| cache.as_mut().map(Cache::save));
}

/// Lets go of the cache's file, and of all that was learned about files that may change.
pub fn close() {
    save();
    RESOLVED.set(
        CACHE
            .take()
            .map(Cache::into_resolutions)
            .unwrap_or_default(),
    );
    resolve::forget();
}

/// For each line of a TypeScript module as it runs, its line in the source.
pub fn source_lines(path: String) -> Option<Vec<u32>> {
    source::lines(Path::new(&path), &fs::read_to_string(&path).ok()?)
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
