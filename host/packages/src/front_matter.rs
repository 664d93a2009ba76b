//! The YAML between `---` fences at the top of a skill or a prompt template.

use std::path::Path;

use serde_json::{Map, Value};

use crate::discover::Scan;

/// Something wrong in the front matter, and its line in the file.
#[derive(Debug)]
struct Flaw {
    line: usize,
    message: String,
}

/// The fields of a file's front matter.
#[derive(Debug, Default)]
pub(crate) struct FrontMatter {
    fields: Map<String, Value>,
    /// Set when the YAML parsed only after its values were quoted.
    mended: Option<Flaw>,
}

/// Splits a file into its YAML, if it has any, and its body.
pub(crate) fn split(text: &str) -> (Option<&str>, &str) {
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim() == "---") else {
        return (None, text);
    };
    let mut end = opening.len();
    for line in lines {
        if line.trim_end() == "---" {
            return (
                Some(&text[opening.len()..end]),
                text[end + line.len()..].trim(),
            );
        }
        end += line.len();
    }
    (None, text)
}

impl FrontMatter {
    /// Parses the YAML of the file at `path`, and warns of what is wrong in it.
    pub fn read(scan: &mut Scan, path: &Path, yaml: &str) -> Option<Self> {
        let parsed = Self::parse(yaml);
        let (flaw, outcome) = match &parsed {
            Ok(matter) => (
                matter.mended.as_ref(),
                "read as plain text; put the value in quotes",
            ),
            Err(flaw) => (Some(flaw), "the file is skipped"),
        };
        if let Some(Flaw { line, message }) = flaw {
            scan.warn(
                path,
                format!("line {line} is not valid YAML ({message}): {outcome}"),
            );
        }
        parsed.ok()
    }

    fn parse(yaml: &str) -> Result<Self, Flaw> {
        match read_yaml(yaml) {
            Ok(fields) => Ok(Self {
                fields,
                mended: None,
            }),
            // People write `description: Use when: tests fail`, and other agents accept it.
            Err(flaw) => match read_yaml(&quote_values(yaml)) {
                Ok(fields) => Ok(Self {
                    fields,
                    mended: Some(flaw),
                }),
                Err(_) => Err(flaw),
            },
        }
    }

    /// A field as text, unless it is missing or blank.
    pub fn text(&self, key: &str) -> Option<String> {
        let (_, value) = self
            .fields
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))?;
        let text = as_text(value)?;
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn flag(&self, key: &str) -> bool {
        self.text(key)
            .is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        // `argument-hint: [file]` is a list to YAML and text to its author.
        Value::Array(items) => {
            let items: Option<Vec<String>> = items.iter().map(as_text).collect();
            Some(format!("[{}]", items?.join(", ")))
        }
        Value::Null | Value::Object(_) => None,
    }
}

fn read_yaml(yaml: &str) -> Result<Map<String, Value>, Flaw> {
    let fields: Option<Map<String, Value>> = serde_saphyr::from_str(yaml).map_err(|error| {
        let line = error
            .location()
            .map_or(1, |location| location.line() as usize);
        let message = error.without_snippet().to_string();
        // The parser counts its lines from the fence, so its own position would mislead.
        let message = message
            .split(" at line ")
            .next()
            .unwrap_or_default()
            .to_owned();
        Flaw {
            line: line + 1,
            message,
        }
    })?;
    Ok(fields.unwrap_or_default())
}

/// Quotes each top-level value that is not valid by itself, with its continuation lines.
fn quote_values(yaml: &str) -> String {
    let mut entries: Vec<String> = Vec::new();
    for line in yaml.split_inclusive('\n') {
        match entries.last_mut() {
            Some(entry) if line.starts_with([' ', '\t', '-', '\r', '\n']) => entry.push_str(line),
            _ => entries.push(line.to_owned()),
        }
    }
    for entry in &mut entries {
        if read_yaml(entry).is_err()
            && let Some((key, value)) = entry.split_once(':')
        {
            let lines: Vec<&str> = value.trim().lines().map(str::trim).collect();
            *entry = format!("{key}: {}\n", Value::from(lines.join(" ")));
        }
    }
    entries.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> FrontMatter {
        FrontMatter::parse(split(text).0.unwrap()).unwrap()
    }

    #[test]
    fn plain_values_that_are_not_yaml_load_with_a_warning() {
        let matter = parse(
            "---\nname: a\ndescription: Use when: tests\n  fail\nargument-hint: [a] [b]\n---",
        );
        assert_eq!(matter.text("description").unwrap(), "Use when: tests fail");
        assert_eq!(matter.text("argument-hint").unwrap(), "[a] [b]");
        assert_eq!(matter.mended.unwrap().line, 3);
    }

    #[test]
    fn folded_text_lists_and_unknown_keys_load_whole() {
        let matter = parse(
            "---\ndescription: >\n  One\n  two\nnotes: |\n  a\n  b\ntools: [read, bash]\n\
             metadata:\n  1: {deep: [null]}\n7: x\nempty:\ndisable-model-invocation: true\n---\n",
        );
        assert_eq!(matter.text("description").unwrap(), "One two");
        assert_eq!(matter.text("notes").unwrap(), "a\nb");
        assert_eq!(matter.text("tools").unwrap(), "[read, bash]");
        assert!(matter.flag("disable-model-invocation") && matter.mended.is_none());
    }

    #[test]
    fn fences() {
        assert_eq!(
            split("--- \r\na: b\r\n---\r\nbody\r\n"),
            (Some("a: b\r\n"), "body")
        );
        assert_eq!(split("---\n---"), (Some(""), ""));
        assert_eq!(split("---\nno end"), (None, "---\nno end"));
        assert!(parse("---\n---").text("name").is_none());
    }

    #[test]
    fn fuzz_front_matter() {
        let seeds = [
            "---\r\nname: a\r\ndescription: Use when: it\r\n  fails\r\nhint: [a] [b]\r\n---\r\nBody",
            "---\ndescription: >\n  é\nlist:\n- &a {b: 'c'}\n- *a\nnotes: |\n  a # b\nflag: !!bool true\n---\n",
        ];
        pinfold_test_support::fuzz(&seeds, |input| {
            let text = String::from_utf8_lossy(input);
            let (yaml, body) = split(&text);
            assert!(text.trim_end().ends_with(body.trim_end()));
            if let Some(Ok(matter)) = yaml.map(FrontMatter::parse) {
                let mut values = matter.fields.keys().filter_map(|key| matter.text(key));
                assert!(values.all(|value| !value.is_empty()));
            }
        });
    }
}
