//! Asks the terminal whether its background is light or dark.

use std::io;

use ratatui::style::Style;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::text::{self, ansi};
use crate::theme::Appearance;

/// The background colour, then the device attributes. Every terminal answers the second, so one
/// that ignores the first keeps us waiting no longer.
const QUERY: &[u8] = b"\x1b]11;?\x07\x1b[c";
const PATIENCE: Timespec = Timespec {
    tv_sec: 2,
    tv_nsec: 0,
};

/// The terminal's appearance, and the text that was typed while we waited. Needs raw mode.
pub fn query() -> io::Result<(Appearance, String)> {
    super::write(QUERY)?;
    let (input, mut reply) = (io::stdin(), Vec::new());
    let answered = |reply: &[u8]| {
        String::from_utf8_lossy(reply)
            .split_once("\x1b[?")
            .is_some_and(|(_, end)| end.contains('c'))
    };
    while !answered(&reply) {
        let ready = poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&PATIENCE));
        let mut byte = [0];
        if ready != Ok(1) || rustix::io::read(&input, &mut byte)? == 0 {
            break;
        }
        reply.extend(byte);
    }
    let reply = String::from_utf8_lossy(&reply).replace('\r', "\n");
    let typed = text::contents(&ansi::styled(&reply, Style::new()));
    Ok((from_reply(&reply).unwrap_or(Appearance::Dark), typed))
}

/// Reads `rgb:rrrr/gggg/bbbb` by the first digit of each channel, however many follow.
fn from_reply(reply: &str) -> Option<Appearance> {
    let channels = reply.split_once("]11;rgb:")?.1.split('/');
    let weighted = channels
        .zip([3, 6, 1])
        .map(|(channel, weight)| Some(channel.chars().next()?.to_digit(16)? * weight));
    let light = weighted.sum::<Option<u32>>()? >= 80;
    Some(if light {
        Appearance::Light
    } else {
        Appearance::Dark
    })
}
