//! Choosing the model and its thinking level.

use std::sync::Arc;

use pinfold_ai::{Model, Registry, Selection, ThinkingLevel};

use super::AgentSession;
use crate::{Direction, SessionError};

impl AgentSession {
    /// The selected model.
    pub fn model(&self) -> Option<Arc<Model>> {
        self.core.models.selected()
    }

    /// The models that have a key, or need none.
    pub fn models(&self) -> Vec<Arc<Model>> {
        self.core.models.usable()
    }

    /// The models that `--models` or `enabledModels` names for cycling, each with its thinking level.
    pub fn scoped_models(&self) -> Vec<Selection> {
        self.core.models.scoped_models()
    }

    /// Selects a model from the next turn on, if it has its key.
    pub async fn set_model(&self, model: Arc<Model>) -> Result<(), SessionError> {
        self.core.models.set_model(model).await
    }

    /// Selects the next of the scoped models, or of all if none is scoped. Gives none if there is no other.
    pub async fn cycle_model(&self, direction: Direction) -> Option<Arc<Model>> {
        self.core.models.cycle_model(direction).await
    }

    /// Reads `models.json` and the keys again.
    pub fn reload_models(&self) -> Result<(), SessionError> {
        self.core.models.reload_models()
    }

    /// The thinking levels that the selected model offers.
    pub fn thinking_levels(&self) -> Vec<ThinkingLevel> {
        self.core.models.thinking_levels()
    }

    /// Selects the nearest thinking level that the model offers, and gives it.
    pub async fn set_thinking(&self, level: ThinkingLevel) -> ThinkingLevel {
        self.core.models.set_thinking(level).await
    }

    /// Selects the next thinking level. Gives none for a model that does not think.
    pub async fn cycle_thinking(&self) -> Option<ThinkingLevel> {
        self.core.models.cycle_thinking().await
    }

    /// The models and their keys.
    pub fn registry(&self) -> Arc<Registry> {
        self.core.models.registry.clone()
    }
}
