//! Reads the client's records.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::mpsc;

use super::ui::Client;

const LONGEST_RECORD: u64 = 64 << 20;

/// A command, or why a line is none.
pub type Line = Result<Value, String>;

/// The commands on standard input. Answers to dialogs go straight to `client`, so they never wait behind a command.
pub fn commands(client: Arc<Client>) -> mpsc::UnboundedReceiver<Line> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(line) = next(&mut input) {
            match line {
                Ok(answer) if answer["type"] == "extension_ui_response" => client.answer(answer),
                line => drop(sender.send(line)),
            }
        }
        client.leave();
    });
    receiver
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
