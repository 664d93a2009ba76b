//! The audience as extensions and the policy reach it: as one front end.

use async_trait::async_trait;
use futures::FutureExt;
use pinfold_extensions::{
    Component, Level, Permission, PermissionPrompt, PermissionRequest, Silent, Ui, UiMode, Widget,
};
use serde_json::Value;

use super::{Answer, Audience, Decoration, FrontEvent, Subject};

impl Audience {
    /// Only the front end that opened the session draws components, and is asked for its size.
    fn own(&self) -> &dyn Ui {
        self.own.as_deref().unwrap_or(&Silent)
    }
}

#[async_trait]
impl Ui for Audience {
    fn mode(&self) -> UiMode {
        self.own.as_ref().map_or(UiMode::Rpc, |own| own.mode())
    }

    fn notify(&self, package: &str, message: &str, level: Level) {
        self.own().notify(package, message, level);
        let (package, text) = (package.into(), message.into());
        self.send(
            FrontEvent::Notice {
                package,
                level,
                text,
            },
            None,
        );
    }

    fn output(&self, package: &str, text: &str) {
        self.own().output(package, text);
    }

    async fn select(&self, package: &str, title: &str, options: &[String]) -> Option<String> {
        let own = (self.own.as_ref()).map(|own| {
            own.select(package, title, options)
                .map(Answer::of_text)
                .boxed()
        });
        let subject = Subject::Select {
            package: package.into(),
            title: title.into(),
            options: options.into(),
        };
        self.ask(subject, None, own).await.text()
    }

    async fn confirm(&self, package: &str, title: &str, message: &str) -> bool {
        let answer = |is_yes| if is_yes { Answer::Yes } else { Answer::No };
        let own =
            (self.own.as_ref()).map(|own| own.confirm(package, title, message).map(answer).boxed());
        let subject = Subject::Confirm {
            package: package.into(),
            title: title.into(),
            message: message.into(),
        };
        self.ask(subject, None, own).await == Answer::Yes
    }

    async fn input(&self, package: &str, title: &str, placeholder: &str) -> Option<String> {
        let own = (self.own.as_ref()).map(|own| {
            own.input(package, title, placeholder)
                .map(Answer::of_text)
                .boxed()
        });
        let subject = Subject::Input {
            package: package.into(),
            title: title.into(),
            placeholder: placeholder.into(),
        };
        self.ask(subject, None, own).await.text()
    }

    async fn editor(&self, package: &str, title: &str, prefill: &str) -> Option<String> {
        let own = (self.own.as_ref()).map(|own| {
            own.editor(package, title, prefill)
                .map(Answer::of_text)
                .boxed()
        });
        let subject = Subject::Editor {
            package: package.into(),
            title: title.into(),
            prefill: prefill.into(),
        };
        self.ask(subject, None, own).await.text()
    }

    async fn custom(&self, package: &str, component: Component) {
        self.own().custom(package, component).await;
    }

    fn status(&self, package: &str, key: &str, text: Option<&str>) {
        self.own().status(package, key, text);
        self.decorate(Decoration::Status {
            package: package.into(),
            key: key.into(),
            text: text.map(Into::into),
        });
    }

    fn widget(&self, package: &str, key: &str, widget: Option<Widget>) {
        self.own().widget(package, key, widget.clone());
        let (lines, placement) = widget.map(|one| (one.lines, one.placement)).unzip();
        self.decorate(Decoration::Widget {
            package: package.into(),
            key: key.into(),
            lines,
            placement: placement.unwrap_or_default(),
        });
    }

    fn title(&self, package: &str, title: &str) {
        self.own().title(package, title);
        self.decorate(Decoration::Title {
            package: package.into(),
            text: title.into(),
        });
    }

    fn working_message(&self, package: &str, message: Option<&str>) {
        self.own().working_message(package, message);
        self.decorate(Decoration::Working {
            package: package.into(),
            text: message.map(Into::into),
        });
    }

    fn editor_text(&self) -> String {
        self.own().editor_text()
    }

    fn set_editor_text(&self, package: &str, text: &str, insert: bool) {
        self.own().set_editor_text(package, text, insert);
        let (package, text) = (package.into(), text.into());
        self.send(
            FrontEvent::EditorText {
                package,
                text,
                insert,
            },
            None,
        );
    }

    fn width(&self) -> u16 {
        self.own().width()
    }

    fn height(&self) -> u16 {
        self.own().height()
    }

    fn theme(&self) -> Option<Value> {
        self.own().theme()
    }

    fn surface(&self) -> Option<&dyn pinfold_extensions::surface::Surface> {
        self.own().surface()
    }

    async fn permission(&self, prompt: &PermissionPrompt) -> Permission {
        let request = PermissionRequest::new(&prompt.principal, &prompt.message, &prompt.choices);
        self.request_permission(&request).await
    }

    async fn request_permission(&self, request: &PermissionRequest) -> Permission {
        let own = (self.own.as_ref()).map(|own| {
            own.request_permission(request)
                .map(Answer::Permission)
                .boxed()
        });
        match self
            .ask(Subject::Permission(request.clone()), None, own)
            .await
        {
            Answer::Permission(answer) => answer,
            _ => Permission::No,
        }
    }
}
