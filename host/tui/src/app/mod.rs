//! The state of the screen. One task owns it; the others post changes through a [`Handle`].

mod clipboard;
mod complete;
mod draw;
mod events;
mod input;
mod lent_editor;
mod loans;
mod packages;
mod preferences;
mod submit;
mod suggestions;

use std::collections::VecDeque;
use std::sync::Arc;

use crossterm::event::KeyEvent;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use pinfold_base::text::shell_word;
use pinfold_session::AgentSession;
use pinfold_session::commands::Commands;
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::Options;
use crate::activity::Activity;
use crate::decorations::Decorations;
use crate::dialog::Dialog;
use crate::dialog::permission::{Prompt, STILLNESS};
use crate::editor::Editor;
use crate::footer::Footer;
use crate::hand_over::HandOver;
use crate::handle::Handle;
use crate::look::Look;
use crate::markdown::Highlighter;
use crate::theme::{Appearance, Theme};
use crate::transcript::{Entry, Feed, Transcript};
use complete::Completer;
pub use lent_editor::LentEditor;
pub use loans::Float;
use loans::Loans;
use suggestions::PackageMenu;

/// Why the terminal is to be given back.
pub enum Departure {
    Exit(u8),
    Suspend,
    /// Run this editor on the text.
    Edit(String),
    HandOver(HandOver),
}

/// Everything on the screen, and the session behind it.
pub struct App {
    pub handle: Handle,
    session: AgentSession,
    commands: Commands,
    look: Look,
    appearance: Appearance,
    /// The user's theme, which the host's own questions keep whatever a package has selected.
    own_theme: Theme,
    pub loans: Loans,
    /// A theme named by a flag or by `/theme`, which the setting does not override.
    pub chosen_theme: Option<String>,
    pub transcript: Transcript,
    feed: Feed,
    pub editor: Editor,
    /// Every image pasted so far, since a line that is recalled may name one.
    pasted_images: Vec<pinfold_ai::Content>,
    completer: Completer,
    package_menu: Option<PackageMenu>,
    /// The query, while the conversation is being searched.
    search: Option<Editor>,
    /// The first is shown, and has the keyboard unless there is a prompt.
    dialogs: VecDeque<Dialog>,
    /// Packages' dialogs, held back while another is open or the user is typing.
    held: VecDeque<Dialog>,
    pub prompts: VecDeque<Prompt>,
    pub decorations: Decorations,
    pub activity: Activity,
    footer: Footer,
    footer_stale: bool,
    /// Each queued message, after the name of its queue.
    queued: Vec<(&'static str, String)>,
    /// The transcript entry of the `!command` that is running.
    shell: Option<usize>,
    /// A few words in the editor's border, until the next key.
    flash: Option<String>,
    last_key: Option<(KeyEvent, Instant)>,
    /// No package's dialog opens before this time.
    quiet_until: Instant,
    /// Ends once everything submitted so far has been taken, so that lines keep their order.
    submitted: Shared<BoxFuture<'static, ()>>,
    /// Keys on their way through the hooks of packages that were granted `terminal`.
    hooked_keys: Option<mpsc::UnboundedSender<KeyEvent>>,
    /// Held back while the host asks something, so that the answer does not go to a package's program.
    pub hand_over: Option<HandOver>,
    pub departure: Option<Departure>,
}

impl App {
    /// Shows the session, and starts it in the background.
    pub fn start(
        handle: Handle,
        session: AgentSession,
        appearance: Appearance,
        options: Options,
    ) -> Self {
        let waker = handle.clone();
        let highlighter = Highlighter::new(move || waker.post(|app| app.transcript.recolour()));
        let mut app = Self {
            commands: Commands::new(session.clone(), Arc::new(handle.clone())),
            handle,
            session,
            look: Look::new(Theme::builtin(appearance), highlighter),
            appearance,
            own_theme: Theme::builtin(appearance),
            loans: Loans::default(),
            package_menu: None,
            chosen_theme: options.theme.clone(),
            transcript: Transcript::default(),
            feed: Feed::default(),
            editor: Editor::default(),
            pasted_images: Vec::new(),
            completer: Completer::default(),
            search: None,
            dialogs: VecDeque::new(),
            held: VecDeque::new(),
            prompts: VecDeque::new(),
            decorations: Decorations::default(),
            activity: Activity::default(),
            footer: Footer::default(),
            footer_stale: true,
            queued: Vec::new(),
            shell: None,
            flash: None,
            last_key: None,
            quiet_until: Instant::now(),
            submitted: async {}.boxed().shared(),
            hooked_keys: None,
            hand_over: None,
            departure: None,
        };
        app.look.thinking_hidden = app.session.resources().settings.hide_thinking;
        app.read_preferences();
        app.show_branch(&app.session.tree(|tree| tree.branch()));
        app.begin(options);
        app
    }

    /// Shows a dialog. The host's go first, since the user asked for them.
    pub fn open(&mut self, dialog: Dialog) {
        self.completer.close();
        match dialog.question.package {
            Some(_) => self.held.push_back(dialog),
            None => self.dialogs.push_front(dialog),
        }
    }

    /// When the next of the packages' dialogs may open, if one is waiting for nothing but time.
    fn release_at(&self) -> Option<Instant> {
        let typing = self.last_key.filter(|_| !self.editor.is_empty());
        let time = typing.map_or(self.quiet_until, |(_, time)| {
            self.quiet_until.max(time + STILLNESS)
        });
        (self.dialogs.is_empty() && !self.held.is_empty()).then_some(time)
    }

    /// Does what waits for the keyboard to be still. Call it only when no input is unread.
    pub fn tick(&mut self) {
        self.close_finished();
        if self.release_at().is_some_and(|time| time <= Instant::now()) {
            self.dialogs.extend(self.held.pop_front());
        }
        self.prompts.front_mut().map(Prompt::arm);
        let is_hosts = |dialog: &Dialog| dialog.question.package.is_none();
        if self.departure.is_none() && self.prompts.is_empty() && !self.dialogs.iter().any(is_hosts)
        {
            self.departure = self.hand_over.take().map(Departure::HandOver);
        }
    }

    /// When the screen will next change by itself.
    pub fn next_tick(&self) -> Option<Instant> {
        let waiting = !self.prompts.is_empty() || !self.dialogs.is_empty();
        let spinner =
            (self.activity.is_busy() && !waiting).then(|| Instant::now() + self.activity.step());
        [
            spinner,
            self.release_at(),
            self.prompts.front().and_then(Prompt::arms_at),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// Makes the prompt on screen wait again, as after another program had the terminal.
    pub fn disarm_prompt(&mut self) {
        self.prompts.front_mut().map(Prompt::disarm);
    }

    fn close_finished(&mut self) {
        self.dialogs.retain(|dialog| !dialog.is_over());
        self.held.retain(|dialog| !dialog.is_over());
        self.prompts.retain(|prompt| !prompt.is_over());
        self.loans.tidy();
    }

    /// Brings up to date what is read once a frame rather than at each change.
    fn catch_up(&mut self, size: (u16, u16)) {
        self.close_finished();
        if std::mem::take(&mut self.footer_stale) {
            self.footer = Footer::of(&self.session);
        }
        let is_transformed = self.session.extensions().wants("transform_markdown");
        if std::mem::replace(&mut self.look.is_transformed, is_transformed) != is_transformed {
            self.transcript.invalidate();
        }
        if !std::mem::replace(&mut self.decorations.are_headers_shown, true)
            && let Some(Entry::Headers(headers)) = self.transcript.change(0)
        {
            *headers = self.decorations.headers();
        }
        let mut snapshot = self.handle.snapshot.lock();
        (snapshot.size, snapshot.tools_expanded) = (size, self.look.tools_expanded);
        drop(snapshot);
        self.share_editor_text();
    }

    fn share_editor_text(&self) {
        self.handle.snapshot.lock().editor_text = self.editor.text();
    }

    /// What to print once the screen is gone: any unsent text, and the way back.
    pub fn into_farewell(mut self) -> String {
        self.dequeue();
        let (state, mut farewell) = (self.session.state(), String::new());
        if !self.editor.is_empty() {
            farewell += &format!("Not sent:\n{}\n", self.editor.text());
        }
        if state.session_file.is_some_and(|file| file.exists()) {
            farewell += &format!(
                "Continue with `pinfold --session {}`\n",
                shell_word(&state.session_id)
            );
        }
        farewell
    }
}
