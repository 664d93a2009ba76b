//! The settings that have a default or a rule of their own.

use std::path::PathBuf;

use pinfold_base::Dirs;
use serde_json::Value;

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
        self.get("defaultProvider")
    }

    /// `defaultModel`
    pub fn default_model(&self) -> Option<String> {
        self.get("defaultModel")
    }

    /// `compaction`, with the overrides for one model.
    pub fn compaction(&self, provider: &str, model: &str) -> CompactionSettings {
        let overrides: Value = self.get("compaction.modelOverrides").unwrap_or_default();
        let tokens = |key: &str| {
            let for_model = overrides[format!("{provider}/{model}")][key].as_u64();
            for_model.or_else(|| self.get(&format!("compaction.{key}")))
        };
        CompactionSettings {
            reserve_tokens: tokens("reserveTokens").unwrap_or(16_384),
            keep_recent_tokens: tokens("keepRecentTokens").unwrap_or(20_000),
        }
    }

    /// `images.autoResize`
    pub fn auto_resize_images(&self) -> bool {
        self.get("images.autoResize").unwrap_or(true)
    }

    /// `sessionDir`, as an absolute path.
    pub fn session_dir(&self, dirs: &Dirs) -> Option<PathBuf> {
        self.get::<String>("sessionDir")
            .map(|path| dirs.expand(path))
    }
}
