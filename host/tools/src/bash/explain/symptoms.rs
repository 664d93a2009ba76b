//! What a command's own messages say of why it failed.

const WRITE_ERRORS: [&str; 7] = [
    "read-only file system",
    "resource busy",
    "permission denied",
    "operation not permitted",
    "erofs",
    "eacces",
    "eperm",
];
const ABSENCES: [&str; 4] = ["no such file", "not found", "enoent", "cannot find"];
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
/// A registry also says that a private package does not exist.
const LOGIN_ERRORS: [&str; 10] = [
    "401",
    "403",
    "e404",
    "unauthorized",
    "forbidden",
    "authenticat",
    "credentials",
    "could not read username",
    "log in",
    "login",
];
const UNSIGNED: [&str; 2] = ["unable to sign the tag", "failed to write commit object"];
/// Git says this of every kind of signature but SSH's.
const OTHER_SIGNER: &str = "gpg failed to sign the data";
/// What no grant gives, since it takes a socket or a terminal of the user's.
const OUT_OF_REACH: [(&[&str], &str); 4] = [
    (
        &[OTHER_SIGNER],
        "Signing with GPG or X.509 needs an unconfined run, since the user's keys and their agents are out of reach.",
    ),
    (
        &["pinfold: only an unconfined run"],
        "Pinfold cannot use the user's credentials for this, so it needs an unconfined run.",
    ),
    (
        &[
            "ssh: could not resolve",
            "ssh: connect to host",
            "to your authentication agent",
        ],
        "SSH needs an unconfined run, except for git's own fetch and push with GIT_SSH_COMMAND left as it is.",
    ),
    (
        &["docker daemon", "docker api", "podman socket"],
        "A container engine needs an unconfined run, since it has the user's whole account.",
    ),
];

pub(super) struct Symptoms<'a> {
    lower_case: String,
    /// The lines that say that a file could not be used.
    pub(super) complaints: Vec<&'a str>,
    /// Those that say that one is missing.
    pub(super) absences: Vec<&'a str>,
}

impl<'a> Symptoms<'a> {
    pub(super) fn of(output: &'a str) -> Self {
        let lines = |errors: &[&str]| {
            output
                .lines()
                .filter(|line| mentions(&line.to_lowercase(), errors))
                .collect()
        };
        Self {
            lower_case: output.to_lowercase(),
            complaints: lines(&WRITE_ERRORS),
            absences: lines(&ABSENCES),
        }
    }

    pub(super) fn lacks_network(&self) -> bool {
        mentions(&self.lower_case, &NETWORK_ERRORS)
    }

    /// Our proxy refuses a host with 403, which clients take for a matter of logins.
    pub(super) fn lacks_login(&self, was_host_refused: bool) -> bool {
        if was_host_refused {
            let mut words = self
                .lower_case
                .split(|letter: char| !letter.is_alphanumeric());
            return words.any(|word| ["401", "e401", "unauthorized"].contains(&word));
        }
        mentions(&self.lower_case, &LOGIN_ERRORS)
    }

    pub(super) fn lacks_ssh_signature(&self) -> bool {
        mentions(&self.lower_case, &UNSIGNED) && !self.lower_case.contains(OTHER_SIGNER)
    }

    pub(super) fn met_a_mount(&self) -> bool {
        self.lower_case.contains("resource busy")
    }

    pub(super) fn needs_no_confinement(&self) -> Option<&'static str> {
        let mut causes = OUT_OF_REACH.iter();
        causes.find_map(|(errors, cause)| mentions(&self.lower_case, errors).then_some(*cause))
    }
}

fn mentions(text: &str, errors: &[&str]) -> bool {
    errors.iter().any(|error| text.contains(error))
}
