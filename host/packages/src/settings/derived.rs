//! What follows from several settings, or from one and the folders.

use std::path::PathBuf;

use pinfold_ai::RetryPolicy;
use pinfold_base::Dirs;

use super::Settings;

/// When and how much history is summarised.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CompactionSettings {
    /// It starts when fewer tokens than this are free.
    pub reserve_tokens: u64,
    /// This many of the latest tokens stay as they are.
    pub keep_recent_tokens: u64,
}

impl Settings {
    /// `defaultProvider`
    pub fn default_provider(&self) -> Option<String> {
        self.default_provider.clone()
    }

    /// `defaultModel`
    pub fn default_model(&self) -> Option<String> {
        self.default_model.clone()
    }

    /// `compaction`, with the overrides for one model.
    pub fn compaction(&self, provider: &str, model: &str) -> CompactionSettings {
        let own = (self.compaction_model_overrides).get(&format!("{provider}/{model}"));
        let own = own.copied().unwrap_or_default();
        CompactionSettings {
            reserve_tokens: own.reserve_tokens.unwrap_or(self.compaction_reserve_tokens),
            keep_recent_tokens: (own.keep_recent_tokens)
                .unwrap_or(self.compaction_keep_recent_tokens),
        }
    }

    /// `retry`
    pub fn retry_policy(&self) -> RetryPolicy {
        RetryPolicy {
            enabled: self.retry_enabled,
            max_retries: self.retry_max_retries,
            base_delay_ms: self.retry_base_delay_ms,
            max_agent_delay_ms: self.retry_max_delay_ms,
        }
    }

    /// `images.autoResize`
    pub fn auto_resize_images(&self) -> bool {
        self.resize_images
    }

    /// `sessionDir`, as an absolute path.
    pub fn session_dir(&self, dirs: &Dirs) -> Option<PathBuf> {
        self.session_dir.as_ref().map(|path| dirs.expand(path))
    }
}
