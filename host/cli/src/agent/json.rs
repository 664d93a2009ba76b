//! `--mode json`: run the prompts, and print the session's header and every event.

use std::process::ExitCode;

use pinfold_session::SessionEvent;

use super::print::{following, send};
use super::records::Records;
use super::{Launch, until_signal};
use crate::{Outcome, report};

pub async fn run(
    Launch {
        session, prompts, ..
    }: Launch,
) -> Outcome {
    session.diagnostics().iter().for_each(report::warning);
    let records = Records::open();
    records.send(&session.tree(|tree| tree.header().clone()));
    let answer = async {
        tokio::select! {
            // As in Pi, a failed reply is news in the stream, not a failure of the command.
            sent = send(&session, prompts) => sent.map(|()| ExitCode::SUCCESS),
            () = records.closed() => Ok(ExitCode::FAILURE),
        }
    };
    let work = async {
        let outcome = until_signal(answer).await;
        session.close().await;
        outcome
    };
    let follow = |event| match event {
        SessionEvent::CommandOutput { text, .. } => report::note(text),
        event if event.is_pi() => records.send(&event),
        _ => {}
    };
    let outcome = following(&session, work, follow).await;
    records.finish(outcome).await
}
