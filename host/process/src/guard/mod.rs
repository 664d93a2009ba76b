//! Reviews the protected paths that no mount closes, and takes back what a command planted there.

mod innocence;
mod report;
mod repositories;
mod snapshot;
mod undo;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pinfold_base::FileError;

pub(crate) use self::report::Findings;
pub use self::report::SetAside;
use self::repositories::{Repositories, went_with_checkout};
use self::snapshot::{Content, Known, Snapshot, is_only_secret, link_above};
use crate::activity::{Activity, Author};
use crate::git::Outside;
use crate::survey::{Lifted, Survey};
use crate::view::Access;

/// How long a command that is awaited may take to finish what it has begun, such as a checkout.
const PATIENCE: Duration = Duration::from_secs(10);

/// The circumstances of one review.
pub(crate) struct Scene<'a> {
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) lifted: &'a Lifted,
    pub(crate) activity: &'a mut Activity,
    pub(crate) outside: Option<&'a Outside<'a>>,
    /// A file that the host has just written, as the policy allowed.
    pub(crate) accepted: Option<&'a Path>,
    /// Whether nothing has been running since the last review, so that every change is the user's.
    pub(crate) is_idle: bool,
    /// Whether a command has been running that the agent waited for.
    pub(crate) is_awaited: bool,
    /// Whether no such command is running any more.
    pub(crate) is_last_of_command: bool,
    /// Whether the user has had a command of their own running.
    pub(crate) is_user_at_work: bool,
}

impl Scene<'_> {
    /// Whether a path is, holds or lies in what the user's git takes its hooks or settings from.
    fn is_obeyed(&self, path: &Path) -> bool {
        let mut obeyed = self.survey.judge.setup().settings.obeyed.iter();
        obeyed.any(|place| place.starts_with(path) || path.starts_with(place))
    }
}

#[derive(Debug)]
struct Change {
    path: PathBuf,
    old: Option<Known>,
    new: Option<Known>,
}

enum Verdict {
    Keep,
    KeepAndTell,
    Wait,
    Undo,
}

/// The protected paths as they were last known to be good.
#[derive(Default)]
pub(crate) struct Guard {
    /// Whether the system keeps commands from changing the protected paths that are not lifted.
    enforced: bool,
    known: Snapshot,
    /// The folders that the last review looked in.
    areas: Vec<PathBuf>,
    /// Parts of what is lifted that are too large to review, and so are mounted after all.
    pub(crate) unreviewed: BTreeSet<PathBuf>,
    /// The `.git` files that led to guarded settings when they were last looked at.
    sound_pointers: BTreeSet<PathBuf>,
    /// Changes whose author is still at work, and since when.
    waiting: BTreeMap<PathBuf, Instant>,
    told: BTreeSet<PathBuf>,
    repositories: Repositories,
    /// Why a repository's history could not be stored.
    pub(crate) trouble: Option<FileError>,
}

impl Guard {
    pub(crate) fn new(enforced: bool) -> Self {
        Self {
            enforced,
            ..Self::default()
        }
    }

    pub(crate) fn review(&mut self, scene: &mut Scene<'_>) -> Findings {
        if scene.is_idle {
            self.unreviewed
                .retain(|path| scene.lifted.covers(path) && path.exists());
        }
        let mut now = self.scan(scene);
        let mut findings = Findings::default();
        let waited = std::mem::take(&mut self.waiting);
        // Git's own files come first, since git is then asked about the others.
        let (gits, others): (Vec<_>, Vec<_>) = (self.changes(scene, &now).into_iter())
            .partition(|change| scene.survey.is_gits(&change.path));
        self.settle(scene, gits, &waited, &mut now, &mut findings);
        self.repositories.observe(scene, &now);
        self.settle(scene, others, &waited, &mut now, &mut findings);
        self.trouble = self.repositories.close(scene);

        let pointers = now
            .iter()
            .filter(|(path, known)| path.ends_with(".git") && !known.content.is_folder());
        // One that leads nowhere may yet be given somewhere to lead.
        let is_sound =
            |path: &PathBuf| !leads_somewhere(path) || innocence::is_sound_pointer(scene, path);
        self.sound_pointers = pointers
            .map(|(path, _)| path.clone())
            .filter(is_sound)
            .collect();
        self.known = now;
        self.areas.clone_from(&scene.survey.writable);
        (scene.survey.policy).settle_open_files(|path| scene.activity.is_settled(path));
        let waiting = &self.waiting;
        (scene.activity).end_review(|mark| waiting.keys().any(|path| path.starts_with(mark)));
        findings
    }

    /// What differs from the last review, each folder before what is in it.
    fn changes(&self, scene: &Scene<'_>, now: &Snapshot) -> Vec<Change> {
        if scene.is_idle {
            return Vec::new();
        }
        let paths: BTreeSet<_> = self.known.keys().chain(now.keys()).collect();
        let change = |path: &PathBuf| {
            let (mut old, new) = (self.known.get(path), now.get(path));
            let is_same = old.zip(new).is_some_and(|(old, new)| match &old.content {
                Content::Unknown => old.stamp == new.stamp,
                Content::Folder { .. } => new.content.is_folder(),
                content => *content == new.content,
            });
            if is_same {
                let is_led_astray = self.sound_pointers.contains(path)
                    && leads_somewhere(path)
                    && !innocence::is_sound_pointer(scene, path);
                // What it said before is no better, so there is nothing to put back.
                old = is_led_astray.then_some(None)?;
            }
            Some(Change {
                path: path.clone(),
                old: old.cloned(),
                new: new.cloned(),
            })
        };
        paths.into_iter().filter_map(change).collect()
    }

    fn settle(
        &mut self,
        scene: &mut Scene<'_>,
        changes: Vec<Change>,
        waited: &BTreeMap<PathBuf, Instant>,
        now: &mut Snapshot,
        findings: &mut Findings,
    ) {
        let (mut undone, mut new_folders) = (BTreeSet::<PathBuf>::new(), Vec::new());
        for mut change in changes {
            let path = change.path.clone();
            let verdict = match path.ancestors().any(|above| undone.contains(above)) {
                true => {
                    change.new = None;
                    Verdict::Undo
                }
                false => self.judge(scene, &change, waited.get(&path)),
            };
            match verdict {
                Verdict::Keep => {
                    scene.activity.follow(&path);
                    let is_new_folder = change.old.is_none()
                        && change.new.is_some_and(|new| new.content.is_folder());
                    new_folders.extend(is_new_folder.then_some(path));
                    continue;
                }
                Verdict::KeepAndTell => {
                    findings
                        .unexplained
                        .extend(self.told.insert(path.clone()).then_some(path));
                    continue;
                }
                Verdict::Wait => {
                    let since = waited.get(&path).copied().unwrap_or_else(Instant::now);
                    self.waiting.insert(path.clone(), since);
                }
                Verdict::Undo => {
                    take_back(scene, &change, findings);
                    undone.insert(path.clone());
                }
            }
            // With a stamp that matches nothing, the next review compares the content.
            let stamp = Default::default();
            match change.old {
                Some(old) => now.insert(path, Known { stamp, ..old }),
                None => now.remove(&path),
            };
        }
        for folder in new_folders.iter().rev() {
            let held_a_plant = undone.iter().any(|path| path.starts_with(folder));
            if held_a_plant && !scene.survey.is_gits(folder) && undo::remove_if_empty(folder) {
                now.remove(folder);
            }
        }
    }

    fn judge(&mut self, scene: &Scene<'_>, change: &Change, since: Option<&Instant>) -> Verdict {
        let (survey, path) = (scene.survey, &change.path);
        let is_gits = survey.is_gits(path);
        if !self.matters(scene, change) || is_gits && innocence::is_innocent(scene, change) {
            return Verdict::Keep;
        }
        let is_suspect = [&change.old, &change.new].into_iter().flatten().any(|one| one.is_linked)
            || self.sound_pointers.contains(path) && change.old.is_none()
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
            || !is_gits && self.repositories.explains(scene, change)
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
            && !is_only_secret(path)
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

fn leads_somewhere(pointer: &Path) -> bool {
    let target = pointer.parent().and_then(pinfold_base::git::linked_folder);
    target.is_some_and(|target| target.exists())
}

fn take_back(scene: &Scene<'_>, change: &Change, findings: &mut Findings) {
    let dirs = scene.survey.policy.dirs();
    let in_the_way = match &change.new {
        Some(_) => Some(change.path.clone()),
        None => change.old.as_ref().and_then(|_| link_above(&change.path)),
    };
    if let Some(path) = &in_the_way {
        let moved_to = undo::shelve(path, dirs).map_err(|error| error.to_string());
        let path = path.clone();
        findings.set_aside.push(SetAside { path, moved_to });
    }
    let Some(old) = &change.old else { return };
    match undo::put_back(&change.path, &old.content) {
        Ok(()) if change.new.is_none() => findings.put_back.push(change.path.clone()),
        Ok(()) => {}
        Err(error) => findings.lost.push((change.path.clone(), error.to_string())),
    }
}
