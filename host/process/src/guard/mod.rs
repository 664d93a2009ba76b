//! Reviews the protected paths that no mount closes, and takes back what a command planted there.

mod innocence;
mod moves;
mod report;
mod repositories;
mod snapshot;
mod undo;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use pinfold_base::FileError;

pub(crate) use self::report::Findings;
pub use self::report::SetAside;
use self::repositories::Repositories;
pub(crate) use self::snapshot::is_only_secret;
use self::snapshot::{Content, Known, Snapshot, link_above};
use self::verdict::Verdict;
use crate::activity::Activity;
use crate::git::Outside;
use crate::survey::{Lifted, Survey};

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
        moves::follow(scene, &mut self.known, &now);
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
                content => {
                    *content == new.content
                        && !(new.has_new_alias(Some(old)) && scene.activity.has_mark(path))
                }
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
