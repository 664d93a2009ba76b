//! What a package shows without waiting for an answer, bounded so that it cannot flood the screen.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pinfold_sandbox::wit::Error;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Answer, Exchange};
use crate::account::Account;
use crate::convert::{line, paragraph};
use crate::{Level, Placement, Widget};

const MOST_KEYS: usize = 32;
const MOST_LINES: usize = 2000;
const MOST_BYTES: usize = 1 << 20;
const MOST_NOTICES: u32 = 100;
const NOTICE_PERIOD: Duration = Duration::from_secs(10);

/// What a package has on the screen.
#[derive(Default)]
pub(crate) struct Screen {
    statuses: Mutex<HashSet<String>>,
    widgets: Mutex<HashSet<String>>,
    notices: Mutex<Option<(Instant, u32)>>,
    /// Held while a dialog is open: a package gets one at a time.
    pub(super) dialog: tokio::sync::Mutex<()>,
}

impl Screen {
    /// Removes what the package's old instances left.
    pub fn clear(&self, account: &Account) {
        let (ui, name) = (&account.host.options.ui, account.name());
        self.statuses
            .lock()
            .drain()
            .for_each(|key| ui.status(&name, &key, None));
        self.widgets
            .lock()
            .drain()
            .for_each(|key| ui.widget(&name, &key, None));
    }

    fn count_notice(&self) -> Answer<()> {
        let mut notices = self.notices.lock();
        notices.take_if(|(since, _)| since.elapsed() > NOTICE_PERIOD);
        let (_, count) = notices.get_or_insert_with(|| (Instant::now(), 0));
        if *count == MOST_NOTICES {
            return Err(Error::Limit(format!(
                "at most {MOST_NOTICES} notices in {NOTICE_PERIOD:?}"
            )));
        }
        *count += 1;
        Ok(())
    }
}

fn track(keys: &Mutex<HashSet<String>>, key: &str, is_shown: bool) -> Answer<()> {
    let mut keys = keys.lock();
    if !is_shown {
        keys.remove(key);
    } else if keys.len() < MOST_KEYS || keys.contains(key) {
        keys.insert(key.to_owned());
    } else {
        return Err(Error::Limit(format!(
            "at most {MOST_KEYS} keys may be shown at once"
        )));
    }
    Ok(())
}

/// The lines that fit in one frame.
pub(crate) fn bounded_lines(lines: Vec<String>) -> Vec<String> {
    let mut bytes = 0;
    let fits = |line: &String| {
        bytes += line.len();
        bytes <= MOST_BYTES
    };
    lines
        .into_iter()
        .take(MOST_LINES)
        .take_while(fits)
        .collect()
}

#[derive(Deserialize)]
pub(super) struct Notice {
    message: String,
    level: Option<Level>,
}

pub(super) async fn notify(Exchange { account, .. }: Exchange, notice: Notice) -> Answer<()> {
    account.screen.count_notice()?;
    let level = notice.level.unwrap_or_default();
    account
        .host
        .options
        .ui
        .notify(&account.name(), &paragraph(&notice.message), level);
    Ok(())
}

#[derive(Deserialize)]
pub(super) struct Status {
    key: String,
    text: Option<String>,
}

pub(super) async fn status(Exchange { account, .. }: Exchange, status: Status) -> Answer<()> {
    let (key, text) = (line(&status.key), status.text.as_deref().map(line));
    track(&account.screen.statuses, &key, text.is_some())?;
    account
        .host
        .options
        .ui
        .status(&account.name(), &key, text.as_deref());
    Ok(())
}

#[derive(Deserialize)]
pub(super) struct Block {
    key: String,
    lines: Option<Vec<String>>,
    placement: Option<Placement>,
}

pub(super) async fn widget(Exchange { account, .. }: Exchange, block: Block) -> Answer<()> {
    let (key, placement) = (line(&block.key), block.placement.unwrap_or_default());
    track(&account.screen.widgets, &key, block.lines.is_some())?;
    let widget = block.lines.map(|lines| Widget {
        lines: bounded_lines(lines),
        placement,
    });
    account
        .host
        .options
        .ui
        .widget(&account.name(), &key, widget);
    Ok(())
}

#[derive(Deserialize)]
pub(super) struct Title {
    title: String,
}

pub(super) async fn title(
    Exchange { account, .. }: Exchange,
    Title { title }: Title,
) -> Answer<()> {
    account
        .host
        .options
        .ui
        .title(&account.name(), &line(&title));
    Ok(())
}

#[derive(Deserialize)]
pub(super) struct Working {
    message: Option<String>,
}

pub(super) async fn working(Exchange { account, .. }: Exchange, working: Working) -> Answer<()> {
    let message = working.message.as_deref().map(line);
    account
        .host
        .options
        .ui
        .working_message(&account.name(), message.as_deref());
    Ok(())
}

pub(super) async fn info(Exchange { account, .. }: Exchange, _: IgnoredAny) -> Answer<Value> {
    let ui = &account.host.options.ui;
    Ok(
        json!({"mode": ui.mode(), "hasUI": ui.mode().has_user(), "width": ui.width(), "height": ui.height()}),
    )
}

pub(super) async fn theme(
    Exchange { account, .. }: Exchange,
    _: IgnoredAny,
) -> Answer<Option<Value>> {
    Ok(account.host.options.ui.theme())
}
