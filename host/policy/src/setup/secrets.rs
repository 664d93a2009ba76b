//! Tells credentials from settings, in variables and in the files that mix the two.

use xmlparser::{ElementEnd, Token, Tokenizer};

use crate::git_config::Entry;

/// Parts of a name that mark a credential wherever they stand.
const PARTS: [&str; 10] = [
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "APIKEY",
    "ASKPASS",
    "AUTHORIZATION",
    "EXTRAHEADER",
];
/// Words that mark one when they stand alone, as in `DEPLOY_KEY` but not `KEYMAP`. The user's proxy
/// is among them since commands must use ours.
const WORDS: [&str; 13] = [
    "KEY", "KEYS", "AUTH", "PASS", "PWD", "PAT", "JWT", "DSN", "COOKIE", "SESSION", "WEBHOOK",
    "BEARER", "PROXY",
];
/// How well-known issuers' tokens begin.
const ISSUED: [&str; 9] = [
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "pypi-AgE",
    "xoxb-",
    "sk-ant-",
    "PRIVATE KEY-----",
];
const MAVEN_SECRETS: [&str; 2] = ["httpHeaders", "proxies"];

/// Whether the name of a variable or a setting says that it holds a credential.
pub fn names_credential(name: &str) -> bool {
    let mut words = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if follows_lower_case && letter.is_ascii_uppercase() {
            words.push('_');
        }
        follows_lower_case = letter.is_ascii_lowercase();
        words.push(letter.to_ascii_uppercase());
    }
    let whole = name.to_uppercase();
    PARTS.iter().any(|part| whole.contains(part))
        || (words.split(|letter: char| !letter.is_ascii_alphanumeric()))
            .any(|word| WORDS.contains(&word))
}

/// Whether text holds a private key, or a token that can be known by its start.
pub fn holds_token(text: &str) -> bool {
    ISSUED.iter().any(|start| text.contains(start))
}

/// The text with the logins taken out of its URLs, and the queries that hold a credential. The
/// address stays, so that a client is refused there rather than asking a public registry.
pub fn without_logins(text: &str) -> String {
    let ends_address = |next: char| next.is_whitespace() || "\"'<>,|".contains(next);
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("://") {
        let (address, later) = after.split_at(after.find(ends_address).unwrap_or(after.len()));
        let authority = address.split('/').next().unwrap_or_default();
        let address = match authority.rfind('@') {
            Some(at) if &authority[..at] != "git" && !is_ssh_user(before, &authority[..at]) => {
                &address[at + 1..]
            }
            _ => address,
        };
        let address = match address.split_once('?') {
            Some((plain, query)) if names_credential(query) => plain,
            _ => address,
        };
        kept.extend([before, "://", address]);
        rest = later;
    }
    kept + rest
}

fn is_ssh_user(scheme: &str, login: &str) -> bool {
    scheme.ends_with("ssh") && !login.contains(':')
}

fn is_switch(value: &str) -> bool {
    ["true", "false"].contains(&value.trim().trim_matches(['"', '\'']))
}

/// Git's settings without their credentials.
pub(super) fn filter_git(entries: &[Entry]) -> Vec<Entry> {
    let is_secret = |entry: &Entry| {
        let is_named = match (&*entry.section, &*entry.key) {
            ("alias", _) => entry.value.to_lowercase().contains("authorization:"),
            ("user", "signingkey") => false,
            ("credential", "helper") => entry.value.contains("password="),
            (_, key) => names_credential(key) || key.ends_with("pass") || key.ends_with("key"),
        };
        is_named && !is_switch(&entry.value)
    };
    let cleaned = entries.iter().map(|entry| Entry {
        subsection: entry.subsection.as_deref().map(without_logins),
        value: without_logins(&entry.value),
        ..entry.clone()
    });
    cleaned
        .filter(|entry| !is_secret(entry) && !holds_token(&entry.to_string()))
        .collect()
}

/// A file of keys and values (INI, properties, TOML or YAML) without the lines that hold credentials.
pub(super) fn filter_lines(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = text.split_inclusive('\n').peekable();
    let mut kept = String::new();
    while let Some(line) = lines.next() {
        let cleaned = without_logins(line);
        if !sets_credential(&cleaned) {
            kept += &cleaned;
            continue;
        }
        // Its value may go on: in triple quotes, after a backslash, or indented.
        if let Some(quotes) = ["\"\"\"", "'''"]
            .iter()
            .find(|q| line.matches(*q).count() == 1)
        {
            lines.find(|next| next.contains(quotes));
        }
        let mut last = line;
        while let Some(next) = lines.next_if(|next| {
            last.trim_end().ends_with('\\')
                || !next.trim().is_empty() && indent(next) > indent(line)
        }) {
            last = next;
        }
    }
    kept
}

fn sets_credential(line: &str) -> bool {
    let line = line.trim().trim_start_matches(['#', ';', ' ']);
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter);
    let last_name = |text: &str| {
        let name = text.trim_end_matches([' ', '\t', '"', '\'']);
        names_credential(
            name.rsplit(|letter| !is_name(letter))
                .next()
                .unwrap_or(name),
        )
    };
    let separators = line.match_indices('=').chain(line.match_indices(": "));
    let mut pairs = separators.map(|(at, sign)| (&line[..at], &line[at + sign.len()..]));
    // `key value` and `key:value` are settings too. Before npm's colon stands a scope or a host.
    let (first, rest) = line.split_once([' ', '\t', '=']).unwrap_or((line, ""));
    let is_first_secret = match first.trim_start_matches('"').starts_with(['@', '/']) {
        true => last_name(first),
        false => !first.starts_with('[') && !first.contains("://") && names_credential(first),
    };
    holds_token(line)
        || is_first_secret && !is_switch(rest.trim_start_matches([' ', '=']))
        || pairs.any(|(key, value)| last_name(key) && !is_switch(value))
}

/// Maven's settings without the elements that hold credentials, or `None` if they are not XML.
pub(super) fn filter_xml(text: &str) -> Option<String> {
    let (mut kept, mut copied, mut hidden_depth) = (String::new(), 0, 0);
    for token in Tokenizer::from(text) {
        let token = token.ok()?;
        let span = token.span();
        let is_secret = match token {
            Token::ElementStart { local, .. } => {
                names_credential(&local) || MAVEN_SECRETS.contains(&&*local)
            }
            // What was commented out may be an old password.
            Token::Comment { text, .. } => names_credential(&text) || holds_token(&text),
            Token::Text { text } | Token::Cdata { text, .. } => holds_token(&text),
            _ => false,
        };
        let is_hidden = is_secret || hidden_depth > 0;
        if is_secret && hidden_depth == 0 {
            kept += &text[copied..span.start()];
        }
        match token {
            Token::ElementStart { .. } if is_hidden => hidden_depth += 1,
            Token::ElementEnd { end, .. } if is_hidden && end != ElementEnd::Open => {
                hidden_depth -= 1;
            }
            _ => {}
        }
        if is_hidden {
            copied = span.end();
        }
    }
    (hidden_depth == 0).then(|| without_logins(&(kept + &text[copied..])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lose_their_credentials_and_keep_their_settings() {
        for (text, expected) in [
            (
                "@auth:registry=https://a/\r\n//a/:_authToken = hush\r\n#_password=hush\r\nalways-auth=true",
                "@auth:registry=https://a/\r\nalways-auth=true",
            ),
            (
                "[global]\nextra-index-url =\n  https://me:hush@a/simple?token=hush\n",
                "[global]\nextra-index-url =\n  https://a/simple\n",
            ),
            (
                "npmScopes:\n  a:\n    npmAuthToken: >\n      hush\n    npmRegistryServer: b\n",
                "npmScopes:\n  a:\n    npmRegistryServer: b\n",
            ),
            (
                "[registry]\ntoken = \"\"\"\nhush\n\"\"\"\na = { token = 'hush' }\nb = 1\n",
                "[registry]\nb = 1\n",
            ),
            (
                "signing.key=hu\\\nsh\nrepoPassword:hush\nother=ghp_hush\norg.gradle.parallel=true",
                "org.gradle.parallel=true",
            ),
            (
                "\"//a/:_authToken\" \"hush\"\nsave-prefix ~",
                "save-prefix ~",
            ),
            (
                "GOPROXY=https://hush@a,direct\n",
                "GOPROXY=https://a,direct\n",
            ),
        ] {
            assert_eq!(filter_lines(text), expected);
        }
    }

    #[test]
    fn maven_keeps_its_mirrors() {
        let text = "<s><!-- password: hush --><id>a</id><password><![CDATA[hush]]></password>\
            <httpHeaders><v>hush</v><w/></httpHeaders><gpg.passphrase/><url>http://a:hush@b</url></s>";
        let expected = "<s><id>a</id><url>http://b</url></s>";
        assert_eq!(filter_xml(text).unwrap(), expected);
        assert_eq!(filter_xml("<s><password>hush"), None);
    }

    #[test]
    fn git_keeps_its_addresses() {
        let text = "[url \"https://hush@a/\"]\ninsteadOf = ssh://me@a/\n[github]\ntoken = hush\n\
            [http]\nextraHeader = hush\n[sendemail]\nsmtpPass = hush\n[alias]\nkey = log\n";
        let kept = filter_git(&crate::git_config::parse(text.as_bytes()).unwrap());
        assert_eq!(
            kept.iter().map(ToString::to_string).collect::<String>(),
            "[url \"https://a/\"]\n\tinsteadof = \"ssh://me@a/\"\n[alias]\n\tkey = \"log\"\n"
        );
    }
}
