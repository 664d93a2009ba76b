//! Saving this instance's memory, and starting from what an earlier one saved.
//!
//! The image is everything above the stack. It holds no handle but that of the root folder, which
//! every instance opens first and so gets under the same number.
#![expect(unsafe_code, reason = "the instance's memory as a whole")]

use std::arch::wasm32::{memory_grow, memory_size};

pub use host::discard;
use pinfold::engine::snapshot as host;

wit_bindgen::generate!({ path: "wit", world: "engine" });

const PAGE: usize = 64 << 10;

unsafe extern "C" {
    /// The linker puts the stack first, and the data here.
    static __global_base: u8;
}

fn start() -> usize {
    (&raw const __global_base).expose_provenance()
}

fn ends() -> (&'static [u8], &'static [u8]) {
    // SAFETY: both bytes are in memory, and the host takes only their addresses.
    let byte = |address| unsafe {
        std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address), 1)
    };
    (byte(start()), byte(memory_size(0) * PAGE - 1))
}

/// Whether the instance is now as it was at an earlier `save`. Nothing allocated may be alive.
#[inline(never)]
pub fn restore() -> bool {
    drop(std::fs::metadata("/"));
    let wanted = host::size().map(|size| (start() + size as usize) / PAGE);
    let Some(missing) = wanted.and_then(|pages| pages.checked_sub(memory_size(0))) else {
        return false;
    };
    if memory_grow(0, missing) == usize::MAX {
        return false;
    }
    let (first, last) = ends();
    host::restore(first, last);
    true
}

/// No file or request may be open, and no JavaScript running.
pub fn save(files: &[String]) {
    // Passing `files` allocates, which must not grow the memory past the end that is named.
    drop(std::hint::black_box(Vec::<[usize; 2]>::with_capacity(
        files.len() + 1024,
    )));
    let (first, last) = ends();
    host::save(first, last, files);
}
