//! Reads the client's records.

use std::io::{BufRead, Read};
use std::sync::Arc;

use futures::executor::block_on;
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::dialogs::Dialogs;

const LONGEST_RECORD: u64 = 64 << 20;

/// Reading pauses while this much waits to be carried out.
const MAX_WAITING_BYTES: u32 = 64 << 20;
/// About what a parsed record takes beyond its text.
const RECORD_OVERHEAD: u64 = 512;

/// A command, or why a line is none.
pub type Line = Result<Value, String>;

/// A client's commands.
pub struct Commands(mpsc::UnboundedReceiver<(Line, OwnedSemaphorePermit)>);

impl Commands {
    /// Answers to dialogs go straight to `dialogs`, so they do not wait for the commands before them.
    pub fn read(input: impl BufRead + Send + 'static, dialogs: Arc<Dialogs>) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        let room = Arc::new(Semaphore::new(MAX_WAITING_BYTES as usize));
        std::thread::spawn(move || {
            // Only to count what is read.
            let mut input = input.take(u64::MAX);
            while let Some(line) = next(&mut input) {
                let size = u64::MAX - input.limit() + RECORD_OVERHEAD;
                input.set_limit(u64::MAX);
                match line {
                    Ok(answer) if answer["type"] == "extension_ui_response" => {
                        dialogs.answer(&answer);
                    }
                    line => {
                        let size = size.min(MAX_WAITING_BYTES.into()) as u32;
                        if let Ok(place) = block_on(room.clone().acquire_many_owned(size)) {
                            drop(sender.send((line, place)));
                        }
                    }
                }
            }
            dialogs.seat.stop_answering();
        });
        Self(receiver)
    }

    pub async fn next(&mut self) -> Option<Line> {
        self.0.recv().await.map(|(line, _place)| line)
    }
}

/// The next record. Only a line feed ends one: other separators are valid inside JSON strings.
fn next(input: &mut impl BufRead) -> Option<Line> {
    loop {
        let mut line = Vec::new();
        let length = input
            .take(LONGEST_RECORD + 1)
            .read_until(b'\n', &mut line)
            .ok()
            .filter(|length| *length > 0)?;
        if length as u64 > LONGEST_RECORD && !line.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
            return Some(Err(format!(
                "the line is longer than the limit of {} MiB",
                LONGEST_RECORD >> 20
            )));
        }
        let line = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        if !line.is_empty() {
            return Some(
                serde_json::from_slice(line)
                    .map_err(|error| format!("the line is not JSON: {error}")),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::super::command::Command;
    use super::*;

    #[test]
    fn fuzz_rpc() {
        let seeds = [
            "\u{feff}{\"id\":1,\"type\":\"get_entries\",\"since\":\"a\"}\r\n\n{\"type\":\"set_thinking_level\",\"level\":\"high\"}",
            r#"{"type":"prompt","message":"\ud83d\ude00","streamingBehavior":"followUp","images":[{"data":"","mimeType":"image/png"}]}"#,
        ];
        pinfold_test_support::fuzz(&seeds, |input| {
            let lines = input.split(|byte| *byte == b'\n');
            let said = lines.filter(|line| !matches!(line.trim_ascii(), b"" | b"\xef\xbb\xbf"));
            let mut rest = input;
            let records: Vec<_> = std::iter::from_fn(|| next(&mut rest)).collect();
            assert!(
                records.len() >= said.count(),
                "a line would get no response"
            );
            for record in records.into_iter().flatten() {
                if let Err(error) = Command::deserialize(&record) {
                    assert!(!error.to_string().is_empty());
                }
            }
        });
    }
}
