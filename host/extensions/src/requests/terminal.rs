//! The terminal's look, floating blocks, and a package's own editor.

use std::sync::Arc;
use std::time::Duration;

use pinfold_interface::requests::dialogs::ComponentInput;
use pinfold_interface::requests::terminal::*;
use pinfold_policy::{Act, Capability};
use pinfold_sandbox::wit::Error;
use tokio::sync::{mpsc, watch};

use super::{Answer, Exchange, bounded_lines, read};
use crate::account::denied;
use crate::convert::line;
use crate::surface::{Adjustment, Sight, Surface};

const MOST_LAYERS: usize = 16;
const MOST_SPINNER_FRAMES: usize = 256;

impl Exchange {
    pub(super) fn surface(&self) -> Answer<&dyn Surface> {
        (self.ui().surface()).ok_or_else(|| Error::Unavailable("there is no terminal here".into()))
    }

    fn adjust(&self, adjustment: Adjustment) -> Answer<()> {
        if let Some(surface) = self.ui().surface() {
            surface.adjust(&self.account.name(), adjustment);
        }
        Ok(())
    }

    /// What lasts must end with its grant. Only a refusal is recorded, since this comes with every key.
    fn keep_holding(&self, capability: Capability) -> Answer<()> {
        match self.account.holds(&capability) {
            true => Ok(()),
            false => (self
                .account
                .require(&capability, "go on using the terminal"))
            .map_err(denied),
        }
    }
}

impl Serve for Exchange {
    async fn themes(self, _: UiThemes) -> Answer<Vec<String>> {
        Ok(self
            .ui()
            .surface()
            .map(Surface::theme_names)
            .unwrap_or_default())
    }

    async fn set_theme(self, UiSetTheme { theme }: UiSetTheme) -> Answer<()> {
        (self.surface()?.set_theme(&self.account.name(), theme)).map_err(Error::Invalid)
    }

    async fn spinner(
        self,
        UiSpinner {
            frames,
            interval_ms,
        }: UiSpinner,
    ) -> Answer<()> {
        let step = Duration::from_millis(interval_ms.unwrap_or(100).clamp(30, 60_000));
        let bounded = |mut frames: Vec<String>| {
            frames.truncate(MOST_SPINNER_FRAMES);
            (bounded_lines(frames), step)
        };
        self.adjust(Adjustment::Spinner(frames.map(bounded)))
    }

    async fn show_working(self, UiShowWorking { visible }: UiShowWorking) -> Answer<()> {
        self.adjust(Adjustment::ShowWorking(visible))
    }

    async fn thinking_label(self, UiThinkingLabel { label }: UiThinkingLabel) -> Answer<()> {
        self.adjust(Adjustment::ThinkingLabel(label.as_deref().map(line)))
    }

    async fn expand_tools(self, UiExpandTools { expanded }: UiExpandTools) -> Answer<bool> {
        if let Some(expanded) = expanded {
            self.adjust(Adjustment::ExpandTools(expanded))?;
        }
        Ok(self.ui().surface().is_some_and(Surface::are_tools_expanded))
    }

    async fn alert(self, UiAlert { title, body }: UiAlert) -> Answer<()> {
        self.account.screen.count_notice()?;
        let words = body.map(|body| (line(&title.unwrap_or_default()), line(&body)));
        self.adjust(Adjustment::Alert(words))
    }

    async fn redraw(self, _: UiRedraw) -> Answer<()> {
        self.adjust(Adjustment::Redraw)
    }

    async fn float(mut self, _: UiFloat) -> Answer<()> {
        let mut frames = self.take_input();
        let (shown, layers) = watch::channel(Layers::default());
        let (input, mut keys) = mpsc::unbounded_channel::<ComponentInput>();
        let relay = async {
            loop {
                tokio::select! {
                    Some(key) = keys.recv() => {
                        self.keep_holding(Capability::Terminal)?;
                        self.update(key).await;
                    }
                    frame = frames.recv() => {
                        let Some(frame) = frame else { return Ok(()) };
                        self.keep_holding(Capability::Terminal)?;
                        let mut frame: Layers = read(frame)?;
                        frame.layers.truncate(MOST_LAYERS);
                        for layer in &mut frame.layers {
                            layer.lines = bounded_lines(std::mem::take(&mut layer.lines));
                        }
                        shown.send_replace(frame);
                    }
                }
            }
        };
        let name = self.account.name();
        tokio::select! {
            () = self.surface()?.float(&name, layers, input) => Ok(()),
            ended = relay => ended,
        }
    }

    async fn replace_editor(mut self, _: UiReplaceEditor) -> Answer<()> {
        let mut frames = self.take_input();
        let (give, orders) = mpsc::channel(4);
        let (input, mut keys) = mpsc::unbounded_channel::<EditorInput>();
        let holds_both = || {
            [Capability::Terminal, Capability::Steer]
                .into_iter()
                .try_for_each(|one| self.keep_holding(one))
        };
        let relay = async {
            loop {
                tokio::select! {
                    Some(key) = keys.recv() => {
                        holds_both()?;
                        self.update(key).await;
                    }
                    frame = frames.recv() => {
                        let Some(frame) = frame else { return Ok(()) };
                        holds_both()?;
                        let order: EditorOrder = read(frame)?;
                        _ = give.send(EditorOrder { lines: bounded_lines(order.lines), ..order }).await;
                    }
                }
            }
        };
        let name = self.account.name();
        tokio::select! {
            () = self.surface()?.lend_editor(&name, orders, input) => Ok(()),
            ended = relay => ended,
        }
    }

    async fn suggest(self, UiSuggest { before, forced }: UiSuggest) -> Answer<Suggestions> {
        let policy = &self.account.host.options.policy;
        let sees_paths = policy.allows(
            &self.account.principal(),
            Act::Read(&policy.dirs().workspace),
        );
        let catalog = self.account.host.catalog();
        let others = (catalog.commands.iter())
            .filter(|command| !Arc::ptr_eq(&command.extension.account, &self.account));
        let sight = Sight {
            sees_paths,
            hidden_commands: others.map(|command| command.offer.name.clone()).collect(),
        };
        Ok(self.surface()?.suggest(before, forced, sight).await)
    }
}
