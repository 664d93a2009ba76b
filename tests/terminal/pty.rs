//! Runs a program in a pseudo-terminal, and reads its screen through an emulator.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Condvar, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pinfold_test_support::{PATIENCE, wait_for};
use rustix::fs::OFlags;
use rustix::process::{Pid, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};
use vt100::Screen;

const FRAME_START: &[u8] = b"\x1b[?2026h";
const FRAME_END: &[u8] = b"\x1b[?2026l";

/// What the program did to the terminal besides drawing. It also answers the program's questions.
pub struct Effects {
    pub titles: Vec<String>,
    pub clipboard: Vec<String>,
    /// The bodies of desktop notifications.
    pub alerts: Vec<String>,
    writes: usize,
    background: &'static str,
    keyboard: File,
}

impl vt100::Callbacks for Effects {
    fn set_window_title(&mut self, _: &mut Screen, title: &[u8]) {
        self.titles.push(String::from_utf8_lossy(title).into());
    }

    fn copy_to_clipboard(&mut self, _: &mut Screen, _: &[u8], data: &[u8]) {
        self.clipboard
            .push(String::from_utf8(BASE64_STANDARD.decode(data).unwrap()).unwrap());
    }

    fn unhandled_osc(&mut self, _: &mut Screen, parameters: &[&[u8]]) {
        // The emulator leaves to us a title that holds a semicolon.
        if let [b"0" | b"2", title @ ..] = parameters {
            self.titles
                .push(String::from_utf8_lossy(&title.join(&b';')).into());
        }
        if let [b"777", b"notify", _, body] = parameters {
            self.alerts.push(String::from_utf8_lossy(body).into());
        }
        if parameters == [&b"11"[..], b"?"] {
            _ = self
                .keyboard
                .write_all(format!("\x1b]11;rgb:{}\x07", self.background).as_bytes());
        }
    }

    fn unhandled_csi(
        &mut self,
        _: &mut Screen,
        _: Option<u8>,
        _: Option<u8>,
        _: &[&[u16]],
        last: char,
    ) {
        if last == 'c' {
            _ = self.keyboard.write_all(b"\x1b[?62c");
        }
    }
}

type Emulator = vt100::Parser<Effects>;

pub struct Terminal {
    child: Child,
    master: File,
    shared: Arc<(Mutex<Emulator>, Condvar)>,
}

impl Terminal {
    /// A dark terminal of 80 by 30.
    pub fn start(command: Command) -> Self {
        Self::with_background(command, "0000/0000/0000")
    }

    pub fn with_background(mut command: Command, background: &'static str) -> Self {
        // `OpenptFlags` has no `CLOEXEC` on macOS.
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let master = pty::openpt(OpenptFlags::from_bits_retain(flags.bits())).unwrap();
        pty::unlockpt(&master).unwrap();
        termios::tcsetwinsize(&master, window(80, 30)).unwrap();
        let name = pty::ptsname(&master, []).unwrap().into_string().unwrap();
        let open = || File::options().read(true).write(true).open(&name).unwrap();
        command.stdin(open()).stdout(open()).stderr(open());
        command
            .env("TERM", "xterm-256color")
            .env("COLORTERM", "truecolor");
        #[expect(
            unsafe_code,
            reason = "both calls are bare system calls, which is safe after a fork"
        )]
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        let (child, master) = (command.spawn().unwrap(), File::from(master));
        let keyboard = master.try_clone().unwrap();
        let effects = Effects {
            titles: Vec::new(),
            clipboard: Vec::new(),
            alerts: Vec::new(),
            writes: 0,
            background,
            keyboard,
        };
        let emulator = Emulator::new_with_callbacks(cells(30), cells(80), 0, effects);
        let shared = Arc::new((Mutex::new(emulator), Condvar::new()));
        let (output, reader) = (master.try_clone().unwrap(), shared.clone());
        std::thread::spawn(move || emulate(output, &reader));
        Self {
            child,
            master,
            shared,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&self, keys: &str) {
        (&self.master).write_all(keys.as_bytes()).unwrap();
    }

    /// Types a line and presses Enter.
    pub fn enter(&self, line: &str) {
        self.send(&format!("{line}\r"));
    }

    /// Resizes the window, and waits for the program to draw in it.
    pub fn resize(&self, columns: u16, rows: u16) {
        let writes = || self.look(|_, effects| effects.writes);
        let before = writes();
        self.shared
            .0
            .lock()
            .unwrap()
            .set_size(cells(rows), cells(columns));
        termios::tcsetwinsize(&self.master, window(columns, rows)).unwrap();
        wait_for("a new frame", || (writes() > before).then_some(()));
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_raw(self.id().cast_signed()).unwrap(), signal)
            .unwrap();
    }

    pub fn look<T>(&self, look: impl FnOnce(&Screen, &Effects) -> T) -> T {
        let emulator = self.shared.0.lock().unwrap();
        look(emulator.screen(), emulator.callbacks())
    }

    /// Waits for a whole frame that passes `test`, and gives its text.
    #[track_caller]
    pub fn until(&self, what: &str, test: impl Fn(&Screen, &str) -> bool) -> String {
        let (emulator, changed) = &*self.shared;
        let failing = |emulator: &mut Emulator| !test(emulator.screen(), &text(emulator.screen()));
        let (emulator, waited) = changed
            .wait_timeout_while(emulator.lock().unwrap(), PATIENCE / 3, failing)
            .unwrap();
        let screen = text(emulator.screen());
        drop(emulator);
        assert!(
            !waited.timed_out(),
            "gave up waiting for {what:?} on:\n{screen}"
        );
        screen
    }

    #[track_caller]
    pub fn shows(&self, wanted: &str) -> String {
        self.until(wanted, |_, screen| screen.contains(wanted))
    }

    #[track_caller]
    pub fn hides(&self, unwanted: &str) -> String {
        self.until(&format!("no {unwanted}"), |_, screen| {
            !screen.contains(unwanted)
        })
    }

    /// Waits until `wanted` is shown and no spinner is.
    #[track_caller]
    pub fn settles_on(&self, wanted: &str) -> String {
        self.until(wanted, |_, screen| {
            screen.contains(wanted) && !screen.contains(is_spinner)
        })
    }

    /// Waits for the end, checks that the terminal is as it was found, and gives the exit code.
    #[track_caller]
    pub fn exits_restored(&mut self) -> Option<i32> {
        let status = wait_for("the program to end", || self.child.try_wait().unwrap());
        self.until("the terminal to be restored", |screen, _| {
            let mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            !(screen.alternate_screen()
                || screen.hide_cursor()
                || screen.bracketed_paste()
                || mouse)
        });
        let modes = termios::tcgetattr(&self.master).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG));
        status.code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // A hang-up lets it end its commands and remove its temporary folder.
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.signal(if std::thread::panicking() {
                Signal::KILL
            } else {
                Signal::HUP
            });
            wait_for("the program to end", || self.child.try_wait().unwrap());
        }
    }
}

pub fn is_spinner(character: char) -> bool {
    ('\u{2800}'..='\u{28ff}').contains(&character)
}

/// Holds back half-written frames, as a terminal with synchronised output does.
fn emulate(mut output: File, (emulator, changed): &(Mutex<Emulator>, Condvar)) {
    let (mut chunk, mut pending) = ([0; 65_536], Vec::new());
    while let Ok(length @ 1..) = output.read(&mut chunk) {
        pending.extend_from_slice(&chunk[..length]);
        let last = |mark: &[u8]| {
            pending
                .windows(mark.len())
                .rposition(|window| window == mark)
        };
        let whole = last(FRAME_START)
            .filter(|start| Some(*start) > last(FRAME_END))
            .unwrap_or(pending.len());
        let mut emulator = emulator.lock().unwrap();
        emulator.process(pending.drain(..whole).as_slice());
        emulator.callbacks_mut().writes += usize::from(whole > 0);
        changed.notify_all();
    }
}

fn text(screen: &Screen) -> String {
    let rows = screen.rows(0, screen.size().1.get());
    rows.map(|row| format!("{}\n", row.trim_end())).collect()
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}

fn window(ws_col: u16, ws_row: u16) -> Winsize {
    Winsize {
        ws_row,
        ws_col,
        ws_xpixel: 0,
        ws_ypixel: 0,
    }
}
