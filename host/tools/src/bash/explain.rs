//! Tells the model what confinement did to a command, and how to ask for more.
//!
//! The kernel does not say what it refused, so this goes by the paths in the command and in its
//! error messages. It only explains; nothing is allowed or refused here.

use std::path::Path;

use pinfold_policy::{Act, Denial, Principal};
use pinfold_process::Exit;

use crate::Toolbox;

const WRITE_ERRORS: [&str; 6] = [
    "read-only file system",
    "resource busy",
    "permission denied",
    "operation not permitted",
    "erofs",
    "eacces",
];
const MOVE_ERRORS: [&str; 3] = ["cannot remove", "cannot move", "renaming"];
const NETWORK_ERRORS: [&str; 9] = [
    "network is unreachable",
    "could not resolve",
    "name resolution",
    "connection refused",
    "couldn't connect",
    "could not connect",
    "econnrefused",
    "enetunreach",
    "eai_again",
];
const MOST_WORDS: usize = 200;
const MOST_DENIALS: usize = 5;

pub(super) fn explain(
    toolbox: &Toolbox,
    command: &str,
    output: &str,
    exit: &Exit,
) -> Option<String> {
    let mentions = |text: &str, errors: &[&str]| {
        let text = text.to_lowercase();
        errors.iter().any(|error| text.contains(error))
    };
    let complaints: Vec<_> = output
        .lines()
        .filter(|line| mentions(line, &WRITE_ERRORS))
        .collect();
    let mut denials = exit.refusals.clone();
    let suspects = complaints
        .iter()
        .flat_map(|line| words(line))
        .map(|word| (word, true));
    // A hidden path looks empty or missing, so a command that names one gets no error to go by.
    let suspects = suspects.chain(words(command).map(|word| (word, false)));
    for (word, has_failed) in suspects.take(MOST_WORDS) {
        if denials.len() < MOST_DENIALS
            && let Some(denial) = denial_for(toolbox, word, has_failed, &denials)
        {
            denials.push(denial);
        }
    }

    let mut notes: Vec<_> = exit.set_aside.iter().map(ToString::to_string).collect();
    notes.extend(denials.iter().map(|denial| match &denial.capability {
        Some(capability) => format!("{denial}; that needs {capability}"),
        None => denial.to_string(),
    }));
    if exit.code != 0 && denials.is_empty() && !complaints.is_empty() {
        notes.push("Only the workspace and $TMPDIR can be written.".into());
    }
    if complaints.iter().any(|line| mentions(line, &MOVE_ERRORS)) {
        notes.push("A folder that holds a protected path, such as a repository, can be moved or removed only unconfined.".into());
    }
    if exit.code != 0 && exit.refusals.is_empty() && mentions(output, &NETWORK_ERRORS) {
        notes.push("Commands have a loopback of their own. A server on the user's needs net:localhost:<port>, and any other host needs net:<host> and a client that obeys HTTP_PROXY.".into());
    }
    (!notes.is_empty()).then(|| {
        format!(
            "[Confinement]\n{}\nIf the task needs this, run the command again with `allow` listing the capabilities, or failing that with `unconfined`, and the user will be asked. They can also use `pinfold grant agent <capability>`. For scratch files use $TMPDIR.",
            notes.join("\n")
        )
    })
}

/// The words that could be paths.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| {
        character.is_whitespace() || "'\"`‘’:;,()<>|&=".contains(character)
    })
    .filter(|word| word.contains('/') || word.starts_with('.'))
}

fn denial_for(toolbox: &Toolbox, word: &str, has_failed: bool, known: &[Denial]) -> Option<Denial> {
    let policy = toolbox.confinement.policy();
    let word = word
        .strip_prefix("$HOME/")
        .map_or(word.to_owned(), |rest| format!("~/{rest}"));
    // A command has its own of these.
    if ["/dev", "/proc"]
        .iter()
        .any(|own| Path::new(&word).starts_with(own))
    {
        return None;
    }
    let path = toolbox.resolve(&word).ok()?;
    // Messages begin with the name of the program that complains.
    let is_program = path.is_file() && path.parent().is_some_and(|folder| folder.ends_with("bin"));
    let act = match policy.allows(&Principal::Agent, Act::Read(&path)) {
        false if path.exists() => Act::Read(&path),
        _ if has_failed && !is_program => Act::Write(&path),
        _ => return None,
    };
    let denial = policy.foresee(&Principal::Agent, act).err()?;
    if known.contains(&denial) {
        return None;
    }
    policy.check(&Principal::Agent, act).err()
}
