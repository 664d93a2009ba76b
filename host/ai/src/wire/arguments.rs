//! The arguments of a call, from the JSON that a model wrote.

use serde_json::{Value, json};

pub(super) fn parse_arguments(text: &str) -> Result<Value, String> {
    let parsed = serde_json::from_str(text)
        .or_else(|error| serde_json::from_str(&escape_strings(text)).map_err(|_| error));
    let problem = match parsed {
        _ if text.trim().is_empty() => return Ok(json!({})),
        Ok(Value::Null) => return Ok(json!({})),
        Ok(object @ Value::Object(_)) => return Ok(object),
        Ok(_) => "they are not an object".to_owned(),
        Err(error) => error.to_string(),
    };
    let sent = &text[..text.floor_char_boundary(2_000)];
    Err(format!(
        "The arguments must be one JSON object, but {problem}. They began: {sent}"
    ))
}

/// Escapes what a model left bare inside strings: control characters, and a backslash that begins no escape.
/// Nothing is added or closed, so a call that was cut short stays broken.
fn escape_strings(text: &str) -> String {
    let (mut escaped, mut is_in_string) = (String::with_capacity(text.len()), false);
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        match character {
            '\\' if is_in_string => {
                let is_escape = match rest.as_str().as_bytes() {
                    [b'u', digits @ ..] => digits
                        .get(..4)
                        .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
                    [next, ..] => br#""\/bfnrt"#.contains(next),
                    [] => false,
                };
                escaped.push('\\');
                escaped.extend(if is_escape { rest.next() } else { Some('\\') });
            }
            '\0'..' ' if is_in_string => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => {
                is_in_string ^= character == '"';
                escaped.push(character);
            }
        }
    }
    escaped
}
