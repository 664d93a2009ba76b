//! Dialogs, custom components and the editor.

use std::sync::Arc;
use std::time::Duration;

use pinfold_base::text::printable;
use pinfold_interface::events::session::{UiPromptEnd, UiPromptStart};
use pinfold_interface::requests::dialogs::*;
use pinfold_sandbox::wit::Error;
use tokio::sync::{mpsc, watch};

use super::screen::bounded_lines;
use super::{Answer, Exchange, read};
use crate::Component;
use crate::convert::{line, paragraph};
use crate::runner::Host;

const MOST_OPTIONS: usize = 2000;

/// Tells the packages of a dialog, and of its end when dropped.
struct Announced<'a>(&'a Arc<Host>, &'static str, Option<String>);

impl<'a> Announced<'a> {
    fn open(host: &'a Arc<Host>, kind: &'static str, title: Option<&str>) -> Self {
        let title = title.map(str::to_owned);
        host.announce(UiPromptStart {
            reason: "ui_prompt",
            kind,
            title: title.clone(),
        });
        Self(host, kind, title)
    }
}

impl Drop for Announced<'_> {
    fn drop(&mut self) {
        self.0.announce(UiPromptEnd {
            reason: "ui_prompt",
            kind: self.1,
            title: self.2.take(),
        });
    }
}

impl Exchange {
    /// Waits for the package's turn and then the answer, which is the default if time runs out.
    async fn show<T: Default>(
        &self,
        (kind, title): (&'static str, &str),
        timeout_ms: Option<u64>,
        answer: impl Future<Output = T>,
    ) -> T {
        let answer = async {
            let _open = self.account.screen.dialog.lock().await;
            let _announced = Announced::open(&self.account.host, kind, Some(title));
            answer.await
        };
        let timeout = timeout_ms.map_or(Duration::MAX, Duration::from_millis);
        (tokio::time::timeout(timeout, answer).await).unwrap_or_default()
    }
}

impl Serve for Exchange {
    async fn confirm(self, dialog: UiConfirm) -> Answer<bool> {
        let (name, title) = (self.account.name(), paragraph(&dialog.title));
        let message = paragraph(&dialog.message.unwrap_or_default());
        let answer = self.ui().confirm(&name, &title, &message);
        Ok(self
            .show(("confirm", &title), dialog.timeout_ms, answer)
            .await)
    }

    async fn select(self, dialog: UiSelect) -> Answer<Option<String>> {
        if dialog.options.len() > MOST_OPTIONS {
            return Err(Error::Limit(format!(
                "a list has at most {MOST_OPTIONS} options"
            )));
        }
        let (name, title) = (self.account.name(), paragraph(&dialog.title));
        let shown: Vec<_> = dialog.options.iter().map(|option| line(option)).collect();
        let answer = self.ui().select(&name, &title, &shown);
        let chosen = self
            .show(("select", &title), dialog.timeout_ms, answer)
            .await;
        let index = shown.iter().position(|one| Some(one) == chosen.as_ref());
        Ok(index.map(|index| dialog.options[index].clone()))
    }

    async fn input(self, dialog: UiInput) -> Answer<Option<String>> {
        let (name, title) = (self.account.name(), paragraph(&dialog.title));
        let placeholder = line(&dialog.placeholder.unwrap_or_default());
        let answer = self.ui().input(&name, &title, &placeholder);
        Ok(self
            .show(("input", &title), dialog.timeout_ms, answer)
            .await)
    }

    async fn editor(self, dialog: UiEditor) -> Answer<Option<String>> {
        let (name, title) = (self.account.name(), paragraph(&dialog.title));
        let prefill = printable(dialog.prefill.as_deref().unwrap_or_default());
        let answer = self.ui().editor(&name, &title, &prefill);
        Ok(self
            .show(("editor", &title), dialog.timeout_ms, answer)
            .await)
    }

    async fn custom(mut self, UiCustom { overlay }: UiCustom) -> Answer<()> {
        let account = self.account.clone();
        let (ui, name) = (&account.host.options.ui, account.name());
        let _open = account.screen.dialog.lock().await;
        let _announced = Announced::open(&account.host, "custom", None);
        let (frames, lines) = watch::channel(Vec::new());
        let (input, mut keys) = mpsc::unbounded_channel();
        let (width, height) = (ui.width(), ui.height());
        self.update(ComponentInput::Resize { width, height }).await;
        let component = Component {
            lines,
            input,
            overlay: overlay.unwrap_or_default(),
        };
        let relay = async {
            loop {
                tokio::select! {
                    Some(key) = keys.recv() => self.update(key).await,
                    frame = self.input.recv() => match frame {
                        Some(frame) => drop(frames.send_replace(bounded_lines(read::<Frame>(frame)?.lines))),
                        None => return Ok(()),
                    },
                }
            }
        };
        // Relaying waits for the guest, which must not keep the user from dismissing it.
        tokio::select! {
            () = ui.custom(&name, component) => Ok(()),
            ended = relay => ended,
        }
    }

    async fn editor_text(self, _: UiGetEditorText) -> Answer<String> {
        Ok(self.ui().editor_text())
    }

    async fn set_editor_text(self, new: UiSetEditorText) -> Answer<()> {
        let (text, insert) = (printable(&new.text), new.insert.unwrap_or_default());
        (self.ui()).set_editor_text(&self.account.name(), &text, insert);
        Ok(())
    }
}
