//! Takes the terminal over, and gives it back whatever happens.

mod appearance;
pub mod clipboard;
mod keyboard;
mod paint;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use tokio::sync::Notify;

pub use appearance::query as query_appearance;
pub use keyboard::Keyboard;
pub use paint::Painter;

/// Saves the title, then turns on the alternate screen, bracketed paste, mouse buttons and drags
/// (not bare motion, which would wake us) and unambiguous keys, and turns off wrapping.
const ENTER: &str = "\x1b[22;0t\x1b[?1049h\x1b[?2004h\x1b[?1002h\x1b[?1006h\x1b[>1u\x1b[?7l";
/// Ends a frame cut short, and undoes `ENTER`.
const LEAVE: &str = "\x1b[?2026l\x1b[0m\x1b[?7h\x1b[<u\x1b[?1006l\x1b[?1002l\x1b[?2004l\
                     \x1b[?1049l\x1b[?25h\x1b[23;0t";

/// tmux lacks the Kitty protocol, and reports Shift+Enter only when asked in xterm's way.
const TMUX_ENTER: &str = "\x1b[>4;1m";
const TMUX_LEAVE: &str = "\x1b[>4;0m";

static TAKEN: AtomicBool = AtomicBool::new(false);
static SHOWS_PROGRESS: AtomicBool = AtomicBool::new(false);
static PANICKED: Notify = Notify::const_new();

/// Holds the terminal in full-screen mode until it is dropped or any thread panics.
pub struct Takeover(());

impl Takeover {
    /// Takes the terminal.
    pub fn begin() -> io::Result<Self> {
        static HOOK: std::sync::Once = std::sync::Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
                PANICKED.notify_one();
            }));
        });
        enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        let takeover = Self(());
        write(ENTER.as_bytes())?;
        if in_tmux() {
            write(TMUX_ENTER.as_bytes())?;
        }
        Ok(takeover)
    }

    /// Ends when a panic, on whichever thread, has given the terminal back and been reported.
    pub async fn lost(&self) {
        PANICKED.notified().await;
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        restore();
    }
}

fn in_tmux() -> bool {
    std::env::var_os("TMUX").is_some()
}

fn restore() {
    show_progress(false);
    if TAKEN.swap(false, Ordering::SeqCst) {
        // After a hang-up there is no terminal left to restore.
        let mut output = io::stdout().lock();
        let leave = [if in_tmux() { TMUX_LEAVE } else { "" }, LEAVE].concat();
        _ = output
            .write_all(leave.as_bytes())
            .and_then(|()| output.flush());
        _ = disable_raw_mode();
    }
}

/// Writes nothing once the terminal has been given back.
fn write(bytes: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    if TAKEN.load(Ordering::SeqCst) {
        output.write_all(bytes)?;
    }
    output.flush()
}

/// Sets the window's title.
pub fn set_title(title: &str) {
    let title = pinfold_base::text::one_line(title);
    _ = write(format!("\x1b]0;{title}\x07").as_bytes());
}

/// Has the terminal's tab show that work is going on, or stop showing it.
pub fn show_progress(is_working: bool) {
    if SHOWS_PROGRESS.swap(is_working, Ordering::SeqCst) != is_working {
        _ = write(if is_working {
            b"\x1b]9;4;3\x07"
        } else {
            b"\x1b]9;4;0\x07"
        });
    }
}

/// Has the terminal show a desktop notification. Kitty has a code of its own for that.
pub fn notify(title: &str, body: &str) {
    let [title, body] = [title, body].map(pinfold_base::text::one_line);
    let code = match std::env::var_os("KITTY_WINDOW_ID") {
        Some(_) => format!("\x1b]99;;{title}: {body}\x1b\\"),
        None => format!("\x1b]777;notify;{};{body}\x07", title.replace(';', ",")),
    };
    _ = write(code.as_bytes());
}

/// Calls a user who is looking elsewhere.
pub fn ring_bell() {
    _ = write(b"\x07");
}

/// Copies through the terminal, which works over SSH, and through the desktop's own program,
/// since some terminals ignore the request.
pub fn copy(text: &str) {
    let text = pinfold_base::text::printable(text).into_owned();
    _ = write(format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(&text)).as_bytes());
    let has = |variable| std::env::var_os(variable).is_some();
    let (program, arguments): (_, &[&str]) = if cfg!(target_os = "macos") {
        ("pbcopy", &[])
    } else if has("WAYLAND_DISPLAY") {
        ("wl-copy", &[])
    } else if has("DISPLAY") {
        ("xclip", &["-selection", "clipboard"])
    } else {
        return;
    };
    std::thread::spawn(move || {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        child
            .stdin
            .take()
            .map(|mut input| input.write_all(text.as_bytes()));
        child.wait()
    });
}
