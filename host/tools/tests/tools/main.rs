//! The tools against real files, and their commands against the real kernel.
#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod bash;
mod editing;
mod fixture;
#[cfg(target_os = "linux")]
mod machines;
mod paths;
mod reading;
mod searching;

#[cfg(target_os = "linux")]
mod confined {
    mod files;
    mod lesser;
    mod outside;
    mod packages;
    mod planting;
}
