//! The product has no way to panic on demand, so this test runs itself in a pseudo-terminal.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{LocalModes, tcgetattr};

use super::{ENTER, LEAVE, Takeover};

#[test]
fn a_panic_on_any_thread_gives_the_terminal_back_before_it_is_reported() {
    if std::env::var_os("PINFOLD_TEST_PANIC").is_some() {
        std::mem::forget(Takeover::begin().unwrap());
        std::thread::spawn(|| panic!("on purpose"))
            .join()
            .unwrap_err();
        return;
    }
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::unlockpt(&master).unwrap();
    let name = pty::ptsname(&master, []).unwrap().into_string().unwrap();
    let open = || Stdio::from(File::options().read(true).write(true).open(&name).unwrap());
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["--nocapture", "a_panic_on_any_thread"])
        .env("PINFOLD_TEST_PANIC", "1")
        .stdin(open())
        .stdout(open())
        .stderr(open())
        .spawn()
        .unwrap();
    let (mut master, mut output) = (File::from(master), String::new());
    // The end of a pseudo-terminal's output is an error on Linux.
    _ = master.read_to_string(&mut output);
    assert!(child.wait().unwrap().success(), "{output}");
    let places = [ENTER, LEAVE, "on purpose"].map(|text| output.find(text).unwrap());
    assert!(places.is_sorted(), "{output}");
    let modes = tcgetattr(&master).unwrap().local_modes;
    assert!(modes.contains(LocalModes::ICANON | LocalModes::ECHO));
}
