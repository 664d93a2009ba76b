//! The installer, with the page as its user.

use std::sync::{Arc, mpsc};

use pinfold_base::Problem;
use pinfold_extensions::Level;
use pinfold_packages::{
    self as packages, Answer, Catalogue, Frontend, InstallOptions, Installed, Installer, Progress,
    Scope, Unattended,
};
use pinfold_policy::Capability;
use pinfold_session::HOST_NAME;
use tokio::runtime::Handle;

use crate::calls::blocking;
use crate::hub::Hub;
use crate::protocol::{Contents, Review, Right};

#[derive(Clone, Copy)]
pub(crate) enum Work {
    Install,
    Update,
    Remove,
}

impl Frontend for Hub {
    fn progress(&self, progress: Progress<'_>) {
        let words = match progress {
            Progress::Fetching(source) => format!("Fetching {source}"),
            Progress::Dependencies { done, total } => {
                format!("Fetching dependencies, {done} of {total}")
            }
            Progress::Checking(name) => format!("Checking {name}"),
        };
        self.board
            .send_modify(|board| board.installing = Some(words));
    }

    fn ask(&self, review: &packages::Review) -> Answer {
        let (id, (sender, answer)) = (uuid::Uuid::new_v4().to_string(), mpsc::channel());
        *self.consent.lock() = Some((id.clone(), sender));
        // If Pinfold began to quit during the fetch, nobody is left to answer or to decline.
        if self.ended.is_cancelled() {
            return Answer::Decline;
        }
        self.board
            .send_modify(|board| board.review = Some(shown(id, review)));
        let granted = answer.recv().ok().flatten();
        self.board.send_modify(|board| board.review = None);
        granted.map_or(Answer::Decline, |granted| {
            let pending = review.pending.iter().cloned();
            Answer::Grant(
                pending
                    .filter(|one| granted.contains(&one.to_string()))
                    .collect(),
            )
        })
    }
}

fn shown(id: String, review: &packages::Review) -> Review {
    let rights = |all: &[Capability]| all.iter().map(Right::from).collect();
    let all = || review.kept.iter().chain(&review.pending);
    let sends = all().any(|one| matches!(one, Capability::Net(_)));
    Review {
        id,
        package: Contents::from(&review.package),
        is_update: review.is_update,
        code_changed: review.code_changed,
        pending: rights(&review.pending),
        kept: rights(&review.kept),
        dropped: rights(&review.dropped),
        could_send: all()
            .filter(|one| sends && one.reveals_user_data())
            .map(ToString::to_string)
            .collect(),
    }
}

/// On a thread of its own, since the installer waits there for consent.
fn with_installer<T>(
    hub: &Hub,
    frontend: &dyn Frontend,
    work: impl AsyncFnOnce(&Installer<'_>) -> T,
) -> T {
    let dirs = &hub.session.dirs();
    let options = InstallOptions {
        offline: hub.options.offline,
        approve: hub.options.approve,
        ..InstallOptions::default()
    };
    let checker = &(hub.options.checker)(dirs);
    Handle::current().block_on(work(&Installer {
        dirs,
        checker,
        frontend,
        options,
    }))
}

pub(crate) async fn inspect(hub: Arc<Hub>, source: String) -> Result<Contents, Problem> {
    let inspecting = move || {
        with_installer(&hub, &Unattended, async |installer| {
            installer.inspect(source.trim()).await
        })
    };
    Ok(Contents::from(&blocking(inspecting).await?))
}

/// Does one piece of work at a time, and puts it in force.
pub(crate) async fn change(hub: Arc<Hub>, work: Work, source: String) -> Result<(), Problem> {
    let words = String::from("Starting");
    if !(hub.board).send_if_modified(|board| {
        board.installing.is_none() && board.installing.replace(words).is_none()
    }) {
        return Err(Problem::new(
            "another package is being changed",
            "wait for that to end",
        ));
    }
    let user = hub.clone();
    let changing = move || {
        with_installer(&user, &*user, async |installer| {
            apply(installer, work, source.trim()).await
        })
    };
    let outcome = async {
        let report = blocking(changing).await?;
        crate::packages::reload(&hub).await?;
        hub.notify(HOST_NAME, Level::Info, report);
        Ok(())
    }
    .await;
    hub.board.send_modify(|board| board.installing = None);
    outcome
}

async fn apply(installer: &Installer<'_>, work: Work, source: &str) -> Result<String, Problem> {
    let (dirs, approve) = (installer.dirs, installer.options.approve);
    let declared =
        || Ok::<_, Problem>(Catalogue::load(dirs, approve)?.select(dirs, source)?[0].clone());
    Ok(match work {
        Work::Install => report(&installer.install(source, Scope::User).await?),
        Work::Update => report(&installer.update(&declared()?).await?),
        Work::Remove => format!(
            "Removed {}",
            packages::remove(dirs, source, declared()?.scope, approve)?.label()
        ),
    })
}

fn report(
    Installed {
        package,
        previous_version,
        changed,
        ..
    }: &Installed,
) -> String {
    let title = format!(
        "{} {}",
        package.name,
        package.version.as_deref().unwrap_or_default()
    );
    match previous_version {
        _ if !changed => format!("{} is up to date", title.trim_end()),
        Some(previous) if Some(previous) != package.version.as_ref() => {
            format!("Updated {title} (was {previous})")
        }
        _ => format!("Installed {}", title.trim_end()),
    }
}
