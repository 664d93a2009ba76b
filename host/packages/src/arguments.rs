//! The arguments of a prompt template: how they are split, and where they go.

/// Splits `/name rest` into its two parts.
pub fn split_command(input: &str) -> Option<(&str, &str)> {
    let command = input.strip_prefix('/')?;
    let (name, rest) = command
        .split_once(char::is_whitespace)
        .unwrap_or((command, ""));
    Some((name, rest.trim()))
}

/// Splits at white space. A quote counts only where it opens an argument and is closed later.
pub fn split(text: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (mut argument, after) = quoted(rest).unwrap_or((String::new(), rest));
        let end = after.find(char::is_whitespace).unwrap_or(after.len());
        argument.push_str(&after[..end]);
        arguments.push(argument);
        rest = after[end..].trim_start();
    }
    arguments
}

fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.get(..1).filter(|first| ["\"", "'"].contains(first))?;
    let inside = &text[1..];
    let (end, _) = inside
        .match_indices(quote)
        .find(|(at, _)| !inside[..*at].ends_with('\\'))?;
    Some((
        inside[..end].replace(&format!("\\{quote}"), quote),
        &inside[end + 1..],
    ))
}

/// Fills the placeholders in one pass, so an argument that looks like one stays as typed.
pub(crate) fn substitute(template: &str, arguments: &[String]) -> String {
    let mut result = String::with_capacity(template.len());
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('$') {
        let (value, after) = placeholder(after, arguments).unwrap_or(("$".to_owned(), after));
        result.push_str(before);
        result.push_str(&value);
        rest = after;
    }
    result + rest
}

/// The value of the placeholder that `text` starts with, and the text after it.
fn placeholder<'a>(text: &'a str, arguments: &[String]) -> Option<(String, &'a str)> {
    let Some(braced) = text.strip_prefix('{') else {
        return variable(text, arguments);
    };
    let (inside, rest) = braced.split_once('}')?;
    let (value, modifier) = variable(inside, arguments)?;
    if let Some(default) = modifier.strip_prefix(":-") {
        return Some((
            if value.is_empty() {
                default.to_owned()
            } else {
                value
            },
            rest,
        ));
    }
    let (start, after_start) = number(inside.strip_prefix("@:")?)?;
    let length = match after_start {
        "" => usize::MAX,
        _ => {
            number(after_start.strip_prefix(':')?)
                .filter(|(_, after)| after.is_empty())?
                .0
        }
    };
    let from_start = arguments.get(start.saturating_sub(1)..).unwrap_or_default();
    Some((from_start[..length.min(from_start.len())].join(" "), rest))
}

fn variable<'a>(text: &'a str, arguments: &[String]) -> Option<(String, &'a str)> {
    if let Some(rest) = text
        .strip_prefix('@')
        .or_else(|| text.strip_prefix("ARGUMENTS"))
    {
        return Some((arguments.join(" "), rest));
    }
    let (position, rest) = number(text)?;
    let argument = position
        .checked_sub(1)
        .and_then(|index| arguments.get(index));
    Some((argument.cloned().unwrap_or_default(), rest))
}

fn number(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes() {
        assert_eq!(split(r#" "a b"c doesn't '' "#), ["a bc", "doesn't", ""]);
        assert_eq!(
            split(r#""the \"fast\" C:\x" 'open é"#),
            [r#"the "fast" C:\x"#, "'open", "é"]
        );
    }

    #[test]
    fn placeholders() {
        let arguments = split("a $2 c");
        for (template, expected) in [
            ("$1|$3|$4|$0", "a|c||"),
            ("$@|$ARGUMENTS", "a $2 c|a $2 c"),
            ("${1:-x}|${9:-x y}", "a|x y"),
            ("${@:2}|${@:2:1}|${@:9}|${@:0:1}", "$2 c|$2||a"),
            ("$ $x ${HOME} ${1} ${@:2", "$ $x ${HOME} ${1} ${@:2"),
        ] {
            assert_eq!(substitute(template, &arguments), expected);
        }
        assert_eq!(substitute("${@:-all}", &[]), "all");
    }
}
