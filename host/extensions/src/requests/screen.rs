//! What a package shows without waiting for an answer, bounded so that it cannot flood the screen.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pinfold_interface::requests::screen::*;
use pinfold_interface::shapes;
use pinfold_sandbox::wit::Error;

use super::{Answer, Exchange};
use crate::Widget;
use crate::account::Account;
use crate::convert::{line, paragraph};
use crate::surface::Adjustment;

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
        if let Some(surface) = ui.surface() {
            surface.adjust(&name, Adjustment::Reset);
        }
    }

    pub(super) fn count_notice(&self) -> Answer<()> {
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

impl Serve for Exchange {
    async fn notify(self, UiNotify { message, level }: UiNotify) -> Answer<()> {
        self.account.screen.count_notice()?;
        (self.ui()).notify(
            &self.account.name(),
            &paragraph(&message),
            level.unwrap_or_default(),
        );
        Ok(())
    }

    async fn status(self, UiStatus { key, text }: UiStatus) -> Answer<()> {
        let (key, text) = (line(&key), text.as_deref().map(line));
        track(&self.account.screen.statuses, &key, text.is_some())?;
        self.ui()
            .status(&self.account.name(), &key, text.as_deref());
        Ok(())
    }

    async fn widget(self, block: UiWidget) -> Answer<()> {
        let (key, placement) = (line(&block.key), block.placement.unwrap_or_default());
        track(&self.account.screen.widgets, &key, block.lines.is_some())?;
        let widget = block.lines.map(|lines| Widget {
            lines: bounded_lines(lines),
            placement,
        });
        self.ui().widget(&self.account.name(), &key, widget);
        Ok(())
    }

    async fn title(self, UiTitle { title }: UiTitle) -> Answer<()> {
        self.ui().title(&self.account.name(), &line(&title));
        Ok(())
    }

    async fn working(self, UiWorking { message }: UiWorking) -> Answer<()> {
        let message = message.as_deref().map(line);
        (self.ui()).working_message(&self.account.name(), message.as_deref());
        Ok(())
    }

    async fn info(self, _: UiInfo) -> Answer<FrontEnd> {
        let ui = self.ui();
        Ok(FrontEnd {
            mode: ui.mode(),
            has_ui: ui.mode().has_user(),
            width: ui.width(),
            height: ui.height(),
        })
    }

    async fn theme(self, UiTheme { name }: UiTheme) -> Answer<Option<shapes::Theme>> {
        let theme = match name {
            Some(name) => self
                .ui()
                .surface()
                .and_then(|surface| surface.theme_named(&name)),
            None => self.ui().theme(),
        };
        Ok(theme.map(shapes::Theme))
    }
}
