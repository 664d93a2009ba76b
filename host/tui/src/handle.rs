//! How other tasks reach the screen. Extensions and the built-in commands both go through here.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use pinfold_extensions::{Component, Level, Permission, PermissionPrompt, Ui, UiMode, Widget};
use pinfold_session::commands::{Choice, Field, Output, Screen};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::app::App;
use crate::dialog::{Answer, Dialog, Question, permission::Prompt};
use crate::look::FRAME;
use crate::terminal;
use crate::theme::{Appearance, Theme, Themes};
use crate::transcript::Entry;

/// Something to do to the application, on its own task.
pub type Change = Box<dyn FnOnce(&mut App) + Send>;

/// What extensions may ask about without waiting for the application.
#[derive(Default)]
pub struct Snapshot {
    pub size: (u16, u16),
    pub editor_text: String,
    pub theme: Option<Theme>,
    pub themes: Option<(Themes, Appearance)>,
    pub tools_expanded: bool,
}

/// A cheap, cloneable way to the screen.
#[derive(Clone)]
pub struct Handle {
    changes: mpsc::UnboundedSender<Change>,
    pub snapshot: Arc<Mutex<Snapshot>>,
}

/// Asks for a frame when dropped, so that a question whose asker has gone leaves the screen.
pub struct Redraw<'a>(pub &'a Handle);

impl Drop for Redraw<'_> {
    fn drop(&mut self) {
        self.0.post(|_| {});
    }
}

impl Handle {
    /// A handle, and the changes that it will post.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Change>) {
        let (changes, receiver) = mpsc::unbounded_channel();
        let size = crossterm::terminal::size().unwrap_or((80, 24));
        let snapshot = Arc::new(Mutex::new(Snapshot {
            size,
            ..Snapshot::default()
        }));
        (Self { changes, snapshot }, receiver)
    }

    /// Makes a change soon. After the application has ended, it does nothing.
    pub fn post(&self, change: impl FnOnce(&mut App) + Send + 'static) {
        _ = self.changes.send(Box::new(change));
    }

    /// As the commands reach it.
    pub fn screen(&self) -> &(dyn Screen + 'static) {
        self
    }

    async fn ask(&self, question: Question) -> Option<Answer> {
        let _redraw = Redraw(self);
        let (reply, answer) = oneshot::channel();
        self.post(|app| app.open(Dialog::new(question, reply)));
        answer.await.ok()
    }

    /// Asks for a choice, and gives its index.
    async fn pick(&self, question: Question) -> Option<usize> {
        match self.ask(question).await? {
            Answer::Index(index) => Some(index),
            Answer::Text(_) => None,
        }
    }

    /// Asks for text.
    async fn text(&self, question: Question) -> Option<String> {
        match self.ask(question).await? {
            Answer::Text(text) => Some(text),
            Answer::Index(_) => None,
        }
    }
}

#[async_trait]
impl Screen for Handle {
    fn show(&self, output: Output) {
        self.post(|app| app.output(output));
    }

    async fn choose(&self, choice: Choice) -> Option<usize> {
        let question = Question::choice(choice.title, choice.items, choice.selected);
        self.pick(question.explained(choice.message)).await
    }

    async fn read(&self, field: Field) -> Option<String> {
        let question = match field.is_secret {
            true => Question::secret(field.title),
            false => Question::text(field.title, &field.prefill, &field.placeholder),
        };
        self.text(question).await
    }

    fn themes(&self, files: Vec<PathBuf>) -> Vec<String> {
        Themes::read(files).0.names()
    }
}

#[async_trait]
impl Ui for Handle {
    fn mode(&self) -> UiMode {
        UiMode::Tui
    }

    fn notify(&self, package: &str, message: &str, level: Level) {
        let package = (package != pinfold_session::HOST_NAME).then(|| package.into());
        let text = message.into();
        self.post(move |app| {
            _ = app.transcript.push(Entry::Notice {
                package,
                level,
                text,
            })
        });
    }

    async fn select(&self, package: &str, title: &str, options: &[String]) -> Option<String> {
        let question = Question::options(title, options.iter().map(String::as_str));
        options.get(self.pick(question.by(package)).await?).cloned()
    }

    async fn confirm(&self, package: &str, title: &str, message: &str) -> bool {
        let question = Question::options(title, ["Yes", "No"]).explained(message);
        self.pick(question.by(package)).await == Some(0)
    }

    async fn input(&self, package: &str, title: &str, placeholder: &str) -> Option<String> {
        self.text(Question::text(title, "", placeholder).by(package))
            .await
    }

    async fn editor(&self, package: &str, title: &str, prefill: &str) -> Option<String> {
        self.text(Question::text(title, prefill, "").by(package))
            .await
    }

    async fn custom(&self, package: &str, component: Component) {
        let mut lines = component.lines.clone();
        let frames = async {
            while lines.changed().await.is_ok() {
                self.post(|_| {});
            }
        };
        tokio::select! {
            _ = self.ask(Question::component(component).by(package)) => {}
            () = frames => {}
        }
    }

    fn status(&self, package: &str, key: &str, text: Option<&str>) {
        let (key, text) = (
            (package.to_owned(), key.to_owned()),
            text.map(str::to_owned),
        );
        self.post(|app| app.decorations.set_status(key, text));
    }

    fn widget(&self, package: &str, key: &str, widget: Option<Widget>) {
        let key = (package.to_owned(), key.to_owned());
        self.post(|app| app.decorations.set_widget(key, widget));
    }

    fn title(&self, package: &str, title: &str) {
        let title = format!("[{package}] {title}");
        self.post(move |_| terminal::set_title(&title));
    }

    fn working_message(&self, package: &str, message: Option<&str>) {
        let message = message.map(|message| format!("[{package}] {message}"));
        self.post(|app| app.activity.message = message);
    }

    fn editor_text(&self) -> String {
        self.snapshot.lock().editor_text.clone()
    }

    fn set_editor_text(&self, _package: &str, text: &str, insert: bool) {
        let text = text.to_owned();
        if !insert {
            self.snapshot.lock().editor_text.clone_from(&text);
        }
        self.post(move |app| {
            if insert {
                app.editor.paste(&text)
            } else {
                app.editor.set(&text)
            }
        });
    }

    fn width(&self) -> u16 {
        self.snapshot.lock().size.0.saturating_sub(FRAME as u16)
    }

    fn height(&self) -> u16 {
        self.snapshot.lock().size.1
    }

    fn theme(&self) -> Option<Value> {
        self.snapshot.lock().theme.as_ref().map(Theme::to_json)
    }

    fn surface(&self) -> Option<&dyn pinfold_extensions::surface::Surface> {
        Some(self)
    }

    async fn permission(&self, request: &PermissionPrompt) -> Permission {
        let _redraw = Redraw(self);
        let (reply, answer) = oneshot::channel();
        let prompt = Prompt::new(request, reply);
        self.post(|app| {
            app.prompts.push_back(prompt);
            crate::terminal::ring_bell();
        });
        answer.await.unwrap_or(Permission::No)
    }
}
