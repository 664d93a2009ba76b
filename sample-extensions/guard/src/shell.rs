//! Finds the programs that a command line would run.

use std::iter::Peekable;
use std::str::Chars;

const KEYWORDS: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do",
];
/// Programs that run some of their arguments as another.
const WRAPPERS: &[&str] = &[
    "command", "doas", "env", "exec", "find", "nice", "nohup", "sudo", "time", "timeout", "xargs",
];
const SHELLS: &[&str] = &["bash", "dash", "eval", "sh", "zsh"];

type Words = Vec<String>;

/// Each command's words, starting with its program's bare name.
pub fn simple_commands(line: &str) -> Vec<Words> {
    let mut found = Vec::new();
    split(&mut line.chars().peekable(), None, &mut found);
    let mut commands = Vec::new();
    for words in found {
        let is_prelude = |word: &String| word.contains('=') || KEYWORDS.contains(&word.as_str());
        let words = &words[words.iter().take_while(|word| is_prelude(word)).count()..];
        let is_wrapped = words
            .first()
            .is_some_and(|word| WRAPPERS.contains(&bare(word)));
        // A wrapper's own options are not known, so its command may start at any word.
        for start in 0..words.len().min(if is_wrapped { usize::MAX } else { 1 }) {
            let mut command = words[start..].to_vec();
            command[0] = bare(&command[0]).to_owned();
            if SHELLS.contains(&command[0].as_str()) {
                let script = command[1..].iter().skip_while(|word| word.starts_with('-'));
                commands.extend(simple_commands(
                    &script.cloned().collect::<Vec<_>>().join(" "),
                ));
            }
            commands.push(command);
        }
    }
    commands
}

fn bare(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Reads up to `closer`, adding each command's words to `found`.
fn split(rest: &mut Peekable<Chars<'_>>, closer: Option<char>, found: &mut Vec<Words>) {
    let (mut words, mut word, mut is_quoted) = (Words::new(), String::new(), false);
    let mut here_documents = Vec::new();
    while let Some(character) = rest.next() {
        match character {
            '\\' => word.extend(rest.next().filter(|escaped| *escaped != '\n')),
            '"' => is_quoted = !is_quoted,
            _ if Some(character) == closer && !is_quoted => break,
            '`' => split(rest, Some('`'), found),
            '$' if rest.next_if_eq(&'(').is_some() => split(rest, Some(')'), found),
            _ if is_quoted => word.push(character),
            '\'' => word.extend(rest.by_ref().take_while(|quoted| *quoted != '\'')),
            '(' => split(rest, Some(')'), found),
            '#' if word.is_empty() => while rest.next_if(|next| *next != '\n').is_some() {},
            '<' if rest.next_if_eq(&'<').is_some() => {
                if rest.next_if_eq(&'<').is_none() {
                    here_documents.push(delimiter(rest));
                }
            }
            '&' if word.ends_with(['>', '<']) => word.push(character),
            ' ' | '\t' | '\r' | ';' | '&' | '|' | ')' | '\n' => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                if !matches!(character, ' ' | '\t' | '\r') {
                    found.push(std::mem::take(&mut words));
                }
                if character == '\n' {
                    here_documents
                        .drain(..)
                        .for_each(|end| skip_lines_through(&end, rest));
                }
            }
            _ => word.push(character),
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    found.push(words);
}

/// The word that ends a here-document.
fn delimiter(rest: &mut Peekable<Chars<'_>>) -> String {
    while rest.next_if(|next| matches!(next, '-' | ' ')).is_some() {}
    let word = std::iter::from_fn(|| {
        rest.next_if(|next| !next.is_whitespace() && !";|&>)".contains(*next))
    });
    word.filter(|character| !matches!(character, '\'' | '"' | '\\'))
        .collect()
}

/// Skips a here-document. If its end never comes, `<<` was something else, such as a shift.
fn skip_lines_through(end: &str, rest: &mut Peekable<Chars<'_>>) {
    let mut ahead = rest.clone();
    while ahead.peek().is_some() {
        if ahead
            .by_ref()
            .take_while(|next| *next != '\n')
            .collect::<String>()
            .trim()
            == end
        {
            *rest = ahead;
            return;
        }
    }
}
