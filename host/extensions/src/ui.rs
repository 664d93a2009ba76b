//! What a front end offers to extensions, and the host's own permission prompt.

use async_trait::async_trait;
pub use pinfold_interface::requests::dialogs::ComponentInput;
pub use pinfold_interface::requests::screen::{Level, Placement, UiMode};
use pinfold_policy::Capability;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{mpsc, watch};

/// A front end, as extensions reach it. Each call names the package, which must be shown.
///
/// Text arrives with its control characters spelled out. The exception is `lines`, which keep the guest's
/// escape codes: whoever draws them lets through colours and styles alone.
///
/// Dropping a dialog's future closes the dialog. The defaults suit a front end with no user.
#[async_trait]
pub trait Ui: Send + Sync {
    /// Which front end this is.
    fn mode(&self) -> UiMode;

    /// Shows a notice. Refusals and guests' failures come this way too.
    fn notify(&self, package: &str, message: &str, level: Level);

    /// Takes what a guest wrote to its standard output and error, which only its author wants.
    fn output(&self, _package: &str, _text: &str) {}

    /// Asks for one of `options`; `None` if the user declines.
    async fn select(&self, _package: &str, _title: &str, _options: &[String]) -> Option<String> {
        None
    }

    /// Asks for yes or no.
    async fn confirm(&self, _package: &str, _title: &str, _message: &str) -> bool {
        false
    }

    /// Asks for a line of text.
    async fn input(&self, _package: &str, _title: &str, _placeholder: &str) -> Option<String> {
        None
    }

    /// Asks for several lines of text.
    async fn editor(&self, _package: &str, _title: &str, _prefill: &str) -> Option<String> {
        None
    }

    /// Shows a guest's component and gives it the keys, until its `lines` close or the user
    /// dismisses it by a key that the front end keeps for itself.
    async fn custom(&self, _package: &str, _component: Component) {}

    /// Sets or clears an item of the status line. Keys are per package.
    fn status(&self, _package: &str, _key: &str, _text: Option<&str>) {}

    /// Sets or clears a block of lines. Keys are per package.
    fn widget(&self, _package: &str, _key: &str, _widget: Option<Widget>) {}

    /// Sets the window's title.
    fn title(&self, _package: &str, _title: &str) {}

    /// Replaces the message shown while the agent works, or restores the usual one.
    fn working_message(&self, _package: &str, _message: Option<&str>) {}

    /// The text in the editor. Only packages granted `terminal` get it.
    fn editor_text(&self) -> String {
        String::new()
    }

    /// Replaces the editor's text, or with `insert` adds to it at the cursor. Needs `terminal`.
    fn set_editor_text(&self, _package: &str, _text: &str, _insert: bool) {}

    /// The columns that a guest's lines may fill.
    fn width(&self) -> u16 {
        80
    }

    /// The terminal's rows.
    fn height(&self) -> u16 {
        24
    }

    /// The theme in use, as the JSON of a theme file.
    fn theme(&self) -> Option<Value> {
        None
    }

    /// What only a terminal offers.
    #[doc(hidden)]
    fn surface(&self) -> Option<&dyn crate::surface::Surface> {
        None
    }

    /// The host's own question. No guest can raise, draw over, see or answer it, and it must look
    /// unlike the dialogs above.
    async fn permission(&self, _prompt: &PermissionPrompt) -> Permission {
        Permission::No
    }

    /// The same question, with what it is about as data.
    async fn request_permission(&self, request: &PermissionRequest) -> Permission {
        let prompt = PermissionPrompt {
            principal: request.principal.clone(),
            message: request.message.clone(),
            choices: request.answers.clone(),
        };
        self.permission(&prompt).await
    }
}

/// A front end with no user, which shows nothing.
pub struct Silent;

impl Ui for Silent {
    fn mode(&self) -> UiMode {
        UiMode::Print
    }

    fn notify(&self, _package: &str, _message: &str, _level: Level) {}
}

/// A block of lines that stays on the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Widget {
    /// Its lines, with the guest's escape codes.
    pub lines: Vec<String>,
    /// Where it goes.
    pub placement: Placement,
}

/// A guest's interactive component: lines come out, keys go in.
#[derive(Debug)]
pub struct Component {
    /// The latest frame, with the guest's escape codes. It closes when the guest is done.
    pub lines: watch::Receiver<Vec<String>>,
    /// Takes keys, and the size whenever it changes.
    pub input: mpsc::UnboundedSender<ComponentInput>,
    /// Whether it floats over the conversation, rather than taking the editor's place.
    pub overlay: bool,
}

/// A request for more than has been granted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PermissionPrompt {
    /// Who asks: a package's name, or `agent`.
    pub principal: String,
    /// What is asked for and why, in plain words; it may span lines.
    pub message: String,
    /// The answers to offer, in order. The last is [`Permission::No`].
    pub choices: Vec<Permission>,
}

/// A request for more than has been granted, with what it is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PermissionRequest {
    /// Who asks: a package's name, or `agent`.
    pub principal: String,
    /// What a yes would grant.
    #[schemars(with = "Vec<String>")]
    pub capabilities: Vec<Capability>,
    /// The shell command that a yes would run, as it is, control characters included.
    pub command: Option<String>,
    /// All of that in plain words, safe to show; it may span lines.
    pub message: String,
    /// The answers to offer, in order. The last is [`Permission::No`].
    pub answers: Vec<Permission>,
}

impl PermissionRequest {
    /// One that is about no capability or command yet.
    pub fn new(principal: &str, message: &str, answers: &[Permission]) -> Self {
        Self {
            principal: principal.into(),
            capabilities: Vec::new(),
            command: None,
            message: message.into(),
            answers: answers.into(),
        }
    }
}

/// The name under which the host's own notices reach [`pinfold_extensions::Ui::notify`].
pub const HOST_NAME: &str = "pinfold";

/// An answer to a [`PermissionPrompt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// For this call alone.
    Once,
    /// Until Pinfold exits.
    Session,
    /// From now on.
    Always,
    /// Run this one command without confinement.
    Unconfined,
    /// Refuse.
    No,
}

impl Permission {
    /// The words for it in a list of choices.
    pub fn label(self) -> &'static str {
        match self {
            Self::Once => "Allow once",
            Self::Session => "Allow for this session",
            Self::Always => "Always allow",
            Self::Unconfined => "Run this command unconfined",
            Self::No => "No",
        }
    }
}
