//! Joins the user's terminal to that of a package's program.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use pinfold_base::text::one_line;
use pinfold_extensions::surface::CancellationToken;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{QueueSelector, tcflush, tcgetwinsize, tcsetwinsize};
use tokio::sync::oneshot;

/// How often the window's size and the program's end are looked at.
const STEP: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};
const CTRL_BACKSLASH: u8 = 0x1c;
/// Ends a string that was left open, and undoes the modes and the scrolling region that a program may have set.
const RESET: &str = "\x18\x1b\\\x1b[!p\x1b[?1049l";

pub struct HandOver {
    pub banner: String,
    pub terminal: OwnedFd,
    pub ended: CancellationToken,
    /// Dropped when the terminal is ours again.
    pub _open: oneshot::Sender<()>,
}

impl HandOver {
    /// Blocks until the program has ended, or the user has had enough of it.
    pub fn relay(self) -> io::Result<()> {
        writeln!(io::stdout(), "{}", one_line(&self.banner))?;
        enable_raw_mode()?;
        // An error is the program's end of the terminal closing.
        _ = copy(File::from(self.terminal), &self.ended);
        write!(io::stdout(), "{RESET}")?;
        // Answers to what the program asked the terminal must not pass for the user's keys.
        // They come in order, so the answer to a question of our own is the last.
        crate::terminal::query_appearance()?;
        tcflush(io::stdin(), QueueSelector::IFlush)?;
        disable_raw_mode()
    }
}

fn copy(mut program: File, ended: &CancellationToken) -> io::Result<()> {
    let (keyboard, mut screen) = (io::stdin(), io::stdout());
    // A program that reads nothing must not keep the user's way out from being heard.
    rustix::io::ioctl_fionbio(&program, true)?;
    let (mut chunk, mut typed, mut last_key) = ([0; 4096], Vec::new(), 0);
    let mut reads_after_the_end = 0..64;
    loop {
        tcsetwinsize(&program, tcgetwinsize(&screen)?)?;
        let wanted = if typed.is_empty() {
            PollFlags::IN
        } else {
            PollFlags::IN | PollFlags::OUT
        };
        let mut ends = [
            PollFd::new(&keyboard, PollFlags::IN),
            PollFd::new(&program, wanted),
        ];
        rustix::io::retry_on_intr(|| poll(&mut ends, Some(&STEP)))?;
        let has_keys = !ends[0].revents().is_empty();
        let has_output = ends[1].revents().intersects(!PollFlags::OUT);
        if ended.is_cancelled() && (!has_output || reads_after_the_end.next().is_none()) {
            return Ok(());
        }
        if has_output {
            match program.read(&mut chunk)? {
                0 => return Ok(()),
                count => screen
                    .write_all(&chunk[..count])
                    .and_then(|()| screen.flush())?,
            }
        }
        if has_keys {
            let count = rustix::io::read(&keyboard, &mut chunk)?;
            let mut is_second =
                |key: &u8| [std::mem::replace(&mut last_key, *key), *key] == [CTRL_BACKSLASH; 2];
            if count == 0 || chunk[..count].iter().any(&mut is_second) {
                return Ok(());
            }
            typed.extend(&chunk[..count]);
        }
        typed.drain(..program.write(&typed).unwrap_or(0));
    }
}
