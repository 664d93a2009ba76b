//! A session's four parts, each with what changes together: the run, the history, the model and the resources.
//!
//! A part owns its state and its locks. What spans several, such as a run or a compaction, is a method of [`Core`].

mod child;
mod handle;
mod history;
mod host;
mod images;
mod model;
mod report;
mod resources;
mod run;

use std::sync::{Arc, Weak};

use pinfold_ai::{Registry, Selection};
use pinfold_interface::events::Event;

use self::history::History;
use self::model::Models;
use self::resources::Equipment;
use self::run::activity::Activity;
use self::run::inbox::Inbox;
use crate::SessionOptions;
use crate::front::Audience;
use crate::runtime::Runtime;
use crate::tree::SessionTree;
pub use handle::AgentSession;
pub use history::ForkPoint;
pub use history::branches::{Move, Navigation};
pub use model::Direction;
pub use report::{ContextUsage, State, Stats, Tokens};
pub use resources::commands::{Command, CommandSource};
pub use run::inbox::{Queue, Queued};
pub use run::prompt::{Disposition, Prompt};

pub(crate) struct Core {
    this: Weak<Core>,
    options: Arc<SessionOptions>,
    audience: Arc<Audience>,
    activity: Activity,
    inbox: Inbox,
    history: Arc<History>,
    models: Models,
    equipment: Arc<Equipment>,
}

impl Core {
    fn assemble(
        options: SessionOptions,
        audience: Arc<Audience>,
        registry: Arc<Registry>,
        runtime: Arc<Runtime>,
        tree: SessionTree,
        child: Option<child::Role>,
    ) -> Arc<Self> {
        let options = Arc::new(options);
        let history = Arc::new(History::new(tree, audience.clone()));
        let equipment = Arc::new(Equipment::new(options.clone(), runtime, child));
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            activity: Activity::default(),
            inbox: Inbox::new(history.clone(), audience.clone()),
            models: Models::new(registry, &options, &equipment, &history, &audience),
            options,
            audience,
            history,
            equipment,
        })
    }

    pub(crate) fn has_hook<E: Event>(&self) -> bool {
        self.equipment.listening::<E>().is_some()
    }

    /// The user's own `enabledModels`, whatever a flag or a project says, with what each names now.
    pub(crate) fn personal_scope(&self) -> Vec<(String, Vec<Selection>)> {
        let own = self.equipment.resources().settings.without_project();
        let matches = |pattern: &String| self.models.matching_any(std::slice::from_ref(pattern));
        let patterns = own.enabled_models.iter();
        patterns.map(|one| (one.clone(), matches(one))).collect()
    }

    /// Keeps `wait_idle` waiting until it is dropped.
    pub(crate) fn promise_work(&self) -> impl Send + 'static {
        self.activity.promise_work()
    }

    /// For work that goes on in the background.
    fn shared(&self) -> Arc<Self> {
        (self.this.upgrade()).expect("whoever calls it holds a strong reference")
    }
}
