//! What packages with `terminal` borrow of the screen, as they reach it from other tasks.

use std::os::fd::OwnedFd;

use async_trait::async_trait;
use pinfold_extensions::ComponentInput;
use pinfold_extensions::surface::{
    Adjustment, CancellationToken, EditorInput, EditorOrder, Layers, Sight, Suggestions, Surface,
};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};

use crate::app::{Float, LentEditor};
use crate::hand_over::HandOver;
use crate::handle::{Handle, Redraw};

#[async_trait]
impl Surface for Handle {
    fn adjust(&self, package: &str, adjustment: Adjustment) {
        if let Adjustment::ExpandTools(is_expanded) = adjustment {
            self.snapshot.lock().tools_expanded = is_expanded;
        }
        let package = package.to_owned();
        self.post(move |app| app.adjust(package, adjustment));
    }

    fn are_tools_expanded(&self) -> bool {
        self.snapshot.lock().tools_expanded
    }

    fn theme_names(&self) -> Vec<String> {
        let snapshot = self.snapshot.lock();
        (snapshot
            .themes
            .iter()
            .flat_map(|(themes, _)| themes.names()))
        .collect()
    }

    fn theme_named(&self, name: &str) -> Option<Value> {
        let snapshot = self.snapshot.lock();
        let (themes, appearance) = snapshot.themes.as_ref()?;
        Some(themes.select(name, *appearance).ok()?.to_json())
    }

    fn set_theme(&self, package: &str, wanted: Value) -> Result<(), String> {
        let mut snapshot = self.snapshot.lock();
        let (themes, appearance) = snapshot.themes.as_ref().ok_or("the screen is not up yet")?;
        let theme = themes.named_or_given(wanted, *appearance)?;
        snapshot.theme = Some(theme.clone());
        let package = package.to_owned();
        self.post(move |app| app.lend_theme(Some((package, theme))));
        Ok(())
    }

    async fn float(
        &self,
        package: &str,
        mut layers: watch::Receiver<Layers>,
        input: mpsc::UnboundedSender<ComponentInput>,
    ) {
        let (_redraw, (open, dismissed)) = (Redraw(self), oneshot::channel());
        let float = Float::new(package, layers.clone(), input, open);
        self.post(|app| app.loans.floats.push(float));
        let frames = async {
            while layers.changed().await.is_ok() {
                self.post(|_| {});
            }
        };
        tokio::select! {
            _ = dismissed => {}
            () = frames => {}
        }
    }

    async fn lend_editor(
        &self,
        package: &str,
        mut orders: mpsc::Receiver<EditorOrder>,
        input: mpsc::UnboundedSender<EditorInput>,
    ) {
        let (_redraw, (open, replaced)) = (Redraw(self), oneshot::channel());
        let (editor, identity) = (
            LentEditor::new(package, input.clone(), open),
            input.downgrade(),
        );
        drop(input);
        self.post(|app| app.loans.editor = Some(editor));
        let frames = async {
            while let Some(order) = orders.recv().await {
                // One at a time, so that a package cannot queue more than the screen takes.
                let ((done, taken), identity) = (oneshot::channel::<()>(), identity.clone());
                self.post(move |app| {
                    app.obey_editor(&identity, order);
                    drop(done);
                });
                _ = taken.await;
            }
        };
        tokio::select! {
            _ = replaced => {}
            () = frames => {}
        }
    }

    async fn suggest(&self, before: String, is_forced: bool, sight: Sight) -> Suggestions {
        let (reply, answer) = oneshot::channel();
        self.post(move |app| {
            let finding = app.own_suggestions(before, is_forced, sight);
            tokio::spawn(async move { reply.send(finding.await) });
        });
        answer.await.ok().flatten().unwrap_or_default()
    }

    async fn hand_over(
        &self,
        package: &str,
        program: &str,
        terminal: OwnedFd,
        ended: CancellationToken,
    ) {
        let (_open, over) = oneshot::channel();
        let banner = format!("[{package}] runs {program}; ctrl+\\ twice ends it");
        let hand_over = HandOver {
            banner,
            terminal,
            ended,
            _open,
        };
        self.post(|app| _ = app.hand_over.get_or_insert(hand_over));
        _ = over.await;
    }
}
