//! JSON that JavaScript writes and reads but serde_json refuses.

use serde::de::DeserializeOwned;

/// serde_json stops at 128 levels.
const MAX_DEPTH: usize = 100;

/// Parses a line, mending it first if it must.
pub(super) fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    serde_json::from_slice(line)
        .or_else(|_| serde_json::from_slice(&mend(String::from_utf8_lossy(line).as_bytes())))
        .ok()
}

/// Makes U+FFFD of half a surrogate pair, and `null` of an infinite number or a value nested too deep.
fn mend(json: &[u8]) -> Vec<u8> {
    let mut mended = Vec::with_capacity(json.len());
    let (mut rest, mut depth, mut in_string) = (json, 0_usize, false);
    while let Some(&byte) = rest.first() {
        let (mut length, mut replacement) = (1, None::<&[u8]>);
        let shown = depth <= MAX_DEPTH;
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => match (code_unit(rest), rest.get(6..).and_then(code_unit)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => length = 12,
                (Some(0xD800..=0xDFFF), _) => (length, replacement) = (6, Some(&b"\\ufffd"[..])),
                _ => length = rest.len().min(2),
            },
            _ if in_string => {}
            b'{' | b'[' => {
                depth += 1;
                replacement = (depth > MAX_DEPTH).then_some(b"null");
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'-' | b'0'..=b'9' => {
                length = rest
                    .iter()
                    .take_while(|byte| b"+-.eE0123456789".contains(byte))
                    .count();
                let number = str::from_utf8(&rest[..length])
                    .ok()
                    .and_then(|text| text.parse::<f64>().ok());
                replacement = number.is_some_and(f64::is_infinite).then_some(b"null");
            }
            _ => {}
        }
        if shown {
            mended.extend_from_slice(replacement.unwrap_or(&rest[..length]));
        }
        rest = &rest[length..];
    }
    mended
}

/// The value of a leading `\uXXXX`.
fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::parse;

    #[test]
    fn half_pairs_are_replaced_and_whole_ones_kept() {
        let line = br#"["cut \ud83d", "\ude00\ud83d\ude00", "\\ud83d"]"#;
        assert_eq!(
            parse(line),
            Some(json!(["cut \u{fffd}", "\u{fffd}😀", "\\ud83d"]))
        );
    }

    #[test]
    fn infinite_numbers_and_stray_bytes_are_replaced() {
        assert_eq!(
            parse(b"[1e999, -2.5, \"1e999 \xff\"]"),
            Some(json!([null, -2.5, "1e999 \u{fffd}"]))
        );
    }

    #[test]
    fn deep_values_are_cut_and_their_neighbours_kept() {
        let line = format!(
            r#"{{"deep":{}"]"{},"next":1}}"#,
            "[".repeat(500),
            "]".repeat(500)
        );
        assert_eq!(parse::<Value>(line.as_bytes()).unwrap()["next"], 1);
    }

    #[test]
    fn a_torn_line_stays_unreadable() {
        assert_eq!(parse::<Value>(br#"{"a":"b\"#), None);
    }
}
