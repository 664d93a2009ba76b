//! What packages have changed of the screen's look, and what they have floating over it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use pinfold_extensions::ComponentInput;
use pinfold_extensions::surface::{Adjustment, Layers, ThemeChange};
use ratatui::style::Style;
use tokio::sync::{mpsc, oneshot, watch};

use super::{App, LentEditor};
use crate::editor::View;
use crate::text::{self, ansi};
use crate::theme::Theme;
use crate::{keys, terminal};

#[derive(Default)]
pub struct Loans {
    pub editor: Option<LentEditor>,
    /// The last is on top.
    pub floats: Vec<Float>,
    /// The package whose theme is in use.
    theme: Option<(String, Theme)>,
}

impl Loans {
    /// Drops what its package has given back.
    pub(super) fn tidy(&mut self) {
        self.floats.retain(|float| !float.open.is_closed());
        self.editor.take_if(|editor| editor.is_over());
    }
}

/// One package's floating blocks.
pub struct Float {
    package: String,
    layers: watch::Receiver<Layers>,
    input: mpsc::UnboundedSender<ComponentInput>,
    open: oneshot::Sender<()>,
    size: (u16, u16),
    was_interrupted: bool,
}

impl Float {
    pub fn new(
        package: &str,
        layers: watch::Receiver<Layers>,
        input: mpsc::UnboundedSender<ComponentInput>,
        open: oneshot::Sender<()>,
    ) -> Self {
        Self {
            package: package.into(),
            layers,
            input,
            open,
            size: (0, 0),
            was_interrupted: false,
        }
    }

    /// What shows nothing gets no keys.
    fn has_focus(&self) -> bool {
        let layers = self.layers.borrow();
        layers.has_focus && !layers.layers.is_empty()
    }
}

impl App {
    pub fn adjust(&mut self, package: String, adjustment: Adjustment) {
        let (activity, look) = (&mut self.activity, &mut self.look);
        match adjustment {
            Adjustment::Spinner(spinner) => {
                return activity.spinner = spinner.map(|spinner| (package, spinner));
            }
            Adjustment::ShowWorking(is_shown) => {
                return activity.hidden_by = (!is_shown).then_some(package);
            }
            Adjustment::Alert(None) => return terminal::ring_bell(),
            Adjustment::Alert(Some((title, body))) => {
                return terminal::notify(&format!("[{package}] {title}"), &body);
            }
            Adjustment::ThinkingLabel(label) => {
                look.thinking_label = label.map(|label| (package, label))
            }
            Adjustment::ExpandTools(is_expanded) => look.tools_expanded = is_expanded,
            Adjustment::Redraw => return self.transcript.redraw_visible(),
            Adjustment::Reset => {
                activity.spinner.take_if(|(owner, _)| *owner == package);
                activity.hidden_by.take_if(|owner| *owner == package);
                look.thinking_label.take_if(|(owner, _)| *owner == package);
                if self
                    .loans
                    .theme
                    .as_ref()
                    .is_some_and(|(owner, _)| *owner == package)
                {
                    self.lend_theme(None);
                }
            }
        }
        self.transcript.invalidate();
    }

    /// Uses a package's theme, or with none the user's again.
    pub fn lend_theme(&mut self, loan: Option<(String, Theme)>) {
        self.loans.theme = loan;
        self.apply_theme();
    }

    pub(super) fn apply_theme(&mut self) {
        let lent = self.loans.theme.as_ref().map(|(_, theme)| theme);
        self.look.theme = lent.unwrap_or(&self.own_theme).clone();
        self.handle.snapshot.lock().theme = Some(self.look.theme.clone());
        self.transcript.invalidate();
        let extensions = self.session.extensions();
        tokio::spawn(async move { extensions.tell(ThemeChange {}).await });
    }

    /// Gives a key to the floating blocks, and returns whether they have the focus. A second Ctrl+C closes them.
    pub(super) fn float_key(&mut self, key: KeyEvent) -> bool {
        let Some(index) = self.loans.floats.iter().rposition(Float::has_focus) else {
            return false;
        };
        let (float, interrupts) = (
            &mut self.loans.floats[index],
            key == KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL),
        );
        if std::mem::replace(&mut float.was_interrupted, interrupts) && interrupts {
            self.loans.floats.remove(index);
            self.give_respite();
        } else {
            keys::encode(key).map(|data| float.input.send(ComponentInput::Key { data }));
        }
        true
    }

    /// Gives pasted text to them, or to a package's editor, and returns whether either took it.
    pub(super) fn paste_to_package(&mut self, text: &str) -> bool {
        let data = format!("\x1b[200~{text}\x1b[201~");
        let float = self.loans.floats.iter().rfind(|float| float.has_focus());
        match (float, &mut self.loans.editor) {
            (Some(float), _) => _ = float.input.send(ComponentInput::Key { data }),
            (None, Some(editor)) => editor.paste(text, data),
            (None, None) => return false,
        }
        true
    }

    pub(super) fn draw_floats(&mut self, frame: &mut View, (width, height): (u16, u16)) {
        for float in &mut self.loans.floats {
            if std::mem::replace(&mut float.size, (width, height)) != (width, height) {
                _ = float.input.send(ComponentInput::Resize { width, height });
            }
            frame.cursor.take_if(|_| float.has_focus());
            for layer in &float.layers.borrow().layers {
                // Its frame, which names the package, is always whole and on the screen.
                let cells = usize::from(layer.width.max(NARROWEST).min(width));
                let lines = layer
                    .lines
                    .iter()
                    .take(usize::from(height).saturating_sub(2));
                let inside = lines.map(|line| ansi::styled(line, Style::new())).collect();
                let rows = self.look.framed(&float.package, inside, cells);
                let left = usize::from(layer.column).min(usize::from(width) - cells);
                let top = usize::from(layer.row).min(frame.rows.len().saturating_sub(rows.len()));
                for (under, over) in frame.rows.iter_mut().skip(top).zip(rows) {
                    let mut row = text::fill(text::slice(under, 0..left), left, Style::new());
                    row.extend(over);
                    row.extend(text::slice(under, left + cells..width.into()));
                    *under = row;
                }
            }
        }
    }
}

/// Room for a frame and the start of a name.
const NARROWEST: u16 = 20;
