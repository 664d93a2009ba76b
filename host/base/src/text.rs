//! Keeps untrusted text from acting on a terminal, a shell or markup.

use std::borrow::Cow;

/// Whether a terminal would act on a character, or reorder the text around it, rather than show it.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, must_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&must_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if must_escape(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Text that is safe to print: line ends and tabs stay, and other control characters are spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let must_escape = |character| is_active(character) && !matches!(character, '\n' | '\t');
    if text.contains("\r\n") {
        return Cow::Owned(escape(&text.replace("\r\n", "\n"), must_escape).into_owned());
    }
    escape(text, must_escape)
}

/// Like [`printable`], for a name or a path inside a line of ours, which must not start another.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, is_active)
}

/// One word of a command line that we suggest, quoted so that pasting it runs nothing else.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain =
        |character: char| character.is_alphanumeric() || "-_./:@~+=,".contains(character);
    if !word.is_empty() && !word.starts_with(['~', '=']) && word.chars().all(is_plain) {
        return Cow::Borrowed(word);
    }
    Cow::Owned(format!("'{}'", one_line(word).replace('\'', r"'\''")))
}

/// Text that is safe between HTML or XML tags, and in a double-quoted attribute.
pub fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// The one of `known` that `key` is a slip for: it differs only in case, `_`, `-` or spaces.
pub fn meant_key<'k>(key: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let bare = |text: &str| text.replace(['_', '-', ' '], "").to_lowercase();
    let slip = bare(key);
    known
        .into_iter()
        .find(|one| *one != key && bare(one) == slip)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_are_spelled_out() {
        assert_eq!(
            printable("a\x1b]0;t\x07\r\n\tb\r\u{9b}"),
            "a\\u{1b}]0;t\\u{7}\n\tb\\r\\u{9b}"
        );
        assert_eq!(one_line("a\nb\u{202e}"), "a\\nb\\u{202e}");
        assert_eq!(printable("中文 👩‍💻"), "中文 👩‍💻");
    }

    #[test]
    fn suggested_words_are_quoted_only_when_a_shell_would_act_on_them() {
        assert_eq!(shell_word("read:~/notes"), "read:~/notes");
        assert_eq!(shell_word("net:*.example.com"), "'net:*.example.com'");
        assert_eq!(shell_word("read:a'$(b)"), r"'read:a'\''$(b)'");
    }
}
