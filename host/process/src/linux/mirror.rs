//! The files that commands see in place of hidden ones. They are kept on the host, laid out like the
//! paths that they stand for, so that the kernel can say which of them a command has opened.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pinfold_base::Dirs;
use pinfold_base::files::{DraftFolder, create_private_folder, sweep_drafts};

use super::changes::Openings;
use crate::view::StandIn;

#[derive(Debug)]
pub(super) struct Mirror {
    pub(super) root: PathBuf,
    _folder: DraftFolder,
    made: BTreeMap<PathBuf, StandIn>,
    openings: Option<Openings>,
}

impl Mirror {
    pub(super) fn new(dirs: &Dirs) -> io::Result<Self> {
        let usual = dirs.cache().join("stand-ins");
        let _ = create_private_folder(&usual);
        sweep_drafts(&usual);
        // An agent directory may be read-only by design.
        let folder =
            DraftFolder::new(&usual).or_else(|_| DraftFolder::new(&std::env::temp_dir()))?;
        fs::set_permissions(folder.path(), Permissions::from_mode(0o700))?;
        Ok(Self {
            root: folder.path().canonicalize()?,
            _folder: folder,
            made: BTreeMap::new(),
            openings: Openings::new(),
        })
    }

    /// Makes what is not there yet. Each path's folders must be among them.
    pub(super) fn provide(&mut self, wanted: &BTreeMap<PathBuf, StandIn>) -> io::Result<()> {
        // Someone has cleared the cache.
        if !self.root.exists() {
            create_private_folder(&self.root).map_err(io::Error::other)?;
            self.made.clear();
        }
        // An empty one may be what a command that is still running has a mount on.
        let is_outdated = |path: &Path, made: &StandIn| match wanted.get(path) {
            Some(wanted) => wanted != made,
            None => !matches!(made, StandIn::Folder | StandIn::Blank) || !path.exists(),
        };
        let outdated = self
            .made
            .iter()
            .filter(|(path, made)| is_outdated(path, made));
        for top in outdated.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let place = self.place(&top);
            let _ = fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place));
            self.made.retain(|path, _| !path.starts_with(&top));
        }
        for (path, stand_in) in wanted {
            if !self.made.contains_key(path) {
                self.make(path, stand_in)?;
            } else if let StandIn::Tracked { .. } = stand_in {
                // Git would not open again a file whose time it knows.
                touch(&self.place(path));
            }
        }
        Ok(())
    }

    /// The hidden paths whose stand-ins have been opened since the last call.
    pub(super) fn take_opened(&mut self) -> Vec<PathBuf> {
        let opened = self.openings.as_mut().map(Openings::take);
        let inside =
            |place: &PathBuf| Some(Path::new("/").join(place.strip_prefix(&self.root).ok()?));
        opened.iter().flatten().filter_map(inside).collect()
    }

    fn make(&mut self, path: &Path, stand_in: &StandIn) -> io::Result<()> {
        let place = self.place(path);
        // It is written where nothing is watched, or we would hear ourselves open it.
        let file = |bytes: &[u8], mode: u32| {
            let draft = self.root.join("draft");
            let mut file = File::create(&draft)?;
            file.write_all(bytes)?;
            file.set_permissions(Permissions::from_mode(mode))?;
            fs::rename(draft, &place)
        };
        match stand_in {
            StandIn::Folder => {
                fs::create_dir(&place)?;
                self.openings.iter_mut().for_each(|all| all.watch(&place));
            }
            StandIn::Blank => file(&[], 0o400)?,
            StandIn::Closed { is_program } => file(&[], if *is_program { 0o100 } else { 0 })?,
            StandIn::Text(text) => file(text.as_bytes(), 0o600)?,
            StandIn::Tracked { bytes, is_program } => {
                file(bytes, if *is_program { 0o700 } else { 0o600 })?;
            }
            StandIn::Link(target) => symlink(target, &place)?,
        }
        self.made.insert(path.to_owned(), stand_in.clone());
        Ok(())
    }

    fn place(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }
}

fn touch(path: &Path) {
    let since = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
    let now = since.unwrap_or_default().try_into().unwrap_or_default();
    let times = rustix::fs::Timestamps {
        last_access: now,
        last_modification: now,
    };
    let _ = rustix::fs::utimensat(rustix::fs::CWD, path, &times, rustix::fs::AtFlags::empty());
}
