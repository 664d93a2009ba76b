//! Keeps the agent's tools in their own temporary folder, and on addresses that Seatbelt can match.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::launch::Environment;

/// Each user has a folder two levels below this, with `T` for temporary files and `C` for caches.
const USERS_FOLDERS: &str = "/private/var/folders";

/// Returns the cache folder that Apple's tools will then use, which must be writable.
pub(super) fn adapt(variables: &mut Environment) -> Option<PathBuf> {
    // Java would connect to `::ffff:127.0.0.1`, which is not Seatbelt's `localhost`.
    if let Some(options) = variables.get_mut(OsStr::new("JAVA_TOOL_OPTIONS")) {
        options.push(" -Djava.net.preferIPv4Stack=true");
    }
    let temporary = PathBuf::from(variables.get(OsStr::new("TMPDIR"))?);
    // For zsh's here-documents.
    variables.insert("TMPPREFIX".into(), temporary.join("zsh").into());
    // Apple's tools ask the system for these folders and ignore `TMPDIR`. The user's must stay
    // closed, since a cache there tells `/usr/bin/git` which program to run.
    let cache = cache_beside(&temporary)?;
    let suffix = temporary.file_name()?.into();
    variables.insert("DIRHELPER_USER_DIR_SUFFIX".into(), suffix);
    Some(cache)
}

fn cache_beside(temporary: &Path) -> Option<PathBuf> {
    let inside = temporary.strip_prefix(USERS_FOLDERS).ok()?.to_str()?;
    match inside.split('/').collect::<Vec<_>>()[..] {
        [group, user, "T", name] if name.starts_with("pinfold-") => {
            Some([USERS_FOLDERS, group, user, "C", name].iter().collect())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apples_tools_get_the_sessions_own_folders_and_no_others() {
        let adapted = |temporary: &str| {
            let mut variables = Environment::from([("TMPDIR".into(), temporary.into())]);
            let cache = adapt(&mut variables);
            cache.zip(variables.remove(OsStr::new("DIRHELPER_USER_DIR_SUFFIX")))
        };
        let cache = "/private/var/folders/ab/cd/C/pinfold-1";
        assert_eq!(
            adapted("/private/var/folders/ab/cd/T/pinfold-1"),
            Some((cache.into(), "pinfold-1".into()))
        );
        for other in [
            "/private/var/folders/ab/cd/T",
            "/private/var/folders/ab/cd/T/com.apple.dt",
            "/private/var/folders/ab/cd/T/deeper/pinfold-1",
            "/private/tmp/pinfold-1",
        ] {
            assert_eq!(adapted(other), None, "{other}");
        }
    }
}
