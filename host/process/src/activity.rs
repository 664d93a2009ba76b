//! What a principal's processes were seen to write, by which their changes are told from the user's.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::process::{Pid, test_kill_process};

use crate::system::is_open_for_writing;

/// Past this, the record is given up rather than grown.
const MOST_MARKS: usize = 100_000;
/// We hear of a call before it is made. This long after, it has been.
const SETTLING: Duration = Duration::from_secs(1);

/// What a call does to its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux reports calls")
)]
pub(crate) enum Effect {
    None,
    Content,
    Mode,
    Create,
    Remove,
    Move,
    Link,
}

/// One call that is about to be made. Its paths are real, as the command sees them.
#[derive(Debug)]
pub(crate) struct Write {
    pub(crate) process: Pid,
    pub(crate) effect: Effect,
    pub(crate) path: PathBuf,
    /// What is moved or linked there.
    pub(crate) source: Option<PathBuf>,
    pub(crate) moves_folder: bool,
}

/// Who changed a path while confined processes were alive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    /// One of them, which is still running.
    RunningCommand,
    /// One of them.
    Command,
    /// None was seen to.
    Unknown,
}

#[derive(Debug, Clone)]
struct Mark {
    /// The last to write there.
    process: Pid,
    time: Instant,
    /// Whether all that is below the path went with it.
    is_whole: bool,
    /// Whether the call had been made when the present review began.
    is_settled: bool,
    is_running: bool,
}

/// The record of one principal.
#[derive(Debug, Default)]
pub(crate) struct Activity {
    marks: BTreeMap<PathBuf, Mark>,
    /// The git objects that were made here, not received.
    objects: HashSet<String>,
    /// Whether some call went unseen.
    pub(crate) is_blind: bool,
}

impl Activity {
    pub(crate) fn mark(&mut self, path: &Path, process: Pid, is_whole: bool) {
        if self.is_full() {
            return;
        }
        let mark = Mark {
            process,
            time: Instant::now(),
            is_whole: is_whole || self.marks.get(path).is_some_and(|known| known.is_whole),
            is_settled: false,
            is_running: true,
        };
        self.marks.insert(path.to_owned(), mark);
    }

    pub(crate) fn note_object(&mut self, id: String) {
        if !self.is_full() {
            self.objects.insert(id);
        }
    }

    /// Before the files are looked at, since what ends afterwards may have written afterwards.
    pub(crate) fn begin_review(&mut self) {
        for (path, mark) in &mut self.marks {
            mark.is_running = mark.is_running && test_kill_process(mark.process).is_ok();
            let is_made = !mark.is_running || mark.time.elapsed() > SETTLING;
            mark.is_settled = is_made && !is_open_for_writing(path);
        }
    }

    /// Forgets the writes that a review has dealt with, so that the user's next one there is theirs.
    pub(crate) fn end_review(&mut self, is_undecided: impl Fn(&Path) -> bool) {
        (self.marks).retain(|path, mark| !mark.is_settled || is_undecided(path));
    }

    /// Keeps the blame for a file that came with a folder, if it can still be written.
    pub(crate) fn follow(&mut self, path: &Path) {
        let process = self.marks_on(path).next().map(|mark| mark.process);
        if let Some(process) = process.filter(|_| !self.has_mark(path) && is_open_for_writing(path))
        {
            self.mark(path, process, false);
        }
    }

    /// Says that every process has been ended, whether or not it has been collected.
    pub(crate) fn end_all(&mut self) {
        (self.marks.values_mut()).for_each(|mark| mark.is_running = false);
    }

    /// Starts afresh, when nothing is running.
    pub(crate) fn rest(&mut self) {
        *self = Self::default();
    }

    /// Whether a write to the path was heard of, and is over.
    pub(crate) fn is_settled(&self, path: &Path) -> bool {
        self.marks.get(path).is_some_and(|mark| mark.is_settled)
    }

    pub(crate) fn has_mark(&self, path: &Path) -> bool {
        self.marks.contains_key(path)
    }

    pub(crate) fn author(&self, path: &Path) -> Author {
        match self.marks_on(path).map(|mark| mark.is_running).max() {
            Some(true) => Author::RunningCommand,
            Some(false) => Author::Command,
            None => Author::Unknown,
        }
    }

    /// Whether anything in a folder was written, or the folder moved.
    pub(crate) fn reaches(&self, folder: &Path) -> bool {
        let first = self.marks.range(folder.to_owned()..).next();
        first.is_some_and(|(path, _)| path.starts_with(folder))
            || self.author(folder) != Author::Unknown
    }

    /// The same for a git folder, less its index, which even `git status` writes.
    pub(crate) fn reaches_history(&self, folder: &Path) -> bool {
        let inside = self.marks.range(folder.to_owned()..).map(|(path, _)| path);
        let mut inside = inside.take_while(|path| path.starts_with(folder));
        inside.any(|path| {
            path.file_stem().is_none_or(|name| name != "index")
                || path.starts_with(folder.join("refs"))
        }) || self.author(folder) != Author::Unknown
    }

    pub(crate) fn made_object(&self, id: &str) -> bool {
        self.objects.contains(id)
    }

    fn marks_on<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Mark> {
        (path.ancestors()).filter_map(move |step| {
            self.marks
                .get(step)
                .filter(|mark| mark.is_whole || step == path)
        })
    }

    fn is_full(&mut self) -> bool {
        let is_full = self.marks.len() + self.objects.len() >= MOST_MARKS;
        self.is_blind |= is_full;
        is_full
    }
}
