//! `--mode rpc`: commands on standard input; responses, events and dialogs on standard output.

pub mod beside;
mod command;
mod dialogs;
mod input;
mod requests;
mod server;

use std::io::{self, BufReader};
use std::process::ExitCode;

use pinfold_base::Dirs;

use super::records::Records;
use super::{AgentArgs, Launch, launch, until_signal};
use crate::{Outcome, report};
use server::{Role, Server};

pub async fn run(arguments: &AgentArgs, dirs: Dirs) -> Outcome {
    let Launch {
        session,
        prompts,
        second,
    } = launch(arguments, dirs, None, &[]).await?;
    session.diagnostics().iter().for_each(report::warning);
    if !prompts.is_empty() {
        report::note(
            "warning: RPC mode takes no prompt on the command line\n  hint: send it in a `prompt` command",
        );
    }
    let records = Records::open();
    let mut server = Server::new(&session, &records, Role::Opener);
    let serving = until_signal(async {
        server.serve(BufReader::new(io::stdin())).await;
        Ok(ExitCode::SUCCESS)
    });
    let outcome = beside::with(second, &session, serving).await;
    server.stop_answering();
    let closed = until_signal(async {
        session.close().await;
        outcome
    })
    .await;
    server.pass_on();
    records.finish(closed).await
}
