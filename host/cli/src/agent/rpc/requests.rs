//! Questions and notices as Pi's `extension_ui_request` records.
//!
//! A client may know nothing of packages, so whatever an extension shows begins with its name in
//! brackets. The host's permission prompt never begins so, and it alone has a `permission` field.

use anstream::adapter::strip_str;
use pinfold_base::text::one_line;
use pinfold_extensions::{Level, Placement};
use pinfold_session::HOST_NAME;
use pinfold_session::commands::Choice;
use pinfold_session::front::{Decoration, Question, Subject};
use serde_json::{Value, json};

pub fn question(Question { id, subject, .. }: &Question) -> Option<Value> {
    let (method, fields) = match subject {
        Subject::Permission(request) => {
            let options: Vec<_> = request.answers.iter().map(|one| one.label()).collect();
            let permission = json!({"principal": request.principal, "capabilities": request.capabilities, "command": request.command});
            let title = format!("Pinfold permission: {}", request.message);
            (
                "select",
                json!({"title": title, "options": options, "permission": permission}),
            )
        }
        Subject::Select {
            package,
            title,
            options,
        } => ("select", dialog(package, title, "options", json!(options))),
        Subject::Confirm {
            package,
            title,
            message,
        } => ("confirm", dialog(package, title, "message", json!(message))),
        Subject::Input {
            package,
            title,
            placeholder,
        } => (
            "input",
            dialog(package, title, "placeholder", json!(placeholder)),
        ),
        Subject::Editor {
            package,
            title,
            prefill,
        } => ("editor", dialog(package, title, "prefill", json!(prefill))),
        Subject::Choice(choice) => {
            let title = format!("{}\n{}", choice.title, choice.message);
            (
                "select",
                dialog(
                    HOST_NAME,
                    title.trim_end(),
                    "options",
                    json!(options(choice)),
                ),
            )
        }
        Subject::Field(field) if field.prefill.is_empty() => {
            let mut fields = dialog(
                HOST_NAME,
                &field.title,
                "placeholder",
                json!(field.placeholder),
            );
            fields["secret"] = field.is_secret.then_some(true).into();
            ("input", fields)
        }
        Subject::Field(field) => (
            "editor",
            dialog(HOST_NAME, &field.title, "prefill", json!(field.prefill)),
        ),
        _ => return None,
    };
    Some(record(id, method, fields))
}

/// A client answers with an option's text, so they are numbered to keep two alike apart.
pub fn options(choice: &Choice) -> Vec<String> {
    let lines = (1..).zip(&choice.items).map(|(number, item)| {
        let line = format!("{number}. {}  {}", item.label, item.detail);
        one_line(line.trim_end()).into_owned()
    });
    lines.collect()
}

pub fn notice(package: &str, text: &str, level: Level) -> Value {
    let message = match package {
        HOST_NAME => text.into(),
        _ => named(package, text),
    };
    news(
        "notify",
        json!({"package": package, "message": message, "notifyType": level}),
    )
}

pub fn editor_text(package: &str, text: &str) -> Value {
    news("set_editor_text", json!({"package": package, "text": text}))
}

pub fn decoration(decoration: &Decoration) -> Option<Value> {
    Some(match decoration {
        Decoration::Status { package, key, text } => {
            let (key, text) = (
                format!("{package}:{key}"),
                text.as_ref().map(|text| named(package, text)),
            );
            news(
                "setStatus",
                json!({"package": package, "statusKey": key, "statusText": text}),
            )
        }
        Decoration::Widget {
            package,
            key,
            lines,
            placement,
        } => {
            let lines = lines.as_ref().map(|lines| {
                let plain =
                    (lines.iter()).map(|line| one_line(&strip_str(line).to_string()).into_owned());
                Vec::from_iter([format!("[{package}]")].into_iter().chain(plain))
            });
            let placement = match placement {
                Placement::BelowEditor | Placement::Footer => Placement::BelowEditor,
                Placement::AboveEditor | Placement::Header => Placement::AboveEditor,
            };
            let key = format!("{package}:{key}");
            news(
                "setWidget",
                json!({"package": package, "widgetKey": key, "widgetLines": lines, "widgetPlacement": placement}),
            )
        }
        Decoration::Title { package, text } => news(
            "setTitle",
            json!({"package": package, "title": named(package, text)}),
        ),
        _ => return None,
    })
}

fn named(package: &str, text: &str) -> String {
    format!("[{package}] {text}")
}

/// Every line of the title is named, so that none can pass for the start of another's prompt.
fn dialog(package: &str, title: &str, field: &str, value: Value) -> Value {
    let lines: Vec<_> = title.split('\n').map(|line| named(package, line)).collect();
    json!({"package": package, "title": lines.join("\n"), field: value})
}

/// A record that takes no answer.
fn news(method: &str, fields: Value) -> Value {
    record(&uuid::Uuid::new_v4().to_string(), method, fields)
}

fn record(id: &str, method: &str, fields: Value) -> Value {
    let mut record = json!({"type": "extension_ui_request", "id": id, "method": method});
    let given = fields.as_object().into_iter().flatten();
    for (name, value) in given.filter(|(_, value)| !value.is_null()) {
        record[name] = value.clone();
    }
    record
}
