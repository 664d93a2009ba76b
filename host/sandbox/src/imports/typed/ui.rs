//! Notices and dialogs.

use pinfold_interface::requests::dialogs::{UiConfirm, UiEditor, UiInput, UiSelect};
use pinfold_interface::requests::screen::{Level, UiNotify, UiStatus};
use serde_json::json;
use wasmtime::Result;

use super::Answer;
use crate::instance::State;
use crate::wit::generated::pinfold::extension::{host, ui};

impl ui::Host for State {
    async fn notify(&mut self, message: String, level: ui::Level) -> Result<()> {
        let level = Some(match level {
            ui::Level::Info => Level::Info,
            ui::Level::Warning => Level::Warning,
            ui::Level::Error => Level::Error,
        });
        self.tell(UiNotify { message, level }).await.map(drop)
    }

    async fn status(&mut self, key: String, text: Option<String>) -> Result<()> {
        self.tell(UiStatus { key, text }).await.map(drop)
    }

    async fn progress(&mut self, text: String) -> Result<()> {
        let update = json!({"content": [{"type": "text", "text": text}]});
        host::Host::update(self, update.to_string())
    }

    async fn confirm(&mut self, title: String, message: String) -> Answer<bool> {
        self.ask_for(UiConfirm {
            title,
            message: Some(message),
            timeout_ms: None,
        })
        .await
    }

    async fn select(&mut self, title: String, options: Vec<String>) -> Answer<Option<String>> {
        self.ask_for(UiSelect {
            title,
            options,
            timeout_ms: None,
        })
        .await
    }

    async fn input(
        &mut self,
        title: String,
        placeholder: Option<String>,
    ) -> Answer<Option<String>> {
        self.ask_for(UiInput {
            title,
            placeholder,
            timeout_ms: None,
        })
        .await
    }

    async fn editor(&mut self, title: String, prefill: String) -> Answer<Option<String>> {
        self.ask_for(UiEditor {
            title,
            prefill: Some(prefill),
            timeout_ms: None,
        })
        .await
    }
}
