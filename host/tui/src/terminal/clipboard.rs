//! Reads the desktop's clipboard, with the program that the desktop has for it.

use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pinfold_ai::Content;
use pinfold_base::Problem;
use tokio::io::AsyncReadExt;

const LARGEST: u64 = 32 << 20;
const TIMEOUT: Duration = Duration::from_secs(10);
const IMAGE_TYPES: [&str; 5] = [
    "image/png",
    "image/jpeg",
    "image/webp",
    "image/gif",
    "image/bmp",
];
/// Prints the clipboard's image as a PNG in base64, or nothing.
const MACOS_IMAGE: &str = include_str!("clipboard-image.js");

/// The image on the clipboard, or else its text.
pub async fn read() -> Result<Content, Problem> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let text = |bytes: Vec<u8>| Content::text(String::from_utf8_lossy(&bytes));
    let (types, typed, plain): (&[&str], &[&str], &[&str]) = if is_set("WAYLAND_DISPLAY") {
        (
            &["wl-paste", "--list-types"],
            &["wl-paste", "--type"],
            &["wl-paste", "--no-newline", "--type", "text"],
        )
    } else if cfg!(target_os = "macos") {
        let image = output(&["osascript", "-l", "JavaScript", "-e", MACOS_IMAGE]).await?;
        return Ok(match String::from_utf8_lossy(&image).trim() {
            "" => text(output(&["pbpaste"]).await?),
            data => Content::image(data, "image/png"),
        });
    } else if is_set("DISPLAY") {
        const PLAIN: &[&str] = &["xclip", "-selection", "clipboard", "-o"];
        (
            &["xclip", "-selection", "clipboard", "-o", "-t", "TARGETS"],
            &["xclip", "-selection", "clipboard", "-o", "-t"],
            PLAIN,
        )
    } else {
        return Err(Problem::new(
            "there is no desktop here whose clipboard could be read",
            "paste text with your terminal's own key, and name an image by its path",
        ));
    };
    let offered = String::from_utf8_lossy(&output(types).await?).into_owned();
    Ok(
        match IMAGE_TYPES
            .into_iter()
            .find(|kind| offered.lines().any(|line| line == *kind))
        {
            Some(kind) => Content::image(
                BASE64_STANDARD.encode(output(&[typed, &[kind]].concat()).await?),
                kind,
            ),
            None => text(output(plain).await?),
        },
    )
}

/// What a program prints. These fail when the clipboard is empty, and then print nothing.
async fn output(words: &[&str]) -> Result<Vec<u8>, Problem> {
    let failed = |cause: &dyn std::fmt::Display| {
        format!("cannot read the clipboard with `{}`: {cause}", words[0])
    };
    let mut command = tokio::process::Command::new(words[0]);
    command
        .args(&words[1..])
        .current_dir("/")
        .kill_on_drop(true);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| {
        Problem::new(
            failed(&error),
            "install wl-clipboard for Wayland, or xclip for X11",
        )
    })?;
    let mut bytes = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        let read =
            tokio::time::timeout(TIMEOUT, stdout.take(LARGEST + 1).read_to_end(&mut bytes)).await;
        read.unwrap_or_else(|late| Err(late.into()))
            .map_err(|error| Problem::plain(failed(&error)))?;
    }
    if bytes.len() as u64 > LARGEST {
        return Err(Problem::plain(failed(&"it holds more than 32 MiB")));
    }
    Ok(bytes)
}
