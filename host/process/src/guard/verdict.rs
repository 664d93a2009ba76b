//! Decides what becomes of one change to a protected path.

use std::path::Path;
use std::time::{Duration, Instant};

use super::repositories::went_with_checkout;
use super::snapshot::{Content, Known, is_only_secret};
use super::{Change, Guard, Scene, innocence};
use crate::activity::Author;
use crate::view::Access;

/// How long a command that is awaited may take to finish what it has begun, such as a checkout.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) enum Verdict {
    Keep,
    KeepAndTell,
    Wait,
    Undo,
}

impl Guard {
    pub(super) fn judge(
        &mut self,
        scene: &Scene<'_>,
        change: &Change,
        since: Option<&Instant>,
    ) -> Verdict {
        let (survey, path) = (scene.survey, &change.path);
        let is_gits = survey.is_gits(path);
        // Under its other name, the command could change it later, and unseen.
        let has_alias = change
            .new
            .as_ref()
            .is_some_and(|new| new.has_new_alias(change.old.as_ref()))
            && scene.activity.author(path) != Author::Unknown;
        if !self.matters(scene, change)
            || !has_alias && is_gits && innocence::is_innocent(scene, change)
        {
            return Verdict::Keep;
        }
        let is_suspect = self.sound_pointers.contains(path) && change.old.is_none()
            || change.new.as_ref().is_some_and(|new| new.content == Content::Unknown)
                && scene.activity.reaches(path)
            // With no sight of its calls, the command that was running is the likeliest author.
            || scene.activity.is_blind && scene.is_awaited && !scene.is_user_at_work;
        let is_covered = self.is_covered(scene, change);
        let author = match scene.activity.author(path) {
            Author::Unknown if is_suspect && !is_covered => Author::Command,
            author => author,
        };
        if author == Author::Unknown && (is_covered || scene.is_user_at_work)
            || !has_alias && !is_gits && self.repositories.explains(scene, change)
        {
            return Verdict::Keep;
        }
        let is_patient = |since: &Instant| !scene.is_last_of_command && since.elapsed() < PATIENCE;
        match author {
            Author::Unknown => Verdict::KeepAndTell,
            Author::RunningCommand if since.is_none_or(is_patient) => Verdict::Wait,
            Author::RunningCommand | Author::Command => Verdict::Undo,
        }
    }

    /// Whether the principal may not make a change, and it is more than our own first sight of a path.
    fn matters(&self, scene: &Scene<'_>, change: &Change) -> bool {
        let path = &change.path;
        let [old, new] =
            [&change.old, &change.new].map(|known| known.as_ref().map(|one| &one.content));
        let is_folder = new.or(old).is_some_and(Content::is_folder);
        let is_closed = scene.survey.access(path, is_folder) < Access::Write
            || matches!(new, Some(Content::Link(_))) && scene.is_obeyed(path);
        let was_unlisted = |above: &Path| {
            let unlisted = Content::Folder { is_listed: false };
            let is_unlisted = self
                .known
                .get(above)
                .is_some_and(|known| known.content == unlisted);
            is_unlisted && scene.survey.access(above, true) < Access::Write
        };
        let is_first_sight = || {
            !self.areas.iter().any(|area| path.starts_with(area))
                || path.ancestors().skip(1).any(was_unlisted) && !scene.activity.reaches(path)
        };
        is_closed
            && scene.survey.is_writable_area(path)
            && !(is_only_secret(path) && old.is_none())
            && !scene.accepted.is_some_and(|file| file.starts_with(path))
            && match (old, new) {
                // What is in these is judged by itself.
                (None, Some(Content::Folder { is_listed: true })) => false,
                (Some(Content::Folder { .. }), None) => false,
                (None, _) => !is_first_sight(),
                (_, None) => !went_with_checkout(&self.known, path),
                _ => true,
            }
    }

    /// Whether a mount kept commands from a path, so that a change to it was made outside.
    fn is_covered(&self, scene: &Scene<'_>, change: &Change) -> bool {
        let path = &change.path;
        let is_mountable = |old: &Known| !matches!(old.content, Content::Link(_));
        let is_in_closed_folder =
            || scene.survey.access(path.parent().unwrap_or(path), true) < Access::Write;
        self.enforced
            && !scene.lifted.covers(path)
            && !scene.activity.reaches(path)
            && (change.old.as_ref().is_some_and(is_mountable) || is_in_closed_folder())
            // Git replaces its files whole, and a mount does not carry over to the new one.
            && !(scene.activity.is_blind && scene.survey.is_gits(path))
    }
}
