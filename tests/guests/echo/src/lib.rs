//! The plainest extension: a tool and a command that give back their input.

use pinfold_sdk::Registry;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// What to say.
    text: String,
}

fn activate(host: &mut Registry) {
    host.tool("echo", "Say it back", |args: Args| Ok(args.text));
    host.command("echo", "Say it back", |text| Ok(format!("echo: {text}")));
}

pinfold_sdk::extension!(activate);
