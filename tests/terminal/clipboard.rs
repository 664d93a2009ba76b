//! Ctrl+V, with a script in the place of the desktop's program.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use pinfold_test_support::{ModelServer, Reply, assert_has};

use crate::pty::Terminal;
use crate::{CONTROL_U, open, user_of};

const CONTROL_V: &str = "\x16";
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const PROGRAM: &str = r#"#!/bin/sh
case "$*" in
*TARGETS | --list-types) cat ~/types ;;
*image/png) cat ~/image ;;
*) printf 'some words' ;;
esac
"#;

#[test]
fn an_image_is_pasted_and_sent_unless_its_marker_is_deleted() {
    for (variable, program) in [("WAYLAND_DISPLAY", "wl-paste"), ("DISPLAY", "xclip")] {
        let server = ModelServer::script([Reply::text("A dot.")]);
        let home = user_of(&server);
        std::fs::set_permissions(
            home.write(format!("~/bin/{program}"), PROGRAM),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        home.write("~/image", BASE64_STANDARD.decode(PIXEL).unwrap());
        home.write("~/types", "text/html\nimage/png\n");
        let mut command = home.command([""; 0]);
        command.env(variable, "none").env(
            "PATH",
            format!("{}:/usr/bin:/bin", home.path("~/bin").display()),
        );
        let terminal = Terminal::start(command);
        terminal.settles_on("~/work");
        terminal.send(CONTROL_V);
        terminal.shows("[image #1]");
        terminal.send(&format!("{CONTROL_U}{CONTROL_V}"));
        terminal.shows("[image #2]");
        home.write("~/types", "text/plain\n");
        terminal.send(CONTROL_V);
        terminal.shows("[image #2]some words");
        terminal.send("\r");
        terminal.settles_on("A dot.");
        let sent = server.requests()[0].to_string();
        assert_has(&sent, "[image #2]some words");
        assert_eq!(sent.matches(PIXEL).count(), 1);
    }
}

#[test]
fn without_a_desktop_it_says_what_to_do() {
    let server = ModelServer::script([]);
    let home = user_of(&server);
    let terminal = open(&home, &[]);
    terminal.send(CONTROL_V);
    terminal.shows("name an image by its path");
}
