//! Opens a page in the user's browser.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// Tries to, where there is a desktop or `BROWSER` names a program. The caller shows `url` as well.
pub fn open(url: &str) {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let usual = if cfg!(target_os = "macos") {
        variable("SSH_CONNECTION").is_none().then_some("open")
    } else {
        variable("DISPLAY")
            .or(variable("WAYLAND_DISPLAY"))
            .map(|_| "xdg-open")
    };
    let Some(program) = variable("BROWSER").or(usual.map(str::to_owned)) else {
        return;
    };
    let mut opener = Command::new(program);
    // In a group of its own, so that Ctrl+C does not end the browser.
    opener.arg(url).current_dir("/").process_group(0);
    opener
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    std::thread::spawn(move || opener.status());
}
