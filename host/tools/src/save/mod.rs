//! Gives a file new content so that a kill leaves the old or the new.
//!
//! A finished file takes the old one's name. Where that would lose something, such as a second
//! name, the file is written in place, and its old content is set aside until the write is done.

#[cfg(target_os = "linux")]
mod draft;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use pinfold_base::files::FileLock;
use pinfold_base::set_aside::Entry;

use crate::error::ToolError;
use crate::files::Admitted;

impl Admitted {
    /// Keeps the user's other agents from changing a file between this one's read and its write.
    /// A lock on the file itself could be held for ever by a command.
    pub(crate) fn exclude_other_agents(&self) -> Option<FileLock> {
        let dirs = self.toolbox.confinement.policy().dirs();
        // An agent directory may be read-only by design.
        FileLock::acquire(&dirs.agent.join("edit")).ok()
    }

    /// Saves the file, making it and its folders if need be.
    pub(crate) fn save(&self, content: &[u8]) -> Result<(), ToolError> {
        self.toolbox.confinement.accept_write(&self.path, || {
            #[cfg(target_os = "linux")]
            match self.create_whole(content) {
                Ok(()) => return Ok(()),
                // The other way would fail too, and leave an empty file.
                Err(cause) if cause.kind() == io::ErrorKind::StorageFull => {
                    return Err(ToolError::at(&self.path)(cause));
                }
                Err(_) => {}
            }
            self.change(&self.create()?, content)
        })
    }

    /// Saves over `file`, which [`Self::open`] gave.
    pub(crate) fn save_over(&self, file: &File, content: &[u8]) -> Result<(), ToolError> {
        let confinement = &self.toolbox.confinement;
        confinement.accept_write(&self.path, || self.change(file, content))
    }

    fn change(&self, file: &File, content: &[u8]) -> Result<(), ToolError> {
        #[cfg(target_os = "linux")]
        if self
            .replace(file, content)
            .map_err(ToolError::at(&self.path))?
        {
            return Ok(());
        }
        self.overwrite(file, content)
    }

    fn overwrite(&self, file: &File, content: &[u8]) -> Result<(), ToolError> {
        let (path, failed) = (&self.path, ToolError::at(&self.path));
        let old_length = file.metadata().map_err(failed)?.len();
        let dirs = self.toolbox.confinement.policy().dirs();
        let reason = "a write in place did not finish";
        let copy = (old_length > 0)
            .then(|| Entry::save_copy(dirs, path, file, reason))
            .transpose()
            .map_err(|cause| ToolError::NoCopy {
                path: path.clone(),
                cause,
            })?;
        match (write_in_place(file, old_length, content), copy) {
            (Err(cause), Some(copy)) => Err(ToolError::Torn {
                path: path.clone(),
                copy: copy.content_path().to_owned(),
                cause,
            }),
            (written, copy) => {
                copy.into_iter().for_each(Entry::discard);
                written.flatten().map_err(failed)
            }
        }
    }
}

/// After the inner error the file is as it was. After the outer one it may be torn.
fn write_in_place(file: &File, old_length: u64, content: &[u8]) -> io::Result<io::Result<()>> {
    let shared = usize::try_from(old_length).map_or(content.len(), |old| old.min(content.len()));
    let (start, growth) = content.split_at(shared);
    // The part that needs new space goes first, so that a full disk leaves the old content whole.
    if let Err(error) = file.write_all_at(growth, old_length) {
        return file.set_len(old_length).map(|()| Err(error));
    }
    file.write_all_at(start, 0)?;
    file.set_len(content.len() as u64)?;
    file.sync_data().map(Ok)
}
