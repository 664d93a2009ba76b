//! The protected paths that are checked after a command and not closed during it. A mount cannot
//! tell git from anything else, and git must be able to replace them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pinfold_base::files::real_path;
use pinfold_base::git;
use pinfold_policy::setup::is_hidden;
use pinfold_policy::{Principal, common_folder, may_be_protected};

use super::Survey;
use crate::guard::is_only_secret;
use crate::view::Access;

#[derive(Debug, Default)]
pub(crate) struct Lifted {
    /// Files and folders of the project.
    tops: BTreeSet<PathBuf>,
    /// Git's own settings and pointers.
    pub(crate) controls: BTreeSet<PathBuf>,
    /// The git folder of the workspace's checkout, and the one that it shares with other worktrees.
    pub(crate) main: Option<(PathBuf, PathBuf)>,
}

impl Lifted {
    pub(crate) fn find(survey: &Survey<'_>) -> Self {
        let mut lifted = Self::default();
        if *survey.principal != Principal::Agent {
            return lifted;
        }
        let dirs = survey.policy.dirs();
        let mut mounted = Vec::new();
        if let Some((top, own)) = git::checkout(&dirs.workspace) {
            let own = real_path(&own);
            let common = common_folder(&own);
            mounted.push(top.join(".git"));
            mounted.extend(["commondir", "gitdir"].map(|name| own.join(name)));
            mounted.extend(["hooks", "objects/info/alternates"].map(|name| common.join(name)));
            lifted.main = survey.is_writable_area(&common).then_some((own, common));
        }
        let settings = &survey.judge.setup().settings;
        for path in survey.guarded() {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                continue;
            };
            let is_hole = || {
                survey.access(&path, path.is_dir()) == Access::Read
                    && survey.access(folder, true) == Access::Write
            };
            if survey.is_gits(&path) {
                let is_open = name != "HEAD" && !mounted.contains(&path) && !holds_hooks(&path);
                lifted
                    .controls
                    .extend((is_open && is_hole()).then(|| path.clone()));
                continue;
            }
            let is_projects = (may_be_protected(&path) || settings.is_obeyed(&path))
                && !is_only_secret(&path)
                && (!is_hidden(&path, &dirs.home) || folder != dirs.home);
            // A grant of one file in it must also let that file be made, or be replaced.
            let holds_grant = || survey.writable.iter().any(|root| root.starts_with(&path));
            if is_projects && is_hole() && (holds_grant() || git::checkout(folder).is_some()) {
                lifted.tops.insert(path);
            }
        }
        lifted
    }

    /// Whether a path is one of them, or lies in one.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        (path.ancestors()).any(|above| self.tops.contains(above) || self.controls.contains(above))
    }
}

/// Whether a path is a folder of hooks with more than the samples that every repository gets.
fn holds_hooks(path: &Path) -> bool {
    let is_sample = |hook: PathBuf| hook.extension().is_some_and(|ending| ending == "sample");
    let entries = path.ends_with("hooks").then(|| path.read_dir());
    let mut entries = entries.into_iter().flatten().flatten().flatten();
    entries.any(|entry| !is_sample(entry.path()))
}
