//! Gives a command placeholders for its secrets, and sends git to the host for the rest.

use std::io;
use std::path::Path;

use pinfold_base::text::shell_word;
use pinfold_policy::setup::tools::CERTIFICATES;
use pinfold_policy::{Act, Capability, Principal};
use rustix::fs::{Mode, OFlags};

use super::Outfit;
use super::outfit::keep;
use crate::exact;

const ERRAND: &str = include_str!("errand.sh");

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    let Some((credentials, port)) = outfit.site.credentials else {
        return;
    };
    let allows = |act| outfit.policy.allows(&Principal::Agent, act);
    let may_sign = allows(Act::Use(&Capability::Sign, "sign"));
    let mut names = credentials.variables();
    names.retain(|name, _| !outfit.policy.allows(&Principal::Agent, Act::Env(name)));
    for name in names.keys() {
        outfit.set(name, credentials.placeholder(name));
    }

    let granted = credentials.granted();
    let bundle = outfit.site.temporary.join("authorities.pem");
    if !granted.is_empty()
        && credentials
            .authority()
            .and_then(|ours| keep(&bundle, &ours.bundle))
            .is_ok()
    {
        (CERTIFICATES.iter()).for_each(|name| outfit.set(name.trim_start_matches('$'), &bundle));
    }

    let path = outfit.own.join("errand");
    let Some(errand) = path.to_str().filter(|_| keep_program(&path).is_ok()) else {
        return;
    };
    outfit.set(
        "PINFOLD_ERRANDS",
        format!("{port}:{}", credentials.errand_key),
    );
    outfit.set("GIT_ASKPASS", errand);
    outfit.set("GIT_SSH_COMMAND", format!("{} --ssh", shell_word(errand)));
    outfit.set("GIT_SSH_VARIANT", "ssh");
    // The user's helpers have nothing to give here, and would try to store the placeholder.
    for (_, host) in granted {
        set_for_git(outfit, &format!("credential.{host}.helper"), "");
    }
    if may_sign {
        set_for_git(outfit, "gpg.ssh.program", errand);
    }
}

fn keep_program(path: &Path) -> io::Result<()> {
    keep(path, ERRAND)?;
    Ok(rustix::fs::fchmod(
        exact::open(path, OFlags::RDONLY)?,
        Mode::RWXU,
    )?)
}

fn set_for_git(outfit: &mut Outfit<'_>, key: &str, value: &str) {
    let count = outfit
        .get("GIT_CONFIG_COUNT")
        .and_then(|count| count.parse().ok());
    let count: usize = count.unwrap_or_default();
    outfit.set(&format!("GIT_CONFIG_KEY_{count}"), key);
    outfit.set(&format!("GIT_CONFIG_VALUE_{count}"), value);
    outfit.set("GIT_CONFIG_COUNT", (count + 1).to_string());
}
