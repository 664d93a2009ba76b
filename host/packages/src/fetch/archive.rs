//! Unpacks tarballs that nobody vouches for.

use std::cell::Cell;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::GzDecoder;
use tar::EntryType;

/// The most that a package may hold once unpacked, its dependencies included.
pub(crate) const MAX_BYTES: u64 = 1 << 30;
pub(crate) const MAX_FILES: u64 = 200_000;
/// The tar reader keeps long names and extended headers in memory, whatever their size.
const MAX_HEADER_BYTES: u64 = 64 * 1024;
/// Links wait in memory until the files are written.
const MAX_LINK_BYTES: usize = 16 << 20;

/// Why an archive was refused.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ArchiveError {
    #[error("its entry `{}` leads out of the package's folder", .0.display())]
    Escapes(PathBuf),
    #[error("its entry `{}` is neither a file, a folder nor a link", .0.display())]
    Special(PathBuf),
    #[error("it unpacks to more than the limit of 1 GiB")]
    TooLarge,
    #[error("it holds more than the limit of 200,000 files")]
    TooManyFiles,
    #[error("it cannot be unpacked: {0}")]
    Io(#[from] io::Error),
}

/// What a package and its dependencies have used of the limits.
#[derive(Debug, Default)]
pub(crate) struct Budget {
    bytes: AtomicU64,
    files: AtomicU64,
}

impl Budget {
    pub(super) fn spend(&self, files: u64, bytes: u64) -> Result<(), ArchiveError> {
        if bytes > MAX_BYTES || self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_BYTES {
            return Err(ArchiveError::TooLarge);
        }
        if self.files.fetch_add(files, Ordering::Relaxed) + files > MAX_FILES {
            return Err(ArchiveError::TooManyFiles);
        }
        Ok(())
    }
}

/// Opens a gzip-compressed tarball.
pub(crate) fn open(path: &Path) -> io::Result<impl Read + use<>> {
    Ok(GzDecoder::new(BufReader::with_capacity(
        64 * 1024,
        File::open(path)?,
    )))
}

/// Checks every name and size without writing, and says whether one folder wraps the package.
pub(crate) fn survey(tarball: impl Read) -> Result<bool, ArchiveError> {
    let mut wrapper: Option<PathBuf> = None;
    let mut wrapped = true;
    visit(tarball, &Budget::default(), |path, entry| {
        let mut parts = path.iter();
        let Some(first) = parts.next() else {
            return Ok(());
        };
        let is_folder = parts.next().is_some() || entry.header().entry_type().is_dir();
        wrapped &= is_folder && wrapper.get_or_insert_with(|| first.into()) == first;
        Ok(())
    })?;
    let is_resource = |name: &Path| {
        crate::discover::Kind::ALL
            .iter()
            .any(|kind| name == kind.key())
    };
    Ok(wrapped && wrapper.is_some_and(|name| !is_resource(&name)))
}

/// Unpacks into `root` as read-only files, leaving out the first folder of each name if `wrapped`.
pub(crate) fn unpack(
    tarball: impl Read,
    root: &Path,
    wrapped: bool,
    budget: &Budget,
) -> Result<(), ArchiveError> {
    unpack_with(tarball, root, wrapped, budget, |link| {
        Err(ArchiveError::Escapes(link))
    })
}

/// [`unpack`], where `on_outward_link` may let a link that leads out be left out.
pub(crate) fn unpack_with(
    tarball: impl Read,
    root: &Path,
    wrapped: bool,
    budget: &Budget,
    mut on_outward_link: impl FnMut(PathBuf) -> Result<(), ArchiveError>,
) -> Result<(), ArchiveError> {
    fs::create_dir_all(root)?;
    let inside = |path: &Path| -> PathBuf { path.iter().skip(usize::from(wrapped)).collect() };
    let (mut links, mut link_bytes) = (Vec::new(), 0);
    let mut last_folder = root.to_owned();
    let mut buffer = vec![0; 64 * 1024];
    visit(tarball, budget, |path, entry| {
        let (name, kind) = (inside(&path), entry.header().entry_type());
        if name.as_os_str().is_empty() || kind.is_dir() {
            return Ok(());
        }
        let destination = root.join(&name);
        if let Some(folder) = destination.parent().filter(|folder| *folder != last_folder) {
            let missing = folder
                .ancestors()
                .take_while(|folder| !folder.exists())
                .count();
            budget.spend(missing.saturating_sub(1) as u64, 0)?;
            fs::create_dir_all(folder)?;
            last_folder = folder.to_owned();
        }
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        match kind {
            EntryType::Symlink if stays_inside(&name, &target) => {
                link_bytes += name.as_os_str().len() + target.as_os_str().len();
                if link_bytes > MAX_LINK_BYTES {
                    return Err(io::Error::other("its links are past the limit of 16 MiB").into());
                }
                links.push((name, target));
            }
            EntryType::Symlink => on_outward_link(path)?,
            EntryType::Link => {
                let original = plain(&target).ok_or(ArchiveError::Escapes(path))?;
                let mut original = File::open(root.join(inside(&original)))?;
                budget.spend(0, original.metadata()?.len())?;
                write_file(
                    &mut original,
                    &destination,
                    entry.header().mode()?,
                    &mut buffer,
                )?;
            }
            _ => {
                let mode = entry.header().mode().unwrap_or_default();
                write_file(entry, &destination, mode, &mut buffer)?;
            }
        }
        Ok(())
    })?;
    // Links come last, when every folder exists, so nothing is ever written through one.
    for (name, target) in links {
        symlink(target, root.join(name))?;
    }
    Ok(())
}

/// One file at the top of an npm tarball.
pub(crate) fn read_text(
    tarball: impl Read,
    name: &str,
    limit: u64,
) -> Result<Option<String>, ArchiveError> {
    let mut found = None;
    visit(tarball, &Budget::default(), |path, entry| {
        if path.iter().skip(1).eq([name]) {
            found = Some(
                io::read_to_string(entry.take(limit))?
                    .trim_start_matches('\u{feff}')
                    .to_owned(),
            );
        }
        Ok(())
    })?;
    Ok(found)
}

fn write_file(from: &mut impl Read, path: &Path, mode: u32, buffer: &mut [u8]) -> io::Result<()> {
    let mode = if mode & 0o100 == 0 { 0o444 } else { 0o555 };
    let create = || {
        OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(path)
    };
    let mut file = match create() {
        // The last entry of a name wins, as with tar.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            fs::remove_file(path).and_then(|()| create())?
        }
        created => created?,
    };
    loop {
        match from.read(buffer)? {
            0 => return Ok(()),
            length => io::Write::write_all(&mut file, &buffer[..length])?,
        }
    }
}

/// `..` may only start a target. After a name it could follow another link, and so lead anywhere.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let mut parts = target
        .components()
        .filter(|part| *part != Component::CurDir);
    let climbed = parts
        .clone()
        .take_while(|part| *part == Component::ParentDir)
        .count();
    climbed < link.iter().count()
        && parts
            .by_ref()
            .skip(climbed)
            .all(|part| matches!(part, Component::Normal(_)))
}

/// The path without `.`, unless it is absolute or holds `..`.
pub(crate) fn plain(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts
        .map(|part| matches!(part, Component::Normal(_)).then_some(part))
        .collect()
}

/// Fails when more is read than has been allowed for.
struct Rationed<'a, R> {
    inner: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let left = self.left.get().checked_sub(length as u64);
        self.left
            .set(left.ok_or_else(|| io::Error::other("a header is past the limit of 64 KiB"))?);
        Ok(length)
    }
}

fn visit<R: Read>(
    tarball: R,
    budget: &Budget,
    mut each: impl FnMut(PathBuf, &mut tar::Entry<Rationed<R>>) -> Result<(), ArchiveError>,
) -> Result<(), ArchiveError> {
    let left = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed {
        inner: tarball,
        left: &left,
    });
    for entry in archive.entries()? {
        let mut entry = entry?;
        budget.spend(1, entry.size())?;
        left.set(entry.size() + MAX_HEADER_BYTES);
        let written = entry.path()?.into_owned();
        match entry.header().entry_type() {
            EntryType::XGlobalHeader => {}
            EntryType::Regular | EntryType::Directory | EntryType::Symlink | EntryType::Link => {
                each(
                    plain(&written).ok_or(ArchiveError::Escapes(written))?,
                    &mut entry,
                )?;
            }
            _ => return Err(ArchiveError::Special(written)),
        }
    }
    Ok(())
}
