//! What a session has done since it was opened, step by step. It is kept in memory only.

mod sent;
mod sources;
mod step;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use pinfold_ai::{Context, now_millis};
use tokio::sync::watch;

use sent::{Conversations, Sent};
pub(crate) use sources::Calls;
pub use step::{Step, StepKind, StepState};

/// Of each kind, with refusals apart, so that a flood of one pushes out no other.
const MOST_STEPS: usize = 2000;

/// Give one to [`SessionOptions::timeline`](crate::SessionOptions::timeline), and read it from anywhere.
#[derive(Default)]
pub struct Timeline {
    log: Mutex<Log>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct Log {
    steps: BTreeMap<u64, Kept>,
    /// The ids of the steps that have ended, oldest first, by kind and whether they were refused.
    ended: BTreeMap<(u8, bool), VecDeque<u64>>,
    conversations: Conversations,
    /// Counts the changes. A new step takes it as its id.
    revision: u64,
    turns: u64,
    turn: Option<u64>,
}

struct Kept {
    step: Step,
    sent: Option<Sent>,
    revision: u64,
}

/// A step under way. Dropping it ends the step, as a failure unless it was said how it went.
struct Span {
    timeline: Arc<Timeline>,
    id: u64,
    started: Instant,
}

impl Timeline {
    /// The steps that began or changed after `revision`, which is brought up to date. Start from 0.
    pub fn since(&self, revision: &mut u64) -> Vec<Step> {
        let log = self.log.lock();
        let known = std::mem::replace(revision, log.revision);
        let changed = log.steps.values().filter(|kept| kept.revision > known);
        changed.map(|kept| kept.step.clone()).collect()
    }

    /// Tells when there is something new.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// What the model was given in a request, after every `context` hook. None once it is no longer kept.
    pub fn sent(&self, step: u64) -> Option<Context> {
        let log = self.log.lock();
        log.conversations
            .recall(log.steps.get(&step)?.sent.as_ref()?)
    }

    fn begin(
        self: &Arc<Self>,
        kind: StepKind,
        package: &str,
        title: String,
        started: Instant,
    ) -> Span {
        let mut log = self.log.lock();
        log.revision += 1;
        let id = log.revision;
        let step = Step {
            id,
            turn: log.turn,
            kind,
            package: package.into(),
            title,
            detail: String::new(),
            capability: None,
            started: now_millis() - started.elapsed().as_millis() as i64,
            duration_ms: 0.0,
            state: StepState::Running,
            reply: None,
        };
        let (sent, revision) = (None, id);
        log.steps.insert(
            id,
            Kept {
                step,
                sent,
                revision,
            },
        );
        self.changes.send_replace(());
        Span {
            timeline: self.clone(),
            id,
            started,
        }
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Timeline")
    }
}

impl Span {
    fn change(&self, change: impl FnOnce(&mut Step)) {
        let log = &mut *self.timeline.log.lock();
        if let Some(kept) = log.steps.get_mut(&self.id) {
            log.revision += 1;
            kept.revision = log.revision;
            change(&mut kept.step);
        }
        self.timeline.changes.send_replace(());
    }

    fn keep(&self, context: &Context) {
        let log = &mut *self.timeline.log.lock();
        if let Some(kept) = log.steps.get_mut(&self.id) {
            kept.sent = Some(log.conversations.keep(self.id, context));
        }
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let mut class = (0, false);
        self.change(|step| {
            step.duration_ms = self.started.elapsed().as_secs_f64() * 1e3;
            if step.state == StepState::Running {
                step.state = StepState::Failed;
            }
            class = (step.kind as u8, step.state == StepState::Refused);
        });
        let log = &mut *self.timeline.log.lock();
        let ended = log.ended.entry(class).or_default();
        ended.push_back(self.id);
        if ended.len() > MOST_STEPS
            && let Some(oldest) = ended.pop_front()
        {
            log.steps.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use pinfold_policy::Principal;
    use pinfold_policy::audit::{Outcome, Watcher};

    use super::*;

    #[test]
    fn a_flood_of_allowed_acts_is_bounded_and_hides_no_refusal() {
        let timeline = Arc::new(Timeline::default());
        let decide = |outcome| {
            (timeline.clone()).decided(&Principal::Agent, "read", outcome, None, Instant::now())
        };
        decide(Outcome::Refused);
        (0..2 * MOST_STEPS).for_each(|_| decide(Outcome::Allowed));
        let mut revision = 0;
        let steps = timeline.since(&mut revision);
        assert_eq!(
            (steps.len(), steps[0].state),
            (MOST_STEPS + 1, StepState::Refused)
        );
        decide(Outcome::Allowed);
        assert_eq!(timeline.since(&mut revision).len(), 1);
    }
}
