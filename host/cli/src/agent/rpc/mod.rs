//! `--mode rpc`: commands on standard input; responses, events and dialogs on standard output.

mod command;
mod input;
mod server;
mod ui;

use std::process::ExitCode;

use pinfold_base::Dirs;

use super::records::Records;
use super::{AgentArgs, Launch, launch, until_signal};
use crate::{Outcome, report};
use server::Server;
use ui::Client;

pub async fn run(arguments: &AgentArgs, dirs: Dirs) -> Outcome {
    let (client, requests) = Client::new();
    let Launch { session, prompts } = launch(arguments, dirs, client.clone(), &[]).await?;
    session.diagnostics().iter().for_each(report::warning);
    if !prompts.is_empty() {
        report::note(
            "warning: RPC mode takes no prompt on the command line\n  hint: send it in a `prompt` command",
        );
    }
    let records = Records::open();
    let mut server = Server::new(&session, &client, requests, &records);
    let outcome = until_signal(async {
        server.serve().await;
        Ok(ExitCode::SUCCESS)
    })
    .await;
    client.leave();
    let closed = until_signal(async {
        session.close().await;
        outcome
    })
    .await;
    server.pass_on();
    records.finish(closed).await
}
