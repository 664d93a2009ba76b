//! Turning a session file into a tree.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use bytes::Bytes;
use serde_json::Value;

use super::entry::Envelope;
use super::file::Writer;
use super::{Entry, Header, SessionTree, TreeError, VERSION, bulk, migrate, repair};

/// Room for an id and two of the longest paths, several times over.
const MAX_HEADER_BYTES: usize = 32 * 1024;

impl SessionTree {
    /// Opens a session to continue it, as its only writer. An older format is rewritten as the current one.
    pub fn open(path: &Path) -> Result<Self, TreeError> {
        let (mut writer, bytes) = Writer::open(path)?;
        let (mut tree, upgraded) = Self::parse(path, bytes)?;
        if let Some(bytes) = upgraded {
            writer.replace(&bytes)?;
        }
        tree.writer = Some(writer);
        Ok(tree)
    }

    /// Starts a session in a file that was made for it, as by `mktemp`.
    pub(crate) fn in_empty_file(header: Header, path: &Path) -> Result<Self, TreeError> {
        let (writer, bytes) = Writer::open(path)?;
        if !bytes.is_empty() {
            return Err(TreeError::InUse { path: path.into() });
        }
        Ok(Self::with_writer(header, Some(writer)))
    }

    /// Reads a session into memory, even one in use. Nothing done to the result reaches the file.
    pub fn read(path: &Path) -> Result<Self, TreeError> {
        let failed = |source| TreeError::Read {
            path: path.into(),
            source,
        };
        let mut file = File::open(path).map_err(failed)?;
        let (_, mut bytes) = read_start(path, &mut file)?;
        file.read_to_end(&mut bytes).map_err(failed)?;
        Ok(Self::parse(path, bytes.into())?.0)
    }

    /// The tree, and the file's new content if its format was an older one.
    pub(super) fn parse(path: &Path, bytes: Bytes) -> Result<(Self, Option<Bytes>), TreeError> {
        let header = parse_header(path, lines(&bytes).next().map_or(&[], |(_, line)| line))?;
        if header.version < VERSION {
            let upgraded = Bytes::from(migrate::upgrade(
                header.version,
                lines(&bytes).map(|(_, line)| line),
            ));
            return Ok((Self::parse(path, upgraded.clone())?.0, Some(upgraded)));
        }
        let mut tree = Self::with_header(header);
        let (mut unreadable, mut orphans) = (Vec::new(), Vec::new());
        for (number, line, envelope) in envelopes(&bytes).skip(1) {
            let Some(envelope) = envelope else {
                unreadable.push(number);
                continue;
            };
            let kind = envelope.kind();
            let named = envelope
                .parent_id
                .map(|id| tree.positions.get(&id).copied().ok_or(id));
            let bridged = matches!(named, Some(Err(_)));
            let parent = named.and_then(|found| {
                found.map(Some).unwrap_or_else(|missing| {
                    // The lost entry most likely followed the line before, as do its other children.
                    orphans.push(number);
                    tree.positions
                        .extend(tree.leaf.map(|previous| (missing, previous)));
                    tree.leaf
                })
            });
            let parent = parent.map(|position| (position, tree.entries[position].id.clone()));
            let line = bytes.slice_ref(line);
            tree.insert(Entry {
                id: envelope.id,
                parent,
                bridged,
                kind,
                line,
                body: OnceLock::new(),
            });
        }
        tree.warn(path, &unreadable, "is not a whole entry, and was skipped");
        tree.warn(
            path,
            &orphans,
            "names a parent that is missing, and was joined to the entry before it",
        );
        Ok((tree, None))
    }

    fn warn(&mut self, path: &Path, lines: &[usize], problem: &str) {
        let Some(first) = lines.first() else { return };
        let others = match lines.len() - 1 {
            0 => String::new(),
            count => format!(" (and {count} more like it)"),
        };
        self.warnings.push(format!(
            "{}: line {first} {problem}{others}",
            path.display()
        ));
    }
}

/// Every line, trimmed.
fn all_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
    ends.map(move |end| trim(&bytes[std::mem::replace(&mut start, end + 1)..end]))
}

/// The lines that are not blank, with their numbers.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    (1..)
        .zip(all_lines(bytes))
        .filter(|(_, line)| !line.is_empty())
}

/// The same, each with its envelope.
fn envelopes(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8], Option<Envelope<'_>>)> {
    let shares = bulk::on_every_core(bulk::shares_of_lines(bytes), |share| {
        Vec::from_iter(all_lines(share).map(|line| (line, Envelope::read(line))))
    });
    let numbered = (1..).zip(shares.into_iter().flatten());
    numbered.filter_map(|(number, (line, envelope))| {
        (!line.is_empty()).then_some((number, line, envelope))
    })
}

fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(line)
        .trim_ascii()
}

/// The header of the session at `path`, without reading the rest.
pub(crate) fn read_header(path: &Path) -> Result<Header, TreeError> {
    let mut file = File::open(path).map_err(|source| TreeError::Read {
        path: path.into(),
        source,
    })?;
    Ok(read_start(path, &mut file)?.0)
}

/// The header and the bytes read to find it. A large file that is no session is refused from these alone.
fn read_start(path: &Path, file: &mut File) -> Result<(Header, Vec<u8>), TreeError> {
    let mut bytes = Vec::with_capacity(MAX_HEADER_BYTES);
    let read = file.take(MAX_HEADER_BYTES as u64).read_to_end(&mut bytes);
    read.map_err(|source| TreeError::Read {
        path: path.into(),
        source,
    })?;
    let header = parse_header(path, lines(&bytes).next().map_or(&[], |(_, line)| line))?;
    Ok((header, bytes))
}

/// The header in a file's first line.
fn parse_header(path: &Path, line: &[u8]) -> Result<Header, TreeError> {
    let json = repair::parse::<Value>(trim(line)).filter(|json| json["type"] == "session");
    match json.and_then(|json| serde_json::from_value::<Header>(json).ok()) {
        Some(Header { version, .. }) if version > VERSION => Err(TreeError::TooNew {
            path: path.into(),
            version,
        }),
        Some(header) => Ok(header),
        None => Err(TreeError::NotASession { path: path.into() }),
    }
}
