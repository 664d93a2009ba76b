//! Dialogs and notices as `extension_ui_request` records.
//!
//! A client may know nothing of packages, so whatever an extension shows begins with its name in
//! brackets. The host's permission prompt never begins so, and it alone has a `permission` field.

use std::collections::HashMap;
use std::sync::Arc;

use anstream::adapter::strip_str;
use async_trait::async_trait;
use parking_lot::Mutex;
use pinfold_base::text::one_line;
use pinfold_extensions::{Level, Permission, PermissionPrompt, Placement, Ui, UiMode, Widget};
use pinfold_session::HOST_NAME;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

/// The program at the other end.
pub struct Client {
    requests: mpsc::UnboundedSender<Value>,
    /// The open dialogs by id, or `None` once nobody is left to answer.
    dialogs: Mutex<Option<HashMap<String, oneshot::Sender<Value>>>>,
}

impl Client {
    /// The client, and the records to send it.
    pub fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<Value>) {
        let (requests, receiver) = mpsc::unbounded_channel();
        (
            Arc::new(Self {
                requests,
                dialogs: Mutex::new(Some(HashMap::new())),
            }),
            receiver,
        )
    }

    /// Passes an `extension_ui_response` to its dialog, if that is still open.
    pub fn answer(&self, answer: Value) {
        let dialog = answer["id"]
            .as_str()
            .and_then(|id| self.dialogs.lock().as_mut()?.remove(id));
        if let Some(dialog) = dialog.filter(|_| answer["cancelled"] != true) {
            drop(dialog.send(answer));
        }
    }

    /// Declines every dialog, now and from now on.
    pub fn leave(&self) {
        self.dialogs.lock().take();
    }

    pub fn is_asked(&self) -> bool {
        self.dialogs
            .lock()
            .iter()
            .flat_map(HashMap::values)
            .any(|dialog| !dialog.is_closed())
    }

    fn send(&self, id: &str, method: &str, fields: Value) {
        let mut record = json!({"type": "extension_ui_request", "id": id, "method": method});
        for (name, value) in fields
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            record[name] = value.clone();
        }
        drop(self.requests.send(record));
    }

    fn tell(&self, method: &str, fields: Value) {
        self.send(&uuid::Uuid::new_v4().to_string(), method, fields);
    }

    /// The client's answer, or null if it declines or has left.
    async fn ask(&self, method: &str, fields: Value) -> Value {
        let (id, (dialog, answer)) = (uuid::Uuid::new_v4().to_string(), oneshot::channel());
        match self.dialogs.lock().as_mut() {
            Some(dialogs) => {
                dialogs.retain(|_, dialog| !dialog.is_closed());
                dialogs.insert(id.clone(), dialog);
            }
            None => return Value::Null,
        }
        self.send(&id, method, fields);
        answer.await.unwrap_or_default()
    }

    async fn ask_for_text(&self, method: &str, fields: Value) -> Option<String> {
        self.ask(method, fields).await["value"]
            .as_str()
            .map(str::to_owned)
    }
}

fn named(package: &str, text: &str) -> String {
    format!("[{package}] {text}")
}

/// Every line is named, so that none can pass for the start of another's prompt.
fn title(package: &str, text: &str) -> String {
    text.split('\n')
        .map(|line| named(package, line))
        .collect::<Vec<_>>()
        .join("\n")
}

#[async_trait]
impl Ui for Client {
    fn mode(&self) -> UiMode {
        UiMode::Rpc
    }

    fn notify(&self, package: &str, message: &str, level: Level) {
        let message = if package == HOST_NAME {
            message.into()
        } else {
            named(package, message)
        };
        self.tell(
            "notify",
            json!({"package": package, "message": message, "notifyType": level}),
        );
    }

    async fn select(&self, package: &str, heading: &str, options: &[String]) -> Option<String> {
        let chosen = self
            .ask_for_text(
                "select",
                json!({"package": package, "title": title(package, heading), "options": options}),
            )
            .await;
        chosen.filter(|chosen| options.contains(chosen))
    }

    async fn confirm(&self, package: &str, heading: &str, message: &str) -> bool {
        self.ask(
            "confirm",
            json!({"package": package, "title": title(package, heading), "message": message}),
        )
        .await["confirmed"]
            == true
    }

    async fn input(&self, package: &str, heading: &str, placeholder: &str) -> Option<String> {
        self.ask_for_text("input", json!({"package": package, "title": title(package, heading), "placeholder": placeholder})).await
    }

    async fn editor(&self, package: &str, heading: &str, prefill: &str) -> Option<String> {
        self.ask_for_text(
            "editor",
            json!({"package": package, "title": title(package, heading), "prefill": prefill}),
        )
        .await
    }

    fn status(&self, package: &str, key: &str, text: Option<&str>) {
        let text = text.map(|text| named(package, text));
        self.tell("setStatus", json!({"package": package, "statusKey": format!("{package}:{key}"), "statusText": text}));
    }

    fn widget(&self, package: &str, key: &str, widget: Option<Widget>) {
        let is_below = widget.as_ref().is_some_and(|widget| {
            matches!(widget.placement, Placement::BelowEditor | Placement::Footer)
        });
        let lines = widget.map(|widget| {
            let lines = widget
                .lines
                .iter()
                .map(|line| one_line(&strip_str(line).to_string()).into_owned());
            std::iter::once(format!("[{package}]"))
                .chain(lines)
                .collect::<Vec<_>>()
        });
        let placement = if is_below {
            Placement::BelowEditor
        } else {
            Placement::AboveEditor
        };
        self.tell("setWidget", json!({"package": package, "widgetKey": format!("{package}:{key}"), "widgetLines": lines, "widgetPlacement": placement}));
    }

    fn title(&self, package: &str, text: &str) {
        self.tell(
            "setTitle",
            json!({"package": package, "title": named(package, text)}),
        );
    }

    fn set_editor_text(&self, package: &str, text: &str, _insert: bool) {
        self.tell("set_editor_text", json!({"package": package, "text": text}));
    }

    async fn permission(&self, prompt: &PermissionPrompt) -> Permission {
        let options: Vec<_> = prompt.choices.iter().map(|choice| choice.label()).collect();
        let title = format!("Pinfold permission: {}", prompt.message);
        let chosen = self.ask_for_text("select", json!({"title": title, "options": options, "permission": {"principal": prompt.principal}})).await;
        prompt
            .choices
            .iter()
            .copied()
            .find(|choice| Some(choice.label()) == chosen.as_deref())
            .unwrap_or(Permission::No)
    }
}
