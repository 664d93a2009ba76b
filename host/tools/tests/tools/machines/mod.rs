//! The same acts on each kind of machine that this one can stand in for: with and without namespaces,
//! and with each Landlock that lacks something.

mod files;
mod limits;
mod processes;
mod servers;
mod sockets;

use pinfold_policy::Approval;
use pinfold_process::Mechanisms;
use pinfold_test_support::Home;
use serde_json::json;

use crate::fixture::Agent;

/// Ubuntu 22.04, Debian 12 and Debian 13.
const OLDER_LANDLOCKS: [u32; 3] = [1, 2, 6];

/// An agent on each, or with `PINFOLD_TEST_THIS_MACHINE` only on the real one.
fn agents() -> impl Iterator<Item = Agent> {
    let here = Mechanisms::detect();
    let mut machines = vec![here.clone()];
    if std::env::var_os("PINFOLD_TEST_THIS_MACHINE").is_none() {
        for landlock in OLDER_LANDLOCKS.map(Some).into_iter().chain([here.landlock]) {
            for namespaces in [here.namespaces, false] {
                let machine = Mechanisms {
                    landlock: landlock.min(here.landlock),
                    namespaces,
                    ..here.clone()
                };
                machines.extend((!machines.contains(&machine)).then_some(machine));
            }
        }
    }
    machines.into_iter().map(|machine| {
        println!("{machine:?}");
        let agent = Agent::with(Home::new(), machine, true);
        agent.home.write("probe.py", include_str!("probe.py"));
        agent
    })
}

fn probe(words: impl std::fmt::Display) -> String {
    format!("/usr/bin/python3 -S probe.py {words}")
}

impl Agent {
    async fn runs_unconfined(&self, command: &str) -> String {
        self.will_answer(Approval::Once);
        let call = json!({"command": command, "unconfined": true});
        self.ok("bash", call).await
    }
}
