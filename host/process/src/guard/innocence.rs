//! The changes to git's own files that let nothing run, whoever makes them.

use std::path::Path;

use pinfold_base::files::real_path;
use pinfold_base::git::{self, read_plain_file};

use super::snapshot::Content;
use super::{Change, Scene};
use crate::git::settings;

pub(super) fn is_innocent(scene: &Scene<'_>, change: &Change) -> bool {
    let path = &change.path;
    let folder = path.parent().unwrap_or(path);
    let is_sample = path.extension().is_some_and(|ending| ending == "sample");
    let old = change.old.as_ref().map(|old| &old.content);
    let Some(new) = &change.new else {
        let has_gone = |git: &Path| !git.join("HEAD").exists();
        let owner = match folder.file_name().and_then(|name| name.to_str()) {
            Some("hooks") => folder.parent(),
            Some("info") => folder.ancestors().nth(2),
            _ => Some(folder),
        };
        let is_main = |git: &Path| {
            (scene.lifted.main.as_ref()).is_some_and(|(own, common)| own == git || common == git)
        };
        return is_sample
            || path.ends_with(".git")
            || owner.is_some_and(|git| has_gone(git) && !is_main(git));
    };
    let Content::File { bytes, .. } = &new.content else {
        return false;
    };
    let is_record = folder.parent().is_some_and(|up| up.ends_with("worktrees"));
    match path.file_name().and_then(|name| name.to_str()) {
        _ if folder.ends_with("hooks") => is_sample || is_from_template(scene, path, bytes),
        Some("commondir") => is_record && bytes.trim_ascii_end() == b"../..",
        Some("gitdir") => is_record,
        Some(".git") => old.is_none_or(|old| !old.is_folder()) && is_sound_pointer(scene, path),
        _ if settings::is_settings_file(path) => {
            let before = old.and_then(Content::blob).map(|(_, bytes)| bytes);
            settings::is_harmless_change(scene.survey.policy, path, before, bytes)
        }
        _ => false,
    }
}

/// Whether the `.git` file of a worktree or a submodule leads only to settings that are guarded.
pub(super) fn is_sound_pointer(scene: &Scene<'_>, pointer: &Path) -> bool {
    let survey = scene.survey;
    let target = pointer.parent().and_then(git::linked_folder);
    target
        .map(|target| real_path(&target))
        .is_some_and(|target| {
            let is_guarded = |name: &str| {
                let control = target.join(name);
                survey.has_found(&control) && survey.judge.git_folder_of(&control).is_some()
            };
            // In `refs` and `logs`, any name may be written.
            let is_among_refs = target.iter().any(|name| name == "refs" || name == "logs")
                && survey
                    .judge
                    .allows(&target.join("hooks"), pinfold_policy::Access::Write);
            (is_guarded("commondir") || is_guarded("config")) && !is_among_refs
        })
}

/// Whether a hook is one that the user has git give to every new repository.
fn is_from_template(scene: &Scene<'_>, hook: &Path, bytes: &[u8]) -> bool {
    let mut templates = scene.survey.judge.setup().settings.templates.iter();
    templates.any(|template| {
        let original = template
            .join("hooks")
            .join(hook.file_name().unwrap_or_default());
        read_plain_file(&original, bytes.len() as u64).is_some_and(|original| original == bytes)
    })
}
