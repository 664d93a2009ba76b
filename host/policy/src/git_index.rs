//! Reads the names in git's index.

use std::ops::Range;

pub(crate) const SHA1_BYTES: usize = 20;
pub(crate) const SHA256_BYTES: usize = 32;

#[derive(Debug)]
struct Entry {
    /// Where its name is in `Index::bytes`. Its id follows.
    name: Range<usize>,
    mode: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Index {
    id_bytes: usize,
    bytes: Vec<u8>,
    /// In the order of their names.
    entries: Vec<Entry>,
}

impl Index {
    /// One that cannot be understood lists nothing.
    pub(crate) fn parse(file: &[u8]) -> Self {
        let known = [SHA1_BYTES, SHA256_BYTES]
            .into_iter()
            .find_map(|size| Self::parse_as(file, size));
        known.unwrap_or_default()
    }

    /// The name, mode and id of the file with this name, or of each in the folder with this name.
    pub(crate) fn under<'a>(
        &'a self,
        top: &'a [u8],
    ) -> impl Iterator<Item = (&'a [u8], u32, String)> {
        let name = |entry: &Entry| &self.bytes[entry.name.clone()];
        let first = self.entries.partition_point(|entry| name(entry) < top);
        (self.entries[first..].iter())
            .take_while(move |entry| name(entry).starts_with(top))
            .filter(move |entry| matches!(name(entry).get(top.len()), None | Some(b'/')))
            .map(move |entry| {
                let id = &self.bytes[entry.name.end..][..self.id_bytes];
                (name(entry), entry.mode, hex::encode(id))
            })
    }

    /// With the wrong size of id, the lengths do not add up.
    fn parse_as(file: &[u8], id_bytes: usize) -> Option<Self> {
        const MODE_AT: usize = 24;
        const STATUS_BYTES: usize = 40;
        const EXTENDED: u16 = 0x4000;
        const LENGTH: u16 = 0x0fff;
        const MOST_BYTES: usize = 256 << 20;
        let (&[version, count], mut rest) = {
            let (header, rest) = file.strip_prefix(b"DIRC")?.split_at_checked(8)?;
            (header.as_chunks::<4>().0.first_chunk::<2>()?, rest)
        };
        let is_compressed = u32::from_be_bytes(version) == 4;
        let mut index = Self {
            id_bytes,
            ..Self::default()
        };
        let mut name = Vec::new();
        for _ in 0..u32::from_be_bytes(count) {
            let mode = u32::from_be_bytes(*rest.get(MODE_AT..)?.first_chunk()?);
            let (id, after) = rest.get(STATUS_BYTES..)?.split_at_checked(id_bytes)?;
            let flags = u16::from_be_bytes(*after.first_chunk()?);
            let mut after = after.get(if flags & EXTENDED == 0 { 2 } else { 4 }..)?;
            // Version 4 gives only the end that differs from the name before.
            let dropped = match is_compressed {
                true => variable_number(&mut after)?,
                false => name.len(),
            };
            name.truncate(name.len().checked_sub(dropped)?);
            let end = memchr::memchr(0, after)?;
            name.extend_from_slice(&after[..end]);
            let is_sound = usize::from(flags & LENGTH) == name.len().min(LENGTH.into());
            let start = Some(index.bytes.len())
                .filter(|at| is_sound && !name.is_empty() && *at < MOST_BYTES)?;
            index.bytes.extend_from_slice(&name);
            index.bytes.extend_from_slice(id);
            index.entries.push(Entry {
                name: start..start + name.len(),
                mode,
            });
            let used = rest.len() - after.len() + end + 1;
            rest = rest.get(used.next_multiple_of(if is_compressed { 1 } else { 8 })..)?;
        }
        Some(index)
    }
}

fn variable_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0usize;
    loop {
        let byte = *bytes.split_off_first()?;
        number = number.checked_add(usize::from(byte & 0x7f))?;
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}
