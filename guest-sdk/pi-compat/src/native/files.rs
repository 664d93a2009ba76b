//! Files, through WASI. A failure's `code` is WASI's error number, which the runtime names.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File, FileType, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rquickjs::prelude::List;
use rquickjs::{Ctx, Object, Result};
use wasip2::clocks::wall_clock::Datetime;
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{ErrorCode, NewTimestamp, PathFlags};

use super::{Bytes, failure};

const ACCESS: i32 = 2;
const BAD_DESCRIPTOR: i32 = 8;
const INVALID: i32 = 28;
const NO_ENTRY: i32 = 44;

thread_local! {
    static OPEN: RefCell<HashMap<i32, File>> = RefCell::default();
}

pub fn install(native: &Object<'_>) -> Result<()> {
    expose!(native, {
        "open" => open,
        "close" => |ctx: Ctx<'_>, descriptor: i32| {
            let file = OPEN.with_borrow_mut(|open| open.remove(&descriptor));
            check(&ctx, file.map(drop).ok_or(io::Error::from_raw_os_error(BAD_DESCRIPTOR)))
        },
        "read" => read,
        "write" => write,
        "truncate" => |ctx: Ctx<'_>, descriptor: i32, length: f64| with_file(&ctx, descriptor, |file| file.set_len(length as u64)),
        "sync" => |ctx: Ctx<'_>, descriptor: i32| with_file(&ctx, descriptor, |file| file.sync_all()),
        "setTimes" => set_times,
        "statOpen" => |ctx: Ctx<'_>, descriptor: i32| with_file(&ctx, descriptor, |file| file.metadata().map(describe)),
        "stat" => |ctx: Ctx<'_>, path: String, follow: bool| {
            check(&ctx, if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }.map(describe))
        },
        "list" => list,
        "print" => |bytes: Bytes| drop(io::stderr().write_all(&bytes.0)),
        "makeFolder" => |ctx: Ctx<'_>, path: String| check(&ctx, fs::create_dir(path)),
        "removeFolder" => |ctx: Ctx<'_>, path: String| check(&ctx, fs::remove_dir(path)),
        "removeFile" => |ctx: Ctx<'_>, path: String| check(&ctx, fs::remove_file(path)),
        "rename" => |ctx: Ctx<'_>, from: String, to: String| check(&ctx, fs::rename(from, to)),
        "link" => |ctx: Ctx<'_>, from: String, to: String| check(&ctx, fs::hard_link(from, to)),
        "symlink" => symlink,
        "readLink" => |ctx: Ctx<'_>, path: String| {
            check(&ctx, fs::read_link(path).map(|target| target.to_string_lossy().into_owned()))
        },
    });
    Ok(())
}

pub fn has_open_files() -> bool {
    OPEN.with_borrow(|open| !open.is_empty())
}

pub fn close_files() {
    OPEN.take();
}

fn check<T>(ctx: &Ctx<'_>, outcome: io::Result<T>) -> Result<T> {
    outcome.map_err(|error| {
        failure(
            ctx,
            &error.raw_os_error().unwrap_or(INVALID).to_string(),
            &error.to_string(),
        )
    })
}

fn with_file<T>(
    ctx: &Ctx<'_>,
    descriptor: i32,
    act: impl FnOnce(&File) -> io::Result<T>,
) -> Result<T> {
    let missing = Err(io::Error::from_raw_os_error(BAD_DESCRIPTOR));
    check(
        ctx,
        OPEN.with_borrow(|open| open.get(&descriptor).map_or(missing, act)),
    )
}

/// `mode` has a letter for each of read, write, append, create, truncate and exclusive.
fn open(ctx: Ctx<'_>, path: String, mode: String) -> Result<i32> {
    let file = File::options()
        .read(mode.contains('r'))
        .write(mode.contains('w'))
        .append(mode.contains('a'))
        .create(mode.contains('c'))
        .truncate(mode.contains('t'))
        .create_new(mode.contains('x'))
        .open(path);
    let file = check(&ctx, file)?;
    let descriptor = file.as_raw_fd();
    OPEN.with_borrow_mut(|open| open.insert(descriptor, file));
    Ok(descriptor)
}

/// Acts at `position`, if there is one, and leaves the file's own position as it was.
fn at<T>(
    mut file: &File,
    position: Option<f64>,
    act: impl FnOnce(&File) -> io::Result<T>,
) -> io::Result<T> {
    let Some(position) = position else {
        return act(file);
    };
    let before = file.stream_position()?;
    file.seek(SeekFrom::Start(position as u64))?;
    let outcome = act(file);
    file.seek(SeekFrom::Start(before))?;
    outcome
}

fn read(ctx: Ctx<'_>, descriptor: i32, length: f64, position: Option<f64>) -> Result<Bytes> {
    let mut bytes = Vec::with_capacity((length as usize).min(64 * 1024));
    with_file(&ctx, descriptor, |file| {
        at(file, position, |file| {
            file.take(length as u64).read_to_end(&mut bytes)
        })
    })?;
    Ok(Bytes(bytes))
}

fn write(ctx: Ctx<'_>, descriptor: i32, bytes: Bytes, position: Option<f64>) -> Result<()> {
    with_file(&ctx, descriptor, |file| {
        at(file, position, |mut file| file.write_all(&bytes.0))
    })
}

/// By path, which std cannot do: lock files are often folders, and a folder cannot be opened to write.
fn set_times(ctx: Ctx<'_>, path: String, accessed: f64, modified: f64) -> Result<()> {
    let time = |milliseconds: f64| {
        let time = Duration::from_millis(milliseconds as u64);
        NewTimestamp::Timestamp(Datetime {
            seconds: time.as_secs(),
            nanoseconds: time.subsec_nanos(),
        })
    };
    let (root, _) = &preopens::get_directories()[0];
    let relative = path.trim_start_matches('/');
    let outcome = root.set_times_at(
        PathFlags::SYMLINK_FOLLOW,
        relative,
        time(accessed),
        time(modified),
    );
    let number = |code| match code {
        ErrorCode::NoEntry => NO_ENTRY,
        ErrorCode::Access | ErrorCode::NotPermitted => ACCESS,
        _ => INVALID,
    };
    check(
        &ctx,
        outcome.map_err(|code| io::Error::from_raw_os_error(number(code))),
    )
}

#[expect(deprecated, reason = "its replacement for WASI is not stable")]
fn symlink(ctx: Ctx<'_>, target: String, path: String) -> Result<()> {
    check(&ctx, fs::soft_link(target, path))
}

/// The type bits of a POSIX mode.
fn type_bits(kind: FileType) -> u32 {
    match (kind.is_file(), kind.is_dir(), kind.is_symlink()) {
        (true, ..) => 0o100000,
        (_, true, _) => 0o040000,
        (.., true) => 0o120000,
        _ => 0,
    }
}

/// Type, size, and the times of access, change and creation in milliseconds.
fn describe(metadata: Metadata) -> Vec<f64> {
    let milliseconds = |time: io::Result<SystemTime>| {
        let elapsed = time
            .ok()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        elapsed.unwrap_or_default().as_secs_f64() * 1000.0
    };
    vec![
        type_bits(metadata.file_type()).into(),
        metadata.len() as f64,
        milliseconds(metadata.accessed()),
        milliseconds(metadata.modified()),
        milliseconds(metadata.created()),
    ]
}

fn list(ctx: Ctx<'_>, path: String) -> Result<Vec<List<(String, u32)>>> {
    let entries = check(&ctx, fs::read_dir(path))?.map(|entry| {
        let entry = entry?;
        Ok(List((
            entry.file_name().to_string_lossy().into_owned(),
            type_bits(entry.file_type()?),
        )))
    });
    check(&ctx, entries.collect())
}
