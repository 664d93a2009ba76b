//! Closes the protected paths that a view leaves out, since nothing could be mounted on them: those
//! that are missing, or are links.

use std::path::PathBuf;

use pinfold_base::files::real_path;
use pinfold_policy::{self as policy, Policy, Principal, common_folder};

use crate::view::{Access, View};

pub(super) fn closed(
    view: &View,
    policy: &Policy,
    principal: &Principal,
) -> Vec<(PathBuf, Access)> {
    let mut places = policy.protected_places();
    for git in &view.anchored {
        let common = common_folder(git);
        places.extend(["commondir", "gitdir"].map(|name| git.join(name)));
        places.extend(["hooks", "objects/info/alternates"].map(|name| common.join(name)));
    }
    let judge = policy.file_judge(principal);
    let decide = |place: PathBuf| {
        // Seatbelt sees `/private/etc`, and never `/etc`.
        let path = real_path(place.parent()?).join(place.file_name()?);
        let holds_grant = (judge.roots().iter()).any(|root| root.path.starts_with(&path));
        if path.exists() && !path.is_symlink()
            || holds_grant
            || judge.allows(&path, policy::Access::Write)
        {
            return None;
        }
        let access = match judge.allows(&path, policy::Access::Read) {
            true => Access::Read,
            false => Access::None,
        };
        (access < view.access(&path)).then_some((path, access))
    };
    places.into_iter().filter_map(decide).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;

    use pinfold_base::Dirs;

    use super::*;

    #[test]
    fn missing_and_linked_places_are_closed_until_they_are_granted() {
        let top = tempfile::tempdir().unwrap();
        let home = top.path();
        let dirs = Dirs::new(home, &home.join(".pinfold"), &home.join("w"));
        let git = dirs.workspace.join(".git");
        fs::create_dir_all(&git).unwrap();
        fs::create_dir(home.join(".ssh")).unwrap();
        std::os::unix::fs::symlink(&dirs.workspace, git.join("hooks")).unwrap();
        let mut view = View::new(BTreeMap::from([
            (dirs.home.clone(), Access::Read),
            (dirs.workspace.clone(), Access::Write),
        ]));
        view.anchored.push(git.clone());
        let policy = Policy::load(&dirs).unwrap();
        let access = |path: PathBuf| {
            BTreeMap::from_iter(closed(&view, &policy, &Principal::Agent)).remove(&path)
        };

        assert_eq!(access(git.join("hooks")), Some(Access::Read));
        assert_eq!(access(git.join("commondir")), Some(Access::Read));
        assert_eq!(access(dirs.home.join(".aws")), Some(Access::None));
        assert_eq!(access(dirs.home.join(".ssh")), None, "the view decides");
        policy.grant_for_run(&Principal::Agent, "write:.git/commondir".parse().unwrap());
        assert_eq!(access(git.join("commondir")), None);
    }
}
