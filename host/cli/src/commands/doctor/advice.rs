//! The one step that would have commands confined further.

use std::path::Path;

use pinfold_base::Problem;
use pinfold_process::Mechanisms;

const PROFILE: &str = include_str!("apparmor-profile");
/// A setting of the kernel's, the value with which it forbids namespaces, and what to do then.
const SWITCHES: [(&str, &str, &str); 3] = [
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor forbids namespaces; allow them for Pinfold with `pinfold doctor --apparmor-profile | sudo tee /etc/apparmor.d/pinfold | sudo apparmor_parser -r`",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "allow namespaces with `sudo sysctl kernel.unprivileged_userns_clone=1`",
    ),
    (
        "user/max_user_namespaces",
        "0",
        "allow namespaces with `sudo sysctl user.max_user_namespaces=15000`",
    ),
];
const IN_CONTAINER: &str = "a container's own filter forbids namespaces; Docker allows them with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`, which weakens the container itself";
const NO_LANDLOCK: &str = "Landlock needs Linux 5.13 or later, with `landlock` in the `lsm=` list of the kernel's command line";

pub(super) fn for_this_machine(mechanisms: &Mechanisms) -> Option<String> {
    let setting = |name: &str| std::fs::read_to_string(Path::new("/proc/sys").join(name)).ok();
    let step = cfg!(target_os = "linux").then(|| next_step(mechanisms, setting));
    step.flatten().map(Into::into)
}

fn next_step(
    mechanisms: &Mechanisms,
    setting: impl Fn(&str) -> Option<String>,
) -> Option<&'static str> {
    if mechanisms.landlock.is_none() {
        return Some(NO_LANDLOCK);
    }
    let is_set = |(name, value, _): &&(&str, &str, &str)| {
        setting(name).is_some_and(|now| now.trim() == *value)
    };
    let switch = SWITCHES.iter().find(is_set);
    (!mechanisms.namespaces).then(|| switch.map_or(IN_CONTAINER, |(.., step)| step))
}

pub(super) fn apparmor_profile() -> Result<String, Problem> {
    let program = std::env::current_exe().and_then(|path| path.canonicalize());
    let program =
        program.map_err(|error| Problem::plain(format!("cannot find this program: {error}")))?;
    // AppArmor would read any other character as a pattern, or as the end of the name.
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-+ ".contains(letter);
    let path = program
        .to_str()
        .filter(|path| path.chars().all(is_plain))
        .ok_or_else(|| {
            Problem::new(
                "this program's path has a character that AppArmor would misread",
                "install it in a folder such as /usr/local/bin",
            )
        })?;
    Ok(PROFILE.replace("@PROGRAM@", path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_follows_what_is_in_the_way() {
        let mut mechanisms = Mechanisms::default();
        let ubuntu = |name: &str| name.contains("apparmor").then(|| "1\n".to_owned());
        assert_eq!(next_step(&mechanisms, ubuntu), Some(NO_LANDLOCK));
        mechanisms.landlock = Some(4);
        assert!(
            next_step(&mechanisms, ubuntu)
                .unwrap()
                .contains("--apparmor-profile")
        );
        assert_eq!(next_step(&mechanisms, |_| None), Some(IN_CONTAINER));
        mechanisms.namespaces = true;
        assert_eq!(next_step(&mechanisms, ubuntu), None);
    }
}
