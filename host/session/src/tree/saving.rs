//! Keeps the whole session on disk, whatever another program does to its file.

use std::path::Path;

use super::file::{Found, Writer};
use super::{Header, SessionStore, SessionTree, TreeError};

impl SessionTree {
    /// Writes what is waiting, and adds a warning if the file was not as it had been left.
    pub(super) fn save(&mut self) -> Result<(), TreeError> {
        let Some(writer) = &mut self.writer else {
            return Ok(());
        };
        let what = match writer.flush()? {
            Found::Intact => return Ok(()),
            Found::Deleted => "deleted",
            Found::Copy => "replaced",
            Found::Foreign => {
                let taken = writer.path().to_owned();
                return self.move_beside(&taken);
            }
        };
        self.warnings.push(format!(
            "the session's file was {what} while it was open; the whole session is saved again in {}",
            writer.path().display()
        ));
        Ok(())
    }

    /// Goes on as a fork would, under a new id, so that each id still names one file.
    fn move_beside(&mut self, taken: &Path) -> Result<(), TreeError> {
        let header = Header {
            parent_session: Some(taken.to_owned()),
            ..Header::new(&self.header.cwd)
        };
        let folder = taken.parent().unwrap_or(taken).to_owned();
        let mut writer = Writer::later(SessionStore::Flat(folder).path_for(&header));
        writer.queue(header.to_line());
        for entry in &self.entries {
            writer.queue(entry.line.clone());
        }
        self.warnings.push(format!(
            "another program replaced or changed {}, which is left as it is; the whole session is now saved in {}",
            taken.display(),
            writer.path().display()
        ));
        let flushed = writer.flush();
        (self.header, self.writer) = (header, Some(writer));
        flushed.map(drop)
    }
}
