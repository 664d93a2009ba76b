//! A command's output in bounded memory: its end for the model, the whole in a file.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_process::Confinement;
use serde_json::{Value, json};

use crate::truncate::{MAX_BYTES, MAX_LINES, Truncation};

/// A command that never stops printing must not fill the disk.
const MAX_FILE_BYTES: usize = 2 << 30;
/// More than can be shown, so that the cut at the start of the tail is never seen.
const TAIL_BYTES: usize = MAX_BYTES + 8;

/// Starts a file in the session's temporary folder with `bytes`.
pub(crate) fn save(confinement: &Confinement, bytes: &[u8]) -> io::Result<(File, PathBuf)> {
    let mut file = tempfile::Builder::new()
        .prefix(pinfold_process::OUTPUT_PREFIX)
        .suffix(".log")
        .tempfile_in(confinement.temporary_folder()?)?;
    file.write_all(bytes)?;
    Ok(file.keep()?)
}

pub(crate) struct Output {
    confinement: Arc<Confinement>,
    tail: Vec<u8>,
    bytes: usize,
    line_feeds: usize,
    saved: Option<io::Result<(File, PathBuf)>>,
}

/// The output so far.
pub(crate) struct Snapshot {
    pub(crate) truncation: Truncation,
    pub(crate) path: Option<PathBuf>,
    /// Why the whole output is in no file.
    pub(crate) error: Option<String>,
}

impl Output {
    pub(crate) fn new(confinement: Arc<Confinement>) -> Self {
        Self {
            confinement,
            tail: Vec::new(),
            bytes: 0,
            line_feeds: 0,
            saved: None,
        }
    }

    pub(crate) fn push(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len();
        self.line_feeds += memchr::memchr_iter(b'\n', chunk).count();
        self.tail.extend_from_slice(chunk);
        if let Some(Ok((file, path))) = &mut self.saved {
            let written = if self.bytes > MAX_FILE_BYTES {
                Err(io::Error::other("it is larger than 2 GiB"))
            } else {
                file.write_all(chunk)
            };
            if let Err(error) = written {
                let _ = std::fs::remove_file(path);
                self.saved = Some(Err(error));
            }
        } else if self.bytes > MAX_BYTES || self.line_feeds > MAX_LINES {
            self.start_saving();
        }
        if self.tail.len() > 4 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
    }

    pub(crate) fn snapshot(&mut self) -> Snapshot {
        let mut truncation = Truncation::tail(&String::from_utf8_lossy(&self.tail));
        let unfinished = self.tail.last().is_some_and(|last| *last != b'\n');
        truncation.total_lines = self.line_feeds + usize::from(unfinished);
        truncation.total_bytes = self.bytes;
        if truncation.truncated {
            self.start_saving();
        }
        let saved = self.saved.as_ref().map(Result::as_ref);
        Snapshot {
            truncation,
            path: saved.and_then(Result::ok).map(|(_, path)| path.clone()),
            error: saved.and_then(Result::err).map(ToString::to_string),
        }
    }

    fn start_saving(&mut self) {
        self.saved
            .get_or_insert_with(|| save(&self.confinement, &self.tail));
    }
}

/// Tells the model where to find what was cut.
pub(crate) fn whereabouts(path: Option<&Path>, error: Option<&str>) -> String {
    match path {
        Some(path) => format!("All of it is in {}", path.display()),
        None => format!("The rest could not be kept: {}", error.unwrap_or_default()),
    }
}

impl Snapshot {
    /// What front ends are told of a cut.
    pub(crate) fn details(&self) -> Option<Value> {
        self.truncation.truncated.then(|| match &self.path {
            Some(path) => {
                json!({"truncation": self.truncation, "fullOutputPath": path.to_string_lossy()})
            }
            None => json!({"truncation": self.truncation, "fullOutputError": self.error}),
        })
    }

    /// The text for the model, which says so if it is not the whole.
    pub(crate) fn text(&self) -> String {
        let Truncation {
            content,
            total_lines: total,
            ..
        } = &self.truncation;
        if !self.truncation.truncated {
            return content.clone();
        }
        let shown = if self.truncation.last_line_partial {
            format!("the last {} KB", MAX_BYTES / 1024)
        } else {
            let first = total - self.truncation.output_lines + 1;
            format!("lines {first}-{total} of {total}")
        };
        let rest = whereabouts(self.path.as_deref(), self.error.as_deref());
        format!("{content}\n\n[This is {shown} of the output. {rest}]")
    }
}
