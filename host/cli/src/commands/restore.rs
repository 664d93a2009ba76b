//! `pinfold restore`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pinfold_base::files::real_path;
use pinfold_base::set_aside::Entry;
use pinfold_base::text::one_line;
use pinfold_base::{Diagnostic, Dirs, Problem};

use crate::{Outcome, report};

#[derive(Debug, clap::Args)]
pub struct Restore {
    /// An id from the list, or a path: the latest of everything that was at it or in it
    #[arg(value_name = "ID_OR_PATH", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    wanted: Option<String>,
    /// Bring the one with this id to another place, or into a folder
    #[arg(long, value_name = "PATH", requires = "wanted")]
    to: Option<PathBuf>,
}

impl Restore {
    pub fn run(self, dirs: &Dirs) -> Outcome {
        let entries = Entry::all(dirs);
        let Some(wanted) = &self.wanted else {
            list(&entries);
            return Ok(ExitCode::SUCCESS);
        };
        let place = locate(dirs, Path::new(wanted));
        let mut chosen = BTreeMap::new();
        for entry in entries {
            // A name that is not UTF-8 could not be recorded as it was.
            let origin = entry.record().map(|record| {
                let path = record.map(|record| record.path);
                path.filter(|path| !path.contains(char::REPLACEMENT_CHARACTER))
                    .map(PathBuf::from)
            });
            if entry.id() == *wanted {
                let to = self.to.as_deref().map(|to| match locate(dirs, to) {
                    folder if folder.is_dir() => real_path(&folder)
                        .join(entry.content_path().file_name().unwrap_or_default()),
                    path => path,
                });
                let path = to.or(origin?).ok_or_else(|| {
                    Problem::new(
                        format!("nothing says where {wanted} came from"),
                        format!("name the place: `pinfold restore {wanted} --to <path>`"),
                    )
                })?;
                chosen.insert(path, entry);
            } else if let Ok(Some(path)) = origin
                && path.starts_with(&place)
                && self.to.is_none()
            {
                chosen.insert(path, entry);
            }
        }
        if chosen.is_empty() {
            let message = format!("nothing was set aside as `{}`", one_line(wanted));
            return Err(Problem::new(
                message,
                "`pinfold restore` lists what was, with the ids",
            ));
        }
        for (path, entry) in chosen {
            let replaced = entry
                .restore(dirs, &path)?
                .map(|replaced| format!("; what was there is set aside as {}", replaced.id()));
            let path = path.to_string_lossy();
            report::note(format_args!(
                "Restored {}{}",
                one_line(&path),
                replaced.unwrap_or_default()
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The real place of a path that may itself be a link.
fn locate(dirs: &Dirs, written: &Path) -> PathBuf {
    let path = dirs.expand(written);
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => real_path(folder).join(name),
        None => real_path(&path),
    }
}

fn list(entries: &[Entry]) {
    if entries.is_empty() {
        return report::note("Nothing is set aside.");
    }
    let row = |entry: &Entry| {
        let record = entry.record().unwrap_or_else(|error| {
            report::warning(&Diagnostic::from_error(error));
            None
        });
        match record {
            Some(record) => {
                let second = record.time.split('.').next().unwrap_or_default();
                [entry.id(), format!("{second}Z"), record.path, record.reason]
            }
            None => {
                let place = entry.content_path().display().to_string();
                [
                    entry.id(),
                    String::new(),
                    place,
                    "its first place is not known".into(),
                ]
            }
        }
    };
    report::table(&entries.iter().map(row).collect::<Vec<_>>());
    report::note(
        "Read a file before you restore it: the content of each is in the folder set-aside/<id> of the agent directory.",
    );
}
