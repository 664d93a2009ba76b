//! Which commands are stopped.

use serde::Deserialize;

use crate::shell::simple_commands;

const DESTRUCTIVE: &[&str] = &[
    "rm -r",
    "rm -R",
    "rm --recursive",
    "find -delete",
    "shred",
    "dd of=*",
    "mkfs*",
    "chmod -R",
    "chown -R",
    "sudo",
    "git reset --hard",
    "git clean -f",
    "git clean --force",
    "git checkout .",
    "git checkout --",
    "git checkout -f",
    "git restore .",
    "git branch -D",
    "git stash drop",
    "git stash clear",
    "git push -f",
    "git push --force*",
    "git push --delete",
    "git push --mirror",
    "git push +*",
];

/// What happens to a command that matches a rule. The stricter is the greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Ask,
    Block,
}

/// What to do about the built-in rules.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Defaults {
    #[default]
    Ask,
    Block,
    Off,
}

/// `config/guard.json`. A misspelt key is an error, since it would switch a rule off in silence.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    defaults: Defaults,
    ask: Vec<String>,
    block: Vec<String>,
    /// Whole commands, so that allowing `rm -rf target` does not allow `rm -rf target src`.
    allow: Vec<String>,
}

impl Rules {
    /// The strictest rule that any part of a command line matches.
    pub fn judge(&self, line: &str) -> Option<(Action, String)> {
        let built_in = match self.defaults {
            Defaults::Ask => Some(Action::Ask),
            Defaults::Block => Some(Action::Block),
            Defaults::Off => None,
        };
        let built_in = DESTRUCTIVE
            .iter()
            .filter_map(|rule| Some((built_in?, *rule)));
        let ask = self.ask.iter().map(|rule| (Action::Ask, rule.trim()));
        let block = self.block.iter().map(|rule| (Action::Block, rule.trim()));
        let mut commands = simple_commands(line);
        let allowed: Vec<_> = self
            .allow
            .iter()
            .flat_map(|line| simple_commands(line))
            .collect();
        commands.retain(|command| !allowed.contains(command));
        let rules = built_in.chain(ask).chain(block);
        let matched =
            rules.filter(|(_, rule)| commands.iter().any(|command| matches(rule, command)));
        matched
            .max_by_key(|(action, _)| *action)
            .map(|(action, rule)| (action, rule.to_owned()))
    }
}

/// Whether a command runs the rule's program with each of its other words, in any order.
fn matches(rule: &str, command: &[String]) -> bool {
    let mut wanted = rule.split_whitespace();
    let (Some(program), Some((given, arguments))) = (wanted.next(), command.split_first()) else {
        return false;
    };
    fits(program, given) && wanted.all(|word| arguments.iter().any(|argument| fits(word, argument)))
}

fn fits(wanted: &str, word: &str) -> bool {
    fn letters(flag: &str) -> Option<&str> {
        let letters = flag.strip_prefix('-')?;
        (!letters.is_empty() && letters.chars().all(char::is_alphabetic)).then_some(letters)
    }
    match (wanted.strip_suffix('*'), letters(wanted), letters(word)) {
        (Some(prefix), ..) => word.starts_with(prefix),
        (None, Some(letter), Some(cluster)) if letter.len() == 1 => cluster.contains(letter),
        _ => wanted == word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn destructive_commands_are_found_wherever_they_stand() {
        for line in [
            "rm -rf build",
            "/bin/rm -fr build",
            "cd x && FOO=1 rm build -r",
            "echo \"$(git reset --hard)\"",
            "echo `git clean -fdx`",
            "bash -lc 'git push --force-with-lease'",
            "ls | xargs -n 1 rm -r",
            "timeout 5 git -C sub reset --hard HEAD~",
            "find . -exec rm -r {} \\;",
            "if true; then rm -r x; fi",
            "# it's fine\nrm -r x",
            "cat <<'END' > notes\ndon't\nEND\nrm -r x",
            "rm \\\n -r x",
            "dd if=a of=b 2>&1",
        ] {
            assert!(Rules::default().judge(line).is_some(), "{line}");
        }
    }

    #[test]
    fn everyday_commands_pass() {
        for line in [
            "rm notes.txt",
            "git push origin main",
            "git commit -m 'never rm -rf; git reset --hard'",
            "grep -r 'rm -rf' .",
            "cat <<END\nrm -rf /\nEND",
            "git checkout -b fix",
            "",
        ] {
            assert_eq!(Rules::default().judge(line), None, "{line}");
        }
    }

    #[test]
    fn an_allowed_command_is_allowed_whole_and_the_strictest_rule_wins() {
        let rules = Rules {
            allow: vec!["rm -rf target".into()],
            block: vec!["terraform destroy".into()],
            ..Rules::default()
        };
        assert_eq!(rules.judge("rm -rf target && ls"), None);
        assert_eq!(
            rules.judge("rm -rf target src"),
            Some((Action::Ask, "rm -r".into()))
        );
        assert_eq!(
            rules.judge("terraform destroy; rm -r x"),
            Some((Action::Block, "terraform destroy".into()))
        );
    }
}
