//! Git's settings files, read as git reads them.

use std::fmt;
use std::iter::Peekable;

/// One setting. Its section and key are in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// `remote` in `remote.origin.url`.
    pub section: String,
    /// `origin` there.
    pub subsection: Option<String>,
    /// `url` there.
    pub key: String,
    /// A key that stands alone is `true`.
    pub value: String,
}

impl Entry {
    /// Whether it has this section and key, with any subsection.
    pub fn is(&self, section: &str, key: &str) -> bool {
        self.section == section && self.key == key
    }
}

/// The entry as a section of its own.
impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| {
            let text = text.replace('\\', r"\\").replace('"', "\\\"");
            format!("\"{}\"", text.replace('\n', r"\n"))
        };
        write!(formatter, "[{}", self.section)?;
        if let Some(subsection) = &self.subsection {
            write!(formatter, " {}", quoted(subsection))?;
        }
        writeln!(formatter, "]\n\t{} = {}", self.key, quoted(&self.value))
    }
}

/// Every entry in order, or `None` for a file that git would refuse or might read otherwise.
pub fn parse(bytes: &[u8]) -> Option<Vec<Entry>> {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    if text.contains(['\0', '\r']) {
        return None;
    }
    let mut rest = (text.strip_prefix('\u{feff}').unwrap_or(&text))
        .chars()
        .peekable();
    let (mut entries, mut header) = (Vec::new(), None);
    while let Some(next) = rest.next() {
        match next {
            ' ' | '\t' | '\n' => {}
            '#' | ';' => _ = rest.find(|next| *next == '\n'),
            '[' => header = Some(section(&mut rest)?),
            first if first.is_ascii_alphabetic() => {
                let (section, subsection) = header.clone()?;
                let key = format!("{first}{}", name(&mut rest, "-"));
                skip_blanks(&mut rest);
                let value = match rest.next() {
                    None | Some('\n') => "true".to_owned(),
                    Some('=') => value(&mut rest)?,
                    Some(_) => return None,
                };
                entries.push(Entry {
                    section,
                    subsection,
                    key: key.to_ascii_lowercase(),
                    value,
                });
            }
            _ => return None,
        }
    }
    Some(entries)
}

type Text<'a> = Peekable<std::str::Chars<'a>>;

fn skip_blanks(rest: &mut Text<'_>) {
    while rest.next_if(|next| matches!(next, ' ' | '\t')).is_some() {}
}

fn name(rest: &mut Text<'_>, signs: &str) -> String {
    let is_part = |next: &char| next.is_ascii_alphanumeric() || signs.contains(*next);
    std::iter::from_fn(|| rest.next_if(is_part)).collect()
}

fn section(rest: &mut Text<'_>) -> Option<(String, Option<String>)> {
    let mut whole = name(rest, "-.").to_ascii_lowercase();
    if rest.next_if_eq(&']').is_none() {
        skip_blanks(rest);
        rest.next_if_eq(&'"')?;
        whole.push('.');
        loop {
            match rest.next().filter(|next| *next != '\n')? {
                '"' => break,
                '\\' => whole.push(rest.next().filter(|next| *next != '\n')?),
                other => whole.push(other),
            }
        }
        rest.next_if_eq(&']')?;
    }
    Some(match whole.split_once('.') {
        Some((section, subsection)) => (section.into(), Some(subsection.into())),
        None => (whole, None),
    })
}

fn value(rest: &mut Text<'_>) -> Option<String> {
    let (mut value, mut blanks, mut is_quoted) = (String::new(), String::new(), false);
    while let Some(next) = rest.next().filter(|next| *next != '\n') {
        match next {
            ' ' | '\t' if !is_quoted && value.is_empty() => continue,
            ' ' | '\t' if !is_quoted => {
                blanks.push(next);
                continue;
            }
            '#' | ';' if !is_quoted => {
                rest.find(|next| *next == '\n');
                break;
            }
            _ => value.push_str(&std::mem::take(&mut blanks)),
        }
        match next {
            '"' => is_quoted = !is_quoted,
            '\\' => match rest.next().unwrap_or('\n') {
                '\n' => {}
                'n' => value.push('\n'),
                't' => value.push('\t'),
                'b' => value.push('\u{8}'),
                plain @ ('\\' | '"') => value.push(plain),
                _ => return None,
            },
            other => value.push(other),
        }
    }
    (!is_quoted).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: [&str; 9] = [
        "\u{feff}[core]\r\n\tbare = false ; why\r\n[Remote \"Or\\\"igin\"] URL = a b  # c\r\n",
        "[core] hooksPath = here\n[core.Old]\nflag\n",
        "[user]\n\tname = a\\\n[core]\n\temail = \" x;y \"\\t\\n\n",
        "[a.b \"c\"]\nd=\n# [e]\n;f = g\n",
        "[user]\nname = a # \\\n[core]\npager = b",
        "[user]\nname = \"a\n",
        "[user]\nfirst_name = a\n",
        "[user \"a\" ]\nname = a\n",
        "[user]\nname = \\q\n",
    ];

    #[test]
    fn it_reads_what_git_reads_and_writes_the_same_back() {
        for sample in SAMPLES {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, sample).unwrap();
            let mut git = std::process::Command::new("git");
            git.args(["config", "--list", "-z", "--file"]);
            let listed = git.arg(file.path()).output().unwrap();
            let listed = listed.status.success().then(|| {
                let listed = String::from_utf8(listed.stdout).unwrap();
                listed.replace("flag\0", "flag\ntrue\0")
            });
            let entries = parse(sample.as_bytes());
            let spell = |entry: &Entry| {
                let middle = entry.subsection.iter().map(|name| format!("{name}."));
                let middle: String = middle.collect();
                format!("{}.{middle}{}\n{}\0", entry.section, entry.key, entry.value)
            };
            let ours = entries.as_ref().map(|all| all.iter().map(spell).collect());
            assert_eq!(ours, listed, "{sample}");
        }
    }

    #[test]
    fn fuzz_git_settings() {
        pinfold_test_support::fuzz(&SAMPLES, |input| {
            if let Some(entries) = parse(input) {
                let written: String = entries.iter().map(ToString::to_string).collect();
                assert_eq!(parse(written.as_bytes()), Some(entries));
            }
        });
    }
}
