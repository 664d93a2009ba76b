//! Keys and header values in the user's files: text with `$VARIABLES`, or a `!command`.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub enum Setting {
    Text(Vec<Segment>),
    Command(String),
}

#[derive(Clone)]
pub enum Segment {
    Literal(String),
    Variable(String),
}

/// Looks up a variable; an empty one is unset.
pub type Variables<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

impl Setting {
    /// Text that stays as it is, as everything from an extension must.
    pub fn literal(text: &str) -> Self {
        Self::Text(vec![Segment::Literal(text.into())])
    }

    pub fn variable(name: &str) -> Self {
        Self::Text(vec![Segment::Variable(name.into())])
    }

    /// Reads `!command`, `$NAME` and `${NAME}`; `$$` and `$!` stand for `$` and `!`.
    pub fn parse(text: &str) -> Self {
        match text.trim().strip_prefix('!') {
            Some(command) => Self::Command(command.into()),
            None => Self::Text(segments(text)),
        }
    }

    /// The variables that it reads. For a command, those that its text mentions.
    pub fn variables(&self) -> Vec<String> {
        let segments = match self {
            Self::Text(segments) => segments.clone(),
            Self::Command(command) => segments(command),
        };
        let name = |segment| match segment {
            Segment::Variable(name) => Some(name),
            Segment::Literal(_) => None,
        };
        segments.into_iter().filter_map(name).collect()
    }

    /// The first variable that it needs and that is not set.
    pub fn missing(&self, variables: Variables) -> Option<String> {
        let needed = if matches!(self, Self::Text(_)) {
            self.variables()
        } else {
            Vec::new()
        };
        needed.into_iter().find(|name| variables(name).is_none())
    }
}

fn segments(mut rest: &str) -> Vec<Segment> {
    let mut segments = Vec::new();
    while let Some((before, after)) = rest.split_once('$') {
        segments.push(Segment::Literal(before.into()));
        let braced = after
            .strip_prefix('{')
            .and_then(|inner| inner.split_once('}'));
        let end = after
            .find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
            .unwrap_or(after.len());
        let (name, tail) = braced.unwrap_or(after.split_at(end));
        let segment;
        (segment, rest) = if after.starts_with(['$', '!']) {
            (Segment::Literal(after[..1].into()), &after[1..])
        } else if name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            (Segment::Variable(name.into()), tail)
        } else {
            (Segment::Literal("$".into()), after)
        };
        segments.push(segment);
    }
    segments.push(Segment::Literal(rest.into()));
    segments
}

/// Resolves settings, running each command once.
#[derive(Default)]
pub struct Resolver(tokio::sync::Mutex<HashMap<String, String>>);

impl Resolver {
    /// Commands run in `folder`, so that a relative path never names a script of the workspace.
    pub async fn resolve(
        &self,
        setting: &Setting,
        variables: Variables<'_>,
        folder: &Path,
    ) -> Result<String, String> {
        match setting {
            Setting::Text(segments) => {
                let text = segments.iter().map(|segment| match segment {
                    Segment::Literal(text) => Ok(text.clone()),
                    Segment::Variable(name) => {
                        variables(name).ok_or_else(|| format!("the variable {name} is not set"))
                    }
                });
                Ok(text.collect::<Result<String, _>>()?.trim().to_owned())
            }
            Setting::Command(command) => {
                let mut outputs = self.0.lock().await;
                if !outputs.contains_key(command) {
                    outputs.insert(command.clone(), run(command, folder).await?);
                }
                Ok(outputs[command].clone())
            }
        }
    }
}

async fn run(command: &str, folder: &Path) -> Result<String, String> {
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell
        .args(["-c", command])
        .current_dir(folder)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(COMMAND_TIMEOUT, shell.output()).await;
    let output =
        output.map_err(|_| format!("its command did not end within {COMMAND_TIMEOUT:?}"))?;
    let output = output.map_err(|error| format!("its command could not start: {error}"))?;
    match String::from_utf8_lossy(&output.stdout).trim() {
        _ if !output.status.success() => Err(format!(
            "its command ended with {}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        )),
        "" => Err("its command printed nothing".into()),
        printed => Ok(printed.to_owned()),
    }
}
