//! Asking, on the command line, what a server may do.

use std::collections::BTreeSet;

use pinfold_base::text::shell_word;
use pinfold_base::{Diagnostic, Dirs, Problem};
use pinfold_mcp::Server;
use pinfold_packages::typed_capabilities;
use pinfold_policy::Capability;

use crate::commands::packages::terminal::{edit, is_attended, is_yes, prompt};
use crate::report;

#[derive(Debug, clap::Args)]
pub struct Answers {
    /// Grant the ordinary part of what it needs, without asking
    #[arg(short, long)]
    yes: bool,
    /// Grant this as well (repeatable)
    #[arg(long, value_name = "CAPABILITY")]
    allow: Vec<String>,
}

fn declined() -> Problem {
    Problem::plain("you declined, so nothing has changed")
}

fn nobody() -> Problem {
    Problem::new(
        "this needs your consent, and there is no terminal to ask on",
        "pass --yes, and --allow for each capability that it leaves out",
    )
}

impl Answers {
    /// Shows the review and records the answer. `stated` is what the user has just typed themselves.
    pub async fn settle(
        &self,
        server: &Server,
        stated: Option<Vec<Capability>>,
        dirs: &Dirs,
    ) -> Result<(), Problem> {
        let review = server.review().await;
        let must_ask = stated.is_none() && server.needs_consent();
        let mut granted = BTreeSet::from_iter(typed_capabilities(&self.allow, dirs)?);
        granted.extend(stated.into_iter().flatten());
        review.lines().iter().for_each(report::note);
        let is_answered = review.needed.iter().all(|it| covers(&granted, it))
            && (!must_ask || !self.allow.is_empty());
        if self.yes {
            granted.extend(
                review
                    .needed
                    .iter()
                    .filter(|it| it.is_accepted_by_yes())
                    .cloned(),
            );
        } else if is_attended() && (must_ask || !review.proposal().is_subset(&granted)) {
            granted.extend(ask(&(&review.proposal() - &granted)).ok_or_else(declined)?);
        } else if !is_answered {
            return Err(nobody());
        }
        server.approve(&review, granted.clone()).await?;
        let withheld = review
            .proposal()
            .into_iter()
            .filter(|it| !covers(&granted, it));
        let words: Vec<_> = withheld
            .map(|it| shell_word(&it.to_string()).into_owned())
            .collect();
        if !words.is_empty() {
            let (name, words) = (&review.name, words.join(" "));
            let warning = Diagnostic::new(format!("`{name}` is not granted {words}"));
            report::warning(&warning.with_hint(format!(
                "if it needs that, run `pinfold grant {name} {words}`"
            )));
        }
        Ok(())
    }

    /// `pinfold mcp approve`
    pub async fn approve(&self, server: &Server, dirs: &Dirs) -> Result<(), Problem> {
        self.settle(server, None, dirs).await?;
        if let Err(problem) = server.connect().await {
            report::warning(&Diagnostic::from_error(problem));
            return Ok(());
        }
        if let Some(changes) = server.changes() {
            report::note(&changes.text);
            if !self.yes && !is_yes(&prompt("Accept these changes? [y/N]").ok_or_else(nobody)?) {
                return Err(declined());
            }
            server.accept(&changes)?;
        }
        server.status().lines().iter().for_each(report::note);
        Ok(())
    }
}

/// A `secret:` does in place of the variable itself.
fn covers(granted: &BTreeSet<Capability>, wanted: &Capability) -> bool {
    granted.iter().any(|one| match (one, wanted) {
        (Capability::Secret { name, .. }, Capability::Env(variable)) => name == variable,
        _ => one == wanted,
    })
}

fn ask(pending: &BTreeSet<Capability>) -> Option<Vec<Capability>> {
    let pending = Vec::from_iter(pending.iter().cloned());
    let answer = prompt("Allow this? [y]es, [N]o, or [e]dit the list:")?;
    match answer.to_lowercase().as_str() {
        "e" | "edit" => edit(&pending),
        answer => is_yes(answer).then_some(pending),
    }
}
