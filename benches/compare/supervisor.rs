//! What confinement adds to an `npm install` from a registry on loopback, with and without namespaces.

use std::collections::HashMap;
use std::time::Instant;

use pinfold_agent::CallContext;
use pinfold_base::Dirs;
use pinfold_policy::{Policy, Principal};
use pinfold_process::{Confinement, Mechanisms, Options};
use pinfold_test_support::{Home, Response, Server, finish};
use pinfold_tools::{ToolOptions, Toolbox};
use serde_json::{Value, json};

use crate::figures::{medians, milliseconds};

const PACKAGES: usize = 100;
const FILES: usize = 20;
const ROUNDS: usize = 15;

fn registry(home: &Home) -> Server {
    let mut tarballs = HashMap::new();
    for file in 0..FILES {
        let code = format!("export const value = {file};\n").repeat(100);
        home.write(format!("../package/lib/{file}.js"), code);
    }
    for name in (0..PACKAGES).map(|number| format!("part-{number}")) {
        let manifest = json!({"name": name, "version": "1.0.0"});
        home.write("../package/package.json", manifest.to_string());
        finish(
            home.program("tar")
                .args(["czf", "../packed", "-C", "..", "package"]),
            None,
        )
        .success();
        tarballs.insert(
            format!("/{name}.tgz"),
            std::fs::read(home.root.join("packed")).unwrap(),
        );
    }
    Server::start(move |request| match tarballs.get(&request.path) {
        Some(tarball) => Response::new(200, tarball.clone()),
        None => {
            let (name, host) = (&request.path[1..], request.header("host").unwrap());
            let dist = json!({"tarball": format!("http://{host}/{name}.tgz")});
            let version = json!({"name": name, "version": "1.0.0", "dist": dist});
            Response::json(200, &json!({"name": name, "versions": {"1.0.0": version}}))
        }
    })
}

fn toolbox(home: &Home, registry: &Server, namespaces: bool, confine: bool) -> Toolbox {
    let policy = Policy::load(&Dirs::new(&home.home, &home.agent, &home.workspace)).unwrap();
    let grant = format!("net:{}", registry.host());
    policy.grant_for_run(&Principal::Agent, grant.parse().unwrap());
    let mechanisms = Mechanisms {
        namespaces,
        ..Mechanisms::detect().clone()
    };
    let options = Options {
        confine,
        notify: std::sync::Arc::new(drop),
        ..Options::default()
    };
    Toolbox::new(
        Confinement::limited_to(mechanisms, policy, options),
        ToolOptions::default(),
    )
}

async fn install(home: &Home, toolbox: &Toolbox, call: &Value) -> f64 {
    for folder in ["node_modules", "target"] {
        let _ = std::fs::remove_dir_all(home.path(folder));
    }
    let (bash, began) = (toolbox.tool("bash").unwrap(), Instant::now());
    let result = bash.execute(call.clone(), CallContext::default()).await;
    assert!(!result.is_error, "{}", result.to_text());
    milliseconds(began.elapsed())
}

#[tokio::main]
pub async fn measure() {
    let home = Home::new();
    let registry = registry(&home);
    let wanted = (0..PACKAGES).map(|number| (format!("part-{number}"), "1.0.0"));
    let manifest = json!({"dependencies": wanted.collect::<HashMap<_, _>>()});
    home.write("package.json", manifest.to_string());
    let call = json!({"command": format!(
        "HOME={} NO_PROXY=127.0.0.1 npm install --registry {} --cache target --no-package-lock --no-audit --no-update-notifier",
        home.home.display(),
        registry.url()
    )});
    let ways = [(true, false), (true, true), (false, true)];
    let toolboxes =
        ways.map(|(namespaces, confine)| toolbox(&home, &registry, namespaces, confine));
    let mut rounds = [[0.0; 3]; ROUNDS];
    for round in &mut rounds {
        for (time, toolbox) in round.iter_mut().zip(&toolboxes) {
            *time = install(&home, toolbox, &call).await;
        }
    }
    let [open, with, without] = medians(&rounds);
    for (work, time) in [
        ("a confined `npm install`", with),
        ("  without namespaces", without),
    ] {
        let more = (time / open - 1.0) * 100.0;
        println!("{work:<56} {time:>9.0} ms   {more:.1}% more than unconfined");
    }
}
