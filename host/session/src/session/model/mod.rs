//! Which model answers, and how hard it thinks.

mod first;
mod project;
mod scope;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_ai::{Model, Options, Provider, Registry, Selection, ThinkingLevel};
use pinfold_interface::events::session::{ModelSelect, ModelSource, ThinkingLevelSelect};
use pinfold_interface::shapes;
use serde_json::json;

use super::history::History;
use super::resources::Equipment;
use crate::front::Audience;
use crate::tree::Body;
use crate::{SessionError, SessionEvent, SessionOptions};

/// Which way to step through the models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// The models that can answer, and the one that does.
pub(crate) struct Models {
    pub registry: Arc<Registry>,
    choice: Mutex<Choice>,
    options: Arc<SessionOptions>,
    equipment: Arc<Equipment>,
    history: Arc<History>,
    audience: Arc<Audience>,
}

#[derive(Default)]
struct Choice {
    model: Option<Arc<Model>>,
    /// The level in use, and the one asked for, which another model may be able to meet.
    thinking: ThinkingLevel,
    wanted_thinking: ThinkingLevel,
}

impl Models {
    pub(crate) fn new(
        registry: Arc<Registry>,
        options: &Arc<SessionOptions>,
        equipment: &Arc<Equipment>,
        history: &Arc<History>,
        audience: &Arc<Audience>,
    ) -> Self {
        Self {
            registry,
            choice: Mutex::default(),
            options: options.clone(),
            equipment: equipment.clone(),
            history: history.clone(),
            audience: audience.clone(),
        }
    }

    pub(crate) fn thinking(&self) -> ThinkingLevel {
        self.choice.lock().thinking
    }

    pub(crate) fn wanted_thinking(&self) -> ThinkingLevel {
        self.choice.lock().wanted_thinking
    }

    pub(crate) fn selected(&self) -> Option<Arc<Model>> {
        self.choice.lock().model.clone()
    }

    pub(crate) fn usable(&self) -> Vec<Arc<Model>> {
        let custom = self
            .options
            .model
            .custom
            .iter()
            .map(|(model, _)| model.clone());
        custom.chain(self.registry.available()).collect()
    }

    /// Those that may be selected without being named, which a package's never is.
    pub(crate) fn own_models(&self) -> impl Iterator<Item = Arc<Model>> {
        self.usable()
            .into_iter()
            .filter(|model| self.registry.provider_owner(&model.provider).is_none())
    }

    pub(crate) async fn set_model(&self, model: Arc<Model>) -> Result<(), SessionError> {
        self.check_key(&model)?;
        self.switch_model((model, None), ModelSource::Set).await;
        Ok(())
    }

    pub(crate) async fn cycle_model(&self, direction: Direction) -> Option<Arc<Model>> {
        let mut ring = self.scoped_models();
        if ring.is_empty() {
            ring.extend(self.own_models().map(|model| (model, None)));
        }
        if direction == Direction::Backward {
            ring.reverse();
        }
        let current = self.selected();
        let at = ring
            .iter()
            .position(|(model, _)| Some(model) == current.as_ref());
        let next = ring
            .get(at.map_or(0, |at| (at + 1) % ring.len()))
            .filter(|(model, _)| Some(model) != current.as_ref())?;
        self.switch_model(next.clone(), ModelSource::Cycle).await;
        Some(next.0.clone())
    }

    pub(crate) fn reload_models(&self) -> Result<(), SessionError> {
        let registry = &self.registry;
        registry.reload().map_err(SessionError::setup)?;
        self.equipment
            .policy()
            .add_provider_keys(registry.key_variables());
        let fresh = match self.selected() {
            Some(model) => registry.find(&model.provider, &model.id),
            None => {
                let (selection, notices) = self.default_selection();
                self.audience.warn(&notices);
                selection.map(|(model, _)| model)
            }
        };
        if let Some(model) = fresh.filter(|fresh| Some(fresh) != self.selected().as_ref()) {
            self.select(Some(model), None);
            self.audience.publish(SessionEvent::ModelChanged);
        }
        Ok(())
    }

    pub(crate) fn thinking_levels(&self) -> Vec<ThinkingLevel> {
        self.selected().unwrap_or_default().thinking_levels()
    }

    pub(crate) async fn set_thinking(&self, level: ThinkingLevel) -> ThinkingLevel {
        self.change(self.selected(), Some(level)).await
    }

    pub(crate) async fn cycle_thinking(&self) -> Option<ThinkingLevel> {
        let levels = Some(self.thinking_levels()).filter(|levels| levels.len() > 1)?;
        let current = self.thinking();
        Some(
            self.set_thinking(
                *levels
                    .iter()
                    .find(|level| **level > current)
                    .unwrap_or(&levels[0]),
            )
            .await,
        )
    }

    async fn switch_model(&self, (model, level): Selection, source: ModelSource) {
        let previous = self.selected();
        self.change(
            Some(model.clone()),
            level.or_else(|| self.level_for(&model)),
        )
        .await;
        if previous.as_ref() != Some(&model) {
            self.audience.publish(SessionEvent::ModelChanged);
            self.equipment
                .tell(|| ModelSelect {
                    model: shapes::Model(json!(model)),
                    previous_model: previous.map(|model| shapes::Model(json!(model))),
                    source,
                })
                .await;
        }
    }

    async fn change(
        &self,
        model: Option<Arc<Model>>,
        wanted: Option<ThinkingLevel>,
    ) -> ThinkingLevel {
        let previous = self.thinking();
        let level = self.select(model, wanted);
        self.record_choices();
        if level != previous {
            self.audience
                .publish(SessionEvent::ThinkingLevelChanged { level });
            self.equipment
                .tell(|| ThinkingLevelSelect {
                    level,
                    previous_level: previous,
                })
                .await;
        }
        level
    }

    pub(crate) fn select(
        &self,
        model: Option<Arc<Model>>,
        wanted: Option<ThinkingLevel>,
    ) -> ThinkingLevel {
        let mut choices = self.choice.lock();
        choices.wanted_thinking = wanted.unwrap_or(choices.wanted_thinking);
        choices.thinking = model
            .as_ref()
            .map(|model| model.clamp_thinking(choices.wanted_thinking))
            .unwrap_or_default();
        choices.model = model;
        choices.thinking
    }

    /// Writes the selection to the branch, where that says otherwise.
    pub(crate) fn record_choices(&self) {
        let Some(model) = self.selected() else { return };
        let thinking_level = self.thinking();
        if self
            .history
            .look(|tree| tree.model() != Some((&model.provider, &model.id)))
        {
            self.history.append(Body::ModelChange {
                provider: model.provider.clone(),
                model_id: model.id.clone(),
            });
        }
        if self
            .history
            .look(|tree| tree.thinking_level() != Some(thinking_level))
        {
            self.history
                .append(Body::ThinkingLevelChange { thinking_level });
        }
    }

    /// The selected model, if a request to it could be made.
    pub(crate) fn ready_model(&self) -> Result<Arc<Model>, SessionError> {
        let model = self.selected().ok_or(SessionError::NoModel)?;
        self.check_key(&model).map(|()| model)
    }

    pub(crate) fn check_key(&self, model: &Model) -> Result<(), SessionError> {
        match self.custom_provider(model) {
            Some(_) => Ok(()),
            None => self
                .registry
                .check_auth(model)
                .map(drop)
                .map_err(SessionError::setup),
        }
    }

    fn custom_provider(&self, model: &Model) -> Option<Arc<dyn Provider>> {
        let (custom, provider) = self.options.model.custom.as_ref()?;
        (custom.provider == model.provider).then(|| provider.clone())
    }

    pub(crate) fn provider_for(&self, model: &Model) -> Arc<dyn Provider> {
        let provider = (self.custom_provider(model)).unwrap_or_else(|| self.registry.clone());
        match &self.options.timeline {
            Some(timeline) => timeline.timed(provider, self.equipment.actor()),
            None => provider,
        }
    }

    pub(crate) fn request_options(&self) -> Options {
        let resources = self.equipment.resources();
        let thinking = self.thinking();
        let idle = resources.settings.http_idle_timeout_ms.value();
        Options {
            thinking,
            thinking_budgets: resources.settings.thinking_budgets.clone(),
            session_id: Some(self.history.look(|tree| tree.header().id.clone())),
            idle_timeout: Some(Duration::from_millis(idle.unwrap_or(0))),
            ..Options::default()
        }
    }
}
