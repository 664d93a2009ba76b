//! Getting through a large session file quickly.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use bytes::Bytes;
use memmap2::MmapMut;
use parking_lot::Mutex;

/// Enough work to be worth a thread.
const SHARE: usize = 4 << 20;

/// Does `work` on each share, and gives the results in order.
pub(super) fn on_every_core<Share: Send, Done: Send>(
    shares: Vec<Share>,
    work: impl Fn(Share) -> Done + Sync,
) -> Vec<Done> {
    if shares.len() < 2 {
        return shares.into_iter().map(work).collect();
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = cores.min(shares.len()).min(8) - 1;
    let (waiting, done) = (
        Mutex::new(shares.into_iter().enumerate()),
        Mutex::new(Vec::new()),
    );
    let next = || waiting.lock().next();
    let take_turns = || {
        while let Some((index, share)) = next() {
            let result = work(share);
            done.lock().push((index, result));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // Where no thread can be had, this one does it all.
            _ = std::thread::Builder::new().spawn_scoped(scope, take_turns);
        }
        take_turns();
    });
    let mut done = done.into_inner();
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// A copy of a file that was just opened. It is not mapped, since another program may cut it short.
pub(super) fn read_whole(mut file: &File) -> io::Result<Bytes> {
    let length = file.metadata()?.len() as usize;
    if length < SHARE {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        return Ok(bytes.into());
    }
    let mut memory = MmapMut::map_anon(length)?;
    // With small pages, the faults cost more than the copy.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    let shares = (0..).step_by(SHARE).zip(memory.chunks_mut(SHARE)).collect();
    let reads = on_every_core(shares, |(at, share)| file.read_exact_at(share, at));
    reads.into_iter().collect::<io::Result<()>>()?;
    Ok(Bytes::from_owner(memory))
}

/// `bytes` in shares of whole lines.
pub(super) fn shares_of_lines(mut bytes: &[u8]) -> Vec<&[u8]> {
    let mut shares = Vec::new();
    while let Some(end) = bytes
        .get(SHARE..)
        .and_then(|rest| memchr::memchr(b'\n', rest))
    {
        shares.push(&bytes[..SHARE + end]);
        bytes = &bytes[SHARE + end + 1..];
    }
    shares.push(bytes);
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_comes_back_whole_and_in_order() {
        let content: String = (0..2_000_000).map(|number| format!("{number}\n")).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &content).unwrap();
        let bytes = read_whole(file.as_file()).unwrap();
        let shares = on_every_core(shares_of_lines(&bytes), <[u8]>::to_vec);
        assert!(shares.len() > 2 && shares.join(&b'\n') == content.as_bytes());
    }
}
