//! The parts of Pi's command line that clap has no form for.

use std::ffi::OsString;

use clap::Command;
use pinfold_base::Problem;
use pinfold_extensions::Extensions;

/// Marks a flag that only an extension can know. No real argument holds this character.
const UNKNOWN_FLAG: char = '\0';

const LONG_SHORTS: [(&str, &str); 9] = [
    ("-xt", "--exclude-tools"),
    ("-nbt", "--no-builtin-tools"),
    ("-nt", "--no-tools"),
    ("-ne", "--no-extensions"),
    ("-ns", "--no-skills"),
    ("-np", "--no-prompt-templates"),
    ("-nc", "--no-context-files"),
    ("-na", "--no-approve"),
    ("-v", "--version"),
];

/// The same arguments as clap can parse them: our flags first, then the messages and unknown flags in their order.
pub fn normalize(
    command: &Command,
    mut arguments: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    let mut flags = Vec::from_iter(arguments.next());
    let mut arguments = arguments.peekable();
    let mut words = vec![OsString::from("--")];
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let text = LONG_SHORTS
            .iter()
            .find(|(short, _)| *short == text)
            .map_or(&*text, |(_, long)| long);
        let name = text.split('=').next().unwrap_or_default();
        let known = command
            .get_arguments()
            .find(|flag| match name.strip_prefix("--") {
                Some(long) => flag.get_long() == Some(long),
                None => flag
                    .get_short()
                    .is_some_and(|short| name == format!("-{short}")),
            });
        let is_prose = !name.starts_with('-')
            || name == "-"
            || name.starts_with("---")
            || name.contains(char::is_whitespace);
        match known {
            _ if text == "--" => words.extend(&mut arguments),
            _ if is_prose => words.push(argument),
            Some(flag) if name == text && flag.get_action().takes_values() => {
                // A value may start with a dash, as in `--tools -write`, unless it may also be left out.
                let is_optional = flag
                    .get_num_args()
                    .is_some_and(|range| range.min_values() == 0);
                let value = arguments.next_if(|next| {
                    !is_optional || !next.to_string_lossy().starts_with(['-', '@'])
                });
                let parts = [OsString::from(text)]
                    .into_iter()
                    .chain(value.into_iter().flat_map(|value| ["=".into(), value]));
                flags.push(parts.collect());
            }
            None if name.starts_with("--") && !matches!(name, "--help" | "--version") => {
                words.push(format!("{UNKNOWN_FLAG}{text}").into());
            }
            _ if name == text => flags.push(text.into()),
            _ => flags.push(argument),
        }
    }
    flags.into_iter().chain(words).collect()
}

/// Gives the extensions their flags, and gives back the other words.
pub fn take_extension_flags(
    words: &[String],
    extensions: &Extensions,
) -> Result<Vec<String>, Problem> {
    let mut messages = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let Some(flag) = word
            .strip_prefix(UNKNOWN_FLAG)
            .and_then(|flag| flag.strip_prefix("--"))
        else {
            messages.push(word.clone());
            continue;
        };
        let (name, mut value) = flag
            .split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value)));
        let known = extensions
            .flags()
            .into_iter()
            .find(|known| known.name == name)
            .ok_or_else(|| {
                Problem::new(
                    format!("neither Pinfold nor a loaded extension has the flag `--{name}`"),
                    "see `pinfold --help`",
                )
            })?;
        if known.takes_value && value.is_none() {
            value = words
                .next()
                .map(|word| word.trim_start_matches(UNKNOWN_FLAG));
        }
        extensions.set_flag(name, value)?;
    }
    Ok(messages)
}
