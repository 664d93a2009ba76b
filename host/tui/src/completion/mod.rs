//! Works out what is being completed, and how a choice is put into the text.

use crate::list::List;

/// What the text before the cursor asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// A command's name, after `/`.
    Command,
    /// The argument of the named command.
    Argument(String),
    /// A file of the workspace, after `@`.
    Mention,
    /// Any path, after Tab.
    Path,
}

/// A word to complete.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub subject: Subject,
    /// The byte offset from which a choice replaces the text.
    pub start: usize,
    pub typed: String,
}

impl Query {
    /// The word that ends at the cursor. Bare paths are completed only when `asked`.
    pub fn at(before_cursor: &str, asked: bool) -> Option<Self> {
        let line = before_cursor.rsplit('\n').next()?;
        let open_quote = line
            .rsplit_once("@\"")
            .filter(|(_, path)| !path.contains('"'));
        let word = match open_quote {
            Some((before, _)) => &line[before.len()..],
            None => line.rsplit(char::is_whitespace).next()?,
        };
        let command = before_cursor
            .strip_prefix('/')
            .filter(|_| line == before_cursor);
        let command = command.map(|rest| rest.split_once(' ').ok_or(rest));
        let (subject, rest) = match (word.strip_prefix('@'), command) {
            (Some(path), _) => (Subject::Mention, path),
            (None, Some(Err(name))) if !name.contains('/') => (Subject::Command, name),
            (None, Some(Ok((name, rest)))) if !asked => (Subject::Argument(name.into()), rest),
            _ if asked => (Subject::Path, word),
            _ => return None,
        };
        let start = before_cursor.len() - rest.len();
        Some(Self {
            subject,
            start,
            typed: rest.trim_start_matches('"').into(),
        })
    }

    /// The text that stands for `choice`. A folder is left open, to go on into it.
    pub fn insertion(&self, choice: &str) -> String {
        let open = choice.ends_with('/');
        match self.subject {
            Subject::Argument(_) => choice.into(),
            Subject::Mention if choice.contains(' ') && open => format!("\"{choice}"),
            Subject::Mention if choice.contains(' ') => format!("\"{choice}\" "),
            _ if open => choice.into(),
            _ => format!("{choice} "),
        }
    }
}

/// The choices on offer for a query.
pub struct Menu {
    pub query: Query,
    pub list: List,
    /// The user has moved the selection.
    pub moved: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<(Subject, usize, String)> {
        Query::at(text, false).map(|query| (query.subject, query.start, query.typed))
    }

    #[test]
    fn tells_commands_arguments_and_mentions_apart() {
        assert_eq!(read("/mo"), Some((Subject::Command, 1, "mo".into())));
        assert_eq!(
            read("/model a/b"),
            Some((Subject::Argument("model".into()), 7, "a/b".into()))
        );
        assert_eq!(
            read("见 @\"my fi"),
            Some((Subject::Mention, 5, "my fi".into()))
        );
        assert_eq!(read("/etc/hosts"), None);
        assert_eq!(read("me@example.com"), None);
    }
}
