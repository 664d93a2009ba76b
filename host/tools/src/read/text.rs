//! Picks a range of lines out of a stream of any size, in bounded memory.

use std::io::{self, BufRead};

use tokio_util::sync::CancellationToken;

use crate::truncate::{MAX_BYTES, MAX_LINES, Truncation};

/// The lines asked for, as far as they can be shown.
pub(super) struct Selection {
    pub(super) truncation: Truncation,
    pub(super) file_lines: usize,
}

/// Skips `skipped` lines and selects the next `limit`. The rest is only counted.
pub(super) fn select(
    mut reader: impl BufRead,
    skipped: usize,
    limit: usize,
    cancel: &CancellationToken,
) -> io::Result<Selection> {
    // A little more than can be shown, so that the cut is noticed and falls between characters.
    const KEPT_BYTES: usize = MAX_BYTES + 8;
    let mut kept = Vec::new();
    let (before, _) = pass_lines(&mut reader, skipped, cancel, |_| {})?;
    let (lines, bytes) = pass_lines(&mut reader, limit, cancel, |piece| {
        kept.extend_from_slice(&piece[..piece.len().min(KEPT_BYTES - kept.len())]);
    })?;
    let (after, _) = pass_lines(&mut reader, usize::MAX, cancel, |_| {})?;

    let text = String::from_utf8_lossy(&kept);
    let text = match after {
        0 => &text,
        _ => text.strip_suffix('\n').unwrap_or(&text),
    };
    let mut truncation = Truncation::head(text, MAX_LINES, MAX_BYTES);
    truncation.total_lines = lines;
    truncation.total_bytes = bytes;
    Ok(Selection {
        truncation,
        file_lines: before + lines + after,
    })
}

/// Hands up to `limit` lines to `take` in pieces, and counts their number and bytes.
fn pass_lines(
    reader: &mut impl BufRead,
    limit: usize,
    cancel: &CancellationToken,
    mut take: impl FnMut(&[u8]),
) -> io::Result<(usize, usize)> {
    let (mut lines, mut bytes, mut unfinished) = (0, 0, false);
    while lines < limit {
        if cancel.is_cancelled() {
            return Err(io::Error::other("aborted"));
        }
        let mut piece = reader.fill_buf()?;
        if piece.is_empty() {
            break;
        }
        let mut feeds = memchr::memchr_iter(b'\n', piece).count();
        if feeds >= limit - lines {
            feeds = limit - lines;
            let last = memchr::memchr_iter(b'\n', piece).nth(feeds - 1);
            piece = last.map_or(piece, |last| &piece[..=last]);
        }
        take(piece);
        let length = piece.len();
        unfinished = !piece.ends_with(b"\n");
        lines += feeds;
        bytes += length;
        reader.consume(length);
    }
    Ok((lines + usize::from(unfinished), bytes))
}
