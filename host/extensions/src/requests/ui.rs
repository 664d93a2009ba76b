//! Dialogs, custom components and the editor.

use std::time::Duration;

use pinfold_base::text::printable;
use pinfold_sandbox::wit::Error;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::{mpsc, watch};

use super::methods::read;
use super::screen::bounded_lines;
use super::{Answer, Exchange};
use crate::account::Account;
use crate::convert::{line, paragraph};
use crate::{Component, ComponentInput};

const MOST_OPTIONS: usize = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Dialog {
    title: String,
    #[serde(alias = "placeholder", alias = "prefill")]
    message: Option<String>,
    #[serde(default)]
    options: Vec<String>,
    timeout_ms: Option<u64>,
}

impl Dialog {
    fn text(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }

    /// Waits for the package's turn and then the answer, which is the default if time runs out.
    async fn show<T: Default>(&self, account: &Account, answer: impl Future<Output = T>) -> T {
        let answer = async {
            let _open = account.screen.dialog.lock().await;
            answer.await
        };
        let timeout = self.timeout_ms.map_or(Duration::MAX, Duration::from_millis);
        tokio::time::timeout(timeout, answer)
            .await
            .unwrap_or_default()
    }
}

pub(super) async fn confirm(Exchange { account, .. }: Exchange, dialog: Dialog) -> Answer<bool> {
    let (name, title, message) = (
        account.name(),
        paragraph(&dialog.title),
        paragraph(dialog.text()),
    );
    Ok(dialog
        .show(
            &account,
            account.host.options.ui.confirm(&name, &title, &message),
        )
        .await)
}

pub(super) async fn select(
    Exchange { account, .. }: Exchange,
    dialog: Dialog,
) -> Answer<Option<String>> {
    if dialog.options.len() > MOST_OPTIONS {
        return Err(Error::Limit(format!(
            "a list has at most {MOST_OPTIONS} options"
        )));
    }
    let (name, title) = (account.name(), paragraph(&dialog.title));
    let shown: Vec<_> = dialog.options.iter().map(|option| line(option)).collect();
    let chosen = dialog
        .show(
            &account,
            account.host.options.ui.select(&name, &title, &shown),
        )
        .await;
    let index = shown
        .iter()
        .position(|option| Some(option) == chosen.as_ref());
    Ok(index.map(|index| dialog.options[index].clone()))
}

pub(super) async fn input(
    Exchange { account, .. }: Exchange,
    dialog: Dialog,
) -> Answer<Option<String>> {
    let (name, title, placeholder) = (
        account.name(),
        paragraph(&dialog.title),
        line(dialog.text()),
    );
    Ok(dialog
        .show(
            &account,
            account.host.options.ui.input(&name, &title, &placeholder),
        )
        .await)
}

pub(super) async fn editor(
    Exchange { account, .. }: Exchange,
    dialog: Dialog,
) -> Answer<Option<String>> {
    let (name, title, prefill) = (
        account.name(),
        paragraph(&dialog.title),
        printable(dialog.text()),
    );
    Ok(dialog
        .show(
            &account,
            account.host.options.ui.editor(&name, &title, &prefill),
        )
        .await)
}

#[derive(Deserialize)]
pub(super) struct Custom {
    overlay: Option<bool>,
}

pub(super) async fn custom(mut exchange: Exchange, custom: Custom) -> Answer<()> {
    #[derive(Deserialize)]
    struct Frame {
        lines: Vec<String>,
    }
    let account = exchange.account.clone();
    let (ui, name) = (&account.host.options.ui, account.name());
    let _open = account.screen.dialog.lock().await;
    let (frames, lines) = watch::channel(Vec::new());
    let (input, mut keys) = mpsc::unbounded_channel();
    let size = ComponentInput::Resize {
        width: ui.width(),
        height: ui.height(),
    };
    exchange.update(json!(size)).await;
    let component = Component {
        lines,
        input,
        overlay: custom.overlay.unwrap_or_default(),
    };
    let relay = async {
        loop {
            tokio::select! {
                Some(key) = keys.recv() => exchange.update(json!(key)).await,
                frame = exchange.input.recv() => match frame {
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

pub(super) async fn editor_text(
    Exchange { account, .. }: Exchange,
    _: IgnoredAny,
) -> Answer<String> {
    Ok(account.host.options.ui.editor_text())
}

#[derive(Deserialize)]
pub(super) struct EditorText {
    text: String,
    insert: Option<bool>,
}

pub(super) async fn set_editor_text(
    Exchange { account, .. }: Exchange,
    new: EditorText,
) -> Answer<()> {
    let insert = new.insert.unwrap_or_default();
    account
        .host
        .options
        .ui
        .set_editor_text(&account.name(), &printable(&new.text), insert);
    Ok(())
}
