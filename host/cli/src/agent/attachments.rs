//! The prompts on the command line, with `@file` arguments and piped input added to the first.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use pinfold_ai::Content;
use pinfold_base::{Dirs, FileError, Problem};
use pinfold_session::Prompt;
use pinfold_tools::{Picture, as_stored, as_utf8, text_of_file};
use serde_json::json;

/// Far more than any model's context.
const MAX_MEBIBYTES: u64 = 32;

/// What was piped to the process.
pub fn piped() -> Result<String, Problem> {
    let bytes = read_bounded(as_utf8(io::stdin().lock()), Path::new("standard input"))?;
    Ok(String::from_utf8_lossy(&bytes).trim().into())
}

/// A prompt for each word that is not an `@file`.
pub fn prompts(
    words: Vec<String>,
    piped: String,
    dirs: &Dirs,
    resize: bool,
) -> Result<Vec<Prompt>, Problem> {
    let find = |path: &str| as_stored(&dirs.expand(path), |_| true);
    // A sentence that opens with a mention is no file name, unless there is such a file.
    let is_file = |word: &String| {
        word.strip_prefix('@')
            .is_some_and(|path| !path.contains(char::is_whitespace) || find(path).is_some())
    };
    let (files, messages): (Vec<_>, Vec<_>) = words.into_iter().partition(is_file);
    let mut first = Prompt::default();
    let mut parts = vec![piped];
    for file in files {
        let path = find(&file[1..]).unwrap_or_else(|| dirs.expand(&file[1..]));
        parts.push(attach(&path, &mut first.images, resize)?);
    }
    let mut messages = messages.into_iter();
    let message = messages.next().unwrap_or_default();
    // A command is only one at the very start.
    parts.insert(
        if message.starts_with('/') {
            0
        } else {
            parts.len()
        },
        message,
    );
    parts.retain(|part| !part.is_empty());
    first.text = parts.join("\n\n");
    let prompts = [first].into_iter().chain(messages.map(Prompt::from));
    Ok(prompts
        .filter(|prompt| !prompt.text.trim().is_empty())
        .collect())
}

/// The text that stands for a file. An image goes to `images` besides.
fn attach(path: &Path, images: &mut Vec<Content>, resize: bool) -> Result<String, Problem> {
    let bytes = read_bounded(File::open(path).map_err(FileError::reading(path))?, path)?;
    let name = json!(path.to_string_lossy());
    let refuse = |cause: String| {
        Problem::new(
            format!("cannot attach {}: {cause}", path.display()),
            "attach UTF-8 or UTF-16 text, or a PNG, JPEG, GIF, WebP or BMP image",
        )
    };
    if Picture::is_image(&bytes) {
        let picture = Picture::prepare(Cursor::new(bytes), resize)
            .map_err(|error| refuse(error.to_string()))?;
        images.push(Content::image(
            BASE64_STANDARD.encode(picture.bytes),
            picture.mime_type,
        ));
        return Ok(format!("<file name={name}></file>"));
    }
    let text = text_of_file(bytes)
        .ok_or_else(|| refuse("it is neither text nor an image".into()))?
        .replace("</file>", "<\\/file>");
    Ok(format!("<file name={name}>\n{}\n</file>", text.trim_end()))
}

fn read_bounded(source: impl Read, name: &Path) -> Result<Vec<u8>, Problem> {
    let (mut bytes, limit) = (Vec::new(), MAX_MEBIBYTES << 20);
    if source
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(FileError::reading(name))? as u64
        > limit
    {
        return Err(Problem::new(
            format!("{} is larger than {MAX_MEBIBYTES} MiB", name.display()),
            "name the file in your message, and let the agent read the parts that it needs",
        ));
    }
    Ok(bytes)
}
