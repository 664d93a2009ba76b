//! Images of a resident's memory, mapped copy-on-write into its later instances.
//!
//! An image is the guest's own memory, so it can harm only that guest, and only the package that
//! saved one ever maps it. What may be frozen in it is the guest's to decide.
#![expect(unsafe_code, reason = "mapping a file over a guest's memory")]

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pinfold_base::files::write_atomic;
use pinfold_base::json;
use pinfold_policy::{Act, Capability};
use rustix::mm::{MapFlags, ProtFlags, mmap};
use serde::{Deserialize, Serialize};
use wasmtime::component::{Linker, WasmList};
use wasmtime::{Result, StoreContextMut, ensure};

use crate::Guest;
use crate::compile::check_private;
use crate::instance::State;
use crate::package::Package;

/// Carries the version of the layout.
const PREFIX: &str = "snapshot-v1";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Files' times come from a clock that may lag by this much.
const CLOCK_LAG: Duration = Duration::from_millis(20);

/// A file's inode, size and time of last change, which no program can set back.
type Stamp = (u64, u64, i64, i64);

fn stamp(file: &fs::Metadata) -> Stamp {
    (file.ino(), file.len(), file.ctime(), file.ctime_nsec())
}

/// What an image was made of. It lies beside the image.
#[derive(Serialize, Deserialize)]
struct Record {
    pinfold: String,
    key: u64,
    image: PathBuf,
    stamp: Stamp,
    sources: Vec<(PathBuf, Stamp)>,
}

/// One instance's way to its package's image.
pub(crate) struct Snapshots {
    record: PathBuf,
    key: u64,
    began: SystemTime,
    found: Option<File>,
    may_save: bool,
}

impl Snapshots {
    pub fn of(guest: &Guest) -> Self {
        let Package {
            policy, principal, ..
        } = &*guest.package;
        let (mut key, granted) = (DefaultHasher::new(), policy.capabilities(principal));
        let is_set = |one: &Capability| match one {
            Capability::Env(name) | Capability::Secret { name, .. } => {
                std::env::var_os(name).is_some()
            }
            _ => false,
        };
        (guest.source.sha256(), &guest.arguments).hash(&mut key);
        (
            guest.package.own_files(),
            guest.package.private_folder(),
            principal.name(),
        )
            .hash(&mut key);
        (&granted, Vec::from_iter(granted.iter().map(is_set))).hash(&mut key);
        Self {
            record: (guest.cache.folder())
                .join(format!("{PREFIX}-{}.json", principal.storage_key())),
            key: key.finish(),
            began: SystemTime::now(),
            found: None,
            may_save: true,
        }
    }

    fn read_record(&self) -> Option<Record> {
        check_private(&fs::metadata(&self.record).ok()?, self.record.parent()?).ok()?;
        json::read(&self.record).ok()?
    }

    fn size(&mut self) -> Option<u32> {
        let record = self
            .read_record()
            .filter(|record| record.pinfold == VERSION && record.key == self.key)?;
        let image = File::open(&record.image).ok()?;
        let is_unchanged = |(path, then): &(PathBuf, Stamp)| {
            fs::metadata(path).is_ok_and(|now| stamp(&now) == *then)
        };
        let found = stamp(&image.metadata().ok()?);
        self.found =
            (found == record.stamp && record.sources.iter().all(is_unchanged)).then_some(image);
        self.found.as_ref().and(found.1.try_into().ok())
    }

    fn discard(&self) {
        if let Some(record) = self.read_record() {
            _ = fs::remove_file(&self.record);
            _ = fs::remove_file(record.image);
        }
    }

    /// A failure only makes the next start slower.
    fn save(&self, package: &Package, memory: &[u8], files: Vec<String>) -> Option<()> {
        let began = (self.began - CLOCK_LAG).duration_since(UNIX_EPOCH).ok()?;
        let source = |path: String| {
            let real = Path::new(&path).canonicalize().ok()?;
            let found = stamp(&fs::metadata(&real).ok()?);
            // One that changed since the start may have been read before it did.
            let is_settled =
                (found.2, found.3) < (began.as_secs() as i64, began.subsec_nanos().into());
            (is_settled && package.allows(Act::Read(&real))).then(|| (path.into(), found))
        };
        let sources: Vec<_> = files.into_iter().map(source).collect::<Option<_>>()?;
        // Two processes then write the same name only with the same things in it.
        let mut name = DefaultHasher::new();
        (self.key, &sources).hash(&mut name);
        let image = self
            .record
            .with_extension(format!("{:016x}.image", name.finish()));
        self.discard();
        write_atomic(&image, memory).ok()?;
        let stamp = stamp(&fs::metadata(&image).ok()?);
        json::write(
            &self.record,
            &Record {
                pinfold: VERSION.into(),
                key: self.key,
                image,
                stamp,
                sources,
            },
        )
        .ok()
    }
}

type Ends = (WasmList<u8>, WasmList<u8>);

/// The address and length of the memory between two bytes of it, both included.
fn span(store: &StoreContextMut<'_, State>, (first, last): &Ends) -> Result<(*const u8, usize)> {
    let (first, last) = (first.as_le_slice(store), last.as_le_slice(store));
    let (start, end) = (first.as_ptr(), last.as_ptr_range().end);
    let is_whole = |address: *const u8| address.addr().is_multiple_of(rustix::param::page_size());
    ensure!(
        start < end && is_whole(start) && is_whole(end),
        "a snapshot is of whole pages"
    );
    Ok((start, end.addr() - start.addr()))
}

pub(crate) fn link(linker: &mut Linker<State>) -> Result<()> {
    type Store<'a> = StoreContextMut<'a, State>;
    let mut snapshot = linker.instance("pinfold:engine/snapshot")?;
    snapshot.func_wrap("size", |mut store: Store<'_>, ()| {
        Ok((store
            .data_mut()
            .snapshots
            .as_mut()
            .and_then(Snapshots::size),))
    })?;
    snapshot.func_wrap("discard", |store: Store<'_>, ()| {
        store.data().snapshots.iter().for_each(Snapshots::discard);
        Ok(())
    })?;
    snapshot.func_wrap("restore", |mut store: Store<'_>, ends: Ends| {
        let (start, length) = span(&store, &ends)?;
        let image = store
            .data_mut()
            .snapshots
            .as_mut()
            .and_then(|own| own.found.take());
        let image = image.ok_or_else(|| wasmtime::format_err!("there is no snapshot"))?;
        ensure!(
            image.metadata()?.len() == length as u64,
            "the snapshot is of another size"
        );
        let (access, how) = (
            ProtFlags::READ | ProtFlags::WRITE,
            MapFlags::PRIVATE | MapFlags::FIXED,
        );
        // SAFETY: wasmtime has checked both ends, so these are accessible pages of one memory. It is a
        // resident's, which is never pooled and is unmapped whole. The guest waits in this call.
        unsafe { mmap(start.cast_mut().cast(), length, access, how, &image, 0) }?;
        Ok(())
    })?;
    snapshot.func_wrap(
        "save",
        |mut store: Store<'_>, (first, last, files): (WasmList<u8>, WasmList<u8>, Vec<String>)| {
            let (start, length) = span(&store, &(first, last))?;
            let State {
                snapshots, package, ..
            } = store.data_mut();
            if let Some(snapshots) = snapshots
                && std::mem::take(&mut snapshots.may_save)
            {
                // SAFETY: as above.
                snapshots.save(
                    package,
                    unsafe { std::slice::from_raw_parts(start, length) },
                    files,
                );
            }
            Ok(())
        },
    )
}
