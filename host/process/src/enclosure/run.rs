//! One confined program, from its start to its end.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pinfold_base::git::read_plain_file;
use pinfold_base::with_hint;
use pinfold_policy::Limit;
use rustix::process::Signal;

use super::{Enclosure, Occasion};
use crate::environment::Furnishing;
use crate::launch::{Launch, Process, Starter};
use crate::network::Network;
use crate::scratch::{Scratch, paths_named_in};
use crate::survey::{Lifted, MOST_FOLDERS, Survey};
use crate::view::{Cover, StandIn, View};
use crate::witness::{Obstacles, Witness};
use crate::{Exit, Hindrance};

const LARGEST_SETTINGS: u64 = 1 << 20;

pub(crate) struct Run {
    enclosure: Arc<Enclosure>,
    furnishing: Furnishing,
    /// Where its `/tmp` comes from, if it has one of its own.
    scratch: Option<Arc<Scratch>>,
    view: OnceLock<Arc<View>>,
    obstacles: Arc<Mutex<Obstacles>>,
}

impl Run {
    pub(crate) fn new(
        enclosure: Arc<Enclosure>,
        furnishing: Furnishing,
        scratch: Option<Arc<Scratch>>,
    ) -> Self {
        let shared = (enclosure.principal.is_server()).then(|| enclosure.obstacles.clone());
        Self {
            enclosure,
            furnishing,
            scratch,
            view: OnceLock::new(),
            obstacles: shared.unwrap_or_default(),
        }
    }

    fn furnish(
        &self,
        view: &mut View,
        (survey, lifted): (&Survey<'_>, &Lifted),
        launch: &Launch,
    ) -> io::Result<()> {
        for (path, text) in &self.furnishing.files {
            view.stand_ins.insert(path.clone(), StandIn::text(text));
        }
        for (target, source) in &self.furnishing.caches {
            let source = source.clone();
            view.cover(
                target,
                Cover {
                    source,
                    ..Cover::default()
                },
            );
        }
        let Some(scratch) = &self.scratch else {
            return Ok(());
        };
        let dirs = survey.policy.dirs();
        let mut needed: Vec<PathBuf> = view.rules().map(|(path, _)| path.to_owned()).collect();
        needed.extend(survey.judge.roots().iter().map(|root| root.path.clone()));
        needed.extend(
            [&dirs.home, &dirs.workspace, &launch.program, &launch.folder].map(Clone::clone),
        );
        needed.extend(survey.judge.setup().settings.paths().map(Path::to_owned));
        let remotes = (lifted.main.iter())
            .filter_map(|(_, common)| read_plain_file(&common.join("config"), LARGEST_SETTINGS));
        let values = launch
            .environment
            .values()
            .map(|value| value.as_encoded_bytes().to_vec());
        for text in values.chain(remotes) {
            needed.extend(paths_named_in(&String::from_utf8_lossy(&text)).map(Path::to_owned));
        }
        scratch.cover(survey.policy, view, needed.iter().map(PathBuf::as_path))
    }
}

impl Starter for Run {
    fn start(&self, launch: Launch) -> io::Result<Process> {
        let enclosure = &self.enclosure;
        let watch = &mut *enclosure.watch.lock();
        // What has been running is first judged by the set-up that it had.
        let reviewed = watch
            .is_busy
            .then(|| enclosure.review(watch, Occasion::Routine));
        let setup = enclosure.policy.setup();
        let (mut survey, lifted) = (reviewed
            .filter(|(old, _)| Arc::ptr_eq(old.judge.setup(), &setup)))
        .unwrap_or_else(|| enclosure.review(watch, Occasion::Routine));
        let open = (&lifted, &watch.guard.unreviewed);
        let mut view = survey.view(&launch.program, open, &mut watch.memory)?;
        self.furnish(&mut view, (&survey, &lifted), &launch)?;
        if let Some(root) = survey.too_large.as_ref().filter(|_| !watch.has_warned) {
            watch.has_warned = true;
            (enclosure.notify)(format!(
                "{} has more than {MOST_FOLDERS} folders; protected paths in the deepest of them are open to commands",
                root.display()
            ));
        }
        let view = self.view.get_or_init(|| Arc::new(view));
        let witness = Witness {
            policy: enclosure.policy.clone(),
            setup,
            view: view.clone(),
            activity: enclosure.activity.clone(),
            obstacles: self.obstacles.clone(),
            places: survey.places(),
            controls: lifted.controls,
        };
        if watch.running == 0 {
            enclosure.cell.take_opened();
        }
        enclosure.keep_reviewing(watch)?;
        watch.latest = Some((view.clone(), launch.environment.clone()));
        let process = enclosure.cell.start(launch, view, Some(witness))?;
        watch.running += 1;
        watch.is_busy = true;
        watch.groups.push(process.leader);
        Ok(process)
    }

    fn finish(&self, code: i32) -> Exit {
        let enclosure = &self.enclosure;
        let watch = &mut *enclosure.watch.lock();
        watch.running -= 1;
        let mut hindrances = std::mem::take(&mut self.obstacles.lock().hindrances);
        // Before the review, whose git has the same view.
        if let Some(view) = self.view.get() {
            let opened = std::collections::BTreeSet::from_iter(enclosure.cell.take_opened());
            let of_opening = |path| Hindrance::of_opening(&enclosure.policy, view, path);
            hindrances.extend(opened.into_iter().filter_map(of_opening));
        }
        let refusals = enclosure.network.as_ref().map(Network::take_refusals);
        enclosure.review_leftovers(watch, Occasion::Finish);
        if let Some(scratch) = self.scratch.as_ref().filter(|_| !watch.is_busy) {
            scratch.remove_placeholders();
        }
        hindrances.extend(watch.put_back.drain(..).map(Hindrance::PutBack));
        let is_too_large = code == 128 + Signal::XFSZ.as_raw();
        let exceeded = watch
            .exceeded
            .take()
            .or(is_too_large.then(|| enclosure.limits.exceeded(Limit::FileSize)));
        hindrances.extend(exceeded.map(with_hint).map(Hindrance::Limit));
        Exit {
            code,
            refusals: refusals.unwrap_or_default(),
            set_aside: std::mem::take(&mut watch.set_aside),
            hindrances: hindrances.into_iter().collect(),
        }
    }
}
